"""Refuse tool calls that reach into the store, or that misuse memctl's own commands."""

from __future__ import annotations

import os

from memctl.harnesses.base import Reply
from memctl.hooks.call import Call
from memctl.hooks.stores import Blocked, GuardedFolders
from memctl.hooks.tool_calls import ToolCall, paths_in

_LISTING_TOOLS = ("list_files", "list_directory", "list_dir", "glob", "ls")
_READING_WORDS = ("read", "view", "grep", "search_file")


def answer(call: Call) -> Reply:
    try:
        check(call)
    except Blocked as blocked:
        return call.harness.refuse(str(blocked), call.wiring)
    if call.keeps_house and call.may_call_memctl:
        from memctl.hooks import runs

        call.attempt(lambda: runs.note(call))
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
    tool_call = ToolCall(call)
    if tool_call.tool in _LISTING_TOOLS or "memctl" in tool_call.tool:
        return
    stores = GuardedFolders(call.flags.get("root"), call.folder)
    _check_paths(call, stores, tool_call)
    for path in tool_call.patched_paths:
        stores.refuse(os.path.join(call.folder, path), writing=True)
    if script := tool_call.script:
        from memctl.hooks.commands import check_script

        powershell = call.harness.uses_powershell(tool_call.tool, windows=os.name == "nt")
        check_script(call, stores, script, tool_call.script_folder, powershell)


def _check_paths(call: Call, stores: GuardedFolders, tool_call: ToolCall) -> None:
    tool = tool_call.tool
    reading = tool == "rg" or any(word in tool for word in _READING_WORDS)
    paths = tool_call.named_paths
    if reading:
        paths += paths_in(tool_call.arguments.get("dir_path"), wanted=True)
    for path in paths:
        for spelling in {path, path.replace("\\", "/")}:
            full = os.path.join(call.folder, os.path.expanduser(spelling))
            stores.refuse(full, writing=not reading)
