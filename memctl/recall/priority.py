"""Put the records in the order in which the briefing gives them room."""

from collections import Counter
from contextlib import suppress
from datetime import date
from typing import NamedTuple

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


class Candidate(NamedTuple):
    rank: int
    weight: float  # orders the records of one rank
    scope: Scope
    entry: IndexEntry  # with its record and its body

    @property
    def always_applies(self) -> bool:
        return self.rank < _ORDINARY


class Survey(NamedTuple):
    best: list[Candidate]  # in the order in which they get room
    active: list[tuple[Scope, IndexEntry]]  # these and all others; only tasks have a record
    held: int
    broken: int


def survey(scopes: list[Scope], most: int) -> Survey:
    """Find the `most` records of each scope that matter most, and count the others."""
    parts = [_survey_one(scope, most) for scope in scopes]
    best = [candidate for part in parts for candidate in part.best]
    best.sort(key=lambda candidate: candidate.entry.time, reverse=True)
    best.sort(key=lambda candidate: (candidate.rank, -candidate.weight))
    held = sum(part.held for part in parts)
    for scope in overseen(scopes[0].caller, scopes)[len(scopes) :]:
        held += count_held(scope, ())
    active = [pair for part in parts for pair in part.active]
    return Survey(best, active, held, sum(part.broken for part in parts))


def _survey_one(scope: Scope, most: int) -> Survey:
    with BriefingIndex(scope) as index:
        entries, importance = index.overview()
        broken = index.with_bodies([one.path for one in entries if one.status == "broken"])
        active = _worth_showing(index, entries)
        chosen = _in_order(scope, active, importance)[:most]
        whole = {one.path: one for one in index.with_bodies([path for *_, path in chosen])}
    warn_about(scope, [entry.record for entry in broken])
    # Another process may have changed the index between the two questions.
    served = {path for path, entry in whole.items() if entry.status == "active"}
    best = [
        Candidate(rank, weight, scope, whole[path])
        for rank, weight, path in chosen
        if path in served
    ]
    pairs = [(scope, entry) for entry in active]
    return Survey(best, pairs, count_held(scope, entries), len(broken))


def _worth_showing(index: BriefingIndex, entries: list[IndexEntry]) -> list[IndexEntry]:
    """Keep the active records, less the bulky ones and the tasks of other branches."""
    active = [one for one in entries if one.status == "active" and one.kind not in _BULK]
    tasks = index.with_bodies([one.path for one in active if one.kind == "task"])
    return [*on_this_branch(tasks), *(one for one in active if one.kind != "task")]


def _in_order(
    scope: Scope, entries: list[IndexEntry], importance: dict[str, float]
) -> list[tuple[int, float, str]]:
    """Return the rank, weight and path of each entry, best first. Equals keep their order."""
    reads = _reads(scope)
    freshness = {day: _freshness(day) for day in {entry.time[:10] for entry in entries}}
    found = []
    for entry in entries:
        weight = _IMPORTANCE_WEIGHT * importance.get(entry.path, _USUAL_IMPORTANCE)
        weight += freshness[entry.time[:10]]
        if reads:
            count = reads[path_key(entry.path)]
            weight += count / (count + 1)
        found.append((_rank(entry), weight, entry.path))
    return sorted(found, key=lambda row: (row[0], -row[1]))


def _rank(entry: IndexEntry) -> int:
    if entry.pinned:
        return _PINNED
    top = entry.path.partition("/")[0].removesuffix(".md").lower()
    return _RANKS.get(entry.kind) or _RANKS.get(top, _ORDINARY)


def _reads(scope: Scope) -> Counter[str]:
    """Count the reads of each record, by the hash of its path."""
    found: Counter[str] = Counter()
    for event, count in usage.events(scope.caller.storage, scope.name).items():
        if event.kind == "read":
            found[event.detail] += count
    return found


def _freshness(day: str) -> float:
    """Return 1 for today, and half as much for each half-life before."""
    with suppress(ValueError):
        age = (times.now().date() - date.fromisoformat(day)).days
        return float(0.5 ** (max(age, 0) / _HALF_LIFE_DAYS))
    return 0.0
