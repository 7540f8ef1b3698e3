"""Add what is new in one conversation to its notes, in one commit."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from memctl.core.conversations import NotesScope
from memctl.learning import cleaning, pauses, progress, purged
from memctl.learning.doubles import Doubles
from memctl.learning.noting import Noted, Noter
from memctl.learning.parts import Parts
from memctl.learning.reading import TranscriptPass
from memctl.model import conversations, times
from memctl.model.conversations import Entry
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
        self._doubles = Doubles(scope, self._progress)
        self._pauses = pauses.load(scope)
        self._parts = Parts(scope, self._progress, transcript.tool)
        self._noter = Noter(self._progress, transcript.project)
        self._reading = TranscriptPass(transcript, self._progress, seconds)
        self._has_transcript = transcript.path is not None
        self._now = times.now()

    def run(self, told: Sequence[Happening], branch: str | None) -> Intake:
        failed_before = list(self._progress.failed)
        new = self._new_in_transcript()
        if self._reading.is_at_end:
            new += self._new_in_payload(told)
        if branch:
            self._progress.branch = cleaning.short_text(branch)
        kept = list(filter(self._may_be_kept, new))
        self._drop_unnoted_failures(failed_before, kept)
        self._erase_purged(kept)
        for noted in kept:
            self._parts.add(noted.entries, self._time_of(noted))
        return Intake(sum(len(noted.entries) for noted in kept), self._reading.is_at_end)

    def commit(self, is_stop: bool) -> Commit | None:
        if self._keeps_nothing:
            self._progress.calls = {}
        side_files = self._doubles.side_files()
        if self._progress.serialise() == self._saved and not self._parts.expected():
            return None
        side_files[self._progress.note] = self._progress.serialise()
        return Commit(
            expected=self._parts.expected(),
            records=self._parts.records(),
            notes={**side_files, **self._sign_of_barren_format(is_stop)},
        )

    def _new_in_transcript(self) -> list[Noted]:
        new = []
        for noted in self._noter.follow(self._reading.happenings()):
            if self._doubles.claim_from_transcript(noted, times.iso(self._time_of(noted))[:10]):
                new.append(noted)
        self._progress.has_words |= self._noter.has_heard_user
        if self._reading.is_at_end:
            self._progress.is_rereading = False
        return new

    def _new_in_payload(self, told: Sequence[Happening]) -> list[Noted]:
        found = self._noter.follow(told)
        return [one for one in found if self._doubles.claim_from_payload(one, self._has_transcript)]

    def _drop_unnoted_failures(self, before: list[str], kept: list[Noted]) -> None:
        """The progress must not keep a command that was left out of the notes."""
        allowed = {*before, *(noted.entries[0].text for noted in kept)}
        self._progress.failed = [one for one in self._progress.failed if one in allowed]

    def _erase_purged(self, kept: list[Noted]) -> None:
        if not kept and not self._progress.calls:
            return
        texts = [entry.text for noted in kept for entry in noted.entries]
        texts += [self._progress.branch, str(self._progress.calls)]
        for passage in purged.passages_in(self._scope, texts):
            self._progress.erase(passage.erased_from)
            for entries, _ in kept:
                entries[:] = [Entry(kind, passage.erased_from(text)) for kind, text in entries]

    @property
    def _keeps_nothing(self) -> bool:
        """The rows are still read then, so that they count as met if a fork brings them again."""
        return self._progress.is_forgotten or any(pause.end is None for pause in self._pauses)

    def _may_be_kept(self, noted: Noted) -> bool:
        time = self._time_of(noted)
        if self._keeps_nothing or time <= self._now - timedelta(conversations.KEPT_DAYS):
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
