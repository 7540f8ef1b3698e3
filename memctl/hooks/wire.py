"""What passes between an agent tool and a hook: the payload in, and the answer out."""

import json
import os
import sys

from memctl.harnesses import HARNESSES, Harness

_PAYLOAD_BYTES = 16 * 1024 * 1024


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
