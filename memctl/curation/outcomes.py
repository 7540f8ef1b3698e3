"""The log of what was decided about each held change, by whom, and why.

It is part of the scope's counts of use, which stay on this machine. A record is named by the hash
of its path. A reason may repeat a record's words, so every purge in the scope erases all reasons.
"""

from collections import Counter
from typing import NamedTuple

from memctl import guards
from memctl.core.scope import Scope
from memctl.index import usage
from memctl.index.usage import Event
from memctl.model import lines
from memctl.model.revision import path_key

PERSON, RULES, REVIEWER = "person", "rules", "reviewer"
_REASON_CHARS = 300


class ReviewOutcome(NamedTuple):
    time: str
    key: str  # the hash of the path
    id: str  # of the held change
    action: str  # one of a reviewer's; a person's approval is "promote"
    by: str
    reason: str


def note(scope: Scope, path: str, held_id: str, action: str, by: str, reason: str | None) -> None:
    shown = guards.screened(lines.one_line(reason or "")) or ""
    detail = " ".join([path_key(path), held_id, action, by, shown[:_REASON_CHARS]])
    usage.note(scope.caller.storage, scope.name, usage.DECISION, [detail])


def among(events: Counter[Event]) -> list[ReviewOutcome]:
    """Return the decisions among the events, oldest first."""
    found = []
    for event in events:
        fields = event.detail.split(" ", usage.WORDS_BEFORE_REASON)
        if event.kind == usage.DECISION and len(fields) > usage.WORDS_BEFORE_REASON:
            found.append(ReviewOutcome(event.time, *fields))
    return found


def left_by(scope: Scope, by: str) -> set[str]:
    """Return the ids of the drafts whose last decision was that this decider left them."""
    last = {one.id: one for one in among(usage.events(scope.caller.storage, scope.name))}
    return {one.id for one in last.values() if (one.action, one.by) == ("leave", by)}
