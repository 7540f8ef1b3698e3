"""The measures of a bar chart. They are in per cent, so that it fills any width."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

_GAP = 0.24  # of the room that each day has
_LOWEST = 2.5  # a day with one write still shows beside a day with thousands


class Bar(NamedTuple):
    day: str
    label: str
    value: int
    x: float  # where its room starts
    height: float


class Chart(NamedTuple):
    bars: list[Bar]
    room: float
    gap: float
    highest: int
    total: int


def chart(counts: Mapping[str, int]) -> Chart:
    room = 100 / len(counts)
    highest = max(counts.values())
    bars = []
    for number, (day, count) in enumerate(counts.items()):
        height = 0.0
        if count:
            height = round(max(100 * count / highest, _LOWEST), 2)
        bars.append(Bar(day, day_label(day), count, round(number * room, 3), height))
    return Chart(bars, round(room, 3), round(room * _GAP, 3), highest, sum(counts.values()))


def day_label(day: str) -> str:
    parsed = date.fromisoformat(day)
    return f"{parsed.day} {parsed:%b}"


def day_or_nothing(text: str) -> str:
    """Return the day that a query names, or "" if it names none."""
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        return ""
