"""Find a scope's hand edits through the index of revisions, which keeps each file's digest.

Unlike the index of records, this neither parses nor judges a text.
"""

from __future__ import annotations

from contextlib import suppress
from sqlite3 import Connection

from memctl.core.scope import Scope
from memctl.index import rows
from memctl.index.rows import TEXT
from memctl.model.errors import MemctlError

_CHANGED = """SELECT path FROM files WHERE NOT EXISTS (
    SELECT 1 FROM revisions INDEXED BY by_digest
    WHERE revisions.digest = files.digest AND revisions.path = files.path
) ORDER BY path"""
_MISSING = """SELECT path FROM revisions INDEXED BY by_digest
    WHERE digest IS NOT NULL AND path NOT IN (SELECT path FROM files)"""


def hand_edits(scope: Scope, connection: Connection) -> tuple[list[str], list[str]]:
    """Return the files that may differ from their newest revision, and those that are gone."""
    _bring_up_to_date(scope, connection)
    return _paths(connection, _CHANGED), _paths(connection, _MISSING)


def forget_changed(scope: Scope, connection: Connection) -> None:
    """Remove the row of each file that has changed or gone."""
    marks = scope.storage.scan()
    known = connection.execute("SELECT path, mark FROM files").fetchall()
    changed = [(path,) for path, mark in known if not mark or marks.get(path) != mark]
    with connection:
        connection.executemany("DELETE FROM files WHERE path = ?", changed)


def _bring_up_to_date(scope: Scope, connection: Connection) -> None:
    marks = scope.storage.scan()
    known = dict(connection.execute("SELECT path, mark FROM files"))
    due = [path for path, mark in marks.items() if known.pop(path, 0) != mark or not mark]
    if not (due or known):
        return
    fresh = [(path, marks[path], _digest_of(scope, path)) for path in due]
    connection.execute("PRAGMA secure_delete = ON")
    with connection:
        connection.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in known])
        connection.executemany("REPLACE INTO files VALUES (?, ?, ?)", fresh)


def _digest_of(scope: Scope, path: str) -> str | None:
    """A file that cannot be read has none, so it counts as changed."""
    with suppress(MemctlError, OSError):
        if file := scope.storage.get(path):
            return file.digest
    return None


def _paths(connection: Connection, query: str) -> list[str]:
    return [path for (path,) in rows.checked(connection.execute(query), TEXT)]
