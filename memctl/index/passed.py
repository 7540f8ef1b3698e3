"""Tell which records the guards have passed, by the index as it stands. Nothing is built."""

from __future__ import annotations

from sqlite3 import Connection

from memctl.core.scope import Scope
from memctl.index import rows
from memctl.index.database import Database
from memctl.model.record import Record

_PASSED = """SELECT path, change_mark, data, checksum, status, body FROM records
    WHERE body IS NOT NULL AND NOT flagged AND change_mark != 0"""


def passed_records(scope: Scope) -> dict[str, tuple[int, Record]]:
    """Return each record by its path. It holds only while its file has the given change mark."""

    def query(connection: Connection) -> dict[str, tuple[int, Record]]:
        found = rows.checked(connection.execute(_PASSED), rows.TEXT, rows.NUMBER)
        return {path: (mark, rows.decode_served(*record)) for path, mark, *record in found}

    return Database(scope, save=False).peek(query) or {}
