"""Counts of reads, refusals, reviews and sweeps: one appended line each, with no record's text."""

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from memctl.core.scope import Caller
from memctl.model import times
from memctl.model.errors import MemctlError
from memctl.model.record import Record
from memctl.model.revision import path_key
from memctl.storage import Storage

_FLAGS = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0)
_COMPACT_BYTES = 1 << 20
_MOST_BYTES = 1 << 28


class Event(NamedTuple):
    time: str  # for reads and refusals, the day
    kind: str  # read, refusal, review or sweep
    detail: str  # the hash of a path, an error code, or an outcome


def note(storage: Storage, scope: str, kind: str, details: Iterable[str]) -> None:
    """Add an event for each detail. This takes no lock, waits for no disk, and never fails."""
    with suppress(OSError, MemctlError):
        if not storage.exists(scope) or os.environ.get("MEMCTL_KEEP_INDEX"):
            return
        time = times.iso(times.now())
        if kind in ("read", "refusal"):
            time = time[:10]
        text = "".join(_line(Event(time, kind, detail), 1) for detail in details)
        storage.derived.make(scope.partition("/")[0])
        descriptor = os.open(storage.derived.path(_name(scope)), _FLAGS, 0o600)
        with open(descriptor, "wb", buffering=0) as file:
            file.write(text.encode())


def note_reads(caller: Caller, records: Iterable[Record]) -> None:
    """Each read is noted in the store that has the record."""
    for record in records:
        owner = caller
        if record.personal and not caller.personal:
            owner = caller.beside() or caller
        note(owner.storage, record.scope, "read", [path_key(record.path)])


def note_deliveries(
    caller: Caller, delivered: Iterable[tuple[Record, str]], conversation: str | None
) -> None:
    """Note that a hook handed over each record, for a kind of trigger. That counts as a read."""
    note_reads(caller, [record for record, _ in delivered])


def events(storage: Storage, scope: str) -> Counter[Event]:
    """Count each event. A large file that mostly repeats itself is rewritten with the counts."""
    found: Counter[Event] = Counter()
    with suppress(OSError, MemctlError):
        file = storage.derived.read(_name(scope), _MOST_BYTES)
        if not file:
            return found
        data = file[0]
        found = _parse(data.decode(errors="replace"))
        if len(data) > _COMPACT_BYTES and data.count(b"\n") > 2 * len(found):
            text = "".join(_line(event, count) for event, count in found.items())
            storage.derived.replace(_name(scope), text.encode(), durable=False)
    return found


def _name(scope: str) -> str:
    return f"{scope}.usage"


def _line(event: Event, count: int) -> str:
    return "\t".join([str(count), *event]) + "\n"


def _parse(text: str) -> Counter[Event]:
    """A line that is damaged is skipped."""
    found: Counter[Event] = Counter()
    for line in text.splitlines():
        count, *fields = line.split("\t")
        is_count = count.isascii() and count.isdigit() and len(count) < 12
        if is_count and len(fields) == len(Event._fields):
            found[Event(*fields)] += int(count)
    return found
