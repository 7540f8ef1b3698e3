"""Cut what is new in the notes into excerpts, and gather those into batches."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from memctl.core.conversations import NotesScope
from memctl.core.state import State
from memctl.learning.distilling.ledger import Numbers, input_name
from memctl.model import conversations
from memctl.model.conversations import ERROR, ID_LABEL, TOOL_LABEL, USER, Entry
from memctl.model.errors import MemctlError
from memctl.model.record import Record

BATCH_BYTES = 24_000
_MOST_IN_A_BATCH = 8
_CONTEXT_ENTRIES, _CONTEXT_CHARS = 3, 300


class PlacedEntry(NamedTuple):
    """An entry, and where it stands."""

    path: str
    number: int  # from 1
    entry: Entry


class UnsentEntries(NamedTuple):
    """Entries of one conversation that have not been sent."""

    id: str
    tool: str
    updated: str
    earlier: list[Entry]  # a little of what was sent before
    lines: list[PlacedEntry]
    start: Numbers  # how many entries of each record were sent before
    sizes: Numbers  # of the conversation's files
    is_last: bool

    @property
    def entries(self) -> list[Entry]:
        return [line.entry for line in self.lines]

    @property
    def end(self) -> Numbers:
        return self.start | {line.path: line.number for line in self.lines}

    @property
    def name(self) -> str:
        return input_name(self.start, self.sizes)

    @property
    def size(self) -> int:
        return sum(map(_size_of, [*self.earlier, *self.entries]))


def of_conversation(
    notes: NotesScope, sent: Numbers, sizes: Numbers, most_bytes: int
) -> list[UnsentEntries]:
    """Return what is new, in order. It waits until the user has said something new."""
    records = _records(notes, sizes)
    lines = _lines_of(records)
    before = [line for line in lines if line.number <= sent[line.path]]
    new = [line for line in lines if line.number > sent[line.path]]
    if not any(line.entry.kind == USER for line in new):
        return []
    newest = records[-1]
    names = newest.labels.get(ID_LABEL, ""), newest.labels.get(TOOL_LABEL, "")
    excerpts: list[UnsentEntries] = []
    for piece in _pieces(new, most_bytes):
        excerpt = UnsentEntries(*names, newest.updated, _context(before), piece, sent, sizes, False)
        excerpts.append(excerpt)
        before, sent = piece, excerpt.end
    excerpts[-1] = excerpts[-1]._replace(is_last=True)
    return excerpts


def present_entries(notes: NotesScope, excerpt: UnsentEntries) -> list[Entry] | None:
    """Return the whole conversation. None if the excerpt has since been forgotten or purged."""
    lines = _lines_of(_records(notes, excerpt.sizes))
    if not set(excerpt.lines) <= set(lines):
        return None
    if not all(_is_among(entry, lines) for entry in excerpt.earlier):
        return None
    return [line.entry for line in lines]


def next_batch(waiting: Iterable[UnsentEntries], most_bytes: int) -> list[UnsentEntries]:
    """Return the first excerpts, as many as go into one request."""
    batch: list[UnsentEntries] = []
    for excerpt in waiting:
        size = excerpt.size + sum(one.size for one in batch)
        is_continuation = any(one.id == excerpt.id for one in batch)
        if batch and (size > most_bytes or is_continuation or len(batch) == _MOST_IN_A_BATCH):
            break
        batch.append(excerpt)
    return batch


def _is_among(start: Entry, lines: list[PlacedEntry]) -> bool:
    return any(line.entry.text.startswith(start.text) for line in lines)


def _records(notes: NotesScope, paths: Iterable[str]) -> list[Record]:
    """Leave out a record that has expired, is broken, or is withheld by the guards."""
    records = []
    for path in paths:
        with suppress(MemctlError):
            state = State.load(notes, path)
            if state.document and state.record.status == "active":
                records.append(state.record._replace(body=state.document.body))
    return records


def _lines_of(records: list[Record]) -> list[PlacedEntry]:
    """An error line is a tool's output, from which nothing is learnt."""
    lines = []
    for record in records:
        for number, entry in enumerate(conversations.entries_in(record.body or ""), start=1):
            if entry.kind != ERROR:
                lines.append(PlacedEntry(record.path, number, entry))
    return lines


def _pieces(lines: list[PlacedEntry], most_bytes: int) -> list[list[PlacedEntry]]:
    pieces: list[list[PlacedEntry]] = [[]]
    size = 0
    for line in lines:
        if pieces[-1] and size + _size_of(line.entry) > most_bytes:
            pieces.append([])
            size = 0
        pieces[-1].append(line)
        size += _size_of(line.entry)
    return pieces


def _context(before: list[PlacedEntry]) -> list[Entry]:
    spoken = [line.entry for line in before if line.entry.kind in (USER, conversations.AGENT)]
    return [Entry(kind, text[:_CONTEXT_CHARS]) for kind, text in spoken[-_CONTEXT_ENTRIES:]]


def _size_of(entry: Entry) -> int:
    return len(entry.line.encode(errors="replace"))
