"""Keep the index's table of records in step with the records' files."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from memctl import locate
from memctl.core import approvals
from memctl.core.scope import Scope
from memctl.index import rows
from memctl.model import times
from memctl.model.errors import Refusal
from memctl.model.record import Record
from memctl.model.revision import digest, path_key

if TYPE_CHECKING:
    from memctl.core.state import State

_BATCH = 500  # rows to a transaction, so that an interrupted build keeps what it did
# `doctor` reads every record itself. To show that a hook runs, it tries it on a few.
_TRIAL_RECORDS = 100
_REPLACE = """REPLACE INTO records VALUES (
    :path, :change_mark, :digest, :version, :flagged, :fact, :status, :pinned, :time, :step,
    :expires, :last_turn, :checksum, :data, :kind, :refs, :targets, :labels, :cites,
    :place, :importance, :body
)"""
_UPDATE_MARK = """UPDATE records SET change_mark = :change_mark
    WHERE path = :path AND version = :version"""
_DELETE = "DELETE FROM records WHERE path = :path"
# The suffix of a copy starts with a space or a hyphen, and both sort before the dot of `.md`.
_WITH_A_SUFFIX = "SELECT path FROM records WHERE path > :stem AND path < :stem || '.'"


class _RowChange(NamedTuple):
    statement: str
    values: dict[str, Any]


def fact_of(body: str) -> str:
    """Return a hash that is equal for two bodies that differ only in spacing."""
    return digest(*body.split())


def bring_up_to_date(scope: Scope, connection: sqlite3.Connection) -> None:
    """Make the table say what the scope's files and approvals say now."""
    follow_approvals_and_zone(scope, connection)
    refresh_all(scope, connection, scope.storage.scan())


def refresh_all(scope: Scope, connection: sqlite3.Connection, marks: dict[str, int]) -> None:
    """`marks` is what the storage's scan has just given."""
    known = dict(connection.execute("SELECT path, change_mark FROM records"))
    _refresh(scope, connection, marks, known)


def refresh_paths(
    scope: Scope,
    connection: sqlite3.Connection,
    paths: set[str],
    scan: Callable[[set[str]], dict[str, int]],
) -> None:
    """Like `bring_up_to_date`, for some paths and whatever may be a conflict copy of one."""
    while more := _possible_copies(connection, list(paths)) - paths:
        paths = paths | more
    query = "SELECT path, change_mark FROM records WHERE path IN (SELECT value FROM json_each(?))"
    known = dict(connection.execute(query, (json.dumps(list(paths)),)))
    _refresh(scope, connection, scan(paths), known)


def fill(connection: sqlite3.Connection, records: Iterable[Record]) -> None:
    """Put records into the table that do not come from the present files."""
    put(connection, [row_of(record) for record in records])


def put(connection: sqlite3.Connection, new_rows: list[dict[str, Any]]) -> None:
    with connection:
        connection.executemany(_REPLACE, new_rows)


def follow_approvals_and_zone(scope: Scope, connection: sqlite3.Connection) -> bool:
    """If either changed, drop the rows that depend on them, to be read again, and return True."""
    approved = ascii(scope.storage.notes(approvals.FOLDER))
    if scope.limits.local_dates:
        approved += times.zone_mark()
    known = connection.execute("SELECT value FROM meta WHERE key = 'approved'").fetchone()
    if known == (approved,):
        return False
    with connection:
        connection.execute("DELETE FROM records WHERE flagged")
        connection.execute("DELETE FROM meta WHERE key = 'followed'")  # no log names those rows
        connection.execute("REPLACE INTO meta VALUES ('approved', ?)", (approved,))
    return True


def _refresh(
    scope: Scope, connection: sqlite3.Connection, marks: dict[str, int], known: dict[str, int]
) -> None:
    """Drop the rows of files that are gone, and read each file whose change mark is new or 0."""
    if known == marks and all(marks.values()):
        return
    gone = known.keys() - marks.keys()
    due = [path for path, mark in marks.items() if not mark or known.get(path) != mark]
    copies = _possible_copies(connection, [*gone, *due])
    _apply(connection, [_RowChange(_DELETE, {"path": path}) for path in gone | copies])
    due += (copies & marks.keys()).difference(due)
    if locate.is_trial_run():
        due = due[:_TRIAL_RECORDS]
    for start in range(0, len(due), _BATCH):
        # Files are read outside the transaction, so the database is locked only briefly.
        batch = due[start : start + _BATCH]
        changes = [_change_for(scope, connection, path, marks[path]) for path in batch]
        _apply(connection, filter(None, changes))


