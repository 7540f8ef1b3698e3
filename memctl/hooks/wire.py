"""The streams of a hook's process: the payload in, and the reply out."""

import os
import sys

_PAYLOAD_BYTES = 16 * 1024 * 1024


def say(descriptor: int, text: str) -> None:
    """Print as UTF-8, whatever the locale."""
    try:
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(text.removesuffix("\n").encode(errors="backslashreplace") + b"\n")
    except OSError:
        pass  # nobody is listening; the exit status still counts


def read_payload(patience: float) -> dict[str, object]:
    """Return the JSON on stdin, or nothing if none comes. Raise ValueError if it is no object."""
    if sys.stdin is None or sys.stdin.isatty():
        return {}
    data = _read_stdin(patience)
    if not data.strip():
        return {}
    try:
        payload = _parsed(data)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise ValueError("the payload is not a JSON object")
    return payload


class _ScannerSettings:
    """What `json.loads` tells its scanner by default."""

    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_int = int
    parse_float = parse_constant = float


def _parsed(data: bytearray) -> object:
    """Importing `json` takes a third of the guard's time, so its scanner in C is tried alone."""
    try:
        from _json import make_scanner

        text = data.decode().strip(" \t\r\n")
        value, end = make_scanner(_ScannerSettings)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:  # `json` reads other encodings too, and reports what is really wrong
        pass
    import json

    return json.loads(data)


def _read_stdin(patience: float) -> bytearray:
    data = bytearray()
    limit = None  # it takes the store to know, so it is looked up only for a large payload
    while _is_ready(patience) and (chunk := os.read(0, 1 << 20)):
        data += chunk
        if len(data) > _PAYLOAD_BYTES:
            limit = limit or _payload_limit()
            if len(data) > limit:
                raise ValueError(f"too_large: the payload is over hook_bytes ({limit})")
    return data


def _is_ready(patience: float) -> bool:
    """Some callers leave the pipe open. Windows cannot wait on one with a time limit."""
    import select

    return os.name == "nt" or bool(select.select([0], [], [], patience)[0])


def _payload_limit() -> int:
    from memctl.api import Store
    from memctl.model.errors import MemctlError

    try:
        return Store().for_adapters.limits.hook_bytes
    except MemctlError:
        return _PAYLOAD_BYTES
