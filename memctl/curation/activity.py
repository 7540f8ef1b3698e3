"""Report how a scope is used: what is written, read, delivered, refused, reviewed and swept."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from memctl.core.scope import Scope
from memctl.guards import screened
from memctl.index import usage
from memctl.index.index import Index
from memctl.index.usage import Event
from memctl.model import times
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Flag, Message, see_help
from memctl.model.revision import path_key

_TOP = 10
_MOST_DAYS = 3660


def activity(scope: Scope, days: int) -> dict[str, Any]:
    """Return the last days' writes, reads, refusals and runs, and which records are ever read."""
    if not 1 <= days <= _MOST_DAYS:
        message = Message(Flag("days"), f" is from 1 to {_MOST_DAYS}")
        raise InvalidArgument(message, see_help("activity"))
    dates = [times.iso(times.now() - timedelta(back))[:10] for back in reversed(range(days))]
    events = usage.events(scope.caller.storage, scope.name)
    recent = Counter({event: count for event, count in events.items() if event.time >= dates[0]})
    by_day = _by_day(scope, dates, events)
    reads = _reads_by_path(scope, events)
    delivered = _delivered(recent, reads)
    return {
        "scope": scope.name,
        "days": by_day,
        "most_read": _most_read(reads),
        "never_read": [path for path, count in reads.items() if not count],
        "refusals": _refusals(recent),
        "runs": _runs(recent),
        "deliveries": dict(Counter(one["trigger"] for one in delivered).most_common()),
        "delivered": delivered,
    }


def _delivered(events: Counter[Event], paths: Iterable[str]) -> list[dict[str, Any]]:
    """List the deliveries, newest first. The path is None if the record is no longer active."""
    by_hash = {path_key(path): path for path in paths}
    return [
        {
            "time": screened(delivery.time),
            "path": by_hash.get(delivery.key),
            "trigger": delivery.trigger,
            "conversation": screened(delivery.conversation),
        }
        for delivery in reversed(usage.deliveries(events))
    ]


def _by_day(scope: Scope, dates: list[str], events: Counter[Event]) -> list[dict[str, Any]]:
    """A move counts as one write, though it makes a revision at the old path too."""
    revisions = scope.storage.history()
    writes = Counter(revision.time[:10] for revision in revisions if not revision.is_departure)
    reads = Counter[str]()
    for event, count in events.items():
        if event.kind == "read":
            reads[event.time] += count
    return [{"date": date, "writes": writes[date], "reads": reads[date]} for date in dates]


def _reads_by_path(scope: Scope, events: Counter[Event]) -> Counter[str]:
    """Return how often each active record has ever been read."""
    by_hash = Counter[str]()
    for event, count in events.items():
        if event.kind == "read":
            by_hash[event.detail] += count
    active = [entry.path for entry in Index(scope).entries() if entry.status == "active"]
    return Counter({path: by_hash[path_key(path)] for path in active})


def _most_read(reads: Counter[str]) -> list[dict[str, Any]]:
    return [{"path": path, "reads": count} for path, count in reads.most_common(_TOP) if count]


def _refusals(events: Counter[Event]) -> dict[str, int]:
    """Count by error code. The file of events may come with a clone, so its text is screened."""
    refusals = Counter[str]()
    for event, count in events.items():
        if event.kind == "refusal":
            refusals[screened(event.detail) or ""] += count
    return dict(refusals.most_common())


def _runs(events: Counter[Event]) -> list[dict[str, Any]]:
    return [
        {"time": screened(event.time), "kind": event.kind, "outcome": screened(event.detail)}
        for event in events.elements()
        if event.kind in ("review", "sweep")
    ]
