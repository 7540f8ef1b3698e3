"""The clock, and times and durations as people write them. Every result is in UTC.

A date without a time of day is a day in UTC. With `local`, it is a day in this machine's zone.
"""

from __future__ import annotations

import os
import re
import time as system_time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from memctl.model.errors import InvalidArgument
from memctl.model.hints import Command, Flag, Message

MONTHS = "january february march april may june july august september october november december"
_DAY = 86400
_UNITS = {
    name: seconds
    for names, seconds in {
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": _DAY,
        "w week weeks": 7 * _DAY,
        "mo month months": 30 * _DAY,
        "y year years": 365 * _DAY,
    }.items()
    for name in names.split()
}
_LONGEST = 1000 * 365 * _DAY
_DAYS_BACK = {"today": 0, "yesterday": 1}


def now() -> datetime:
    """The present, or the time that MEMCTL_NOW fixes."""
    if not (fixed := os.environ.get("MEMCTL_NOW")):
        return datetime.now(UTC)
    try:
        return parse_time(fixed)
    except ValueError as error:
        hint = "unset MEMCTL_NOW, or set it to a time such as 2026-12-25T09:30:00Z"
        raise InvalidArgument(f"MEMCTL_NOW: {error}", hint) from None


def iso(time: datetime, *, exact: bool = False) -> str:
    """ISO 8601 with a Z, in whole seconds unless `exact`."""
    return time.isoformat(timespec="auto" if exact else "seconds").replace("+00:00", "Z")


def parse_time(text: str, *, local: bool = False) -> datetime:
    """An ISO time or a date in any unambiguous spelling. A date means its first moment."""
    text = text.strip()
    try:
        time = _in_utc(datetime.fromisoformat(text.upper().removesuffix(" UTC")))
    except (ValueError, OverflowError):
        time = _spelled_date(text)
    if not 1000 <= time.year <= 8000:  # leaves room to add any duration
        raise ValueError(f"{text[:40]!r} is out of range")
    if local and is_bare_date(text):
        return _start_of(time.date(), local)
    return time


def is_bare_date(text: str) -> bool:
    """Whether a valid time names a day, and neither a time of day nor a zone."""
    text = text.strip().lower()
    has_hour_or_zone = re.search(r" utc$|^\d{4}-?\d\d-?\d\d[t +-]\d\d", text)
    return _seconds_covered(text) == _DAY and not has_hour_or_zone


def zone_mark() -> str:
    """Return a text that changes when this machine's zone does."""
    _notice_zone()
    offsets = system_time.timezone, system_time.altzone
    return ascii((os.environ.get("TZ"), system_time.tzname, offsets))


def _notice_zone() -> None:
    """A process that runs for long would otherwise keep the zone in which it started."""
    if hasattr(system_time, "tzset"):
        system_time.tzset()


def _start_of(day: date, local: bool) -> datetime:
    """Return a day's first moment. Where the clocks skip midnight, that is the moment after."""
    midnight = datetime(day.year, day.month, day.day)
    if local:
        _notice_zone()
        with suppress(OSError, OverflowError):  # Windows knows no zones before 1970
            return datetime.fromtimestamp(midnight.timestamp(), UTC)
    return midnight.replace(tzinfo=UTC)


def _today(local: bool) -> date:
    if not local:
        return now().date()
    _notice_zone()
    return now().astimezone().date()


def _whole_day(day: date, local: bool) -> tuple[datetime, datetime]:
    """A local day has 23 or 25 hours when the clocks change."""
    next_start = _start_of(day + timedelta(1), local)
    return _start_of(day, local), next_start - timedelta(microseconds=1)


