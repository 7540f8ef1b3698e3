"""Who changed what, when and why."""

from __future__ import annotations

import re
from bisect import bisect_right
from datetime import datetime
from itertools import accumulate, groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from memctl.core.explain import missing
from memctl.core.past import Pasts, order
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.transactions import save_hand_edits
from memctl.guards import screened
from memctl.history.indexed_pasts import IndexedPasts
from memctl.model import times
from memctl.model.errors import InvalidArgument
from memctl.model.hints import see_help
from memctl.model.revision import OUTSIDE, Revision

if TYPE_CHECKING:
    from memctl.history.tails import Tail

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
    tool: str | None = None  # the agent tool, where a hook has told it

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict().items()
        return {k: v for k, v in fields if v is not None or k not in self._field_defaults}


def entry(revision: Revision) -> LogEntry:
    """Return a revision as callers see it. Its texts may have come in a clone, so are screened."""
    shown = LogEntry(
        version=revision.version,
        parent=_version(revision.parent),
        path=screened(revision.path) or UNNAMED,
        op=screened(revision.op) or "",
        time=times.iso(times.parse_time(revision.time)),
        actor=screened(revision.actor) or "",
        user=screened(revision.user),
        agent=screened(revision.agent),
        run=screened(revision.run),
        tool=screened(revision.tool),
        turn=revision.turn,
        reason=screened(revision.reason),
        source=screened(revision.source),
        deleted=revision.digest is None,
        restores=_version(revision.restores),
        merges=_version(revision.merges),
    )
    if shown.deleted:
        return shown._replace(moved_to=screened(revision.moved))
    return shown._replace(moved_from=screened(revision.moved))


def _version(text: str | None) -> str | None:
    """Pass only what has a version's form. The guards would take some versions for card numbers."""
    if text and re.fullmatch("[0-9a-f]{16}", text):
        return text
    return None


def log(
    scope: Scope, path: str | None, since: str | datetime | None, limit: int | None
) -> list[LogEntry]:
    """Return the revisions of one record, or of the whole scope, newest first."""
    start = None
    if since is not None:
        start = times.parse_span(since, local=scope.limits.local_dates)[0]
    if limit is not None and limit < 1:
        raise InvalidArgument("the limit must be 1 or more", see_help("log"))

    tail = None
    if path is None and (start or limit):
        from memctl.history import tails

        tail = tails.find(scope, start, limit)

    def look() -> tuple[list[LogEntry], list[State]]:
        found = tail and _revisions_of_tail(scope, tail, start, limit)
        revisions, states = found or _revisions(scope, path)
        shown = _since(_one_for_each_move(revisions), start)[:limit]
        return _with_successions(scope, shown), states

    entries, states = scope.storage.view(look)
    save_hand_edits(scope, states)
    return entries


def _revisions(scope: Scope, path: str | None) -> tuple[list[Revision], list[State]]:
    """Return the revisions to show, and the present states whose hand edits are then saved."""
    if path is None:
        pasts = Pasts.whole(scope)
        revisions = [revision for operation in timeline(pasts) for revision in operation]
        return revisions, [past.now for past in pasts.loaded.values() if past.saved]
    pasts, path = IndexedPasts(scope), scope.clean(path)
    revisions = pasts.lineage(path)
    if not revisions:
        raise missing(pasts.at(path).now)
    return revisions, [past.now for past in pasts.loaded.values()]


def _revisions_of_tail(
    scope: Scope, tail: Tail, start: datetime | None, limit: int | None
) -> tuple[list[Revision], list[State]] | None:
    """Answer as `_revisions` would, as far as is asked. None if the tail is too short for that."""
    pasts = tail.load(scope)
    if pasts is None:
        return None
    positions = _positions(pasts, tail.latest_before)
    ordered = _since(_one_for_each_move(_newest_first(positions)), start)
    sure = [revision for revision in ordered if positions[revision].step >= tail.first_step]
    has_enough = limit is not None and len(sure) >= limit
    if has_enough or (tail.has_all_since and len(sure) == len(ordered)):
        return sure, [past.now for past in pasts.loaded.values() if past.saved]
    return None


