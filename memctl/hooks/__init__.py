"""Hooks that agent tools run. They start without typer, and the guard without the store.

Each hook is a function from a `Call` to a `Reply`. This module is the process around them: it
reads the flags and stdin, prints the reply, and logs what failed.
"""

from __future__ import annotations

import os

from memctl import harnesses
from memctl.harnesses.base import FIRST_WIRING, Payload, Reply
from memctl.hooks.call import Call
from memctl.hooks.wire import read_payload, say

_FLAGS = ("harness", "root", "user", "space", "agent", "budget", "wiring")
_SWITCHES = ("--json", "--personal", "--digest", "--no-learn")
# The module in this package that answers each hook.
_MODULES = {
    "session-start": "context",
    "subagent-start": "context",
    "prompt": "context",
    "compaction": "context",
    "after-tool": "after_tool",
    "after-failure": "after_tool",
    "guard": "guard",
    "permission": "permission",
    "note-prompt": "messages",
    "note-answer": "messages",
    "stop": "stop",
}


class _UnknownArgument(Exception):
    pass


def run(arguments: list[str]) -> int:
    """Run a hook as a process. `arguments` start with `hook` and the hook's name."""
    hook = arguments[1]
    if hook == "merge":  # git runs this one, with file names and no payload
        from memctl.hooks import merge

        return merge.run(arguments[2:])
    try:
        reply = _answer_stdin(hook, _flags(hook, arguments[2:]))
    except _UnknownArgument as unknown:
        reply = _usage_error(hook, str(unknown))
    if reply.out:
        say(1, reply.out)
    if reply.err:
        say(2, reply.err)
    return reply.status


def answer(call: Call, unreadable: Exception | None = None) -> Reply:
    """Return the hook's reply. A failure is logged, and the hook's module says what follows."""
    if os.environ.get("MEMCTL_REVIEWING") and call.hook != "guard":
        return Reply()  # the agent tool acts as memctl's reviewer, and gets nothing from memory
    module = __import__(f"memctl.hooks.{_MODULES[call.hook]}", fromlist=["answer"])
    try:
        if unreadable and call.hook == "guard":
            raise unreadable
        reply: Reply = module.answer(call)
    except Exception as error:
        call.failures.append(error)
        reply = module.after_failure(call, error)
    if call.keeps_house:
        call.attempt(lambda: _keep_house(call))
        call.attempt(lambda: _send_changes(call))
    if call.failures:
        from memctl.hooks import failures

        failures.log(call)
    return reply


def _keep_house(call: Call) -> None:
    """Note the conversation for memctl's own processes, and start the upkeep that is due."""
    is_turn = call.hook in ("session-start", "prompt", "stop")
    is_after_tool = call.hook in ("after-tool", "after-failure")
    if is_turn or (is_after_tool and call.may_call_memctl):
        from memctl.hooks import runs

        runs.note(call)
    if call.hook in ("session-start", "stop"):
        from memctl.hooks import upkeep

        upkeep.start_if_due(call)


def _send_changes(call: Call) -> None:
    """With automatic sync, send after each answer, and after a command that ran memctl."""
    if call.hook == "stop" or (call.hook == "after-tool" and call.may_call_memctl):
        from memctl.hooks import syncing

        syncing.send_if_due(call)


def _flags(hook: str, arguments: list[str]) -> dict[str, str]:
    if hook not in _MODULES:
        raise _UnknownArgument(hook)
    # A stub hands these over in the environment, which an older memctl ignores.
    flags = {
        "harness": "bob",
        "wiring": os.environ.pop("MEMCTL_HOOK_WIRING", str(FIRST_WIRING)),
        "project": os.environ.pop("MEMCTL_HOOK_PROJECT", ""),
    }
    if os.environ.pop("MEMCTL_HOOK_NO_LEARN", ""):
        flags["no-learn"] = ""
    rest = iter(arguments)
    for argument in rest:
        name, sign, value = argument.partition("=")
        if argument in _SWITCHES:
            flags[name[2:]] = ""
        elif not (name.startswith("--") and name[2:] in _FLAGS):
            raise _UnknownArgument(argument)
        elif sign:
            flags[name[2:]] = value
        else:
            flags[name[2:]] = next(rest, "")
    if flags["harness"] not in harnesses.NAMES:
        raise _UnknownArgument(f"--harness {flags['harness']}")
    if not flags["wiring"].isdecimal():
        raise _UnknownArgument(f"--wiring {flags['wiring']}")
    return flags


def _usage_error(hook: str, unknown: str) -> Reply:
    """Status 2 would make the tool block every call, over a typing mistake."""
    from memctl.model.errors import InvalidArgument
    from memctl.model.hints import see_help
    from memctl.render.wording import Wording

    error = InvalidArgument(f"memctl hook does not know {unknown!r}", see_help("hook"))
    text = Wording().error(error)
    if hook == "session-start":
        return Reply(f"Memory is unavailable: {text.splitlines()[0]}")
    return Reply(err=text, status=1)


def _answer_stdin(hook: str, flags: dict[str, str]) -> Reply:
    payload: Payload = {}
    unreadable = None
    patience = 0.5
    if hook in ("guard", "permission"):
        patience = 2
    try:
        payload = read_payload(patience)
    except (ValueError, OSError) as error:
        unreadable = error
    call = Call(hook, flags, payload)
    if os.path.isdir(call.folder) and os.access(call.folder, os.X_OK):
        os.chdir(call.folder)  # cited files and a reviewer's command are relative to it
    return answer(call, unreadable)
