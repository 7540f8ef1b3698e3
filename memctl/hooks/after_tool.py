"""After a tool call: hand over the records whose triggers it fired. Trouble means silence."""

from __future__ import annotations

import os

from memctl.harnesses.base import Reply
from memctl.harnesses.outputs import text_in
from memctl.hooks.call import Call
from memctl.hooks.clues import ClueFile, fingerprint, may_fire
from memctl.hooks.conversation import Conversation
from memctl.hooks.tool_calls import ToolCall, patched_paths
from memctl.model.events import ToolEvent, only_looks


def answer(call: Call) -> Reply:
    if call.hook not in call.harness.events or call.is_duplicate or call.root is None:
        return Reply()
    if call.learns and not call.harness.has_transcripts:
        from memctl.hooks import noting

        noting.after_tool(call)
    if call.harness.drops_context(call.payload):
        return Reply()
    text = _delivery(call, _event_of(call))
    if not text:
        return Reply()
    return call.harness.add_context(call.hook, text)


def _delivery(call: Call, event: ToolEvent) -> str:
    conversation = Conversation(call)
    clue_file = ClueFile(call)
    clues = clue_file.load()
    if clues is not None and not may_fire(clues, event, conversation):
        return ""

    store = call.open_store(warn=lambda _: None).for_adapters
    watched = store.watched_paths()
    fingerprint_before = fingerprint(watched or [])
    triggers = store.triggers()
    if watched and clues is None and not os.environ.get("MEMCTL_KEEP_INDEX"):
        clue_file.save(watched, fingerprint_before, triggers)
    return store.deliver_for_tool(event, triggers, conversation.claim, conversation.id)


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
        failed = not only_looks(script)
    if failed:
        return output
    return ""
