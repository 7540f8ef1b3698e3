"""Tell whether a commit that was planned without the lock is still right after others' writes."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress

from memctl.core import proposals
from memctl.core.scope import Scope
from memctl.exchange import notes
from memctl.exchange.sync.in_step import InStep, MarkedScope, is_long
from memctl.history import passages
from memctl.model.errors import MemctlError
from memctl.model.revision import Revision
from memctl.storage import Commit, MarkedHistory
from memctl.storage.disk import READ_CAP


class Watch:
    """The scope's history and notes, as they were before a plan read them."""

    def __init__(
        self,
        scope: Scope,
        note: InStep,
        marks: Mapping[str, int],
        saved: Mapping[str, list[Revision]],
    ) -> None:
        """`marks` are from a survey with this note. `saved` has all places that may be planned."""
        assert isinstance(scope.storage, MarkedHistory)
        self._scope = scope
        self._history = scope.storage
        self._long = set(note.long)
        self._marks = marks
        self._saved = saved
        self._notes = self._present_notes()
        self._proposals = proposals.ids(scope)
        self.notices = passages.notes(scope)

    @classmethod
    def of_whole(cls, scope: Scope) -> Watch:
        survey = MarkedScope(scope, InStep())
        return cls(scope, survey.note, survey.history, survey.revisions_at(survey.history))

    def still_holds(self, commit: Commit, places: Collection[str]) -> bool:
        """Tell whether all that was written since lies apart from the commit and its places."""
        if passages.notes(self._scope) != self.notices:
            return False
        if (commit.erase or commit.rewritten) and proposals.ids(self._scope) != self._proposals:
            return False
        present = self._present_notes()
        if any(present.get(name) != self._notes.get(name) for name in commit.notes):
            return False
        return not self.touched(places)

    def touched(self, places: Collection[str]) -> set[str]:
        """Return those of the places whose history has changed."""
        if not places:
            return set()
        marks = self._history.place_marks(self._long)
        suspects = [place for place in places if self._may_have_changed(place, marks.get(place))]
        before = {revision for place in suspects for revision in self._saved.get(place, ())}
        return {one.place for one in before ^ set(self._history.history_at(suspects))}

    def _may_have_changed(self, place: str, mark: int | None) -> bool:
        """A mark says nothing if it is 0, or if it covers only the start of a long history."""
        return mark == 0 or mark != self._marks.get(place) or is_long(self._saved.get(place, ()))

    def _present_notes(self) -> dict[str, bytes | None]:
        found = {}
        for name in filter(notes.is_copied, notes.names(self._scope)):
            with suppress(MemctlError):
                found[name] = self._scope.storage.blob(name, READ_CAP)
        return found
