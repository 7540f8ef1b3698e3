"""Counts of reads, deliveries, refusals, reviews and sweeps, with no record's text or path.

The only free text is the reason for a decision in a review, which every purge erases.

Each event is one appended line. The counts cannot be made again, so they are kept apart from the
index. They belong to this machine, and are never committed or synced.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from memctl import locate
from memctl.core.scope import Caller
from memctl.model import times
from memctl.model.errors import MemctlError
from memctl.model.record import Record
from memctl.model.revision import digest, path_key
from memctl.storage import Storage
from memctl.storage.disk import Folder, make_folders

TRIGGERS = ("file", "command", "error", "prompt", "briefing")
DECISION = "decision"  # the kind of event whose detail is some words and then a reason
WORDS_BEFORE_REASON = 4
_FLAGS = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0)
_STEP_BYTES = 1 << 17  # a file is compacted each time that it has grown by this much
_MOST_BYTES = 1 << 28
_KEPT = 2000  # events of each kind that a compaction leaves as they are
_UNDATED = "1970-01-01"
_ID_CHARS = 64
# Each gives a line's count, day and key.
_READ_LINE = r"\n([0-9]{1,11})\t([^\t]{10})\tread\t(\w+)"
_BRIEFING_LINE = r"\n([0-9]{1,11})\t([^\t]{10})[^\t]*\tdelivery\t(\w+) briefing "


class Event(NamedTuple):
    time: str  # for reads and refusals, the day
    kind: str  # read, delivery, refusal, review, decision or sweep
    detail: str  # the hash of a path, an error code, or an outcome; see also `LoggedDelivery`


class LoggedDelivery(NamedTuple):
    """An event of the kind `delivery`. Its detail is the fields after `time`, between spaces."""

    time: str
    key: str  # the hash of the record's path
    trigger: str
    conversation: str | None
    tool: str | None  # the agent tool, if it was known


def note(storage: Storage, scope: str, kind: str, details: Iterable[str]) -> None:
    """Add an event for each detail. This takes no lock, waits for no disk, and never fails."""
    with suppress(OSError, MemctlError):
        if locate.is_trial_run():
            return
        # The notes of conversations are delivered even to a user who has no records.
        if kind != "delivery" and not storage.exists(scope):
            return
        time = times.iso(times.now())
        if kind in ("read", "refusal"):
            time = time[:10]
        text = "".join(_line(Event(time, kind, detail), 1) for detail in details)
        _carry_over(storage, scope)
        _append(_folder(storage), _name(scope), text.encode())


def note_reads(caller: Caller, records: Iterable[Record]) -> None:
    """Each read is noted in the store that has the record."""
    for record in records:
        note(_storage_of(caller, record), record.scope, "read", [path_key(record.path)])


def note_deliveries(
    caller: Caller, delivered: Iterable[tuple[Record, str]], conversation: str | None
) -> None:
    """Note that a hook handed over each record, for a kind of trigger. That counts as a read."""
    by_scope: dict[str, list[tuple[Record, str]]] = {}
    for record, trigger in delivered:
        by_scope.setdefault(record.place[0], []).append((record, trigger))
    receiver = _clean_id(conversation)
    if caller.tool:
        receiver += f" {_clean_id(caller.tool)}"
    for group in by_scope.values():
        first = group[0][0]
        storage = _storage_of(caller, first)
        keys = [(path_key(record.path), trigger) for record, trigger in group]
        note(storage, first.scope, "read", [key for key, _ in keys])
        details = [f"{key} {trigger} {receiver}" for key, trigger in keys]
        note(storage, first.scope, "delivery", details)


def events(storage: Storage, scope: str) -> Counter[Event]:
    """Count each event, in the order in which they first happened."""
    return _parse(_log(storage, scope))


def uses(storage: Storage, scope: str) -> Counter[str]:
    """Count the reads of each record, by the hash of its path, without those by the briefing.

    What a briefing once showed would otherwise keep out all that is new. A long log has lost its
    oldest deliveries, so then only the days that it covers count. The start hook runs this, so
    it picks out its lines instead of parsing them all.
    """
    log = "\n" + _log(storage, scope).decode(errors="replace")
    since = ""
    if log.count("\tdelivery\t") >= _KEPT:
        start = log.rindex("\n", 0, log.index("\tdelivery\t"))
        since = log[start:].partition("\t")[2][:10]
    found: Counter[str] = Counter()
    for pattern, sign in ((_READ_LINE, 1), (_BRIEFING_LINE, -1)):
        for (count, day, key), lines in Counter(re.findall(pattern, log)).items():
            if day > since:
                found[key] += sign * lines * int(count)
    return +found


def _log(storage: Storage, scope: str) -> bytes:
    _carry_over(storage, scope)
    parts = []
    for get_folder in (_former_folder, _folder):
        with suppress(OSError, MemctlError):
            parts.append(get_folder(storage).content(_name(scope), _MOST_BYTES) or b"")
    return b"\n".join(parts)


def deliveries(counted: Counter[Event]) -> list[LoggedDelivery]:
    """Return the deliveries among the events, oldest first."""
    found = []
    for event, count in counted.items():
        key, _, rest = event.detail.partition(" ")
        trigger, _, receiver = rest.partition(" ")
        conversation, _, tool = receiver.partition(" ")
        if event.kind == "delivery" and trigger in TRIGGERS:
            delivery = LoggedDelivery(event.time, key, trigger, conversation or None, tool or None)
            found += [delivery] * min(count, _KEPT)
    return found


def forget(storage: Storage, scope: str, paths: Iterable[str]) -> None:
    """Remove the reads and the deliveries of these paths."""
    keys = set(map(path_key, paths))

    def others(counted: Counter[Event]) -> Counter[Event]:
        kept = (event for event in counted if event.detail.partition(" ")[0] not in keys)
        return Counter({event: counted[event] for event in kept})

    _carry_over(storage, scope)
    with suppress(OSError, MemctlError):
        _rewrite(_folder(storage), _name(scope), others)


def forget_reasons(storage: Storage, scope: str) -> None:
    """Remove the reason of each decision, since any of them may repeat what is being purged."""

    def without_reason(event: Event) -> Event:
        if event.kind != DECISION:
            return event
        words = event.detail.split(" ")[:WORDS_BEFORE_REASON]
        return event._replace(detail=" ".join([*words, ""]))

    def changed(counted: Counter[Event]) -> Counter[Event]:
        return Counter({without_reason(event): count for event, count in counted.items()})

    if f"\t{DECISION}\t".encode() in _log(storage, scope):
        _rewrite(_folder(storage), _name(scope), changed)


def _storage_of(caller: Caller, record: Record) -> Storage:
    if record.personal and not caller.personal:
        return (caller.beside() or caller).storage
    return caller.storage


def _clean_id(conversation: object) -> str:
    """The id comes from a hook's payload. Anything but a short plain name is kept as a hash."""
    if conversation is None or conversation == "":
        return ""
    text = str(conversation)
    is_plain = all(char.isalnum() or char in "-_.:" for char in text[:_ID_CHARS])
    if is_plain and text.isascii() and len(text) <= _ID_CHARS:
        return text
    return digest(ascii(text))[:16]


