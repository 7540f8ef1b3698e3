"""Add what is new in one conversation to its notes, in one commit."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from memctl.core.conversations import NotesScope
from memctl.learning import cleaning, pauses, progress
from memctl.learning.noting import Noted, Noter
from memctl.learning.parts import Parts
from memctl.learning.progress import Progress, Taken, short_hash
from memctl.learning.reading import Reading
from memctl.model import conversations, sidefiles, times
from memctl.model.conversations import USER, Entry
from memctl.model.happenings import Happening, Transcript
from memctl.storage import Commit

BARREN = ".local/barren"  # has a file for each tool whose last transcript yielded nothing
SECONDS = 3.0  # for one pass, so that the lock is never held for long


class Intake(NamedTuple):
    entries: int = 0  # that were added
    is_complete: bool = True  # if not, the time was up, and another pass will go on


def take_in(
    scope: NotesScope,
    transcript: Transcript,
    told: Sequence[Happening] = (),
    *,
    branch: str | None = None,
    is_stop: bool = False,
    dry_run: bool = False,
) -> Intake:
    """Note the transcript's new rows, and then what a hook was `told` in its payload.

    `branch` is the one that is checked out, if the conversation is going on now.
    """
    if dry_run:
        return _Pass(scope, transcript, float("inf")).run(told, branch)
    scope.make()
    with scope.storage.lock():
        one_pass = _Pass(scope, transcript, SECONDS)
        intake = one_pass.run(told, branch)
        if commit := one_pass.commit(is_stop):
            scope.storage.commit(commit)
    return intake


class _Pass:
    def __init__(self, scope: NotesScope, transcript: Transcript, seconds: float) -> None:
        self._scope = scope
        self._tool = transcript.tool
        self._progress = progress.load(scope, transcript.conversation)
        self._saved = self._progress.serialise()
        self._texts = set(self._progress.texts.split())
        self._taken = Taken(scope)
        self._pauses = pauses.load(scope)
        self._parts = Parts(scope, self._progress, transcript.tool)
        self._noter = Noter(self._progress, transcript.project)
        self._reading = Reading(transcript, self._progress, seconds)
        self._has_transcript = transcript.path is not None
        self._now = times.now()

    def run(self, told: Sequence[Happening], branch: str | None) -> Intake:
        if self._progress.is_forgotten:
            return Intake()
        failed_before = list(self._progress.failed)
        read = self._noter.follow(self._reading.happenings())
        self._progress.has_words |= self._noter.has_heard_user
        new = [noted for noted in read if self._is_new_in_transcript(noted)]
        if self._reading.is_at_end:
            self._progress.is_rereading = False
            new += [noted for noted in self._noter.follow(told) if self._is_new_in_payload(noted)]
        if branch:
            self._progress.branch = cleaning.short_text(branch)
        kept = [noted for noted in new if self._may_be_kept(noted)]
        self._drop_unnoted_failures(failed_before, kept)
        for noted in _without_purged(self._scope, kept, self._progress):
            self._parts.add(noted.entries, self._time_of(noted))
        return Intake(sum(len(noted.entries) for noted in kept), self._reading.is_at_end)

    def commit(self, is_stop: bool) -> Commit | None:
        if self._is_paused:
            self._progress.calls = {}
        self._progress.texts = " ".join(sorted(self._texts))
        if self._progress.serialise() == self._saved and not self._parts.expected():
            return None
        notes = {self._progress.note: self._progress.serialise(), **self._taken.notes()}
        return Commit(
            expected=self._parts.expected(),
            records=self._parts.records(),
            notes={**notes, **self._sign_of_barren_format(is_stop)},
        )

    def _drop_unnoted_failures(self, before: list[str], kept: list[Noted]) -> None:
        """The progress must not keep a command that was left out of the notes."""
        allowed = {*before, *(noted.entries[0].text for noted in kept)}
        self._progress.failed = [one for one in self._progress.failed if one in allowed]

    def _is_new_in_transcript(self, noted: Noted) -> bool:
        """Only the user's words are noted again when they are repeated in one conversation."""
        text, source = _hash_of(noted), noted.source
        is_known = text in self._texts
        self._texts.add(text)
        if source.time:
            day = times.iso(self._time_of(noted))[:10]
            if not self._taken.add(day, short_hash(source.time, source.id, text)):
                return False
        if text in self._progress.early:
            self._progress.early.remove(text)
            return False
        if noted.entries[0].kind == USER and not self._progress.is_rereading:
            return True
        return not is_known

    def _is_new_in_payload(self, noted: Noted) -> bool:
        """The transcript may have the same already, or may get it later."""
        text = _hash_of(noted)
        if text in self._texts:
            return False
        self._texts.add(text)
        if noted.entries[0].kind == USER and self._has_transcript:
            self._progress.early.append(text)
        return True

    @property
    def _is_paused(self) -> bool:
        return any(pause.end is None for pause in self._pauses)

    def _may_be_kept(self, noted: Noted) -> bool:
        time = self._time_of(noted)
        if self._is_paused or time <= self._now - timedelta(conversations.KEPT_DAYS):
            return False
        return not any(pause.covers(time) for pause in self._pauses)

    def _time_of(self, noted: Noted) -> datetime:
        with suppress(ValueError):
            if noted.source.time:
                return min(times.parse_time(noted.source.time), self._now)
        return self._now

    def _sign_of_barren_format(self, is_stop: bool) -> dict[str, str | None]:
        """Leave a sign for `doctor` if an answer came, but the rows had no words of the user."""
        name = f"{BARREN}/{self._tool}"
        if is_stop and self._reading.lines and not self._progress.has_words:
            return {name: times.iso(self._now)}
        if self._progress.has_words and self._tool in self._scope.storage.notes(BARREN):
            return {name: None}
        return {}


def _hash_of(noted: Noted) -> str:
    return short_hash(*(entry.line for entry in noted.entries))


def _without_purged(scope: NotesScope, noted: list[Noted], state: Progress) -> list[Noted]:
    """Erase each passage that was ever purged, since a transcript still has it."""
    if not (noted or state.calls) or not scope.storage.notes(sidefiles.PURGED_PASSAGES):
        return noted
    from memctl.history import passages

    for name in passages.notes(scope):
        texts = (entry.text for one in noted for entry in one.entries)
        passage = passages.load(scope, name).recover([*texts, state.branch, str(state.calls)])
        if passage is None:
            continue
        state.erase(passage.erased_from)
        for one in noted:
            one.entries[:] = [Entry(kind, passage.erased_from(text)) for kind, text in one.entries]
    return noted
