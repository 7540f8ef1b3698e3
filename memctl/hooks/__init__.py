"""Hooks that agent tools run. They start without typer, and the guard without the store."""

from __future__ import annotations

import json
import os
import sys

from memctl.harnesses import HARNESSES, Harness

_FLAGS = ("harness", "root", "user", "space", "agent", "budget")
_PAYLOAD_BYTES = 16 * 1024 * 1024
_SWITCHES = ("--json", "--personal", "--digest")
_HOOKS = ("session-start", "guard", "prompt", "stop")


def run(arguments: list[str]) -> int:
    """`arguments` start with `hook` and the event."""
    event, rest = arguments[1], iter(arguments[2:])
    flags: dict[str, str] = {}
    unknown = []
    for argument in rest:
        name, sign, value = argument.partition("=")
        if name.startswith("--") and name[2:] in _FLAGS:
            flags[name[2:]] = value if sign else next(rest, "")
        elif argument in _SWITCHES:
            flags[name[2:]] = ""
        else:
            unknown.append(argument)
    if flags.setdefault("harness", "bob") not in HARNESSES:
        unknown.append(f"--harness {flags['harness']}")
    if event not in _HOOKS:
        unknown.insert(0, event)
    if unknown:
        # Exit 2 would make the tool block every call, over a typing mistake.
        message = f"error=invalid_argument message=memctl hook does not know {unknown[0]!r}"
        if event == "session-start":
            say(1, f"Memory is unavailable: {message}")
            return 0
        say(2, f"{message}\nhint=see `memctl hook --help`")
        return 1
    harness = HARNESSES[flags["harness"]]
    if event == "guard":
        from memctl.hooks import guard

        return guard.run(harness, flags)
    if event == "stop":
        from memctl.hooks import stop

        return stop.run(harness, flags)
    from memctl.hooks import context

    return context.run(event, harness, flags)


def answering(harness: Harness, payload: dict[str, object]) -> Harness:
    """The tool that really called. Cursor also runs the hooks in Claude Code's settings."""
    return HARNESSES["cursor"] if "cursor_version" in payload else harness


def say(descriptor: int, text: str) -> None:
    """Print as UTF-8, whatever the locale."""
    try:
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(text.removesuffix("\n").encode(errors="backslashreplace") + b"\n")
    except OSError:
        pass  # nobody is listening; the exit status still counts


def read_payload(patience: float) -> dict[str, object]:
    """The JSON on stdin; empty if none comes. Raises ValueError if it is not an object."""
    if sys.stdin is None or sys.stdin.isatty():
        return {}
    data = b""
    while _is_ready(patience) and (chunk := os.read(0, 1 << 20)):
        data += chunk
        if len(data) > _PAYLOAD_BYTES and len(data) > (limit := _payload_limit()):
            raise ValueError(f"too_large: the payload is over hook_bytes ({limit})")
    try:
        payload = json.loads(data) if data.strip() else {}
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise ValueError("the payload is not a JSON object")
    return payload


def _is_ready(patience: float) -> bool:
    """Some callers leave the pipe open. Windows cannot wait on one with a time limit."""
    import select

    return os.name == "nt" or bool(select.select([0], [], [], patience)[0])


def _payload_limit() -> int:
    from memctl.errors import MemctlError
    from memctl.store import Store

    try:
        return Store()._caller.limits.hook_bytes
    except MemctlError:
        return _PAYLOAD_BYTES


def working_folder(payload: dict[str, object]) -> str:
    roots = payload.get("workspace_roots")
    folder = payload.get("cwd") or (roots[0] if isinstance(roots, list) and roots else None)
    return os.path.abspath(folder) if isinstance(folder, str) and folder else os.getcwd()