def _folder(storage: Storage) -> Folder:
    """In a store of files it is under `users/`, which worktrees share and `git clean` spares."""
    derived = storage.derived
    if storage.folder is not None:
        return Folder(derived.root, f"{locate.USERS}/.local")
    return Folder(os.path.join(locate.state_folder(), "postgresql"), derived.base)


def _former_folder(storage: Storage) -> Folder:
    return storage.derived


def _name(scope: str) -> str:
    return f"{scope}.usage"


def _carry_over(storage: Storage, scope: str) -> None:
    """Take over the counts that an earlier version keeps beside the index."""
    with suppress(OSError, MemctlError):
        former, name = _former_folder(storage), _name(scope)
        if locate.is_trial_run() or not os.path.isfile(former.path(name)):
            return
        taken = f"{name}.{os.urandom(4).hex()}.tmp"
        os.rename(former.path(name), former.path(taken))  # of several processes, one succeeds
        try:
            _append(_folder(storage), name, (former.content(taken, _MOST_BYTES) or b"") + b"\n")
        except (OSError, MemctlError):
            os.rename(former.path(taken), former.path(name))
            raise
        former.remove(taken)


def _append(folder: Folder, name: str, data: bytes) -> None:
    path = folder.path(name)
    if not os.path.exists(path):
        make_folders(os.path.dirname(path), unsynced=set())
        with suppress(FileExistsError):  # it holds whatever the store's own .gitignore says
            folder.write(".gitignore", b"*\n", durable=False)
    with open(os.open(path, _FLAGS, 0o600), "wb", buffering=0) as file:
        file.write(data)
        size = file.tell()
    if size // _STEP_BYTES > (size - len(data)) // _STEP_BYTES:
        with suppress(OSError, MemctlError):
            _rewrite(folder, name, _compacted)


def _rewrite(folder: Folder, name: str, change: Callable[[Counter[Event]], Counter[Event]]) -> None:
    """Lines that another process appends while the new text is worked out are kept."""
    data = folder.content(name, _MOST_BYTES)
    if not data:
        return
    text = "".join(_line(event, count) for event, count in change(_parse(data)).items())
    latest = folder.content(name, _MOST_BYTES) or b""
    if not latest.startswith(data):  # another process has rewritten it
        _rewrite(folder, name, change)
        return
    folder.replace(name, text.encode() + latest[len(data) :], durable=False)


def _compacted(counted: Counter[Event]) -> Counter[Event]:
    """Keep the newest events of each kind, and each record's number of reads and its last day."""
    last_days = {event.detail: event.time for event in sorted(counted) if event.kind == "read"}
    left = Counter(event.kind for event in counted)
    kept: Counter[Event] = Counter()
    for event, count in counted.items():
        left[event.kind] -= 1
        is_read = event.kind == "read"
        if left[event.kind] < _KEPT or (is_read and event.time == last_days[event.detail]):
            kept[event] += count
        elif is_read:
            kept[event._replace(time=_UNDATED)] += count
    return kept


def _line(event: Event, count: int) -> str:
    return "\t".join([str(count), *event]) + "\n"


def _parse(data: bytes) -> Counter[Event]:
    """A line that is damaged is skipped."""
    found: Counter[Event] = Counter()
    for line in data.decode(errors="replace").splitlines():
        count, *fields = line.split("\t")
        is_count = count.isascii() and count.isdigit() and len(count) < 12
        if is_count and len(fields) == len(Event._fields):
            found[Event(*fields)] += int(count)
    return found
