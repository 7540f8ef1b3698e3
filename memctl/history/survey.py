"""All of a scope's revisions, read once without the lock, and then kept up to date.

A purge or a rewind can then plan again quickly, when another write has come in between.
No index is asked, since a purge has to erase what the files themselves have.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from memctl.core.past import Past, Pasts
from memctl.core.scope import Scope
from memctl.model import sidefiles
from memctl.model.errors import MemctlError
from memctl.model.names import fold
from memctl.model.record import OFFLOADS
from memctl.model.revision import Revision, path_key
from memctl.storage import LONG_HISTORY, Commit, MarkedHistory
from memctl.storage.disk import READ_CAP


class ChangesBeside(NamedTuple):
    places: set[str]
    are_apart: bool  # the commit has no part in any of them


class HistorySurvey:
    """It is empty until the first `refresh`. A place is the hash of a path."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._saved: dict[str, list[Revision]] = {}  # by place, newest first
        self._files: dict[str, str] = {}  # the path of each record's file, by place
        self._pasts: dict[str, Past | None] = {}  # by place
        self._places_by_record: dict[str, set[str]] = {}
        self.paths_by_version: dict[str, str] = {}
        self._long: set[str] = set()
        self._file_marks: dict[str, int] = {}
        self._place_marks: dict[str, int] = {}
        self._held: dict[str, bytes | None] = {}

    def refresh(self) -> set[str]:
        """Read again what has changed, and return those places. Marks are taken before a read."""
        storage = self.scope.storage
        assert isinstance(storage, MarkedHistory)
        file_marks, place_marks = storage.scan(), storage.place_marks(self._long)
        places = _changed(self._place_marks, place_marks)
        if self._place_marks and place_marks:
            self._replace(places, storage.history_at(list(places)))
        else:  # unlike `history_at`, this does not pass over a folder that cannot be opened
            places.update(self._saved)
            self._replace(places, storage.history())
            places.update(self._saved)
        places.update(self._follow_files(file_marks))
        self._file_marks, self._place_marks = file_marks, place_marks
        self._held = self._read_held()
        for place in places:
            self._pasts.pop(place, None)
        return places

    def _replace(self, places: Iterable[str], history: Iterable[Revision]) -> None:
        fresh: dict[str, list[Revision]] = {}
        for revision in history:
            place = revision.place
            fresh.setdefault(place, []).append(revision)
            self._places_by_record.setdefault(revision.record, set()).add(place)
            if revision.number >= LONG_HISTORY:
                self._long.add(place)
        for place in places:
            for revision in self._saved.pop(place, ()):
                self.paths_by_version.pop(revision.version, None)
        self._saved |= fresh
        self.paths_by_version |= {one.version: one.path for own in fresh.values() for one in own}

    def _follow_files(self, marks: dict[str, int]) -> set[str]:
        """Return the places of the files that have changed. Two spellings share one place."""
        places = {path: path_key(path) for path in _changed(self._file_marks, marks)}
        if self._file_marks.keys() - marks.keys():
            self._files = {path_key(path): path for path in marks}
        else:
            self._files |= {places[path]: path for path in marks if path in places}
        return set(places.values())

    def _read_held(self) -> dict[str, bytes | None]:
        """Return the content of each proposal, and the name of each offload."""
        storage = self.scope.storage
        held: dict[str, bytes | None] = {}
        for name in storage.notes(sidefiles.PROPOSALS):
            with suppress(MemctlError, OSError):
                held[name] = storage.blob(f"{sidefiles.PROPOSALS}/{name}", READ_CAP)
        return held | dict.fromkeys(f"{OFFLOADS}/{name}" for name in storage.notes(OFFLOADS))

    def changes_beside(self, commit: Commit) -> ChangesBeside:
        """Refresh, and tell what others have written since the commit was prepared."""
        held = self._held
        changed = self.refresh()
        own = places_of(commit).union(map(path_key, commit.expected))
        return ChangesBeside(changed, held == self._held and own.isdisjoint(changed))

    @property
    def places(self) -> list[str]:
        return list(self._saved | self._files)

    @property
    def files(self) -> list[str]:
        return list(self._file_marks)

    @cached_property
    def names(self) -> list[str]:
        """All that was stored beside the revisions when this was first asked for."""
        return self.scope.storage.names()

    def history(self) -> Iterator[Revision]:
        for revisions in self._saved.values():
            yield from revisions

    def past(self, place: str) -> Past | None:
        """Return None if the place has no path, or if its file cannot be opened."""
        if place not in self._pasts:
            self._pasts[place] = None
            named = [revision for revision in self._saved.get(place, ()) if revision.path]
            path = self._files.get(place) or next((revision.path for revision in named), None)
            if path:
                with suppress(MemctlError, OSError):
                    self._pasts[place] = Past(self.scope, self.scope.clean(path), named)
        return self._pasts[place]

    def pasts(self, places: Collection[str] = ()) -> SurveyedPasts:
        """Return what `Pasts.whole` has of these places. It loads others as they are needed."""
        pasts = SurveyedPasts(self)
        pasts.load(places)
        for place in places:
            pasts.nameless += [one for one in self._saved.get(place, ()) if not one.path]
        return pasts

    def places_of(self, records: Iterable[str]) -> list[str]:
        """Return the places at which these records have or had a revision."""
        found = (self._places_by_record.get(record, ()) for record in set(records) if record)
        return sorted(set().union(*found))


class SurveyedPasts(Pasts):
    """A lineage is the one that all of history would give, though few paths are loaded."""

    def __init__(self, survey: HistorySurvey) -> None:
        super().__init__(survey.scope)
        self._survey = survey

    def load(self, places: Iterable[str]) -> None:
        for past in filter(None, map(self._survey.past, places)):
            self.loaded[fold(past.path)] = past

    def at(self, path: str) -> Past:
        if fold(path) not in self.loaded:
            self.load([path_key(path)])
        return super().at(path)

    def load_moves_of(self, path: str) -> None:
        """Also load the paths that a lost or purged move no longer leads to."""
        super().load_moves_of(path)
        self.load(self._survey.places_of(one.record for one in self.at(path).revisions))

    def path_of_version(self, version: str) -> str | None:
        return self._survey.paths_by_version.get(version)


def _changed(before: dict[str, int], now: dict[str, int]) -> set[str]:
    """A mark of 0 is unsure, so it counts as a change."""
    differing = {name for name, mark in now.items() if not mark or before.get(name) != mark}
    return differing | (before.keys() - now.keys())


def places_of(commit: Commit) -> set[str]:
    """Return the places whose record or history a commit changes."""
    written = [revision for revision, _ in (*commit.revisions, *commit.rewritten)]
    places = {revision.place for revision in (*written, *commit.erase)}
    return places | {path_key(path) for path in commit.records}