def parse_span(given: str | datetime, *, local: bool = False) -> tuple[datetime, datetime]:
    """Return the first and the last instant that a caller's time covers. A date is a whole day."""
    if isinstance(given, datetime):
        time = _in_utc(given)
        return time, time
    text = " ".join(given.lower().split())
    if text in _DAYS_BACK:
        return _whole_day(_today(local) - timedelta(_DAYS_BACK[text]), local)
    try:
        if text == "now" or text.endswith(" ago") or re.fullmatch("[0-9]+[a-z]{1,2}", text):
            time = now() - _time_since(text)
            return time, time
        start = parse_time(text)
    except ValueError as error:
        forms = "write 2026-12-25, 2026-12-25T09:30:00Z or '2 days ago'; see "
        raise InvalidArgument(error.args[0], Message(forms, Command("log"))) from None
    if is_bare_date(text):
        return _whole_day(start.date(), local)
    length = timedelta(seconds=_seconds_covered(text), microseconds=-1)
    return start, start + max(length, timedelta())


def _in_utc(time: datetime) -> datetime:
    """A time without a zone is taken to be in UTC."""
    if time.tzinfo is None:
        return time.replace(tzinfo=UTC)
    return time.astimezone(UTC)


def _time_since(text: str) -> timedelta:
    """Read "now", "2d", "3 hours ago" or "a week ago"."""
    if text == "now":
        return timedelta()
    length = parse_ttl(re.sub("^an? ", "1 ", text.removesuffix(" ago")))
    if isinstance(length, int):
        raise ValueError(Message("a time cannot be given in turns; use ", Flag("turn")))
    return length


def _seconds_covered(text: str) -> int:
    """Return how long the last unit is that the text spells out: a day, a minute or a second."""
    clock = re.search(r"\d[t ]\d\d:?\d\d(?P<seconds>:?\d\d)?(?P<fraction>[.,]\d)?", text)
    if clock is None or not re.search(r":|\dt\d", text):
        return _DAY
    if clock["fraction"]:
        return 0
    if clock["seconds"]:
        return 1
    return 60


def _spelled_date(text: str) -> datetime:
    """Read a date such as "3 March 2026" or "2026/03/03"."""
    parts = re.findall(r"\d{1,4}(?=\D|$)|[^\W\d]+|\d+", text[:60].lower())
    parts = [part for part in parts if part not in ("st", "nd", "rd", "th", "of")]
    numbers = [int(part) for part in parts if part.isdecimal()]
    year_month_day = None
    if len(parts) == len(numbers) == 3:
        year_month_day = _ordered(text, *numbers)
    elif len(parts) == 3 and len(numbers) == 2 and (month := _month_named_in(parts)):
        year_month_day = max(numbers), month, min(numbers)
    if year_month_day:
        with suppress(ValueError, OverflowError):
            return datetime(*year_month_day, tzinfo=UTC)
    raise ValueError(f"{text[:40]!r} is not a date; write YYYY-MM-DD or an ISO time")


def _ordered(text: str, first: int, second: int, third: int) -> tuple[int, int, int]:
    """Return three numbers as year, month and day, if only one order is possible."""
    if first > 31:
        return first, second, third
    if first == second or max(first, second) > 12:
        return third, min(first, second), max(first, second)
    raise ValueError(f"{text[:40]!r} is ambiguous (day or month first?); write YYYY-MM-DD")


def _month_named_in(words: list[str]) -> int | None:
    for number, month in enumerate(MONTHS.split(), 1):
        if any(len(word) > 2 and month.startswith(word) for word in words):
            return number
    return None


def parse_ttl(text: str) -> timedelta | int:
    """A lifetime: a length of time (`30d`), or a number of turns (`10turns`)."""
    # A capital M may mean minutes or months.
    match = re.fullmatch(r"([0-9]{1,9}) *([a-z]+)", re.sub(r"\d *M$", "", text.strip()).lower())
    if match and match[2] in ("turn", "turns"):
        return int(match[1])
    if match and match[2] in _UNITS and (seconds := int(match[1]) * _UNITS[match[2]]) <= _LONGEST:
        return timedelta(seconds=seconds)
    raise ValueError(f"{text[:40]!r} is not a duration; write 90m, 12h, 30d, 2w or 10turns")
