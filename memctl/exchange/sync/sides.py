"""One end of a sync: what it has, and what is to be done to it."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.exchange import validation
from memctl.exchange.validation import Chain
from memctl.model.errors import MemctlError, StorageError
from memctl.model.names import fold, folders_of, require_portable
from memctl.model.revision import DAMAGED, Revision, path_key
from memctl.storage import Commit, twin_error


class Copy(NamedTuple):
    """One side's past of one path, less what was purged."""

    past: Past
    revisions: list[Revision]  # newest first
    state: State | None  # None where it has never had the path

    @property
    def head(self) -> Revision:
        return self.revisions[0]

    @property
    def versions(self) -> set[str]:
        return {revision.version for revision in self.revisions}

    @property
    def text(self) -> str | None:
        return self.state.file.text if self.state and self.state.file else None


class Side:
    """Paths go by their hash, their place, as that is all that some purges leave of them."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.saved: dict[str, list[Revision]] = defaultdict(list)
        for revision in scope.storage.history():
            self.saved[revision.place].append(revision)
        self.paths = {r.place: r.path for rs in self.saved.values() for r in rs[::-1] if r.path}
        files = sorted(scope.storage.scan())
        self.paths |= {path_key(path): path for path in files}
        self.pasts: dict[str, Past] = {}
        twins = (path for path in files if self.paths[path_key(path)] != path)
        self.faults: dict[str, MemctlError] = {path_key(path): twin_error(path) for path in twins}
        self.added: Chain = []
        self.erased: list[Revision] = []
        self.records: dict[str, str | None] = {}
        self.expected: dict[str, str | None] = {}
        self.notes: dict[str, str | None] = {}
        self._folders = {fold(f): f for path in files for f in folders_of(path)}

    def load(self, place: str, path: str) -> None:
        try:
            for revision in self.saved[place]:
                validation.require_sound(self.scope, revision)
            path = self.scope.clean(self.paths.get(place, path))
            self.pasts[place] = Past(self.scope, path, self.saved[place])
        except StorageError:
            raise
        except MemctlError as error:
            self.faults[place] = error

    def revisions(self, place: str) -> list[Revision]:
        """With the hand edit that is not yet saved, if there is one."""
        return self.pasts[place].revisions if place in self.pasts else self.saved[place]

    def erase(self, place: str, purged: set[str], tombstones: list[Revision]) -> bool:
        """Whether it had anything to erase."""
        known = {revision.version for revision in self.saved[place]}
        self.added += [(one, "") for one in tombstones if one.version not in known]
        self.erased += [revision for revision in self.saved[place] if revision.version in purged]
        if (past := self.pasts.get(place)) and past.now.version in purged:
            self.write(past, past.path, None)
        return any(revision.version in purged for revision in self.revisions(place))

    def copy(self, place: str, purged: set[str]) -> Copy:
        if place in self.faults:
            raise self.faults[place]
        past = self.pasts[place]
        revisions = [revision for revision in past.revisions if revision.version not in purged]
        return Copy(past, revisions, past.state(revisions[0]) if revisions else None)

    def lacking(self, place: str, copies: list[Copy]) -> Chain:
        """The revisions that are not saved here. `erase` has seen to the tombstones."""
        known, found = {revision.version for revision in self.saved[place]}, []
        for copy in copies:
            new = [r for r in copy.revisions if r.version not in known and r.op != DAMAGED]
            known |= copy.versions
            found += validation.without_secrets(copy.past, [r for r in new[::-1] if not r.erased])
        return found

    def require_room(self, past: Past, path: str) -> None:
        """Refuse a path that this side's file system could take for another."""
        if past.now.file and self.records.get(past.path, "") is not None:
            if past.path != path:
                raise twin_error(past.path)
            return
        require_portable(path)
        for folder in folders_of(path):
            if (spelled := self._folders.setdefault(fold(folder), folder)) != folder:
                raise twin_error(spelled + path[len(folder) :])

    def write(self, past: Past, path: str, text: str | None) -> bool:
        """Whether that changes the record."""
        path = past.path if text is None else path
        file = past.now.file if path == past.path else None
        self.records.pop(path, None)
        if text != (file.text if file else None):
            self.expected[path], self.records[path] = file.digest if file else None, text
        return path in self.records

    def planned(self) -> Commit:
        """Each file whose history grows must still be as it was seen."""
        pasts = (self.pasts.get(revision.place) for revision, _ in self.added)
        expected = {past.path: past.now.digest for past in pasts if past} | self.expected
        clock = self.scope.storage.clock().including([revision for revision, _ in self.added])
        ticks = clock if self.added or self.erased or self.records else None
        return Commit(expected, self.added, self.records, self.notes, self.erased, ticks)
