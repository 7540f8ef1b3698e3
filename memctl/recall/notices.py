"""What a caller is told beside the records: how much waits for review, and what needs care."""

from __future__ import annotations

from collections.abc import Iterable

from memctl.core.scope import Scope
from memctl.index.index import IndexEntry
from memctl.model import sidefiles
from memctl.model.hints import Command, Message
from memctl.model.record import WAITING, Record

_MOST_WARNINGS = 20


def count_held(scope: Scope, entries: Iterable[IndexEntry]) -> int:
    """Count what waits for review: the scope's proposals, and the entries that are held."""
    count = sum(entry.status in WAITING for entry in entries)
    if scope.storage.notes(sidefiles.PROPOSALS):  # most scopes have none, and so load nothing
        from memctl.core import proposals

        count += len(proposals.ids(scope))
    return count


def warn_about(scope: Scope, records: list[Record]) -> None:
    """Warn of the first few records that need a person's care."""
    if not records:
        return
    from memctl.core.explain import trouble

    problems = list(filter(None, map(trouble, records)))
    for problem in problems[:_MOST_WARNINGS]:
        scope.caller.warn(problem)
    more = len(problems) - _MOST_WARNINGS
    if more > 0:
        scope.caller.warn(Message(f"{more} more files need care; run ", Command("doctor")))
