"""Who changed what, when and why."""

from __future__ import annotations

import re
from bisect import bisect_right
from datetime import datetime
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from memctl.core.explain import missing
from memctl.core.past import Pasts, order
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import save_hand_edits
from memctl.guards import screened
from memctl.model import times
from memctl.model.errors import InvalidArgument
from memctl.model.hints import see_help
from memctl.model.revision import OUTSIDE, Revision

UNNAMED = "(unnamed)"  # stands for a path that a purge erased


class LogEntry(NamedTuple):
    """A revision as callers see it. Read its fields by name: later versions add more."""

    version: str
    parent: str | None
    path: str
    op: str
    time: str
    actor: str  # USER, USER/AGENT or outside
    user: str | None
    agent: str | None
    run: str | None
    turn: int | None
    reason: str | None
    source: str | None
    deleted: bool
    moved_from: str | None = None
    moved_to: str | None = None
    supersedes: list[str] | None = None  # PATH@VERSION
    superseded_by: str | None = None
    restores: str | None = None  # the version that came back
    merges: str | None = None  # the other machine's version, after a sync

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict().items()
        return {k: v for k, v in fields if v is not None or k not in self._field_defaults}


def entry(revision: Revision) -> LogEntry:
    gone = revision.digest is None
    return LogEntry(
        revision.version,
        _version(revision.parent),
        screened(revision.path) or UNNAMED,
        screened(revision.op) or "",
        times.iso(times.parse_time(revision.time)),
        screened(revision.actor) or "",
        user=screened(revision.user),
        agent=screened(revision.agent),
        run=screened(revision.run),
        turn=revision.turn,
        reason=screened(revision.reason),
        source=screened(revision.source),
        deleted=gone,
        restores=_version(revision.restores),
        merges=_version(revision.merges),
        moved_from=None if gone else screened(revision.moved),
        moved_to=screened(revision.moved) if gone else None,
    )


def _version(text: str | None) -> str | None:
    """A clone may put any text here. The guards would take some versions for card numbers."""
    return text if re.fullmatch("[0-9a-f]{16}", text or "") else None


def log(
    scope: Scope, path: str | None, since: str | datetime | None, limit: int | None
) -> list[LogEntry]:
    start = None if since is None else times.parse_span(since)[0]

    def look() -> list[LogEntry]:
        pasts = Pasts.whole(scope) if path is None else Pasts(scope)
        if path is None:
            revisions = [one for operation in timeline(pasts) for one in operation]
        elif not (revisions := pasts.lineage(scope.clean(path))):
            raise missing(pasts.at(scope.clean(path)).now)
        seen[:] = [past.now for past in pasts.loaded.values() if past.saved or path]
        arrivals = {(r.step, r.record) for r in revisions if r.moved and r.digest}
        shown = [
            revision
            for revision in revisions
            if (start is None or times.parse_time(revision.time) >= start)
            and (revision.digest or (revision.step, revision.record) not in arrivals)
        ][:limit]
        return _with_successions(scope, shown)

    if limit is not None and limit < 1:
        raise InvalidArgument("the limit must be 1 or more", see_help("log"))
    seen: list[State] = []
    entries = scope.storage.view(look)
    save_hand_edits(scope, seen)
    return entries


def _with_successions(scope: Scope, shown: list[Revision]) -> list[LogEntry]:
    """Revisions name each other by version alone, so that a purged path leaves no trace."""
    linked = any(revision.inputs or revision.op == "supersede" for revision in shown)
    every = list(scope.storage.history()) if linked else []
    names = {r.version: f"{screened(r.path)}@{r.version}" for r in every}
    successors = {old: names[r.version] for r in every for old in r.inputs or ()}
    return [
        entry(revision)._replace(
            supersedes=[names.get(old, f"{UNNAMED}@{old}") for old in revision.inputs or ()]
            or None,
            superseded_by=successors.get(revision.parent or "")
            if revision.op == "supersede"
            else None,
        )
        for revision in shown
    ]


def timeline(pasts: Pasts) -> list[list[Revision]]:
    """The scope's operations, newest first.

    A hand edit gets its step only when memctl next writes that record. So it is placed by its
    time instead, though never before its parent or after its child.
    """
    written = sorted((r for r in pasts.revisions() + pasts.nameless if r.op != OUTSIDE), key=order)
    clock = list(accumulate((times.parse_time(revision.time) for revision in written), max))
    places: dict[Revision, tuple[int, str, str]] = {
        # Two machines can count the same step. An import's revisions keep their sources' times.
        r: (r.step, "", "" if r.origin else r.time)
        for r in written
    }
    for past in pasts.loaded.values():
        earliest = 0
        for revision in reversed(past.revisions):
            if revision.op == OUTSIDE:
                before = bisect_right(clock, times.parse_time(revision.time))
                step = min(written[before - 1].step if before else 0, revision.step - 1)
                time = times.parse_time(revision.time).isoformat(timespec="microseconds")
                places[revision] = (
                    max(step, earliest),
                    time,
                    f"{revision.number:012} {revision.path}",
                )
            earliest = places[revision][0]
    ordered = sorted(places, key=lambda revision: (places[revision], order(revision)), reverse=True)
    return [list(group) for _, group in groupby(ordered, places.__getitem__)]
