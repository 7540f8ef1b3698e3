"""Put the records in the order in which the briefing gives them room."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import date

from memctl.core.scope import Scope, overseen
from memctl.index import usage
from memctl.index.briefing import BriefingIndex
from memctl.index.index import IndexEntry
from memctl.model import times
from memctl.model.record import OFFLOAD
from memctl.model.revision import path_key
from memctl.recall.notices import count_held, warn_about
from memctl.recall.open_task import on_this_branch

# What always applies comes first, in these ranks. A record has one by its kind, or by the name of
# its top folder or file. Claude Code's own notes call a profile "user".
_PINNED, _ORDINARY = 0, 5
_RANKS = {
    "preference": 1,
    "preferences": 1,
    "profile": 2,
    "user": 2,
    "constraint": 3,
    "constraints": 3,
    "feedback": 4,
}
_BULK = (OFFLOAD, "rollup")  # kinds that would crowd out the rest
_USUAL_IMPORTANCE = 0.5
_IMPORTANCE_WEIGHT = 5  # use and age add up to 1 each
_HALF_LIFE_DAYS = 30

OpenIndex = Callable[[Scope], AbstractContextManager[BriefingIndex]]


class Candidate:
    """A record that may get room. Its weight orders it among those of the same rank."""

    def __init__(self, rank: int, weight: float, scope: Scope, entry: IndexEntry) -> None:
        self.order = (rank, -weight)
        self.always_applies = rank < _ORDINARY
        self.place = (scope.key, entry.path)
        self.entry = entry  # with its record and its body


class Survey:
    """What the scopes hold."""

    def __init__(self) -> None:
        self.best: list[Candidate] = []  # in the order in which they get room
        self.active: dict[str, list[IndexEntry]] = {}  # by scope; only tasks have a record
        self.held = 0
        self.broken = 0


def survey(scopes: list[Scope], most: int, open_index: OpenIndex = BriefingIndex) -> Survey:
    """Find the `most` records of each scope that matter most, and count the others."""
    found = Survey()
    for scope in scopes:
        _add_scope(found, scope, most, open_index)
    for scope in overseen(scopes[0].caller, scopes)[len(scopes) :]:
        found.held += count_held(scope, ())
    found.best.sort(key=lambda candidate: candidate.entry.time, reverse=True)
    found.best.sort(key=lambda candidate: candidate.order)
    return found


def _add_scope(found: Survey, scope: Scope, most: int, open_index: OpenIndex) -> None:
    with open_index(scope) as index:
        entries = index.overview()
        broken = index.with_bodies([one.path for one in entries if one.status == "broken"])
        active = _worth_showing(index, entries)
        chosen = _best(scope, active, index.importances(), most)
        whole = {one.path: one for one in index.with_bodies([path for *_, path in chosen])}
    for rank, weight, path in chosen:
        # Another process may have changed the index between the questions.
        if path in whole and whole[path].status == "active":
            found.best.append(Candidate(rank, weight, scope, whole[path]))
    found.active[scope.key] = active
    found.held += count_held(scope, entries)
    found.broken += len(broken)
    warn_about(scope, [entry.record for entry in broken])


def _worth_showing(index: BriefingIndex, entries: list[IndexEntry]) -> list[IndexEntry]:
    """Keep the active records, less the bulky ones and the tasks of other branches."""
    active = [one for one in entries if one.status == "active" and one.kind not in _BULK]
    tasks = index.with_bodies([one.path for one in active if one.kind == "task"])
    if not tasks:
        return active
    ours = {task.path: task for task in on_this_branch(tasks)}
    return [ours.get(one.path, one) for one in active if one.kind != "task" or one.path in ours]


def _best(
    scope: Scope, entries: list[IndexEntry], importance: dict[str, float], most: int
) -> list[tuple[int, float, str]]:
    """Return the rank, weight and path of the `most` best entries. Equals keep their order."""
    reads = _reads_by_path(scope, entries)
    entries = _contenders(entries, importance.keys() | reads.keys(), most)
    freshness = {day: _freshness(day) for day in {entry.time[:10] for entry in entries}}
    found = []
    for entry in entries:
        count = reads.get(entry.path, 0)
        weight = _IMPORTANCE_WEIGHT * importance.get(entry.path, _USUAL_IMPORTANCE)
        weight += count / (count + 1) + freshness[entry.time[:10]]
        found.append((_rank(entry), weight, entry.path))
    return sorted(found, key=lambda row: (row[0], -row[1]))[:most]


def _contenders(entries: list[IndexEntry], weighed: set[str], most: int) -> list[IndexEntry]:
    """Return each entry that has a rank or is `weighed`, and the `most` newest of the others.

    `entries` come newest first. The others differ only in age, so no older one can be chosen.
    """
    names = tuple(_RANKS)
    found = []
    for entry in entries:
        may_rank = entry.pinned or entry.kind in _RANKS or entry.path.lower().startswith(names)
        if may_rank or entry.path in weighed:
            found.append(entry)
        elif most > 0:
            found.append(entry)
            most -= 1
    return found


def _reads_by_path(scope: Scope, entries: list[IndexEntry]) -> dict[str, int]:
    reads = usage.uses(scope.caller.storage, scope.name)
    if not reads:
        return {}
    paths = {path_key(entry.path): entry.path for entry in entries}
    return {paths[key]: count for key, count in reads.items() if key in paths}


def _rank(entry: IndexEntry) -> int:
    if entry.pinned:
        return _PINNED
    top = entry.path.partition("/")[0].removesuffix(".md").lower()
    return _RANKS.get(entry.kind) or _RANKS.get(top, _ORDINARY)


def _freshness(day: str) -> float:
    """Return 1 for today, and half as much for each half-life before."""
    with suppress(ValueError):
        age = (times.now().date() - date.fromisoformat(day)).days
        return float(0.5 ** (max(age, 0) / _HALF_LIFE_DAYS))
    return 0.0
