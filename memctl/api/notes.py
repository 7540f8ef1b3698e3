"""`Store.for_adapters.notes`: what the hooks need in order to take notes of a conversation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from memctl.core.conversations import notes_scope
from memctl.core.scope import Caller
from memctl.learning import following

if TYPE_CHECKING:
    from memctl.model.check import Check
    from memctl.model.happenings import Happening, Transcript

_TOLD = ".local/told"


class NotesForHooks:
    def __init__(self, caller: Caller) -> None:
        self._scope = notes_scope(caller)

    @property
    def is_paused(self) -> bool:
        from memctl.learning import pauses

        return pauses.is_paused(self._scope)

    def checks(self) -> Iterator[Check]:
        from memctl.learning.checking import check_notes

        return check_notes(self._scope)

    def count_earlier_conversations(self) -> int:
        """Count the transcripts that `learn` would look at. Once there are notes, that is none."""
        from memctl.learning.backfill import transcripts_of

        if self._scope.storage.parts() or self.is_paused:
            return 0
        return len(transcripts_of(self._scope))

    def is_news(self) -> bool:
        """Return True once for each user on each machine, who is then told about the notes."""
        if self._scope.folder.content(_TOLD) is not None or self.is_paused:
            return False
        self._scope.make()
        self._scope.folder.make(".local")
        self._scope.folder.replace(_TOLD, b"", durable=False)
        return True

    def catch_up(self) -> None:
        """Take in what earlier conversations have left, and erase the notes that are too old."""
        from memctl.learning import expiry

        following.catch_up(self._scope)
        expiry.erase_expired_daily()

    def follow(self, transcript: Transcript) -> None:
        """Note that a turn is under way, so that it is caught up if no stop follows."""
        following.follow(self._scope, transcript, is_answered=False)

    def take_in(self, transcript: Transcript, told: Sequence[Happening], *, is_stop: bool) -> None:
        """Note what is new in a conversation that is going on."""
        from memctl.learning.intake import take_in
        from memctl.storage.branch import current_branch

        self.follow(transcript)
        intake = take_in(self._scope, transcript, told, branch=current_branch(), is_stop=is_stop)
        if is_stop and intake.is_complete:
            following.follow(self._scope, transcript, is_answered=True)
