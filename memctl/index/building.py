"""Fill a new index with all of a scope's records, as `index` does.

Every file and its newest revision are read. Judging a text and cutting it into terms cost far
more, so their results are taken from the old index where they are provably those of the same text.
"""

from collections.abc import Callable
from sqlite3 import Connection
from typing import Any, NamedTuple

from memctl.core.scope import Scope
from memctl.core.state import State, unreadable
from memctl.index import entries, forms, rows, text
from memctl.index.rows import NUMBER, TEXT
from memctl.model import times
from memctl.model.errors import Refusal
from memctl.model.record import Record
from memctl.model.revision import OUTSIDE

_BATCH = 500
# Left out are the rows that depend on more than their file: on approvals, on the time, or on
# which stemmers are installed.
_REUSABLE = f"""SELECT records.path, digest, data, body, context, terms,
        lines, length, records.checksum, texts.checksum
    FROM texts CROSS JOIN records ON records.path = texts.path
    WHERE body IS NOT NULL AND digest IS NOT NULL AND NOT flagged
    AND NOT instr(context, '{forms.NOT_ENGLISH}')"""

Progress = Callable[[int, int], None]


class ReusableRow(NamedTuple):
    """What the old index had of one record."""

    digest: str  # of the text from which it was made
    record: Record
    terms: text.Terms


class _Read(NamedTuple):
    row: dict[str, Any]
    record: Record
    terms: text.Terms | None = None  # if they are known already


def reusable(connection: Connection) -> dict[str, ReusableRow]:
    """Return, by path, the records of an old index that match their checksums."""
    if not text.has_tables(connection):
        return {}
    found = {}
    for row in rows.checked(connection.execute(_REUSABLE), *[TEXT] * 6, *[NUMBER] * 4):
        path, digest, data, body, context, line_terms, lines, length, of_data, of_terms = row
        record = rows.decode_record(data, of_data)._replace(body=body)
        terms = text.Terms(lines, length, context, line_terms)
        if record.path == path and text.checksum_of(record, terms) == of_terms:
            found[path] = ReusableRow(digest, record, terms)
    return found


def fill(
    scope: Scope, earlier: dict[str, ReusableRow], progress: Progress | None, connection: Connection
) -> None:
    """Add each record that has no row yet, with its terms. A later comparison sees any change."""
    text.create_tables(connection)
    marks = scope.storage.scan()
    known = {path for (path,) in connection.execute("SELECT path FROM records")}
    due = sorted(marks.keys() - known)  # the order decides between records of equal rank
    for start in range(0, len(due), _BATCH):
        if progress:
            progress(start, len(due))
        batch = due[start : start + _BATCH]
        _add(connection, [_read(scope, path, marks[path], earlier.get(path)) for path in batch])
    if progress and due:
        progress(len(due), len(due))


def _read(scope: Scope, path: str, mark: int, earlier: ReusableRow | None) -> _Read | None:
    """Return None if the file has gone since it was listed."""
    try:
        state = State.load(scope, scope.clean(path))
        if state.file is None:
            return None
        if earlier and _still_holds(earlier, state):
            row = entries.row_of_clean_file(state, earlier.record, mark)
            return _Read(row, earlier.record, earlier.terms)
        return _Read(entries.row_of_file(state, mark), state.record)
    except (Refusal, OSError) as error:
        broken = unreadable(scope, path, error)
        return _Read(entries.row_of(broken), broken)


def _still_holds(earlier: ReusableRow, state: State) -> bool:
    """A hand edit is always read afresh, since other files can make a conflict copy of it."""
    record, file, head = earlier.record, state.file, state.head
    if file is None or head is None or state.edited or head.op == OUTSIDE:
        return False
    if record.ttl or record.expires:
        return False
    then = (earlier.digest, record.version, record.size, record.updated)
    now = (file.digest, head.version, file.size, times.iso(state.time))
    return then == now and file.text.removesuffix("\n").endswith(record.body or "")


def _add(connection: Connection, batch: list[_Read | None]) -> None:
    found = [one for one in batch if one]
    fresh = iter(text.terms_of([one.record for one in found if one.terms is None]))
    entries.put(connection, [one.row for one in found])
    text.add(connection, [(one.record, one.terms or next(fresh)) for one in found])
