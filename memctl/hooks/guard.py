"""Block tool calls that reach into the store. Exit 2 with text on stderr blocks; 0 allows."""

from __future__ import annotations

import json
import os

from memctl.harnesses import Harness
from memctl.hooks.stores import Blocked, Stores, patched_paths
from memctl.hooks.wire import answering, read_payload, say, working_folder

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


def run(harness: Harness, flags: dict[str, str]) -> int:
    payload: dict[str, object] = {}
    refusal = ""
    try:
        check(payload := read_payload(patience=2), flags.get("root"))
    except Blocked as blocked:
        refusal = str(blocked)
    except Exception as error:  # a guard that cannot tell must not wave the call through
        refusal = (
            f"The memory guard cannot check this call ({error}). "
            "Simplify or split it, or ask the user to run `memctl doctor`."
        )
    if answering(harness, payload).answers == "cursor":  # it takes silence for a refusal
        denial = {"permission": "deny", "user_message": refusal, "agent_message": refusal}
        say(1, json.dumps(denial if refusal else {"permission": "allow"}))
    if refusal:
        say(2, refusal)
    return 2 if refusal else 0


def check(payload: dict[str, object], root: str | None = None) -> None:
    tool = str(payload.get("tool_name") or payload.get("tool") or "").lower()
    given = payload.get("tool_input") or payload.get("input")
    arguments = given if isinstance(given, dict) else {"command": given}
    if tool in _LISTING_TOOLS or "memctl" in tool:
        return
    cwd = working_folder(payload)
    stores = Stores(root, cwd)
    writing = not any(word in tool for word in _READING_WORDS)
    for path in _paths(arguments) + ([] if writing else _paths(arguments.get("dir_path"), True)):
        for spelling in {path, path.replace("\\", "/")}:
            stores.refuse(os.path.join(cwd, os.path.expanduser(spelling)), writing=writing)
    for key in ("command", "patch", "input", "diff"):
        text = arguments.get(key)
        if isinstance(text, list):
            import shlex

            text = shlex.join(map(str, text))
        if not isinstance(text, str):
            continue
        if key != "command" or "patch" in tool:
            for path in patched_paths(text):
                stores.refuse(os.path.join(cwd, path), writing=True)
        else:
            from memctl.hooks.commands import Shell

            folder = next(filter(None, map(arguments.get, _FOLDER_KEYS)), "")
            Shell(stores, os.path.join(cwd, str(folder))).check(text)


def _paths(value: object, wanted: bool = False) -> list[str]:
    if isinstance(value, dict):
        return [path for key, entry in value.items() for path in _paths(entry, key in _PATH_KEYS)]
    if isinstance(value, list):
        return [path for entry in value for path in _paths(entry, wanted)]
    return [value.replace("\0", "")] if wanted and isinstance(value, str) and value else []
