"""What may be sent to a model, and the log of what was sent.

A user has one budget for all stores. The log lies in the user's state folder, and has sizes, ids
and hashes but no text. Every call to a model is made within `spending`.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from memctl import locate
from memctl.core.scope import Scope
from memctl.curation import user_config
from memctl.model import times, values
from memctl.model.errors import InvalidConfig, MemctlError
from memctl.model.revision import digest
from memctl.storage.disk import Folder

DAILY_CALLS, DAILY_BYTES = 20, 400_000
STARTED, ANSWERED, FAILED = "started", "answered", "failed"

_LOG, _LOCK = "model-calls.json", "model-calls.lock"
_LOCK_SECONDS = 5
_KEPT_CALLS = 2000
_MOST_TRIES = 3  # of one input that gets no usable answer
_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(minutes=5), timedelta(days=1)


class Request(NamedTuple):
    """What is about to be sent."""

    task: str  # such as "review"
    program: str  # its `Program.name`
    size: int  # in bytes
    inputs: Sequence[str] = ()  # a hash for each piece of work in it, by which it is known again
    conversations: Sequence[str] = ()  # their ids
    drafts: Sequence[str] = ()  # their ids
    seconds: float = 120  # the program's time limit


class Sent(NamedTuple):
    """One call in the log."""

    id: str
    time: str
    place: str  # stands for the store and the scope
    outcome: str
    request: Request

    @property
    def state(self) -> str:
        """The outcome. A call that never reported back within its time has failed."""
        limit = timedelta(seconds=self.request.seconds + _LOCK_SECONDS)
        if self.outcome == STARTED and times.parse_time(self.time) + limit < times.now():
            return FAILED
        return self.outcome


class NotNow(Exception):
    """The request may not be sent now. The message says why."""


@contextmanager
def spending(scope: Scope, request: Request, *, automatic: bool) -> Iterator[None]:
    """Log the call that is made within this block. An exception marks it as failed.

    An automatic call raises NotNow if it is over the budget, if its program has just failed, or if
    any of its inputs was sent before. A call that a person asked for is only counted.
    """
    now = times.iso(times.now(), exact=True)
    call = Sent(os.urandom(6).hex(), now, _place_of(scope), STARTED, request)
    try:
        _begin(call, automatic)
    except (OSError, MemctlError):
        if automatic:  # what cannot be counted is not sent unasked
            raise
    outcome = FAILED
    try:
        yield
        outcome = ANSWERED
    finally:
        with suppress(OSError, MemctlError):
            _end(call, outcome)


def sent_inputs(scope: Scope) -> set[str]:
    """Return the inputs that were answered, are under way, or have failed too often."""
    return _used_up(_load(), _place_of(scope))


def bytes_left() -> int:
    """Return how much may still be sent today. That is nothing once the calls are used up."""
    return _bytes_left(_load())


def is_backing_off(program: str) -> bool:
    """Tell whether the program has failed so lately that it is not to be called unasked."""
    return _end_of_pause(_load(), program) is not None


def sent_from(scope: Scope) -> list[Sent]:
    """Return the calls that were made for a scope, oldest first."""
    place = _place_of(scope)
    return [call for call in _load() if call.place == place]


class DailyLimits(NamedTuple):
    calls: int
    bytes: int


def daily_limits() -> DailyLimits:
    """Return the calls and the bytes that the user allows in a day."""
    config = user_config.load()
    calls = config.get("daily_model_calls", values.whole, DAILY_CALLS)
    return DailyLimits(calls, config.get("daily_model_bytes", values.whole, DAILY_BYTES))


def today() -> dict[str, int]:
    """Return what has been used today in all stores, and what is allowed."""
    sizes = _sizes_today(_load())
    calls, size = daily_limits()
    return {"calls": len(sizes), "bytes": sum(sizes), "daily_calls": calls, "daily_bytes": size}


def _sizes_today(calls: list[Sent]) -> list[int]:
    date = times.iso(times.now())[:10]
    return [call.request.size for call in calls if call.time.startswith(date)]


def _begin(call: Sent, automatic: bool) -> None:
    """The check and the entry share one lock, so two processes cannot both take the last call."""
    with _folder().locked(_LOCK, _LOCK_SECONDS):
        calls = _load()
        if automatic:
            _check(calls, call)
        _save([*calls, call])


def _end(call: Sent, outcome: str) -> None:
    with _folder().locked(_LOCK, _LOCK_SECONDS):
        calls = _load()
        if call.id in (one.id for one in calls):
            others = [one for one in calls if one.id != call.id]
            _save(sorted([*others, call._replace(outcome=outcome)], key=lambda one: one.time))


def _check(calls: list[Sent], call: Sent) -> None:
    request = call.request
    if _used_up(calls, call.place).intersection(request.inputs):
        raise NotNow("this was sent before")
    if end := _end_of_pause(calls, request.program):
        raise NotNow(f"{request.program} failed, and is not called again before {times.iso(end)}")
    if max(request.size, 1) > _bytes_left(calls):
        raise NotNow("today's budget for models does not allow it")


def _used_up(calls: list[Sent], place: str) -> set[str]:
    tries: dict[str, int] = {}
    for call in calls:
        if call.place != place:
            continue
        weight = 1 if call.state == FAILED else _MOST_TRIES
        for name in call.request.inputs:
            tries[name] = tries.get(name, 0) + weight
    return {name for name, count in tries.items() if count >= _MOST_TRIES}


def _bytes_left(calls: list[Sent]) -> int:
    most_calls, most_bytes = daily_limits()
    sizes = _sizes_today(calls)
    if len(sizes) >= most_calls:
        return 0
    return max(most_bytes - sum(sizes), 0)


def _end_of_pause(calls: list[Sent], program: str) -> datetime | None:
    """Each failure in a row doubles the pause. Return None if there is none now."""
    failures: list[Sent] = []
    for call in calls:
        if call.request.program == program and call.state == FAILED:
            failures.append(call)
        elif call.request.program == program and call.state == ANSWERED:
            failures = []
    if not failures:
        return None
    pause = min(_FIRST_PAUSE * (1 << min(len(failures) - 1, 10)), _LONGEST_PAUSE)
    end = times.parse_time(failures[-1].time) + pause
    return end if end > times.now() else None


def _place_of(scope: Scope) -> str:
    return digest(scope.caller.storage.identity, scope.name)[:16]


def _folder() -> Folder:
    return Folder(locate.state_folder())


def _load() -> list[Sent]:
    """A damaged log is an error, since to ignore it would lift the budget."""
    try:
        rows = json.loads(_folder().content(_LOG) or b"[]")
        return [Sent(**row | {"request": Request(**row["request"])}) for row in rows]
    except (ValueError, TypeError, KeyError):
        hint = "remove that file, then run the command again"
        raise InvalidConfig(f"{_folder().path(_LOG)} is damaged", hint) from None


def _save(calls: list[Sent]) -> None:
    rows = [call._asdict() | {"request": call.request._asdict()} for call in calls[-_KEPT_CALLS:]]
    _folder().replace(_LOG, json.dumps(rows).encode())
