"""The clock, and times and durations as people write them. Everything is UTC."""

from __future__ import annotations

import os
import re
from datetime import UTC, datetime, timedelta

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


def parse_time(text: str) -> datetime:
    """An ISO time or a date in any unambiguous spelling. A date means its first moment."""
    text = text.strip()
    try:
        time = datetime.fromisoformat(text.upper().removesuffix(" UTC"))
        time = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        time = _spelled_date(text)
    if not 1000 <= time.year <= 8000:  # leaves room to add any duration
        raise ValueError(f"{text[:40]!r} is out of range")
    return time


def parse_span(given: str | datetime) -> tuple[datetime, datetime]:
    """The first and last instant that a caller's time covers: a date is the whole day."""
    if isinstance(given, datetime):
        return (time := given.astimezone(UTC) if given.tzinfo else given.replace(tzinfo=UTC)), time
    text = " ".join(given.lower().split())
    today = now().replace(hour=0, minute=0, second=0, microsecond=0)
    try:
        if text == "now" or text.endswith(" ago") or re.fullmatch("[0-9]+[a-z]{1,2}", text):
            span = re.sub("^an? ", "1 ", text.removesuffix(" ago"))
            back = parse_ttl("0s" if text == "now" else span)
            if isinstance(back, int):
                raise ValueError(Message("a time cannot be given in turns; use ", Flag("turn")))
            return (time := now() - back), time
        start = {"today": today, "yesterday": today - timedelta(1)}.get(text) or parse_time(text)
    except ValueError as error:
        hint = Message(
            "write 2026-12-25, 2026-12-25T09:30:00Z or '2 days ago'; see ", Command("log")
        )
        raise InvalidArgument(str(error), hint) from None
    clock = (
        re.search(r"\d[t ]\d\d:?\d\d(:?\d\d)?([.,]\d)?", text)
        if re.search(r":|\dt\d", text)
        else None
    )
    seconds = _DAY if not clock else 0 if clock[2] else 1 if clock[1] else 60
    return start, start + max(timedelta(seconds=seconds, microseconds=-1), timedelta())


def _spelled_date(text: str) -> datetime:
    parts = re.findall(r"\d{1,4}(?=\D|$)|[^\W\d]+|\d+", text[:60].lower())
    parts = [part for part in parts if part not in ("st", "nd", "rd", "th", "of")]
    numbers = [int(part) for part in parts if part.isdecimal()]
    named = [
        number
        for number, month in enumerate(MONTHS.split(), 1)
        for part in parts
        if len(part) > 2 and month.startswith(part)
    ]
    try:
        if len(parts) == 3 and len(numbers) == 2 and named:
            return datetime(max(numbers), named[0], min(numbers), tzinfo=UTC)
        if len(parts) == len(numbers) == 3:
            first, second, third = numbers
            if first > 31:
                return datetime(first, second, third, tzinfo=UTC)
            if first == second or max(first, second) > 12:
                return datetime(third, min(first, second), max(first, second), tzinfo=UTC)
    except (ValueError, OverflowError):
        pass
    else:
        if len(parts) == len(numbers) == 3:
            raise ValueError(f"{text[:40]!r} is ambiguous (day or month first?); write YYYY-MM-DD")
    raise ValueError(f"{text[:40]!r} is not a date; write YYYY-MM-DD or an ISO time")


def parse_ttl(text: str) -> timedelta | int:
    """A lifetime: a length of time (`30d`), or a number of turns (`10turns`)."""
    # A capital M may mean minutes or months.
    match = re.fullmatch(r"([0-9]{1,9}) *([a-z]+)", re.sub(r"\d *M$", "", text.strip()).lower())
    if match and match[2] in ("turn", "turns"):
        return int(match[1])
    if match and match[2] in _UNITS and (seconds := int(match[1]) * _UNITS[match[2]]) <= _LONGEST:
        return timedelta(seconds=seconds)
    raise ValueError(f"{text[:40]!r} is not a duration; write 90m, 12h, 30d, 2w or 10turns")
