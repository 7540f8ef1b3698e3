"""Pages of the records in all places."""

from collections import Counter
from functools import cached_property

from memctl.api.owner.places import Places
from memctl.core.cites import Project
from memctl.index.browsing import Selection
from memctl.model.record import Record
from memctl.recall.staleness import stale_paths


class Memories:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._stale: dict[tuple[str, str], list[str]] = {}

    def counts(self) -> Counter[str]:
        """Return the number of records by status. Under "stale" are the active ones that are."""
        counts = Counter[str]()
        for place in self._places:
            counts += self._places.index(place.key).status_counts()
            counts["stale"] += len(self._stale_in(place.key, "active"))
        return counts

    def needing_care(self, limit: int) -> list[Record]:
        """Return the broken records and then the stale ones, each newest first."""
        keys = [place.key for place in self._places]
        broken = dict.fromkeys(keys, Selection(status="broken"))
        stale = {key: Selection(among=self._stale_in(key, "active")) for key in keys}
        return [*self._newest(broken, 0, limit)[1], *self._newest(stale, 0, limit)[1]][:limit]

    def _newest(
        self, selections: dict[str, Selection], start: int, end: int
    ) -> tuple[int, list[Record]]:
        """Return how many records are selected in all, and a stretch of them, newest first."""
        total, positions = 0, []
        for key, selection in selections.items():
            number, newest = self._places.index(key).newest(selection, end)
            total += number
            positions += [(position, key) for position in newest]
        records = []
        for position, key in sorted(positions, reverse=True)[start:end]:
            records += self._places.index(key).records_at([position.path])
        return total, [self._project.marked(record) for record in records]

    def _stale_in(self, key: str, status: str) -> list[str]:
        if (key, status) not in self._stale:
            self._stale[key, status] = stale_paths(self._places.index(key), self._project, status)
        return self._stale[key, status]

    @cached_property
    def _project(self) -> Project:
        return Project(self._places.caller)
