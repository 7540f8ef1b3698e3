"""The hooks' part in taking notes of a conversation. Trouble here never costs a hook its answer."""

from __future__ import annotations

import os

from memctl import locate
from memctl.hooks.call import Call
from memctl.hooks.recent_failure import RecentFailure
from memctl.model.events import only_looks
from memctl.model.happenings import EDITING, FAILED, Happening, Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.api import Store

NOTICE = (
    "memctl takes notes of your conversations in this project. They stay on this machine and are "
    "erased after 90 days. `memctl learn --list` shows them, and `memctl learn --pause` stops that."
)


def at_start(call: Call, store: Store) -> None:
    """Catch up on earlier conversations, and follow this one."""
    if not _takes_notes(call):
        return
    notes = store.for_adapters.notes
    call.attempt(notes.catch_up)
    if transcript := _transcript_of(call):
        call.attempt(lambda: notes.follow(transcript))


def is_notice_due(call: Call, store: Store) -> bool:
    """Return True once for each user, who is then to be given `NOTICE`."""
    return _takes_notes(call) and bool(call.attempt(lambda: store.for_adapters.notes.is_news()))


def at_prompt(call: Call, store: Store, *, at_once: bool = False) -> None:
    """A prompt is usually noted from the transcript, after its answer.

    With `at_once` it is noted now, since the agent may quote it before the transcript has it.
    """
    transcript = _transcript_of(call)
    if transcript is None:
        return
    notes = store.for_adapters.notes
    if transcript.path and not at_once:
        call.attempt(lambda: notes.follow(transcript))
    elif told := _told(call):
        call.attempt(lambda: notes.take_in(transcript, told, is_stop=False))


def at_stop(call: Call, store: Store) -> None:
    """The transcript may not have the answer yet, so that is taken from the payload too."""
    transcript = _transcript_of(call)
    if transcript is None:
        return
    reader = call.harness.transcripts()
    if reader and transcript.path:
        reader.wait_for_turn(transcript.path, call.payload)
    told = _told(call)
    call.attempt(lambda: store.for_adapters.notes.take_in(transcript, told, is_stop=True))
    if not call.harness.has_transcripts:
        call.attempt(RecentFailure(transcript.conversation).end_turn)


def at_message(call: Call) -> None:
    """Note the prompt or the answer that a hook of its own was given."""
    transcript = _transcript_of(call)
    if transcript and (told := _told(call)):
        _take_in(call, transcript, told)


def after_tool(call: Call) -> None:
    """Note a call from its payload. Most calls leave no note, and those do not open the store."""
    if transcript := _transcript_of(call):
        call.attempt(lambda: _note_call(call, transcript))


def _note_call(call: Call, transcript: Transcript) -> None:
    told = _told(call)
    if not told:
        return
    start, end = told[0], told[-1]
    if start.kind == EDITING:
        _take_in(call, transcript, told)
    elif not only_looks(start.text):
        failure = RecentFailure(transcript.conversation)
        if end.kind == FAILED or failure.exists():
            _take_in(call, transcript, told)
        if end.kind == FAILED:
            failure.mark()


def _take_in(call: Call, transcript: Transcript, told: list[Happening]) -> None:
    store = call.open_store(call.keep_for_user)
    store.for_adapters.notes.take_in(transcript, told, is_stop=False)


def _told(call: Call) -> list[Happening]:
    from memctl.hooks.payloads import happenings_of

    return happenings_of(call)


def _takes_notes(call: Call) -> bool:
    """What a subagent is told is not the user's words, and `doctor` changes nothing."""
    is_subagent = "agent_id" in call.payload
    return call.learns and not is_subagent and not locate.is_trial_run()


def _transcript_of(call: Call) -> Transcript | None:
    """Return None if no notes are to be taken, as when the tool was told to save nothing."""
    conversation = call.conversation
    if not conversation or not _takes_notes(call):
        return None
    reader = call.harness.transcripts()
    if reader is None:
        return Transcript(call.harness.name, conversation, None, call.project)
    path = reader.path_of(call.payload)
    if path is None:
        return None
    return Transcript(call.harness.name, conversation, os.path.abspath(path), call.project)