def _possible_copies(connection: sqlite3.Connection, changed: list[str]) -> set[str]:
    """Return the paths whose status may change with these files, as conflict copies of them."""
    found = set()
    for original in changed:
        longer = connection.execute(_WITH_A_SUFFIX, {"stem": original[: -len(".md")]})
        for (path,) in rows.checked(longer, rows.TEXT):
            from memctl.model.conflict_copies import possible_originals

            if original in possible_originals(path):
                found.add(path)
    return found


def _apply(connection: sqlite3.Connection, changes: Iterable[_RowChange]) -> None:
    with connection:
        for change in changes:
            connection.execute(change.statement, change.values)


def _change_for(
    scope: Scope, connection: sqlite3.Connection, path: str, mark: int
) -> _RowChange | None:
    """Return the change that brings one row up to date. A file that cannot be read is broken."""
    try:
        return _change_from_file(scope, connection, path, mark)
    except (Refusal, OSError) as error:
        from memctl.core.state import unreadable

        return _RowChange(_REPLACE, row_of(unreadable(scope, path, error)))


def _change_from_file(
    scope: Scope, connection: sqlite3.Connection, path: str, mark: int
) -> _RowChange | None:
    from memctl.core.state import State  # an index that is up to date needs no parser

    state = State.load(scope, scope.clean(path))
    if state.file is None:
        return _RowChange(_DELETE, {"path": path})
    if not state.edited:
        values = {"path": path, "version": state.version, "change_mark": mark}
        query = "SELECT change_mark FROM records WHERE path = :path AND version = :version"
        same_version = connection.execute(query, values).fetchone()
        if same_version == (mark,):
            return None
        if same_version:
            return _RowChange(_UPDATE_MARK, values)
    return _RowChange(_REPLACE, row_of_file(state, mark))


def row_of_file(state: "State", mark: int) -> dict[str, Any]:
    row = row_of_clean_file(state, state.record, mark)
    row["flagged"] = state.objection is not None
    if state.document and state.document.depends_on_zone:
        row["flagged"] = True
    return row


def row_of_clean_file(state: "State", record: Record, mark: int) -> dict[str, Any]:
    """Return the row of a file whose record is known, and is taken not to be flagged."""
    row = row_of(record)
    row["change_mark"] = mark
    row["digest"] = state.digest
    row["time"] = times.iso(state.time, exact=True)[:-1]  # without the Z, times sort as text
    if state.head:
        row["step"] = state.head.step
    return row


def row_of(record: Record) -> dict[str, Any]:
    """Return a record's row, with defaults for the columns that only its file can fill."""
    data = rows.encode_record(record)
    return {
        "path": record.path,
        "change_mark": 0,
        "digest": None,
        "version": record.version,
        "flagged": False,
        "fact": fact_of(record.body or ""),
        "status": record.status,
        "pinned": record.pinned,
        "time": "",
        "step": 0,
        "expires": record.expires,
        "last_turn": _last_turn(record),
        "checksum": rows.checksum_of(data),
        "data": data,
        "kind": record.kind,
        **_link_columns(record),
        "labels": _json_or_null(record.labels),
        "cites": _json_or_null(record.cites),
        "place": path_key(record.path),
        "importance": record.importance,
        "body": record.body,
    }


def _last_turn(record: Record) -> int | None:
    """Return the last turn of a record whose time to live is counted in turns."""
    if not record.ttl:
        return None
    ttl = times.parse_ttl(record.ttl)
    if not isinstance(ttl, int):
        return None
    return (record.turn or 0) + ttl


def _link_columns(record: Record) -> dict[str, str | None]:
    from memctl.model.links import name_meant_by, references

    found = references(record.body or "", record.links or {})
    if not found:
        return {"refs": None, "targets": None}
    return {"refs": json.dumps(found), "targets": rows.encode_names(map(name_meant_by, found))}


def _json_or_null(pairs: dict[str, str] | None) -> str | None:
    if not pairs:
        return None
    return json.dumps(pairs)