def _one_for_each_move(revisions: list[Revision]) -> list[Revision]:
    """Leave out the removal that a move writes at the old path.

    Another machine may have deleted the same record in a step of the same number, and that stays.
    """
    arrivals = {(one.step, one.record) for one in revisions if one.moved and one.digest}
    return [
        one
        for one in revisions
        if one.digest or one.op == "delete" or (one.step, one.record) not in arrivals
    ]


def _since(revisions: list[Revision], start: datetime | None) -> list[Revision]:
    if start is None:
        return revisions
    return [revision for revision in revisions if times.parse_time(revision.time) >= start]


def _with_successions(scope: Scope, shown: list[Revision]) -> list[LogEntry]:
    """Return the entries, with the records that each one supersedes or is superseded by.

    Revisions name each other by version alone, so that a purged path leaves no trace in them.
    """
    versions = _versions_in_successions(shown)
    if not versions:
        return list(map(entry, shown))
    from memctl.history import tails

    names: dict[str, str] = {}  # version -> PATH@VERSION
    successors: dict[str | None, str] = {}
    for revision in tails.history_around(scope, versions):
        names[revision.version] = f"{screened(revision.path)}@{revision.version}"
        successors |= dict.fromkeys(revision.inputs or (), names[revision.version])
    entries = []
    for revision in shown:
        found = entry(revision)
        if revision.inputs:
            supersedes = [names.get(old, f"{UNNAMED}@{old}") for old in revision.inputs]
            found = found._replace(supersedes=supersedes)
        if revision.op == "supersede":
            found = found._replace(superseded_by=successors.get(revision.parent))
        entries.append(found)
    return entries


def _versions_in_successions(shown: list[Revision]) -> set[str]:
    versions = {version for revision in shown for version in revision.inputs or ()}
    return versions | {one.parent for one in shown if one.op == "supersede" and one.parent}


class _Position(NamedTuple):
    """Where a revision stands among the scope's operations. One operation has one position."""

    step: int
    edited_at: str  # for a hand edit, which comes after the operation of its step
    tie_break: str


def timeline(pasts: Pasts, latest_before: datetime | None = None) -> list[list[Revision]]:
    """Return the scope's operations, newest first, each as the revisions that it wrote.

    For the pasts of a tail, pass its `latest_before`. Only its own operations are then sure.
    """
    positions = _positions(pasts, latest_before)
    return [list(group) for _, group in groupby(_newest_first(positions), positions.__getitem__)]


def _newest_first(positions: dict[Revision, _Position]) -> list[Revision]:
    return sorted(positions, key=lambda one: (positions[one], order(one)), reverse=True)


def _positions(pasts: Pasts, latest_before: datetime | None = None) -> dict[Revision, _Position]:
    """Place each revision. `latest_before` is the latest time of the writes that are not loaded.

    A hand edit gets its step only when memctl next writes that record. So it is placed by its
    time instead, though never before its parent or after its child.
    """
    every = pasts.revisions() + pasts.nameless
    written = sorted((revision for revision in every if revision.op != OUTSIDE), key=order)
    latest_times = list(accumulate((times.parse_time(one.time) for one in written), max))
    if latest_before:
        latest_times = [max(time, latest_before) for time in latest_times]
    positions = {revision: _position_of_write(revision) for revision in written}
    for past in pasts.loaded.values():
        parent_step = 0
        for revision in reversed(past.revisions):
            if revision.op == OUTSIDE:
                step = max(_step_before(revision, written, latest_times), parent_step)
                time = times.parse_time(revision.time).isoformat(timespec="microseconds")
                positions[revision] = _Position(
                    step, time, f"{revision.number:012} {revision.path}"
                )
            parent_step = positions[revision].step
    return positions


def _position_of_write(revision: Revision) -> _Position:
    """Two machines can count the same step, so the time tells their operations apart."""
    if revision.origin:  # the revisions of one import keep the times of their sources
        return _Position(revision.step, "", "")
    return _Position(revision.step, "", revision.time)


def _step_before(hand_edit: Revision, written: list[Revision], latest_times: list[datetime]) -> int:
    """Return the step of the last operation before a hand edit."""
    earlier = bisect_right(latest_times, times.parse_time(hand_edit.time))
    step = 0
    if earlier:
        step = written[earlier - 1].step
    return min(step, hand_edit.step - 1)
