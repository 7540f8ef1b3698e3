"""Whether memory earns its keep."""

from __future__ import annotations

from collections import Counter
from datetime import timedelta
from typing import Any

from memctl.core.scope import Scope
from memctl.guards import screened
from memctl.index import usage
from memctl.index.index import Index
from memctl.model import times
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Flag, Message, see_help
from memctl.model.revision import path_key

_TOP = 10


def activity(scope: Scope, days: int) -> dict[str, Any]:
    if not 1 <= days <= 3660:
        raise InvalidArgument(Message(Flag("days"), " is from 1 to 3660"), see_help("activity"))
    dates = [times.iso(times.now() - timedelta(back))[:10] for back in reversed(range(days))]
    events = usage.events(scope.caller.storage, scope.name)
    writes = Counter(r.time[:10] for r in scope.storage.history() if not r.is_departure)
    reads, by_path, refusals = Counter[str](), Counter[str](), Counter[str]()
    for (time, kind, detail), count in events.items():
        if kind == "read":
            reads[time] += count
            by_path[detail] += count
        elif kind == "refusal" and time >= dates[0]:
            refusals[screened(detail) or ""] += count
    counts = Counter(
        {e.path: by_path[path_key(e.path)] for e in Index(scope).entries() if e.status == "active"}
    )
    runs = [
        event
        for event in events.elements()
        if event.kind in ("review", "sweep") and event.time >= dates[0]
    ]
    return {
        "scope": scope.name,
        "days": [{"date": date, "writes": writes[date], "reads": reads[date]} for date in dates],
        "most_read": [{"path": path, "reads": n} for path, n in counts.most_common(_TOP) if n],
        "never_read": [path for path, count in counts.items() if not count],
        "refusals": dict(refusals.most_common()),
        "runs": [
            {"time": screened(time), "kind": kind, "outcome": screened(said)}
            for time, kind, said in runs
        ],
    }
