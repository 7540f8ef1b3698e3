"""What a reviewer is shown of a conversation: its cleaned entries, within a bound."""

import os
from contextlib import suppress

from memctl import harnesses
from memctl.core.conversations import NotesScope
from memctl.core.state import State
from memctl.curation import program
from memctl.curation.program import ShownConversation
from memctl.learning import cleaning, pauses, progress, purged
from memctl.learning.noting import Noted, Noter
from memctl.learning.progress import Progress
from memctl.learning.reading import TranscriptPass
from memctl.model import conversations, happenings, lines, times
from memctl.model.conversations import ERROR, USER, Entry
from memctl.model.happenings import Transcript

MOST_BYTES = 30_000
_SECONDS_TO_KNOW, _SECONDS_TO_READ = 1.0, 10.0
_SPEECH = (happenings.SAID, happenings.ANSWERED)


def of_file(path: str | os.PathLike[str]) -> ShownConversation:
    """Return a transcript that a person has named. An unknown format is passed as it is."""
    noted = _read(os.fspath(path), os.getcwd())
    if noted is None:
        return program.end_of(path)
    return ShownConversation(_bounded([entry for one in noted for entry in one.entries]))


def for_hook(notes: NotesScope, transcript: Transcript, *, allows_raw: bool) -> ShownConversation:
    """Return the conversation under way, without what was paused, forgotten or purged.

    With `allows_raw`, the end of a transcript in an unknown format is passed as it is.
    """
    conversation = transcript.conversation
    known = progress.load(notes, conversation)
    if known.is_forgotten or pauses.is_paused(notes):
        return ShownConversation(None)
    if known.has_words or known.part:
        text = _bounded(_entries_in_notes(notes, conversation))
    else:
        text = _without_purged(notes, _from_transcript(notes, transcript, allows_raw))
    if not text:
        return ShownConversation(None)
    return ShownConversation(text, tuple(filter(None, [conversation])))


def _entries_in_notes(notes: NotesScope, conversation: str) -> list[Entry]:
    key = conversations.key_of(conversation)
    states = [State.load(notes, part.path) for part in notes.storage.parts() if part.key == key]
    bodies = [state.record.body or "" for state in states if state.is_live]
    return conversations.entries_in("\n".join(bodies))


def _from_transcript(notes: NotesScope, transcript: Transcript, allows_raw: bool) -> str:
    """A project that takes no notes has only the transcript."""
    if transcript.path is None:
        return ""
    paused = pauses.load(notes)
    noted = _read(transcript.path, transcript.project)
    if noted is not None:
        kept = [one for one in noted if not _may_be_in(one, paused)]
        return _bounded([entry for one in kept for entry in one.entries])
    if paused or not allows_raw:
        return ""
    return cleaning.without_private(program.end_of(transcript.path).text or "")[-MOST_BYTES:]


def _may_be_in(noted: Noted, paused: list[pauses.Pause]) -> bool:
    with suppress(ValueError):
        moment = times.parse_time(noted.source.time)
        return any(pause.covers(moment) for pause in paused)
    return bool(paused)


def _without_purged(notes: NotesScope, text: str) -> str:
    for passage in purged.passages_in(notes, [text]):
        text = passage.erased_from(text)
    return text


def _read(path: str, project: str) -> list[Noted] | None:
    """Return what is worth noting in a transcript, or None if no reader knows its format."""
    for tool in harnesses.NAMES:
        transcript = Transcript(tool, "", path, project)
        with suppress(PermissionError):
            start = TranscriptPass(transcript, Progress(""), _SECONDS_TO_KNOW).happenings()
            if any(happening.kind in _SPEECH for happening in start):
                whole = TranscriptPass(transcript, Progress(""), _SECONDS_TO_READ).happenings()
                return Noter(Progress(""), project).follow(whole)
    return None


def _bounded(entries: list[Entry]) -> str:
    """Return the lines that fit, in their order. An error line is tool output, and never sent."""
    room = MOST_BYTES
    kept = []
    for position in _by_importance(entries):
        size = lines.size(entries[position].line)
        if size <= room:
            kept.append(position)
            room -= size
    return "\n".join(entries[position].line for position in sorted(kept))


def _by_importance(entries: list[Entry]) -> list[int]:
    """The user's turns lead, from both ends to the middle. The rest follows, newest first."""
    turns = [position for position, entry in enumerate(entries) if entry.kind == USER]
    from_both_ends = [one for pair in zip(turns, reversed(turns), strict=True) for one in pair]
    rest = [position for position, entry in enumerate(entries) if entry.kind not in (USER, ERROR)]
    return [*dict.fromkeys(from_both_ends), *reversed(rest)]
