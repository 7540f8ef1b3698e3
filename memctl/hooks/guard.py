"""Refuse tool calls that reach into the store, or that misuse memctl's own commands."""

from __future__ import annotations

import os

from memctl.harnesses.base import Reply
from memctl.hooks.call import Call
from memctl.hooks.stores import Blocked, GuardedFolders, patched_paths

_PATH_KEYS = (
    "path",
    "paths",
    "file",
    "files",
    "file_path",
    "file_paths",
    "notebook_path",
    "include",
)
_FOLDER_KEYS = ("cwd", "workdir", "dir_path", "working_directory")
_LISTING_TOOLS = ("list_files", "list_directory", "list_dir", "glob", "ls")
_READING_WORDS = ("read", "view", "grep", "search_file")


def answer(call: Call) -> Reply:
    try:
        check(call)
    except Blocked as blocked:
        return call.harness.refuse(str(blocked), call.wiring)
    return call.harness.let_pass()


def after_failure(call: Call, error: Exception) -> Reply:
    """A guard that cannot tell must not wave the call through."""
    reason = (
        f"The memory guard cannot check this call ({error}). "
        "Simplify or split it, or ask the user to run `memctl doctor`."
    )
    return call.harness.refuse(reason, call.wiring)


def check(call: Call) -> None:
    """Raise Blocked if the tool call must not run."""
    tool = str(call.payload.get("tool_name") or call.payload.get("tool") or "").lower()
    if tool in _LISTING_TOOLS or "memctl" in tool:
        return
    arguments = call.payload.get("tool_input") or call.payload.get("input")
    if not isinstance(arguments, dict):
        arguments = {"command": arguments}
    stores = GuardedFolders(call.flags.get("root"), call.folder)
    _check_paths(call, stores, tool, arguments)
    for key in ("command", "patch", "input", "diff"):
        text = _text(arguments.get(key))
        if key != "command" or "patch" in tool:
            for path in patched_paths(text):
                stores.refuse(os.path.join(call.folder, path), writing=True)
        elif text:
            _check_command(call, stores, tool, arguments, text)


def _check_command(
    call: Call, stores: GuardedFolders, tool: str, arguments: dict[str, object], script: str
) -> None:
    from memctl.hooks.commands import check_script

    folder = next(filter(None, map(arguments.get, _FOLDER_KEYS)), "")
    powershell = call.harness.uses_powershell(tool, windows=os.name == "nt")
    check_script(call, stores, script, os.path.join(call.folder, str(folder)), powershell)


def _check_paths(
    call: Call, stores: GuardedFolders, tool: str, arguments: dict[str, object]
) -> None:
    reading = tool == "rg" or any(word in tool for word in _READING_WORDS)
    paths = _paths(arguments)
    if reading:
        paths += _paths(arguments.get("dir_path"), wanted=True)
    for path in paths:
        for spelling in {path, path.replace("\\", "/")}:
            full = os.path.join(call.folder, os.path.expanduser(spelling))
            stores.refuse(full, writing=not reading)


def _text(value: object) -> str:
    if isinstance(value, list):
        import shlex

        return shlex.join(map(str, value))
    if isinstance(value, str):
        return value
    return ""


def _paths(value: object, wanted: bool = False) -> list[str]:
    """Return the texts under the keys that name files, at any depth."""
    found = []
    pending = [(value, wanted)]
    while pending:
        value, wanted = pending.pop()
        if isinstance(value, dict):
            pending += [(entry, key in _PATH_KEYS) for key, entry in value.items()]
        elif isinstance(value, list):
            pending += [(entry, wanted) for entry in value]
        elif wanted and isinstance(value, str) and value:
            found.append(value.replace("\0", ""))
    return found[::-1]
