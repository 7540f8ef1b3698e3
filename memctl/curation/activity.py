"""Report how a scope is used: what is written, read, delivered, refused, reviewed and swept."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from memctl.core.scope import Scope, spaces_of
from memctl.curation import budget
from memctl.curation.use import RecentUse, last_days
from memctl.guards import screened
from memctl.index.index import Index
from memctl.index.revisions import RevisionIndex
from memctl.index.usage import Event
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Flag, Message, see_help
from memctl.model.revision import path_key

_TOP = 10
_MOST_DAYS = 3660


@contextmanager
def looking_back(scope: Scope, days: int) -> Iterator[list[RecentUse]]:
    """Give the use of the scope in the last days, and after it that of each space it covers."""
    if not 1 <= days <= _MOST_DAYS:
        message = Message(Flag("days"), f" is from 1 to {_MOST_DAYS}")
        raise InvalidArgument(message, see_help("activity"))
    since = last_days(days)[0]
    with ExitStack() as opened:
        uses = []
        for one in scopes_covered(scope):
            indexes = opened.enter_context(Index(one)), opened.enter_context(RevisionIndex(one))
            uses.append(RecentUse(*indexes, since))
        yield uses


def activity(uses: list[RecentUse], days: int, notes: Iterable[str] = ()) -> dict[str, Any]:
    """Return the last days' writes, reads, refusals and runs, and which records are ever read.

    `notes` has the paths of the notes of conversations, which can be delivered too.
    """
    own = uses[0]
    delivered = _delivered(own, notes)
    return {
        "scope": own.scope.name,
        "days": _by_day(own, last_days(days)),
        "most_read": _most_read(own.reads_by_path),
        "never_read": [path for path, count in own.reads_by_path.items() if not count],
        "refusals": _refusals(own.recent),
        "runs": _runs(own.recent),
        "deliveries": dict(Counter(one["trigger"] for one in delivered).most_common()),
        "delivered": delivered,
        "decisions": _newest_first([_decisions(use) for use in uses]),
        "sent": _newest_first([_sent(use) for use in uses]),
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


def _decisions(use: RecentUse) -> list[dict[str, Any]]:
    """The path is None unless a record or a held change has it now."""
    return [
        {
            "time": screened(one.time),
            "scope": use.scope.name,
            "by": screened(one.by),
            "action": screened(one.action),
            "id": screened(one.id),
            "path": screened(use.path_of(one.key)),
            "reason": screened(one.reason) or None,
        }
        for one in use.decisions()
    ]


def _sent(use: RecentUse) -> list[dict[str, Any]]:
    return [
        {
            "time": f"{call.time[:19]}Z",
            "scope": use.scope.name,
            "program": call.request.program,
            "task": call.request.task,
            "bytes": call.request.size,
            "conversations": list(map(screened, call.request.conversations)),
            "drafts": list(call.request.drafts),
            "outcome": call.state,
        }
        for call in use.sent()
    ]


def _delivered(use: RecentUse, notes: Iterable[str]) -> list[dict[str, Any]]:
    """List the deliveries, newest first. The path is None if the record is no longer active."""
    by_hash = {path_key(path): path for path in notes} | use.active
    return [
        {
            "time": screened(delivery.time),
            "path": by_hash.get(delivery.key),
            "trigger": delivery.trigger,
            "conversation": screened(delivery.conversation),
        }
        for delivery in use.deliveries
    ]


def _by_day(use: RecentUse, dates: list[str]) -> list[dict[str, Any]]:
    writes, reads = use.writes_by_day(), use.reads_by_day()
    return [{"date": date, "writes": writes[date], "reads": reads[date]} for date in dates]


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
