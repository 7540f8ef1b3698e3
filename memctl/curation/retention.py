"""Erase the records that have been retired for longer than `retain_days`.

A revision's time is only as good as the clock that gave it. So the days are counted from the
latest moment that anything points to, and where the clock was plainly behind, from today.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from functools import cached_property, partial

from memctl.core import proposals
from memctl.core.past import Pasts
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.history import purge
from memctl.model import times
from memctl.model.record import RETIRED, Record
from memctl.model.revision import OUTSIDE

_CLOCK_TOLERANCE = timedelta(days=1)


class Retention:
    """Decides which retired records are overdue, and erases them.

    `since` collects the time from which each retired version counts, for the next sweep.
    """

    def __init__(self, scope: Scope, since: Mapping[str, str] | None, last_sweep: str) -> None:
        """`since` is None where no earlier sweep has noted which records were retired."""
        self._scope = scope
        self._known = since or {}
        self._last_sweep: datetime | None = None
        if since is not None:
            self._last_sweep = times.parse_time(last_sweep)
        self._now = times.now()
        self._limit = self._now - timedelta(scope.caller.config.sweep.retain_days)
        self.since: dict[str, str] = {}

    def erase_overdue(self, records: Iterable[Record], dry_run: bool) -> list[str]:
        """Returns the paths that were erased."""
        overdue = {}
        for record in records:
            if record.status not in RETIRED or record.version is None:
                continue
            state = State.load(self._scope, record.path)
            if state.version == record.version and self._is_overdue(state):
                overdue[record.path] = record.version
        if not overdue:
            return []
        return purge.erase_overdue(self._scope, partial(self._still_overdue, overdue), dry_run)

    def _still_overdue(self, overdue: Mapping[str, str], pasts: Pasts) -> list[str]:
        """Return the paths that are unchanged and have no change held."""
        awaited = awaited_paths(proposals.load_all(self._scope))
        return [
            path
            for path, version in overdue.items()
            if pasts.at(path).now.version == version and path not in awaited
        ]

    def _is_overdue(self, state: State) -> bool:
        assert state.version
        if state.version in self._known:
            since = times.parse_time(self._known[state.version])
        else:
            since = self._retired_since(state)
        since = not_before_arrival(state, since)
        self.since[state.version] = times.iso(since)
        return since < self._limit

    def _retired_since(self, state: State) -> datetime:
        """For a record that the last sweep did not find retired."""
        clock_was_behind = state.time + _CLOCK_TOLERANCE < self._latest_before(state)
        if clock_was_behind:
            return self._now
        return state.time

    def _latest_before(self, state: State) -> datetime:
        """The latest time at which something is known to have come before the retirement."""
        known = [state.time]
        if self._last_sweep:
            known.append(min(self._last_sweep, self._now))
        if state.head and not state.edited:
            earlier = bisect_left(self._latest_time_by_step, (state.head.step,))
            if earlier:
                known.append(self._latest_time_by_step[earlier - 1][1])
        return max(known)

    @cached_property
    def _latest_time_by_step(self) -> list[tuple[int, datetime]]:
        """Return the step and time of each revision whose time is later than all before it.

        A time in the future comes from a clock that was ahead, and is left out.
        """
        revisions = [one for one in self._scope.storage.history() if one.op != OUTSIDE]
        steps: list[tuple[int, datetime]] = []
        for step, time in sorted((one.step, times.parse_time(one.time)) for one in revisions):
            if time <= self._now and (not steps or time > steps[-1][1]):
                steps.append((step, time))
        return steps


def awaited_paths(held: Iterable[proposals.Proposal]) -> set[str]:
    """What an earlier sweep proposed holds no work of anyone's, so it puts off no erasure."""
    return {change.path for one in held for change in one.changes if change.op != "sweep"}


def not_before_arrival(state: State, since: datetime) -> datetime:
    """A file that came from elsewhere may carry an old date, so it counts from its arrival."""
    has_arrived = state.edited or not state.head or state.head.op in (OUTSIDE, "import")
    if has_arrived and state.file:
        return max(since, state.file.modified)
    return since
