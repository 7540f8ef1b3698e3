"""Put the records in the order in which the briefing gives them room."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import date

from memctl.core.scope import Scope, overseen
from memctl.index import usage
from memctl.index.briefing import BriefingIndex
from memctl.index.index import IndexEntry
from memctl.model import times
from memctl.model.record import BULK_KINDS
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
_USUAL_IMPORTANCE = 0.5
_IMPORTANCE_WEIGHT = 5  # use and age add up to 1 each
_HALF_LIFE_DAYS = 30

OpenIndex = Callable[[Scope], AbstractContextManager[BriefingIndex]]


class BriefingCandidate:
    """A record that may get room. Its weight orders it among those of the same rank."""

    def __init__(self, rank: int, weight: float, scope: Scope, entry: IndexEntry) -> None:
        self.order = (rank, -weight)
        self.always_applies = rank < _ORDINARY
        self.place = (scope.key, entry.path)
        self.entry = entry  # with its record and its body


class ScopeContents:
    """What the scopes hold."""

    def __init__(self) -> None:
        self.best: list[BriefingCandidate] = []  # in the order in which they get room
        self.active: dict[str, list[str]] = {}  # the paths in each scope, pinned and newest first
        self.tasks: dict[str, list[IndexEntry]] = {}  # those among them, each with its record
        self.held = 0
        self.broken = 0


def survey(scopes: list[Scope], most: int, open_index: OpenIndex = BriefingIndex) -> ScopeContents:
    """Find the `most` records of each scope that matter most, and count the others."""
    found = ScopeContents()
    for scope in scopes:
        _add_scope(found, scope, most, open_index)
    for scope in overseen(scopes[0].caller, scopes)[len(scopes) :]:
        found.held += count_held(scope, ())
    found.best.sort(key=lambda candidate: candidate.entry.time, reverse=True)
    found.best.sort(key=lambda candidate: candidate.order)
    return found


def _add_scope(found: ScopeContents, scope: Scope, most: int, open_index: OpenIndex) -> None:
    with open_index(scope) as index:
        notable = index.notable([*_RANKS, "task"])
        broken = index.with_bodies([one.path for one in notable if one.status == "broken"])
        active, tasks = _worth_showing(index, notable)
        chosen = _best(index, active, notable, most)
        whole = {one.path: one for one in index.with_bodies([path for *_, path in chosen])}
    for rank, weight, path in chosen:
        # Another process may have changed the index between the questions.
        if path in whole and whole[path].status == "active":
            found.best.append(BriefingCandidate(rank, weight, scope, whole[path]))
    found.active[scope.key] = active
    found.tasks[scope.key] = tasks
    found.held += count_held(scope, notable)
    found.broken += len(broken)
    warn_about(scope, [entry.record for entry in broken])


def _worth_showing(
    index: BriefingIndex, notable: list[IndexEntry]
) -> tuple[list[str], list[IndexEntry]]:
    """Return the active paths and tasks, less bulky records and the tasks of other branches."""
    active = index.active_paths(but_kinds=BULK_KINDS)
    all_tasks = [one.path for one in notable if one.kind == "task" and one.status == "active"]
    if not all_tasks:
        return active, []
    ours = {task.path: task for task in on_this_branch(index.with_bodies(all_tasks))}
    of_others = set(all_tasks) - ours.keys()
    tasks = [ours[path] for path in all_tasks if path in ours]
    return [path for path in active if path not in of_others], tasks


def _best(
    index: BriefingIndex, active: list[str], notable: list[IndexEntry], most: int
) -> list[tuple[int, float, str]]:
    """Return the rank, weight and path of the `most` best records. Equals keep their order."""
    reads, importance = _reads_by_path(index), index.importances()
    ranked = {entry.path for entry in notable if entry.pinned or entry.kind in _RANKS}
    entries = index.bare_at(_contenders(active, ranked.union(importance, reads), most))
    freshness = {day: _freshness(day) for day in {entry.time[:10] for entry in entries}}
    found = []
    for entry in entries:
        count = reads.get(entry.path, 0)
        weight = _IMPORTANCE_WEIGHT * importance.get(entry.path, _USUAL_IMPORTANCE)
        weight += count / (count + 1) + freshness[entry.time[:10]]
        found.append((_rank(entry), weight, entry.path))
    return sorted(found, key=lambda row: (row[0], -row[1]))[:most]


def _contenders(paths: list[str], special: set[str], most: int) -> list[str]:
    """Return each path that is `special` or may have a rank, and the `most` newest of the others.

    `paths` come newest first. The others differ only in age, so no older one can be chosen.
    """
    names = tuple(_RANKS)
    initials = {letter for name in names for letter in (name[0], name[0].upper())}
    found = []
    for path in paths:
        if path in special or (path[:1] in initials and path.lower().startswith(names)):
            found.append(path)
        elif most > 0:
            found.append(path)
            most -= 1
    return found


def _reads_by_path(index: BriefingIndex) -> dict[str, int]:
    reads = usage.uses(index.scope.caller.storage, index.scope.name)
    return {path: reads[place] for path, place in index.places_of(list(reads)).items()}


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
