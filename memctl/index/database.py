"""One SQLite file for each scope, opened so that no fault of it reaches the caller."""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from typing import TypeVar

from memctl import __version__
from memctl.core.scope import Scope
from memctl.model.errors import ConnectionFailed, MemctlError
from memctl.model.record import Record
from memctl.storage.disk import Folder

T = TypeVar("T")

_EDITION = 5  # raise it when a table changes, or what is put in one
_BUSY_SECONDS = 0.5
_SCHEMA = (
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID",
    """CREATE TABLE records (
        path TEXT PRIMARY KEY, stamp INT, version TEXT, flagged INT, fact TEXT,
        status TEXT, pinned INT, time TEXT, step INT, expires TEXT, last_turn INT, data TEXT,
        kind TEXT, refs TEXT, body TEXT
    )""",
    "CREATE INDEX stamps ON records (path, stamp)",
    """CREATE INDEX outline ON records (
        pinned DESC, time DESC, step DESC, path, status, kind, expires, last_turn
    )""",
    "CREATE INDEX unserved ON records (path) WHERE body IS NULL",
)


class _Foreign(sqlite3.DatabaseError):
    """The file was made by another edition, under other settings, or somewhere else."""


def use(scope: Scope, work: Callable[[sqlite3.Connection], T], *, save: bool = True) -> T:
    """Run `work` on the scope's index: as it is, else rebuilt, else on a copy in memory."""
    for _ in range(2 if save and scope.caller.storage.exists(scope.name) else 0):
        try:
            with closing(_open(scope)) as database:
                before = _changes(database)
                result = work(database)
                # Another process, with an older view of the scope, may have put old rows back.
                if _changes(database) == before:
                    return result
                break
        except ConnectionFailed:
            raise
        except (OSError, MemctlError):
            break
        except (sqlite3.Error, ValueError, TypeError) as error:
            if _is_unavailable(error):
                break
            with suppress(OSError):
                discard(scope)
    with suppress(OSError, MemctlError, sqlite3.Error, ValueError, TypeError):
        if save and os.path.isfile(path := folder_of(scope).path(_name(scope))):
            with closing(sqlite3.connect(":memory:")) as copy:
                with closing(sqlite3.connect(path, timeout=_BUSY_SECONDS / 5)) as source:
                    source.execute("BEGIN")
                    _check(source, _fingerprint(scope, path))
                    source.backup(copy)
                return work(copy)
    with closing(sqlite3.connect(":memory:")) as database:
        _create(database, 0)
        return work(database)


def folder_of(scope: Scope) -> Folder:
    return scope.storage.index_folder or scope.caller.storage.derived


def discard(scope: Scope) -> None:
    for suffix in ("-journal", "-wal", "-shm", ""):
        folder_of(scope).remove(_name(scope) + suffix)


def _changes(database: sqlite3.Connection) -> object:
    return database.execute("PRAGMA data_version").fetchone()


def _is_unavailable(error: Exception) -> bool:
    name = getattr(error, "sqlite_errorname", "")
    return name.startswith(("SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL"))


def _name(scope: Scope) -> str:
    return f"{scope.name}.sqlite"


def _open(scope: Scope) -> sqlite3.Connection:
    folder, name = folder_of(scope), _name(scope)
    folder.path(f"{name}-journal")
    if not os.path.exists(path := folder.path(name)):
        folder.make(name.rpartition("/")[0])
        with suppress(FileExistsError):
            folder.write(name, b"", durable=False)
    database = sqlite3.connect(path, timeout=_BUSY_SECONDS)
    try:
        fingerprint = _fingerprint(scope, path)
        if os.path.getsize(path) == 0:
            _create(database, fingerprint)
        _check(database, fingerprint)
    except BaseException:
        database.close()
        raise
    return database


def _create(database: sqlite3.Connection, fingerprint: int) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in (*_SCHEMA, f"PRAGMA user_version = {fingerprint}"):
                database.execute(statement)


def _check(database: sqlite3.Connection, fingerprint: int) -> None:
    if database.execute("PRAGMA user_version").fetchone()[0] != fingerprint:
        raise _Foreign


def _fingerprint(scope: Scope, path: str) -> int:
    """Ties an index to its inputs, and to this very file: a clone cannot ship one."""
    place = (scope.caller.storage.identity, os.stat(path).st_ino, scope.storage.generation())
    rules = (_EDITION, __version__, Record._fields, scope.limits, scope.settings.review, scope.key)
    return zlib.crc32(ascii((place, rules)).encode(), _guards()) // 4 + 1


@cache
def _guards() -> int:
    """A checksum of the guards' source, so that a new rule judges every record again."""
    checksum, folder = 0, os.path.join(os.path.dirname(os.path.dirname(__file__)), "guards")
    for name in sorted(name for name in os.listdir(folder) if name.endswith(".py")):
        with open(os.path.join(folder, name), "rb") as file:
            checksum = zlib.crc32(file.read(), checksum)
    return checksum
