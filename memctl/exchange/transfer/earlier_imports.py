"""Keep a file that was imported before in the place and the shape that it got then.

A file can be reached by its path, through a folder above it, or by being found. Each way suggests
another path for its records, and none may make a second copy.
"""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from memctl.core.scope import Scope
from memctl.exchange.transfer.formats import IncomingRecord
from memctl.exchange.transfer.origins import ImportOrigin, location_of, path_hash
from memctl.model.revision import Revision
from memctl.storage import Clock


class EarlierImports:
    """Reads the `origin` that `import_records` gives to each revision."""

    def __init__(self, scope: Scope, into: str | None) -> None:
        self._scope = scope
        self._into = into or ""
        self._histories: dict[tuple[str, Clock], list[Revision]] = {}

    def history_of(self, scope: Scope) -> list[Revision]:
        """Return a scope's revisions, oldest first. They are read again only after a write."""
        scope.require("write")
        clock = scope.storage.view(scope.storage.clock)  # which finishes an interrupted commit
        moment = scope.name, clock
        if moment not in self._histories:
            history = scope.storage.history()
            self._histories = {moment: sorted(history, key=lambda revision: revision.step)}
        return self._histories[moment]

    @cached_property
    def _by_location(self) -> dict[str, Revision]:
        found = {}
        for revision in self.history_of(self._scope):
            if revision.origin:
                location = ImportOrigin.of(revision).location
                found[location.rpartition(".")[2]] = revision  # a section's starts with its file's
        return found

    def is_empty(self) -> bool:
        return not self._by_location

    def has_any(self, file: Path, records: list[IncomingRecord]) -> bool:
        return any(self._last(file, record) for record in records)

    def placed_as_before(self, file: Path, record: IncomingRecord) -> IncomingRecord:
        """Return the record, asking for the path that an earlier import of it got."""
        last = self._last(file, record)
        if last is None:
            return record
        if ImportOrigin.of(last).content.startswith(path_hash(self._into, record.path)):
            return record
        path = last.path
        if self._into:
            path = path.removeprefix(f"{self._into.rstrip('/')}/")
        return record._replace(path=path)

    def _last(self, file: Path, record: IncomingRecord) -> Revision | None:
        if self.is_empty():
            return None
        return self._by_location.get(location_of(self._into, file, record.key))
