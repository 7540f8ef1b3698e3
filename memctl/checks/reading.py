"""Read each file of a scope once for all the checks. The index is not believed, nor written."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from memctl.core.past import Pasts
from memctl.core.scope import Scope
from memctl.core.state import State, is_expired, unreadable
from memctl.index.index import Linking
from memctl.model import times
from memctl.model.errors import MemctlError, Refusal
from memctl.model.links import references
from memctl.model.record import Record
from memctl.model.revision import Revision

Progress = Callable[[int, int], None]


class ScopeReading:
    """`progress` counts each record twice: when its history is read, and when its file is."""

    def __init__(self, scope: Scope, progress: Progress | None = None) -> None:
        self.scope = scope
        self._progress = progress
        self._states: dict[str, State] = {}

    @cached_property
    def records(self) -> list[Record]:
        """Every record with its present status, in the order of their paths."""
        now, turn = times.now(), self.scope.storage.clock().turn
        newest = self._newest_by_path()
        found = []
        for done, path in enumerate(self._paths, 1):
            self._report(len(self._paths) + done)
            record = self._record_at(path, newest.get(path))
            if record is None:
                continue
            if is_expired(record, now, turn):
                record = record._replace(status="expired")
            found.append(record)
        return found

    def linking(self) -> Linking:
        linking = Linking({}, {})
        for record in self.records:
            linking.statuses[record.path] = record.status
            if found := references(record.body or "", record.links or {}):
                linking.references[record.path] = found
        return linking

    def pasts(self) -> Pasts:
        return Pasts.of(self.scope, self._history, self._paths, self._states)

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(self.scope.storage.scan())

    def _record_at(self, path: str, newest: Revision | None) -> Record | None:
        """Return None if the file has gone since it was listed."""
        try:
            state = self._state_at(self.scope.clean(path), newest)
            if state.file is None:
                return None
            self._states[path] = state
            return state.record
        except (Refusal, OSError) as error:
            return unreadable(self.scope, path, error)

    def _state_at(self, path: str, newest: Revision | None) -> State:
        """History is asked again only for a file that differs from its newest revision."""
        file = self.scope.storage.get(path)
        if file and newest and file.digest == newest.digest:
            return State(self.scope, path, file, newest)
        return State.load(self.scope, path)

    def _newest_by_path(self) -> dict[str, Revision]:
        try:
            history = self._history
        except (MemctlError, OSError):  # the check of history reports it
            return {}
        # Each place has its newest revision first, and the last entry for a key wins.
        by_place = {revision.place: revision for revision in reversed(history)}
        return {revision.path: revision for revision in by_place.values()}

    @cached_property
    def _history(self) -> list[Revision]:
        unread = set(self._paths)
        revisions = []
        for revision in self.scope.storage.history():
            unread.discard(revision.path)
            self._report(len(self._paths) - len(unread))
            revisions.append(revision)
        return revisions

    def _report(self, done: int) -> None:
        if self._progress and self._paths:
            self._progress(done, 2 * len(self._paths))
