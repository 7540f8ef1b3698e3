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


class Event(NamedTuple):
    time: str  # for reads and refusals, the day
    kind: str  # read, refusal, review or sweep
    detail: str  # the hash of a path, an error code, or an outcome


def note(storage: Storage, scope: str, kind: str, details: Iterable[str]) -> None:
    """Takes no lock, waits for no disk, and never fails."""
    with suppress(OSError, MemctlError):
        if storage.exists(scope) and not os.environ.get("MEMCTL_KEEP_INDEX"):
            time = times.iso(times.now())[: 10 if kind in ("read", "refusal") else None]
            folder = storage.derived
            folder.make(scope.partition("/")[0])
            with open(os.open(folder.path(f"{scope}.usage"), _FLAGS, 0o600), "wb", 0) as file:
                file.write("".join(f"1\t{time}\t{kind}\t{one}\n" for one in details).encode())


def note_reads(caller: Caller, records: Iterable[Record]) -> None:
    for record in records:
        owner = caller.beside() if record.personal and not caller.personal else caller
        note((owner or caller).storage, record.scope, "read", [path_key(record.path)])


def events(storage: Storage, scope: str) -> Counter[Event]:
    found: Counter[Event] = Counter()
    folder, name = storage.derived, f"{scope}.usage"
    with suppress(OSError, MemctlError):
        data = (folder.read(name, 1 << 28) or (b"",))[0]
        for line in data.decode(errors="replace").splitlines():
            count, *fields = line.split("\t")
            if (
                len(fields) == len(Event._fields)
                and count.isascii()
                and count.isdigit()
                and len(count) < 12
            ):
                found[Event(*fields)] += int(count)
        if len(data) > _COMPACT_BYTES and data.count(b"\n") > 2 * len(found):
            rows = ("\t".join([str(count), *event]) + "\n" for event, count in found.items())
            folder.replace(name, "".join(rows).encode(), durable=False)
    return found
