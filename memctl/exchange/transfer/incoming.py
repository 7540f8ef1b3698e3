"""What the readers of all formats have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from memctl.model import times, values
from memctl.model.config import Limits
from memctl.model.document import Document

NOTHING_SAID = "(no text of its own)"  # the summary of a text that has no real sentence

T = TypeVar("T")
Row = dict[str, Any]  # one JSON object
EarlierBody = tuple[datetime | None, str]


class IncomingRecord(NamedTuple):
    """A record as it was read from a source, before it has a place in a scope."""

    source: str  # a name for people
    path: str  # wished for; it may be taken, or not be a valid path
    document: Document
    time: datetime | None
    scope: str | None = None  # where the source says whose it is
    earlier: tuple[EarlierBody, ...] = ()  # oldest first
    key: str = ""  # tells it from the other records of its file
    exported_from: str | None = None  # the scope, in memctl's own export
    unfit: str | None = None  # why it is skipped
    warnings: tuple[str, ...] = ()  # what could not be read as it was meant
    is_section: bool = False
    opens_file: bool = False  # the first section, which takes the place of the whole file
    sections: Callable[[], list[IncomingRecord]] | None = None  # reads the same file in sections
    other_reading: Callable[[], Document] | None = None  # as an earlier import may have had it


class JsonFile(NamedTuple):
    """The objects in one JSON or JSON Lines file."""

    name: str
    rows: list[Row]
    time: datetime
    neighbouring_rows: Callable[[], list[Row]]  # reads the other files in its folder


JsonReader = Callable[[JsonFile, Limits], Iterator[IncomingRecord]]


def required_text(row: Row, key: str) -> str:
    if row[key] is None or not str(row[key]).strip():
        raise ValueError(f"{key} is empty")
    return str(row[key])


def if_valid(read: Callable[[Any], T], value: Any) -> T | None:
    """Return the value as `read` takes it, or None if it is empty or not valid."""
    if not value:
        return None
    try:
        return read(value)
    except ValueError:
        return None


def time_of(value: Any) -> datetime | None:
    return if_valid(lambda given: times.parse_time(values.text(given)), value)
