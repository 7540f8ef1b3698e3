"""Tell a damaged SQLite file from one that is out of reach, and both from a mistake in memctl."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from memctl.model.errors import MemctlError

_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_OUT_OF_REACH = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_NOLFS,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}


class UnusableIndex(Exception):
    """The file cannot be used now, because it is locked or read-only, for example."""


class CorruptIndex(UnusableIndex):
    """The file is damaged, or was made for another store, edition or settings."""


@contextmanager
def diagnosed(connection: sqlite3.Connection, layouts: Sequence[Sequence[str]]) -> Iterator[None]:
    """Raise `UnusableIndex` or `CorruptIndex` in place of an error that the file is to blame for.

    Some errors can have either cause: a table may be missing, or its name misspelled. The file is
    then examined. If it is sound, the mistake is memctl's, and the error is raised as it is.
    """
    try:
        yield
    except (UnusableIndex, MemctlError, OSError):
        raise
    except Exception as error:
        if _result_code(error) in _OUT_OF_REACH:
            raise UnusableIndex(error) from error
        if _result_code(error) in _DAMAGE or _is_bad_text(error):
            raise CorruptIndex(error) from error
        if not _is_sound(connection, layouts):
            raise CorruptIndex(error) from error
        raise


def _result_code(error: Exception) -> int | None:
    """Return SQLite's primary result code, if the error came from SQLite itself."""
    extended: int | None = getattr(error, "sqlite_errorcode", None)
    if extended is None:
        return None
    return extended & 0xFF


def _is_bad_text(error: Exception) -> bool:
    """Python raises this error, with no result code, for a column that is not UTF-8."""
    return isinstance(error, sqlite3.OperationalError) and _result_code(error) is None


def _is_sound(connection: sqlite3.Connection, layouts: Sequence[Sequence[str]]) -> bool:
    """Check that the file has the right tables, and that each of them can be read."""
    try:
        if _definitions(connection) not in map(_definitions_made_by, layouts):
            return False
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        for (table,) in tables.fetchall():
            connection.execute(f"SELECT * FROM {table} LIMIT 1").fetchall()
        return connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    except (sqlite3.Error, UnicodeDecodeError, MemoryError) as error:
        if _result_code(error) in _OUT_OF_REACH:
            raise UnusableIndex(error) from error
        return False


def _definitions(connection: sqlite3.Connection) -> set[tuple[str, str | None]]:
    return set(connection.execute("SELECT name, sql FROM sqlite_master"))


def _definitions_made_by(statements: Sequence[str]) -> set[tuple[str, str | None]]:
    with closing(sqlite3.connect(":memory:")) as scratch:
        for statement in statements:
            scratch.execute(statement)
        return _definitions(scratch)
