"""Report how a scope is used: what is written, read, delivered, refused, reviewed and swept."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from memctl.core import proposals
from memctl.core.scope import Scope, spaces_of
from memctl.curation import budget, outcomes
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


def activity(scope: Scope, days: int, notes: Iterable[str] = ()) -> dict[str, Any]:
    """Return the last days' writes, reads, refusals and runs, and which records are ever read.

    `notes` has the paths of the notes of conversations, which can be delivered too.
    """
    if not 1 <= days <= _MOST_DAYS:
        message = Message(Flag("days"), f" is from 1 to {_MOST_DAYS}")
        raise InvalidArgument(message, see_help("activity"))
    dates = [times.iso(times.now() - timedelta(back))[:10] for back in reversed(range(days))]
    events = usage.events(scope.caller.storage, scope.name)
    recent = Counter({event: count for event, count in events.items() if event.time >= dates[0]})
    by_day = _by_day(scope, dates, events)
    reads = _reads_by_path(scope, events)
    delivered = _delivered(recent, [*notes, *reads])
    covered = scopes_covered(scope)
    return {
        "scope": scope.name,
        "days": by_day,
        "most_read": _most_read(reads),
        "never_read": [path for path, count in reads.items() if not count],
        "refusals": _refusals(recent),
        "runs": _runs(recent),
        "deliveries": dict(Counter(one["trigger"] for one in delivered).most_common()),
        "delivered": delivered,
        "decisions": _newest_first([_decisions(one, dates[0]) for one in covered]),
        "sent": _newest_first([_sent(one, dates[0]) for one in covered]),
        "budget": budget.today(),
    }


def scopes_covered(scope: Scope) -> list[Scope]:
    """A user's reviews reach into the spaces, so the user's report has what was decided there."""
    if scope.caller.space:
        return [scope]
    return [scope, *spaces_of(scope.caller)]


def _newest_first(groups: list[list[dict[str, Any]]]) -> list[dict[str, Any]]:
    rows = [row for group in groups for row in group]
    return sorted(rows, key=lambda row: row["time"])[::-1]


def _decisions(scope: Scope, since: str) -> list[dict[str, Any]]:
    """The path is None unless a record or a held change has it now."""
    decided = outcomes.among(usage.events(scope.caller.storage, scope.name))
    if not decided:
        return []
    paths = [entry.path for entry in Index(scope).entries()]
    paths += [change.path for proposal in proposals.load_all(scope) for change in proposal.changes]
    by_hash = {path_key(path): path for path in paths}
    return [
        {
            "time": screened(one.time),
            "scope": scope.name,
            "by": screened(one.by),
            "action": screened(one.action),
            "id": screened(one.id),
            "path": screened(by_hash.get(one.key)),
            "reason": screened(one.reason) or None,
        }
        for one in decided
        if one.time >= since
    ]


def _sent(scope: Scope, since: str) -> list[dict[str, Any]]:
    return [
        {
            "time": f"{call.time[:19]}Z",
            "scope": scope.name,
            "program": call.request.program,
            "task": call.request.task,
            "bytes": call.request.size,
            "conversations": list(map(screened, call.request.conversations)),
            "drafts": list(call.request.drafts),
            "outcome": call.state,
        }
        for call in budget.sent_from(scope)
        if call.time >= since
    ]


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
