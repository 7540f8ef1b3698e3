"""The index's table of records, checked against the files on every use."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from memctl.core import approvals
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.index import database
from memctl.model import times
from memctl.model.errors import MemctlError, StorageError
from memctl.model.record import Record
from memctl.model.revision import digest

if TYPE_CHECKING:
    from memctl.model.logs import Item

T = TypeVar("T")

_BATCH = 500  # rows to a transaction, so that an interrupted build keeps what it did
# The status at a moment: the one thing about a record that changes while its file does not.
STATUS = """CASE WHEN expires <= :now OR last_turn < :turn THEN 'expired' ELSE status END"""
# json() fails on a damaged row now, while the index can still be rebuilt.
_WHOLE = f"""SELECT path, {STATUS}, pinned, time, step, json(data), kind,
    CASE WHEN pinned OR kind = 'task' THEN body END FROM records"""


class Entry(NamedTuple):
    """What ordering and counting need. The rest is decoded only for the records shown."""

    path: str
    status: str
    pinned: bool
    time: str
    step: int
    data: str
    kind: str
    body: str | None  # of a pinned record or a task

    @property
    def record(self) -> Record:
        record = Record(*json.loads(self.data))
        return record if record.status == self.status else record._replace(status=self.status)


def moment(scope: Scope) -> dict[str, Any]:
    """The parameters of STATUS."""
    return {"now": times.iso(times.now()), "turn": scope.storage.clock().turn or 0}


def ask(scope: Scope, query: Callable[[sqlite3.Connection], T], *, save: bool = True) -> T:
    """Bring the index up to date, then run `query` on it."""

    def work(connection: sqlite3.Connection) -> T:
        _refresh(scope, connection)
        return query(connection)

    if not save or os.environ.get("MEMCTL_KEEP_INDEX"):
        return database.use(scope, work, save=False)  # no view, as that may finish a write
    return scope.storage.view(lambda: database.use(scope, work))


def entries(scope: Scope, *, save: bool = True) -> list[Entry]:
    query, at = f"{_WHOLE} ORDER BY path", moment(scope)
    return ask(scope, lambda index: list(map(Entry._make, index.execute(query, at))), save=save)


def outline(scope: Scope, most: int, bulk: Sequence[str]) -> list[Entry]:
    """Pinned and newest first. Only tasks, broken records and the first `most` have their data.

    Records that are not active, or whose kind is in `bulk`, do not count towards `most`.
    """
    bare = f"""SELECT path, {STATUS}, pinned, time, step, '', kind, NULL FROM records
        ORDER BY pinned DESC, time DESC, step DESC, path"""
    whole, at = f"{_WHOLE} WHERE path IN (SELECT value FROM json_each(:paths))", moment(scope)

    def look(index: sqlite3.Connection) -> list[Entry]:
        found = list(map(Entry._make, index.execute(bare, at)))
        shown = (one.path for one in found if one.status == "active" and one.kind not in bulk)
        paths = [one.path for one in found if one.kind == "task" or one.status == "broken"]
        rows = index.execute(whole, at | {"paths": json.dumps([*paths, *islice(shown, most)])})
        full = {row[0]: Entry._make(row) for row in rows}
        return [full.get(one.path, one) for one in found]

    return ask(scope, look)


def open_task(found: Iterable[Entry]) -> tuple[Entry, "Item"] | None:
    """The task that was last worked on and is not finished, with its next item."""
    tasks = [entry for entry in found if entry.kind == "task" and entry.status == "active"]
    for task in sorted(tasks, key=lambda entry: (entry.time, entry.step), reverse=True):
        from memctl.model.logs import next_item

        if item := next_item(task.body or ""):
            return task, item
    return None


def unserved(index: sqlite3.Connection) -> list[Record]:
    """The records that are broken, withheld or held."""
    rows = index.execute("SELECT data FROM records WHERE body IS NULL")
    return [Record(*json.loads(data)) for (data,) in rows]


def fresh(scope: Scope, index: sqlite3.Connection) -> sqlite3.Connection:
    """For a second look in one operation: only an index that lives in memory starts again."""
    if not index.execute("PRAGMA database_list").fetchone()[2]:
        _refresh(scope, index)
    return index


def fact_of(body: str) -> str:
    """Equal for two bodies that differ only in spacing."""
    return digest(*body.split())


def _refresh(scope: Scope, index: sqlite3.Connection) -> None:
    approved = ascii(scope.storage.notes(approvals.FOLDER))
    if index.execute("SELECT value FROM meta WHERE key = 'approved'").fetchone() != (approved,):
        with index:
            index.execute("DELETE FROM records WHERE flagged")
            index.execute("REPLACE INTO meta VALUES ('approved', ?)", (approved,))
    stamps = scope.storage.scan()
    known = dict(index.execute("SELECT path, stamp FROM records"))
    if known == stamps and all(stamps.values()):
        return
    if gone := known.keys() - stamps.keys():
        with index:
            index.executemany("DELETE FROM records WHERE path = ?", zip(gone))
    due = [path for path, stamp in stamps.items() if not stamp or known.get(path) != stamp]
    for start in range(0, len(due), _BATCH):
        # Files are read outside the transaction, so the database is locked only briefly.
        work = [_judge(scope, index, path, stamps[path]) for path in due[start : start + _BATCH]]
        with index:
            for statement in filter(None, work):
                index.execute(*statement)


def _judge(
    scope: Scope, index: sqlite3.Connection, path: str, stamp: int
) -> tuple[str, tuple[Any, ...]] | None:
    """The statement that brings one row up to date."""
    try:
        state = State.load(scope, scope.clean(path))
        if state.file is None:
            return "DELETE FROM records WHERE path = ?", (path,)
        query = "SELECT stamp FROM records WHERE path = ? AND version = ?"
        if not state.edited and (row := index.execute(query, (path, state.version)).fetchone()):
            update = "UPDATE records SET stamp = ? WHERE path = ? AND version = ?"
            return (update, (stamp, path, state.version)) if row[0] != stamp else None
        order = (times.iso(state.time, exact=True)[:-1], state.head.step if state.head else 0)
        return insertion(state.record, stamp, state.objection is not None, order)
    except StorageError:
        raise
    except (MemctlError, OSError) as error:
        problem = error.message if isinstance(error, MemctlError) else error.strerror
        return insertion(Record(scope.name, path, None, status="broken", problem=problem))


def insertion(
    record: Record, stamp: int = 0, flagged: bool = False, order: tuple[str, int] = ("", 0)
) -> tuple[str, tuple[Any, ...]]:
    from memctl.model.links import references

    ttl = times.parse_ttl(record.ttl) if record.ttl else None
    last_turn = (record.turn or 0) + ttl if isinstance(ttl, int) else None
    data = json.dumps(record._replace(body=None), separators=(",", ":"))
    links = references(record.body or "", record.links or {})
    inputs = (record.path, stamp, record.version, flagged, fact_of(record.body or ""))
    state = (record.status, record.pinned, *order, record.expires, last_turn)
    values = (*inputs, *state, data, record.kind, json.dumps(links) if links else None, record.body)
    return f"REPLACE INTO records VALUES ({', '.join('?' * len(values))})", values
