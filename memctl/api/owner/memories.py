"""Pages of the records in all places."""

from collections import Counter
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from memctl import guards
from memctl.api.owner import naming
from memctl.api.owner.places import Place, Places
from memctl.core.cites import Project
from memctl.core.state import State
from memctl.curation.refiling import Refiling, path_in
from memctl.history.deleted import last_known
from memctl.index.browsing import Selection
from memctl.model.errors import MemctlError
from memctl.model.pages import page_within
from memctl.model.record import WAITING, Record
from memctl.recall.previews import Preview, preview
from memctl.recall.staleness import stale_paths
from memctl.recall.typed_search import TypedSearch

_MOST_KEYS = 40  # of labels that are offered as a filter
_MOST_VALUES = 8  # of each of them


class MemoryRow(NamedTuple):
    place: Place
    record: Record
    preview: Preview
    shown_path: str
    problem: str

    @property
    def is_nameable(self) -> bool:
        return naming.is_nameable(self.record)

    @property
    def can_be_chosen(self) -> bool:
        """What waits for review is settled in the inbox."""
        return self.place.is_writable and self.is_nameable and self.record.status not in WAITING


class Page(NamedTuple):
    number: int
    total: int
    rows: list[MemoryRow]


class FilterChoices(NamedTuple):
    """What exists to filter by, in all places."""

    statuses: Counter[str]
    kinds: list[str]
    labels: list[str]  # each KEY, followed by its common KEY=VALUE


class Memories:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._stale: dict[tuple[str, str], list[str]] = {}

    def warm_up(self) -> None:
        """Build the tables for search, which may take seconds. It never fails."""
        with suppress(MemctlError, OSError):
            for place in self._places:
                self._places.index(place.key).record_counts([])

    def counts(self) -> Counter[str]:
        """Return the number of records by status. Under "stale" are the active ones that are."""
        counts = Counter[str]()
        for place in self._places:
            counts += self._places.index(place.key).status_counts()
            counts["stale"] += len(self._stale_in(place.key, "active"))
        return counts

    def needing_care(self, limit: int) -> list[Record]:
        """Return the broken records and then the stale ones, each newest first."""
        if limit < 1:
            return []
        keys = [place.key for place in self._places]
        broken = dict.fromkeys(keys, Selection(status="broken"))
        stale = {key: Selection(among=self._stale_in(key, "active")) for key in keys}
        _, newest_broken = self._newest(broken, 1, limit)
        _, newest_stale = self._newest(stale, 1, limit)
        return [*newest_broken, *newest_stale][:limit]

    def page(
        self,
        number: int = 1,
        size: int = 30,
        *,
        q: str = "",
        place: str = "",
        status: str = "",
        kind: str = "",
        label: str = "",
        stale: str = "",
    ) -> Page:
        """Return a page of the records that match, or the last page if there are not so many.

        `status` is "active" by default, and may be "all" or "deleted". `stale` is "yes" or "no".
        """
        search = TypedSearch(q)
        keys = [place] if place else [one.key for one in self._places]
        status = {"": "active", "all": ""}.get(status, status)
        number = max(number, 1)
        if status == "deleted":
            total, records = self._deleted(keys, search, number, size)
        else:
            wanted = Selection(status, kind, label, search.words, search.phrase)
            selections = {key: self._by_staleness(key, wanted, stale) for key in keys}
            total, records = self._newest(selections, number, size)
        rows = [self._row(record, search) for record in records]
        return Page(page_within(number, size, total), total, rows)

    def choices(self) -> FilterChoices:
        statuses, kinds = Counter[str](), set()
        labels: dict[str, Counter[str]] = {}
        for place in self._places:
            index = self._places.index(place.key)
            for (status, kind), number in index.tally().items():
                statuses[status] += number
                if status not in (*WAITING, "broken"):  # their kinds come from unjudged paths
                    kinds.add(kind)
            for key, values in index.label_values().items():
                labels.setdefault(key, Counter()).update(values)
        return FilterChoices(statuses, sorted(kinds), _label_choices(labels))

    def present(self, place: str, path: str) -> Record:
        """Return a record as it is now, which may be deleted. That counts as no read."""
        scope = self._places.scope(place)
        return State.load(scope, scope.clean(path)).record

    def refiling(self, place: str, folder: str) -> Refiling:
        return Refiling(self._places.scope(place), folder)

    path_in = staticmethod(path_in)

    def _row(self, record: Record, search: TypedSearch) -> MemoryRow:
        place = self._places[self._places.key_of(record)]
        problem = ""
        if record.body is None:
            problem = guards.screened(record.problem) or ""
        return MemoryRow(place, record, preview(record, search), naming.shown_path(record), problem)

    def _by_staleness(self, key: str, wanted: Selection, stale: str) -> Selection:
        if stale == "yes":
            return wanted._replace(among=self._stale_in(key, wanted.status))
        if stale == "no":
            return wanted._replace(not_among=self._stale_in(key, wanted.status))
        return wanted

    def _deleted(
        self, keys: list[str], search: TypedSearch, number: int, size: int
    ) -> tuple[int, list[Record]]:
        """No index has their texts, so they are searched by name."""
        found = [
            (deletion.time, key, deletion.path)
            for key in keys
            for deletion in self._places.revisions(key).deleted()
            if search.is_in_name(deletion.path)
        ]
        start = (page_within(number, size, len(found)) - 1) * size
        shown = sorted(found, reverse=True)[start : start + size]
        records = [last_known(self._places.scope(key), path, time) for time, key, path in shown]
        return len(found), records

    def _newest(
        self, selections: dict[str, Selection], number: int, size: int
    ) -> tuple[int, list[Record]]:
        """Return how many records are selected in all, and one page of them, newest first."""
        total, positions = 0, []
        for key, selection in selections.items():
            count, newest = self._places.index(key).newest(selection, number * size)
            total += count
            positions += [(position, key) for position in newest]
        records = []
        start = (page_within(number, size, total) - 1) * size
        for position, key in sorted(positions, reverse=True)[start : start + size]:
            records += self._places.index(key).records_at([position.path])
        return total, [self._project.marked(record) for record in records]

    def _stale_in(self, key: str, status: str) -> list[str]:
        if (key, status) not in self._stale:
            self._stale[key, status] = stale_paths(self._places.index(key), self._project, status)
        return self._stale[key, status]

    @cached_property
    def _project(self) -> Project:
        return Project(self._places.caller)


def _label_choices(labels: dict[str, Counter[str]]) -> list[str]:
    common = Counter({key: values.total() for key, values in labels.items()})
    choices = []
    for key, _ in sorted(common.most_common(_MOST_KEYS)):
        values = sorted(value for value, _ in labels[key].most_common(_MOST_VALUES))
        choices += [key, *(f"{key}={value}" for value in values if value)]
    return choices
