"""How one scope has been used. `activity` and the browser view both report from this."""

from __future__ import annotations

from collections import Counter
from datetime import timedelta
from functools import cached_property, lru_cache
from typing import NamedTuple

from memctl.core import proposals
from memctl.curation import budget, outcomes
from memctl.curation.outcomes import ReviewOutcome
from memctl.index import overview, usage
from memctl.index.index import Index
from memctl.index.revisions import RevisionIndex
from memctl.index.usage import Event, LoggedDelivery
from memctl.model import times
from memctl.model.revision import path_key

_CARRYING_OUT = timedelta(minutes=1)  # the most between a review's decision and its own entry
_hash_of = lru_cache(maxsize=1 << 16)(path_key)  # a server asks for the same paths again and again


class Sitting(NamedTuple):
    """A review or a sweep, or a decision that was made outside any review."""

    time: str
    kind: str  # review, sweep or decision
    outcome: str
    decisions: list[ReviewOutcome]


def last_days(count: int) -> list[str]:
    """Return the dates of the last days in UTC, ending with today's."""
    now = times.now()
    return [times.iso(now - timedelta(back))[:10] for back in reversed(range(count))]


class RecentUse:
    """What has happened since the start of the day `since`. No text here is screened."""

    def __init__(self, records: Index, revisions: RevisionIndex, since: str) -> None:
        self.scope = records.scope
        self.records = records
        self.revisions = revisions
        self.since = since

    @cached_property
    def _events(self) -> Counter[Event]:
        return usage.events(self.scope.caller.storage, self.scope.name)

    @cached_property
    def recent(self) -> Counter[Event]:
        events = self._events.items()
        return Counter({event: count for event, count in events if event.time >= self.since})

    def writes_by_day(self) -> Counter[str]:
        """A move counts as one write, though it makes a revision at the old path too."""
        return Counter(self.revisions.writes_by_day(self.since))

    def reads_by_day(self) -> Counter[str]:
        reads = Counter[str]()
        for event, count in self.recent.items():
            if event.kind == "read":
                reads[event.time] += count
        return reads

    @cached_property
    def deliveries(self) -> list[LoggedDelivery]:
        """Newest first."""
        return usage.deliveries(self.recent)[::-1]

    @cached_property
    def active(self) -> dict[str, str]:
        """The path of each active record, by its hash."""
        return {_hash_of(path): path for path in self._active_paths}

    @cached_property
    def _active_paths(self) -> list[str]:
        return overview.active_paths(self.records)

    @cached_property
    def reads_by_path(self) -> Counter[str]:
        """How often each active record has ever been read."""
        by_hash = Counter[str]()
        for event, count in self._events.items():
            if event.kind == "read":
                by_hash[event.detail] += count
        return Counter({path: by_hash.get(_hash_of(path), 0) for path in self._active_paths})

    def decisions(self) -> list[ReviewOutcome]:
        """Oldest first."""
        return outcomes.among(self.recent)

    def path_of(self, key: str) -> str | None:
        """Return the path with that hash, if a record or a held change has it now."""
        return self.active.get(key) or self._other_paths.get(key)

    @cached_property
    def _other_paths(self) -> dict[str, str]:
        paths = list(set(overview.all_paths(self.records)).difference(self._active_paths))
        for proposal in proposals.load_all(self.scope):
            paths += [change.path for change in proposal.changes]
        return {path_key(path): path for path in paths}

    def sittings(self) -> list[Sitting]:
        """Return the reviews and sweeps, oldest first. A review is logged after its decisions."""
        found: list[Sitting] = []
        pending: list[ReviewOutcome] = []
        for event in self.recent:
            if event.kind == usage.DECISION:
                pending += outcomes.among(Counter([event]))
            elif event.kind == "sweep":
                found.append(Sitting(event.time, event.kind, event.detail, []))
            elif event.kind == "review":
                own = _made_in_review(pending, event.time)
                found += _alone(pending[: len(pending) - len(own)])
                found.append(Sitting(event.time, event.kind, event.detail, own))
                pending = []
        return sorted(found + _alone(pending), key=lambda one: one.time)

    def sent(self) -> list[budget.Sent]:
        """Oldest first."""
        return [call for call in budget.sent_from(self.scope) if call.time >= self.since]


def _made_in_review(pending: list[ReviewOutcome], time: str) -> list[ReviewOutcome]:
    """Return the last decisions, as far as one decider made them just before `time`."""
    try:
        earliest = times.iso(times.parse_time(time) - _CARRYING_OUT)
    except ValueError:
        return []
    own: list[ReviewOutcome] = []
    for decision in reversed(pending):
        if decision.time < earliest or decision.by != pending[-1].by:
            break
        own.append(decision)
    return own[::-1]


def _alone(decisions: list[ReviewOutcome]) -> list[Sitting]:
    return [Sitting(one.time, usage.DECISION, "", [one]) for one in decisions]
