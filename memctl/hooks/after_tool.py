"""After a tool call: hand over the records whose triggers it fired. Trouble means silence."""

from __future__ import annotations

import os

from memctl import locate
from memctl.harnesses.base import Reply
from memctl.harnesses.outputs import text_in
from memctl.hooks import note_clues
from memctl.hooks.call import Call
from memctl.hooks.clues import ClueFile, Rows, fingerprint, may_fire, possible_paths
from memctl.hooks.conversation import ConversationState
from memctl.hooks.tool_calls import ToolCall, patched_paths
from memctl.model.events import ToolEvent, only_looks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.api import Store


def answer(call: Call) -> Reply:
    if call.hook not in call.harness.events or call.is_duplicate or call.root is None:
        return Reply()
    event = _event_of(call)
    if call.learns and not call.harness.has_transcripts and _does_work(event):
        from memctl.hooks import noting

        noting.after_tool(call)
    if call.harness.drops_context(call.payload):
        return Reply()
    text = _delivery(call, event)
    if not text:
        return Reply()
    return call.harness.add_context(call.hook, text)


def _does_work(event: ToolEvent) -> bool:
    """A command that only shows things leaves no note, so nothing is loaded for it."""
    return not event.command or not only_looks(event.command)


def _delivery(call: Call, event: ToolEvent) -> str:
    conversation = ConversationState(call)
    rows, of_notes = ClueFile(call).load() or (None, None)
    questions = _open_questions(of_notes, event, conversation)
    if rows is None or questions is None:
        rows, of_notes = _renew_clues(call, call.quiet_store(), conversation)
        questions = _open_questions(of_notes, event, conversation)
    if rows is not None and questions == [] and not may_fire(rows, event, conversation):
        return ""

    delivery = call.quiet_store().for_adapters.deliver_for_tool(
        event, conversation.claim, conversation.id, with_notes=call.learns
    )
    if questions and not delivery.has_more:
        for mark in questions:
            conversation.note_had(mark)
    return delivery


def _renew_clues(
    call: Call, store: Store, conversation: ConversationState
) -> tuple[Rows | None, note_clues.Saved | None]:
    """Read the clues of the triggers and of the notes, and save both, if the store allows that."""
    watched = store.for_adapters.watched_paths()
    if not watched or locate.is_trial_run():
        return None, None
    fingerprint_before = fingerprint(watched)
    rows = store.for_adapters.clues_of_triggers()
    of_notes = _fresh_note_clues(call, store, conversation)
    ClueFile(call).save(watched, fingerprint_before, rows, of_notes)
    return rows, of_notes


def _open_questions(
    of_notes: note_clues.Saved | None, event: ToolEvent, conversation: ConversationState
) -> list[str] | None:
    """Return the marks of what the notes have to be asked, or None if the clues are too old."""
    if of_notes is None:
        return []
    clues = note_clues.NoteClues(of_notes, conversation)
    if not clues.is_current():
        return None
    return clues.open_questions(possible_paths(event), event.failure)


def _fresh_note_clues(
    call: Call, store: Store, conversation: ConversationState
) -> note_clues.Saved | None:
    if not call.learns:
        return None
    if conversation.id:
        conversation.note_key_of_notes(store.for_adapters.key_of_notes(conversation.id))
    read_at = note_clues.now()
    cues = store.for_adapters.cues_of_notes()
    if not cues.is_complete:
        read_at = 0  # the clues count as too old, so the next call adds more to the index
    return note_clues.clues_of(cues.folder, read_at, cues.files, cues.errors)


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
