"""After a tool call: hand over the records whose triggers it fired. Trouble means silence."""

from __future__ import annotations

import os

from memctl.harnesses.base import Reply
from memctl.hooks.call import Call
from memctl.hooks.clues import ClueFile, fingerprint
from memctl.hooks.conversation import Conversation
from memctl.hooks.tool_calls import ToolCall, patched_paths
from memctl.model.events import ToolEvent


def answer(call: Call) -> Reply:
    if call.hook not in call.harness.events or call.is_duplicate or call.root is None:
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
    failure = call.harness.failure_output(call.payload)
    script = tool_call.script
    if script and not tool_call.named_paths:  # an editor's `command` is a word such as "view"
        return ToolEvent(tool_call.script_folder, patched_paths(script), script, failure)
    paths = [*tool_call.named_paths, *tool_call.patched_paths]
    files = [path for path in paths if not os.path.isdir(os.path.join(call.folder, path))]
    return ToolEvent(call.folder, files, failure=failure)
