"""Say when a sweep will erase a retired record, and whether one will come unasked."""

from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from memctl.core import proposals
from memctl.core.state import State
from memctl.curation import retention, sweep, unattended
from memctl.model import times
from memctl.model.errors import MemctlError


class ErasureDate(NamedTuple):
    time: str  # no sweep erases it earlier
    is_due: bool
    is_automatic: bool  # a sweep in the background may erase it
    is_put_off: bool  # by a change to it that waits for review


def erasure_date(state: State, *, is_swept_unasked: bool) -> ErasureDate:
    """`is_swept_unasked` says that the record is in the scope that hooks keep up."""
    scope = state.scope
    since = state.time
    if noted := sweep.retired_since(scope).get(state.version or ""):
        since = times.parse_time(noted)
    time = retention.not_before_arrival(state, since)
    time += timedelta(scope.caller.config.sweep.retain_days)
    is_automatic = False
    with suppress(MemctlError, OSError):  # with unreadable settings, no sweep starts
        is_automatic = is_swept_unasked and unattended.erases(scope.caller)
    is_put_off = state.path in retention.awaited_paths(proposals.load_all(scope))
    return ErasureDate(times.iso(time), time < times.now(), is_automatic, is_put_off)
