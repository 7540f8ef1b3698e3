"""Get earlier states of a record back out of history."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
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

    def __init__(self, scope: Scope, path: str, saved: Iterable[Revision] | None = None) -> None:
        self.scope, self.path = scope, path
        self.now = State.load(scope, path)
        self.saved = list(scope.storage.history(path) if saved is None else saved)
        self.revisions = sorted(self.saved, key=lambda revision: revision != self.now.head)
        if self.now.edited:
            self.revisions.insert(0, self.now.as_revision(scope.storage.clock()))
        self.by_version = {revision.version: revision for revision in self.revisions}
        self._copies = {one.parent: one.parent_text for one in self.saved if one.parent_text}
        self._last: tuple[str, str] | None = None  # spares a walk when texts are read in order

    def text(self, revision: Revision) -> str | None:
        """The whole text. None for a deletion, or where history has lost a part of it."""
        if revision.version == self.now.version:
            return self.now.file.text if self.now.file else None
        return self.saved_text(revision)

    def saved_text(self, revision: Revision) -> str | None:
        """The text as history alone has it, provided that it matches the revision's digest."""
        if self._last and self._last[0] == revision.version:
            return self._last[1]
        text = self._copy_in_child(revision)
        if text is None:
            text = self._assembled(revision)
        if text is not None:
            self._last = revision.version, text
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
            if self._last and self._last[0] == chain[-1].parent:
                text = self._last[1]
                break
            parent = self.by_version.get(chain[-1].parent or "")
            if parent is None or parent.number >= chain[-1].number:
                return None
            chain.append(parent)
        for link in reversed(chain):
            part = self.scope.storage.text(link)
            if part is None or link.digest is None:
                return None
            text = link.whole_text(part, text)
        return text if revision.is_whole(text) else None

    def state(self, revision: Revision) -> State:
        if revision.version == self.now.version:
            return self.now
        return State.of(self.scope, revision, self.text(revision))

    def at_version(self, version: str | None) -> State | None:
        revision = self.by_version.get(version or "")
        return self.state(revision) if revision else None

    def states(self) -> Iterator[State]:
        return map(self.state, self.revisions)


class Pasts:
    """The pasts of several paths, loaded as they are needed."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.loaded: dict[str, Past] = {}
        self._owners: dict[str, str] | None = None  # version -> path
        self.nameless: list[Revision] = []  # tombstones of records whose path was their text

    @classmethod
    def whole(cls, scope: Scope) -> Pasts:
        """Every path that has or had a record, apart from files that cannot be opened."""
        pasts = cls(scope)
        saved: dict[str, list[Revision]] = {}
        for revision in scope.storage.history():
            if revision.path:
                saved.setdefault(fold(revision.path), []).append(revision)
            else:
                pasts.nameless.append(revision)
        paths = {key: revisions[0].path for key, revisions in saved.items()}
        paths |= {fold(path): path for path in scope.storage.scan()}
        for key, path in paths.items():
            with suppress(MemctlError, OSError):
                pasts.loaded[key] = Past(scope, scope.clean(path), saved.get(key, ()))
        return pasts

    def at(self, path: str) -> Past:
        if (key := fold(path)) not in self.loaded:
            self.loaded[key] = Past(self.scope, self.scope.clean(path))
        return self.loaded[key]

    def state(self, revision: Revision) -> State:
        return self.at(revision.path).state(revision)

    def revisions(self) -> list[Revision]:
        return [revision for past in self.loaded.values() for revision in past.revisions]

    def lineage(self, path: str, came_by: tuple[str, ...] = ()) -> list[Revision]:
        """Newest first: the record at `path` through all its moves, and any that ended there."""
        past, seen, waiting = self.at(path), {fold(path)}, [path]
        while waiting:
            for other in {r.moved for r in self.at(waiting.pop()).revisions if r.moved}:
                if fold(other) not in seen:
                    seen.add(fold(other))
                    waiting.append(other)
        ordered = sorted(self.revisions(), key=order)
        last = {revision.record: revision for revision in ordered}
        wanted = {name for name, revision in last.items() if fold(revision.path) == fold(path)}
        wanted |= {revision.record for revision in past.revisions[:1]}
        unnamed = [
            revision for revision in past.revisions if not (revision.record and revision.path)
        ]
        named = [r for r in reversed(ordered) if r.record and r.path and r.record in wanted]
        # A purge of an earlier tenant of this path is no part of the present one's story.
        unnamed = [
            r
            for r in unnamed
            if not any(o.number > r.number and o.step < r.step for o in past.saved)
        ]
        found = sorted(named + unnamed, key=order, reverse=True)
        origins = {self._renamed_from(revision) for revision in named} - {None, *came_by}
        for origin in filter(None, origins):
            found += [r for r in self.lineage(origin, (*came_by, path)) if r not in found]
        return found

    def _renamed_from(self, revision: Revision) -> str | None:
        """A file that appears by hand, with the stamp of one that is gone, was renamed."""
        before = self.at(revision.path).by_version.get(revision.parent or "")
        if revision.op != OUTSIDE or (before and before.digest):
            return None
        document = self.state(revision).document
        if not (document and (stamp := document.meta.get("version"))):
            return None
        if self._owners is None:
            self._owners = {r.version: r.path for r in self.scope.storage.history()}
        origin = self._owners.get(stamp)
        return (
            origin if origin and origin != revision.path and not self.at(origin).now.file else None
        )

    def find(self, path: str, version: str) -> Revision:
        """The revision that `version`, or its unambiguous start, names."""
        version = version.strip().lower()
        known = {r.version: r for r in [*self.lineage(path), *self.at(path).revisions] if r.path}
        found = [revision for name, revision in known.items() if name.startswith(version)]
        if len(found) != 1 or len(version) < _SHORTEST_PREFIX:
            hint = Message("run ", Command("log", path), " for its versions")
            raise NotFound(f"{path} has no such version in its history", hint)
        return found[0]


def order(revision: Revision) -> tuple[int, bool, int]:
    """Oldest first. Steps rise along every chain of parents, whatever the clock did."""
    return revision.step, revision.digest is not None, revision.number
