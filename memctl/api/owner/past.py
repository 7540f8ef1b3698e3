"""What has changed lately, and how the store is used."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from memctl.api.owner.activity import Activity
from memctl.api.owner.places import Places
from memctl.core.conversations import notes_scope
from memctl.guards import screened
from memctl.history import lately
from memctl.history.lately import Indexes, RecentChange
from memctl.index.index import Index
from memctl.index.revisions import ALWAYS, IndexedRevision, RevisionIndex, RunCount, Span
from memctl.model import conversations
from memctl.model.errors import MemctlError


class Written(NamedTuple):
    """One revision in one place. Its texts are screened."""

    place: str  # the key of a `Place`
    path: str  # empty where a purge erased it
    version: str
    op: str
    time: str
    deleted: bool
    user: str | None  # None for a hand edit
    agent: str | None
    run: str | None
    tool: str | None


class Changes:
    def __init__(self, places: Places) -> None:
        self._places = places

    def warm_up(self) -> None:
        """Build each place's index of revisions, which may take seconds. It never fails."""
        with suppress(MemctlError, OSError):
            for place in self._places:
                self._revisions(place.key).refresh()

    def changes(self, skip: int, most: int, day: str = "") -> tuple[list[RecentChange], int]:
        """Return a stretch of the changes in all places, newest first, and the number of all."""
        span = ALWAYS
        if day:
            span = Span(f"{day}T", f"{day}U")
        indexes = {
            place.key: Indexes(self._places.index(place.key), self._revisions(place.key))
            for place in self._places
        }
        return lately.latest(indexes, span, skip, most)

    def first_words(self, runs: Iterable[str]) -> dict[str, str]:
        """Return what the user said first, for each of the runs that has notes."""
        wanted = {conversations.key_of(run): run for run in runs}
        scope = notes_scope(self._places.caller)
        runs_by_path = {}
        for part in scope.storage.parts():
            if part.key in wanted:
                runs_by_path[part.path] = wanted.pop(part.key)
        if not runs_by_path:
            return {}
        notes = Index(scope).active_at(list(runs_by_path))
        return {runs_by_path[record.path]: record.summary for record in notes}

    def activity(self, days: int) -> Activity:
        return Activity(self._places, days)

    def of_run(self, run: str) -> list[Written]:
        """Return what a run wrote in all places, newest first. A move is one item."""
        found = []
        for place in self._places:
            found += [_written(place.key, one) for one in self._revisions(place.key).of_run(run)]
        return sorted(found, key=lambda one: one.time, reverse=True)

    def runs(self) -> dict[str, RunCount]:
        """Return the writes of each run in all places. Screen a run's name before showing it."""
        total: dict[str, RunCount] = {}
        for place in self._places:
            for run, here in self._revisions(place.key).runs().items():
                before = total.get(run, here._replace(writes=0))
                first, last = min(before.first, here.first), max(before.last, here.last)
                total[run] = RunCount(before.writes + here.writes, first, last)
        return total

    def _revisions(self, place: str) -> RevisionIndex:
        return self._places.revisions(place)


def _written(place: str, one: IndexedRevision) -> Written:
    author = map(screened, (one.user, one.agent, one.run, one.tool))
    path, op = screened(one.path) or "", screened(one.op) or ""
    return Written(place, path, one.version, op, one.time, bool(one.is_gone), *author)
