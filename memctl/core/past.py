"""Get earlier states of a record back out of history."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.model.errors import MemctlError, NotFound
from memctl.model.hints import Command, Message
from memctl.model.names import fold
from memctl.model.revision import OUTSIDE, Revision

_SHORTEST_PREFIX = 4


class Past:
    """The revisions at one path, newest first. A hand edit that is not yet saved is the first."""

    def __init__(
        self,
        scope: Scope,
        path: str,
        saved: Iterable[Revision] | None = None,
        now: State | None = None,
    ) -> None:
        self.scope, self.path = scope, path
        self.now = now or State.load(scope, path)
        if saved is None:
            saved = scope.storage.history(path)
        self.saved = list(saved)
        # Two machines can leave revisions with one number. The one that the file has comes first.
        self.revisions = sorted(self.saved, key=lambda revision: revision != self.now.head)
        if self.now.edited:
            self.revisions.insert(0, self.now.as_revision(scope.storage.clock()))
        self.by_version = {revision.version: revision for revision in self.revisions}
        self._copies = {one.parent: one.parent_text for one in self.saved if one.parent_text}
        # The text that was last put together spares a walk when texts are read in order.
        self._last_version: str | None = None
        self._last_text = ""

    def text(self, revision: Revision) -> str | None:
        """Return the whole text. None for a deletion, or where history has lost a part of it."""
        if revision.version != self.now.version:
            return self.saved_text(revision)
        return self.now.file.text if self.now.file else None

    def saved_text(self, revision: Revision) -> str | None:
        """Return the text as history alone has it, if it matches the revision's digest."""
        if self._last_version == revision.version:
            return self._last_text
        text = self._copy_in_child(revision)
        if text is None:
            text = self._assembled(revision)
        if text is not None:
            self._last_version, self._last_text = revision.version, text
        return text

    def _copy_in_child(self, revision: Revision) -> str | None:
        """The revision that ends a run of appends keeps the whole text of the last one."""
        copy = self._copies.get(revision.version)
        if copy is not None and revision.is_whole(copy):
            return copy
        return None

    def _assembled(self, revision: Revision) -> str | None:
        """Put the text together from its appends. None if a part is cut, changed or missing."""
        chain, text = [revision], ""
        while chain[-1].splice:
            if self._last_version is not None and self._last_version == chain[-1].parent:
                text = self._last_text
                break
            parent = self.parent_of(chain[-1])
            if parent is None or parent.number >= chain[-1].number:
                return None
            chain.append(parent)
        for link in reversed(chain):
            if link.digest is None or (part := self.scope.storage.text(link)) is None:
                return None
            text = link.whole_text(part, text)
        if not revision.is_whole(text):
            return None
        return text

    def parent_of(self, revision: Revision) -> Revision | None:
        return self.by_version.get(revision.parent or "")

    def state(self, revision: Revision) -> State:
        if revision.version == self.now.version:
            return self.now
        return State.of(self.scope, revision, self.text(revision))

    def at_version(self, version: str | None) -> State | None:
        revision = self.by_version.get(version or "")
        if revision is None:
            return None
        return self.state(revision)

    def states(self) -> Iterator[State]:
        return map(self.state, self.revisions)


