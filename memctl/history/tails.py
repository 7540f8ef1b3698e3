"""Find a small part of a large scope's history through its index, so that only that is read."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from memctl.core.past import Pasts
from memctl.core.scope import Scope
from memctl.model import times
from memctl.model.revision import Revision, path_key
from memctl.storage import Clock, MarkedHistory

if TYPE_CHECKING:
    from memctl.index.revisions import RevisionIndex

_FEW = 200  # paths, whose history is read as quickly as the index is asked


class Tail(NamedTuple):
    """The paths that have a revision from `first_step` on, or a hand edit that is not saved."""

    clock: Clock
    first_step: int
    places: list[str]  # in the storage's own order, which decides between equal positions
    files: list[str]
    latest_before: datetime | None  # the latest time of the writes before `first_step`
    has_all_since: bool = False  # it has each revision from the time that was asked for

    def load(self, scope: Scope) -> Pasts | None:
        """Return None if there has been a write since the tail was found."""
        storage = scope.storage
        if storage.clock() != self.clock or not isinstance(storage, MarkedHistory):
            return None
        return Pasts.of(scope, storage.history_at(self.places), self.files)


def find(scope: Scope, start: datetime | None, limit: int | None) -> Tail | None:
    """Return the tail for a log. None where it is as well to read all of history."""
    clock, every_place = scope.storage.clock(), _places_if_many(scope)
    if not every_place:
        return None
    with _index_of(scope) as index:
        by_time = 0
        if start:
            by_time = index.last_step_before(start)
        first_step = by_time
        if limit:
            first_step = max(by_time, index.first_step_of_latest(limit))
        if not first_step:
            return None
        tail = _from_step(index, clock, every_place, first_step)
    return tail._replace(has_all_since=first_step == by_time)


def of_last_steps(scope: Scope, steps: int) -> Tail | None:
    """Return a tail that has at least so many steps that a rewind counts, or else None."""
    clock, every_place = scope.storage.clock(), _places_if_many(scope)
    if not every_place:
        return None
    with _index_of(scope) as index:
        first_step = min(index.first_of_latest_steps(steps), clock.step - steps + 1)
        if first_step < 1:
            return None
        return _from_step(index, clock, every_place, first_step)


def _from_step(index: RevisionIndex, clock: Clock, every_place: list[str], first_step: int) -> Tail:
    changed_files, missing_files = index.hand_edits()
    wanted = {*index.places_from(first_step), *map(path_key, changed_files + missing_files)}
    latest_before = None
    if latest := index.latest_time_before(first_step):
        latest_before = times.parse_time(latest)
    places = [place for place in every_place if place in wanted]
    return Tail(clock, first_step, places, changed_files, latest_before)


def history_around(scope: Scope, versions: Collection[str]) -> Iterator[Revision]:
    """Return a part of history that has these versions, and the revisions that came from them."""
    every_place = _places_if_many(scope)
    if not every_place:
        return scope.storage.history()
    assert isinstance(scope.storage, MarkedHistory)
    wanted = set(_index_of(scope).places_naming(versions))
    return scope.storage.history_at([place for place in every_place if place in wanted])


def _places_if_many(scope: Scope) -> list[str]:
    if not isinstance(scope.storage, MarkedHistory):
        return []
    places = scope.storage.places()
    if len(places) <= _FEW:
        return []
    return places


def _index_of(scope: Scope) -> RevisionIndex:
    from memctl.index.revisions import RevisionIndex

    return RevisionIndex(scope)
