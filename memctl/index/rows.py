"""Decode the rows of the index. A row that is damaged raises `CorruptIndex` here."""

import json
import zlib
from collections.abc import Iterable
from types import NoneType
from typing import TYPE_CHECKING, Any, NamedTuple

from memctl.index.faults import CorruptIndex
from memctl.model.record import Record

if TYPE_CHECKING:
    from memctl.model.links import Reference

Row = tuple[Any, ...]

# The types that a column may have.
TEXT = frozenset[type]({str})
NUMBER = frozenset[type]({int})
TEXT_OR_NULL = frozenset[type]({str, NoneType})

_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class IndexEntry(NamedTuple):
    """What is needed to order and count a record. The rest is decoded only if it is asked for."""

    path: str
    status: str
    pinned: bool
    time: str
    step: int
    kind: str
    body: str | None = None  # of a pinned record or a task
    data: str = ""  # already checked against its checksum

    @property
    def record(self) -> Record:
        record = Record(*json.loads(self.data))
        if record.status == self.status:
            return record
        return record._replace(status=self.status)


def checked(found: Iterable[Row], *types: frozenset[type]) -> list[Row]:
    """Return the rows, if each of their first columns holds only the types given for it."""
    rows = list(found)
    for allowed, column in zip(types, zip(*rows, strict=True), strict=False):
        if not allowed.issuperset(map(type, column)):
            raise CorruptIndex("a column holds a value of the wrong type")
    return rows


def encode_record(record: Record) -> str:
    return _ENCODER.encode(record._replace(body=None))


def encode_names(names: Iterable[str]) -> str:
    """Return a text in which that of any one of the names is found, and that of no other."""
    return "".join(f"/{name!a}/" for name in dict.fromkeys(names))


def checksum_of(data: str) -> int:
    return zlib.crc32(data.encode())


def decode_record(data: object, checksum: object) -> Record:
    return Record(*json.loads(_intact(data, checksum)))


def decode_served(data: object, checksum: object, status: object, body: object) -> Record:
    """Return a record with its body and its present status."""
    if not isinstance(status, str) or not isinstance(body, str):
        raise CorruptIndex("a record's status or body is not text")
    return decode_record(data, checksum)._replace(status=status, body=body)


def decode_bare_entries(found: Iterable[Row]) -> list[IndexEntry]:
    """Each row has the fields of an `IndexEntry`, with no body and no data."""
    return list(map(IndexEntry._make, checked(found, TEXT, TEXT, NUMBER, TEXT, NUMBER, TEXT)))


def decode_entries(found: Iterable[Row]) -> list[IndexEntry]:
    """Each row has the fields of an `IndexEntry`, and then the checksum of its data."""
    entries = []
    for row in checked(found, TEXT, TEXT, NUMBER, TEXT, NUMBER, TEXT, TEXT_OR_NULL):
        entry = IndexEntry._make(row[:-1])
        _intact(entry.data, checksum=row[-1])
        entries.append(entry)
    return entries


def decode_references(refs: str) -> "list[Reference]":
    from memctl.model.links import Reference

    try:
        return [Reference(*fields) for fields in json.loads(refs)]
    except (ValueError, TypeError) as error:
        raise CorruptIndex("a record's links cannot be read") from error


def _intact(data: object, checksum: object) -> str:
    if not isinstance(data, str) or checksum_of(data) != checksum:
        raise CorruptIndex("a record does not match its checksum")
    return data
