"""The end of a large scope's history, found through the indexes, so that `log` reads only that."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from memctl.core.past import Pasts
from memctl.core.scope import Scope
from memctl.model import times
from memctl.model.revision import path_key
from memctl.storage import Clock, MarkedHistory

_FEW = 200  # paths, whose history is read as quickly as the indexes are asked


class Tail(NamedTuple):
    """The paths that have a revision from `first_step` on, or a hand edit that is not saved."""

    clock: Clock
    first_step: int
    places: list[str]  # in the storage's own order, which decides between equal positions
    files: list[str]
    latest_before: datetime | None  # the latest time of the writes before `first_step`
    has_all_since: bool  # it has each revision from the time that was asked for

    def load(self, scope: Scope) -> Pasts | None:
        """Return None if there has been a write since the tail was found."""
        storage = scope.storage
        if storage.clock() != self.clock or not isinstance(storage, MarkedHistory):
            return None
        return Pasts.of(scope, storage.history_at(self.places), self.files)


def find(scope: Scope, start: datetime | None, limit: int | None) -> Tail | None:
    """Return None where it is as well to read all of history."""
    if not isinstance(scope.storage, MarkedHistory):
        return None
    clock = scope.storage.clock()
    every_place = scope.storage.place_marks(())
    if len(every_place) <= _FEW:
        return None
    return _from_indexes(scope, clock, list(every_place), start, limit)


def _from_indexes(
    scope: Scope, clock: Clock, every_place: list[str], start: datetime | None, limit: int | None
) -> Tail | None:
    from memctl.index import overview
    from memctl.index.index import Index
    from memctl.index.revision_rows import sortable
    from memctl.index.revisions import RevisionIndex

    with RevisionIndex(scope) as revisions:
        by_time = 0
        if start:
            by_time = revisions.last_step_before(sortable(start))
        first_step = by_time
        if limit:
            first_step = max(by_time, revisions.first_step_of_latest(limit))
        if not first_step:
            return None
        wanted = set(revisions.places_from(first_step))
        latest = revisions.latest_time_before(first_step)
        saved = revisions.live_versions()
    present = overview.versions(Index(scope))
    edited = {path for path, _ in present.items() ^ saved.items()}
    wanted.update(map(path_key, edited))
    return Tail(
        clock,
        first_step,
        places=[place for place in every_place if place in wanted],
        files=sorted(edited.intersection(present)),
        latest_before=times.parse_time(latest) if latest else None,
        has_all_since=first_step == by_time,
    )
