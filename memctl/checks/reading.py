"""Read each file of a scope once for all the checks. The index is not believed, nor written."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

from memctl.core.past import Pasts
from memctl.core.scope import Scope
from memctl.core.state import State, is_expired, unreadable
from memctl.index.index import Linking
from memctl.model import times
from memctl.model.errors import Refusal
from memctl.model.links import references
from memctl.model.record import Record
from memctl.model.revision import Revision

Progress = Callable[[int, int], None]


class ScopeReading:
    """`progress` counts each record twice: when its file is read, and when its history is."""

    def __init__(self, scope: Scope, progress: Progress | None = None) -> None:
        self.scope = scope
        self._progress = progress
        self._states: dict[str, State] = {}

    @cached_property
    def records(self) -> list[Record]:
        """Every record with its present status, in the order of their paths."""
        now, turn = times.now(), self.scope.storage.clock().turn
        found = []
        for done, path in enumerate(self._paths):
            self._report(done)
            record = self._record_at(path)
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
        return Pasts.of(self.scope, self._history(), self._paths, self._states)

    @cached_property
    def _paths(self) -> list[str]:
        return sorted(self.scope.storage.scan())

    def _record_at(self, path: str) -> Record | None:
        """Return None if the file has gone since it was listed."""
        try:
            state = State.load(self.scope, self.scope.clean(path))
            if state.file is None:
                return None
            self._states[path] = state
            return state.record
        except (Refusal, OSError) as error:
            return unreadable(self.scope, path, error)

    def _history(self) -> Iterator[Revision]:
        unread = set(self._paths)
        for revision in self.scope.storage.history():
            unread.discard(revision.path)
            self._report(2 * len(self._paths) - len(unread))
            yield revision

    def _report(self, done: int) -> None:
        if self._progress and self._paths:
            self._progress(done, 2 * len(self._paths))