class Pasts:
    """The pasts of several paths of one scope, loaded as they are needed."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.loaded: dict[str, Past] = {}  # by folded path
        self.nameless: list[Revision] = []  # tombstones of records whose path was their text
        self._paths_by_version: dict[str, str] | None = None

    @classmethod
    def whole(cls, scope: Scope) -> Pasts:
        """Load every path that has or had a record, apart from files that cannot be opened."""
        return cls.of(scope, scope.storage.history(), scope.storage.scan())

    @classmethod
    def of(
        cls,
        scope: Scope,
        history: Iterable[Revision],
        files: Iterable[str],
        states: Mapping[str, State] = {},
    ) -> Pasts:
        """Load the paths of these revisions and files. `history` has all revisions of each.

        `states` has those that are loaded already, by path.
        """
        pasts = cls(scope)
        saved: dict[str, list[Revision]] = {}
        for revision in history:
            if revision.path:
                saved.setdefault(fold(revision.path), []).append(revision)
            else:
                pasts.nameless.append(revision)
        paths = {key: revisions[0].path for key, revisions in saved.items()}
        paths |= {fold(path): path for path in files}
        for key, path in paths.items():
            with suppress(MemctlError, OSError):
                pasts.loaded[key] = Past(
                    scope, scope.clean(path), saved.get(key, ()), states.get(path)
                )
        return pasts

    def at(self, path: str) -> Past:
        if (key := fold(path)) not in self.loaded:
            self.loaded[key] = Past(self.scope, self.scope.clean(path))
        return self.loaded[key]

    def state(self, revision: Revision) -> State:
        return self.at(revision.path).state(revision)

    def revisions(self) -> list[Revision]:
        """Return the revisions of all paths that are loaded."""
        return [revision for past in self.loaded.values() for revision in past.revisions]

    def lineage(self, path: str, came_by: tuple[str, ...] = ()) -> list[Revision]:
        """Return the revisions of the record at `path`, through all its moves, newest first.

        Earlier records that ended at this path are included. `came_by` has the paths that the
        search has passed already, as renames by hand can form a circle.
        """
        self.load_moves_of(path)
        own = self._revisions_of_records_at(path)
        found = sorted(own + self._tombstones_at(path), key=order, reverse=True)
        origins = {self._renamed_from(revision) for revision in own}
        for origin in origins:
            if origin and origin not in came_by:
                earlier = self.lineage(origin, (*came_by, path))
                found += [revision for revision in earlier if revision not in found]
        return found

    def load_moves_of(self, path: str) -> None:
        """Load each path that is connected to this one by moves."""
        seen, waiting = {fold(path)}, [path]
        while waiting:
            for revision in self.at(waiting.pop()).revisions:
                if revision.moved and fold(revision.moved) not in seen:
                    seen.add(fold(revision.moved))
                    waiting.append(revision.moved)

    def _revisions_of_records_at(self, path: str) -> list[Revision]:
        """Return, newest first, those of the path's newest record and of all that ended there."""
        ordered = sorted(self.revisions(), key=order)
        last_paths = {revision.record: fold(revision.path) for revision in ordered}
        records = {record for record, last_path in last_paths.items() if last_path == fold(path)}
        if revisions := self.at(path).revisions:
            records.add(revisions[0].record)
        return [one for one in reversed(ordered) if _has_record(one) and one.record in records]

    def _tombstones_at(self, path: str) -> list[Revision]:
        """Return the path's revisions that belong to no record: tombstones and damaged files.

        The tombstone of an earlier record is left out if the present one was there before it.
        """
        past = self.at(path)
        found = []
        for revision in past.revisions:
            if _has_record(revision):
                continue
            later = (one for one in past.saved if one.number > revision.number)
            if not any(one.step < revision.step for one in later):
                found.append(revision)
        return found

    def _renamed_from(self, revision: Revision) -> str | None:
        """A file that appears by hand, with the stamp of one that is gone, was renamed."""
        parent = self.at(revision.path).parent_of(revision)
        if revision.op != OUTSIDE or (parent and parent.digest):
            return None
        document = self.state(revision).document
        if document is None or "version" not in document.meta:
            return None
        origin = self.path_of_version(document.meta["version"])
        if not origin or origin == revision.path or self.at(origin).now.file:
            return None
        return origin

    def path_of_version(self, version: str) -> str | None:
        if self._paths_by_version is None:
            history = self.scope.storage.history()
            self._paths_by_version = {revision.version: revision.path for revision in history}
        return self._paths_by_version.get(version)

    def find(self, path: str, version: str) -> Revision:
        """Return the revision that `version`, or its unambiguous start, names."""
        version = version.strip().lower()
        candidates = [*self.lineage(path), *self.at(path).revisions]
        known = {revision.version: revision for revision in candidates if revision.path}
        found = [revision for name, revision in known.items() if name.startswith(version)]
        if len(found) != 1 or len(version) < _SHORTEST_PREFIX:
            hint = Message("run ", Command("log", path), " for its versions")
            raise NotFound(f"{path} has no such version in its history", hint)
        return found[0]


def _has_record(revision: Revision) -> bool:
    return bool(revision.record and revision.path)


def order(revision: Revision) -> tuple[int, bool, int]:
    """The key that sorts revisions oldest first. Steps always rise, whatever the clock did."""
    return revision.step, revision.digest is not None, revision.number
