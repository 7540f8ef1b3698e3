"""The tables of the index of revisions, and how they are brought up to date with history."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from sqlite3 import Connection

from memctl.index import rows
from memctl.model import times
from memctl.model.revision import DAMAGED, OUTSIDE, Revision
from memctl.storage import LONG_HISTORY, MarkedHistory

# No table has a record's text, nor the reason for a change. After a change to the tables or to
# what is put in them, raise `schema.EDITION`.
#   place      the hash of the path
#   time       in UTC, to the microsecond, so that it sorts as text
#   operation  the same for revisions that are told as one change
#   told       the time under which its operation is listed; see `_join_imports`
#   is_gone    the revision has no text: a deletion, a tombstone or the old path of a move
#   departs    it is the old path of a move, which is not counted as a write
#   is_newest  no revision of its path comes after it
#   digest     of its text, only if it is the newest and no damaged file comes after it
#   inputs     the versions that it came from, as JSON
# `files` has the change mark and the digest of each record's file; see `file_digests`.
TABLES = (
    "CREATE TABLE history (only_row INTEGER PRIMARY KEY, mark TEXT)",
    "CREATE TABLE places (place TEXT PRIMARY KEY, mark INT, is_long INT) WITHOUT ROWID",
    """CREATE TABLE revisions (
        place TEXT, number INT, version TEXT, path TEXT, op TEXT, time TEXT, step INT,
        is_gone INT, user TEXT, agent TEXT, run TEXT, tool TEXT,
        operation TEXT, told TEXT, departs INT, is_newest INT, digest TEXT, inputs TEXT,
        PRIMARY KEY (place, number, version)
    ) WITHOUT ROWID""",
    "CREATE TABLE files (path TEXT PRIMARY KEY, mark INT, digest TEXT) WITHOUT ROWID",
    "CREATE INDEX by_digest ON revisions (path, digest) WHERE digest IS NOT NULL",
    "CREATE INDEX long_places ON places (place) WHERE is_long",
    "CREATE INDEX by_time ON revisions (time, step, operation, departs) WHERE NOT departs",
    "CREATE INDEX by_told ON revisions (told, step, operation, departs) WHERE NOT departs",
    "CREATE INDEX by_day ON revisions (substr(time, 1, 10), time, departs) WHERE NOT departs",
    "CREATE INDEX by_state ON revisions (is_newest, is_gone)",
    """CREATE INDEX by_operation ON revisions (operation, told, step, time, departs)
        WHERE NOT departs""",
    "CREATE INDEX by_run ON revisions (run, time, departs, user, tool) WHERE run IS NOT NULL",
)
IMPORT = "import"
_BATCH = 1000  # places to a transaction, so that an interrupted build keeps what it did
_AMONG = "place IN (SELECT value FROM json_each(?))"


def bring_up_to_date(history: MarkedHistory, connection: Connection) -> None:
    """Read again the revisions of each place that has changed since the last look."""
    mark = history.history_mark()
    saved = connection.execute("SELECT mark FROM history").fetchone()
    if mark and saved == (mark,):
        return
    connection.execute("PRAGMA secure_delete = ON")  # git may bring a purge, which erases paths
    due, gone = _differences(history, connection)
    places = list(due)
    for start in range(0, len(places), _BATCH):
        batch = places[start : start + _BATCH]
        _replace(connection, {place: due[place] for place in batch}, history.history_at(batch))
    if gone or due or saved != (mark,):
        with connection:
            _remove(connection, gone)
            _join_imports(connection)
            connection.execute("REPLACE INTO history VALUES (1, ?)", (mark,))


def forget_changed(history: MarkedHistory, connection: Connection) -> None:
    """Remove the rows of each place that has changed. The next question reads those again."""
    due, gone = _differences(history, connection)
    with connection:
        connection.execute("DELETE FROM history")
        _remove(connection, [*due, *gone])


def _differences(
    history: MarkedHistory, connection: Connection
) -> tuple[dict[str, int], list[str]]:
    """Return the places to read again, with their marks, and those that are gone."""
    long = {place for (place,) in connection.execute("SELECT place FROM places WHERE is_long")}
    present = history.place_marks(long)
    known = dict(connection.execute("SELECT place, mark FROM places"))
    due = {place: now for place, now in present.items() if known.pop(place, 0) != now or not now}
    return due, list(known)


def _replace(connection: Connection, marks: dict[str, int], found: Iterable[Revision]) -> None:
    """The revisions of each place come newest first."""
    highest: dict[str, int] = {}
    new_rows = []
    for place, own in groupby(found, attrgetter("place")):
        for position, revision in enumerate(own):
            if revision.op != DAMAGED:
                row = _row(revision, place, is_newest=place not in highest)
                new_rows.append((*row, *_links(revision, is_head=position == 0)))
                highest.setdefault(place, revision.number)
    places = [(one, mark, highest.get(one, 0) >= LONG_HISTORY) for one, mark in marks.items()]
    with connection:
        connection.execute("DELETE FROM history")
        _remove(connection, list(marks))
        connection.executemany("INSERT INTO places VALUES (?, ?, ?)", places)
        connection.executemany(f"REPLACE INTO revisions VALUES ({', '.join('?' * 18)})", new_rows)


def _remove(connection: Connection, places: Sequence[str]) -> None:
    for table in ("places", "revisions"):
        connection.execute(f"DELETE FROM {table} WHERE {_AMONG}", (json.dumps(places),))


def _join_imports(connection: Connection) -> None:
    """An import takes several steps, and its revisions keep the times of their sources.

    So steps with no other write between them are one operation, which is told after that write.
    """
    unjoined = "operation = :import AND NOT departs"
    before = """SELECT coalesce(max(step), 0), coalesce(time, '') FROM revisions
        WHERE step < :step AND op NOT IN (:import, :outside)"""
    joining = f"""UPDATE revisions SET operation = :import || ' after ' || :earlier,
        told = max(time, :time) WHERE {unjoined} AND step = :step"""
    ops = {"import": IMPORT, "outside": OUTSIDE}
    steps = connection.execute(f"SELECT DISTINCT step FROM revisions WHERE {unjoined}", ops)
    for (step,) in steps.fetchall():
        earlier, time = connection.execute(before, ops | {"step": step}).fetchone()
        connection.execute(joining, ops | {"step": step, "earlier": earlier, "time": time})


def _row(revision: Revision, place: str, is_newest: bool) -> rows.Row:
    time = sortable(times.parse_time(revision.time))
    run = revision.run
    if revision.erased or not revision.path:  # a tombstone is nothing that its run has saved
        run = None
    author = (revision.user, revision.agent, run, revision.tool)
    return (
        place,
        revision.number,
        revision.version,
        storable(revision.path),
        storable(revision.op),
        time,
        revision.step,
        revision.digest is None,
        *(name and storable(name) for name in author),
        _operation(revision, time),
        time,
        revision.is_departure,
        is_newest,
    )


def _links(revision: Revision, is_head: bool) -> tuple[str | None, str | None]:
    """Return the columns `digest` and `inputs`."""
    digest = inputs = None
    if is_head and revision.digest:
        digest = storable(revision.digest)
    if revision.inputs:
        inputs = json.dumps(revision.inputs)
    return digest, inputs


def _operation(revision: Revision, time: str) -> str:
    """A hand edit gets its step only when it is saved, so those of one second go together."""
    if revision.op == OUTSIDE:
        return f"{OUTSIDE} {time[:19]}"
    if revision.op == IMPORT:
        return IMPORT
    return f"{revision.step} {time}"


def sortable(time: datetime) -> str:
    return time.isoformat(timespec="microseconds").replace("+00:00", "Z")


def storable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which SQLite does not take."""
    return text.encode(errors="backslashreplace").decode()
