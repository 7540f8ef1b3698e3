"""Read what an agent tool tells a hook about the outcome of a tool call."""

import os

_STATUS_MARKS = ("exit code", "exit_code", "exitcode", "exited with code")


def text_in(value: object) -> str:
    """Return all the text in a JSON value. A number keeps its key, as in `exitCode 1`."""
    if isinstance(value, list):
        return "\n".join(map(text_in, value))
    if not isinstance(value, dict):
        return str(value or "")
    texts = [text_in(entry) for entry in value.values() if not isinstance(entry, int)]
    numbers = [f"{key} {entry}" for key, entry in value.items() if isinstance(entry, int)]
    return "\n".join([*texts, *numbers])


def states_a_failure(output: str) -> bool | None:
    """Tell whether the last exit status in a command's output is not 0. None if it has none."""
    output = output.lower()
    ends = [output.rfind(mark) + len(mark) for mark in _STATUS_MARKS if mark in output]
    if not ends:
        return None
    status = output[max(ends) :][:8].lstrip('": -')
    if not status[:1].isdigit():
        return None
    return status[0] != "0"


def end_of_file(path: object, size: int) -> bytes:
    if not isinstance(path, str) or not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.path.getsize(path) - size))
            return file.read(size)
    except OSError:
        return b""
