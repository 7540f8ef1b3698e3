"""After a tool call: hand over the records whose triggers it fired. Trouble means silence."""

from __future__ import annotations

import os

from memctl.harnesses.base import Reply
from memctl.harnesses.outputs import text_in
from memctl.hooks.call import Call
from memctl.hooks.clues import ClueFile, fingerprint
from memctl.hooks.conversation import Conversation
from memctl.hooks.tool_calls import ToolCall, patched_paths
from memctl.model.events import ToolEvent

# What these print is the content of something else, such as a log of old errors.
_SHOWING = ("cat", "head", "tail", "sed", "grep", "rg", "less", "nl", "echo", "memctl", "cd")
_SHOWING_IN_GIT = ("log", "show", "diff", "grep", "blame")


def answer(call: Call) -> Reply:
    if call.hook not in call.harness.events or call.is_duplicate or call.root is None:
        return Reply()
    if call.harness.drops_context(call.payload):
        return Reply()
    event = _event_of(call)
    conversation = Conversation(call)
    clue_file = ClueFile(call)
    if clue_file.rules_out(event, conversation):
        return Reply()

    store = call.open_store(warn=lambda _: None).for_adapters
    watched = store.watched_paths()
    known = fingerprint(watched or [])
    triggers = store.triggers()
    if watched and not clue_file.is_current and not os.environ.get("MEMCTL_KEEP_INDEX"):
        clue_file.save(watched, known, triggers)
    text = store.deliver_for_tool(event, triggers, conversation.claim, conversation.id)
    if not text:
        return Reply()
    return call.harness.add_context(call.hook, text)


def after_failure(call: Call, error: Exception) -> Reply:
    return Reply()


def _event_of(call: Call) -> ToolEvent:
    tool_call = ToolCall(call)
    failure = text_in(call.payload.get("error") or call.payload.get("error_message"))
    script = tool_call.script
    if script and not tool_call.named_paths:  # an editor's `command` is a word such as "view"
        failure = failure or _output_if_failed(call, script)
        return ToolEvent(tool_call.script_folder, patched_paths(script), script, failure)
    paths = [*tool_call.named_paths, *tool_call.patched_paths]
    files = [path for path in paths if not os.path.isdir(os.path.join(call.folder, path))]
    return ToolEvent(call.folder, files, failure=failure)


def _output_if_failed(call: Call, script: str) -> str:
    """If the tool does not give the exit status, any command that does work may have failed."""
    output = text_in([call.payload.get(key) for key in ("tool_response", "tool_output", "output")])
    failed = call.harness.command_failed(call.payload, output)
    if failed is None:
        failed = not all(map(_only_shows, script.replace("&&", ";").split(";")))
    if failed:
        return output
    return ""


def _only_shows(command: str) -> bool:
    program, subcommand, *_ = [*command.split(), "", ""]
    if program == "git":
        return subcommand in _SHOWING_IN_GIT
    return not program or program in _SHOWING
