"""Carry a scope's indexes over a purge, so that the next command need not build them again.

Each file is copied into memory and removed before the purge's commit, so a crash leaves no index.
Afterwards the copy loses each row that the scope's files no longer bear out. Its full-text tables
are filled afresh and all of it is rewritten, because a deleted row stays in both for a while.
If anything is in doubt, the index stays removed.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from sqlite3 import Connection
from typing import NamedTuple

from memctl.core.scope import Scope
from memctl.index import database, entries, file_digests, revision_rows, revisions
from memctl.index.database import Database, Layout
from memctl.index.faults import UnusableIndex
from memctl.model.errors import MemctlError
from memctl.storage import MarkedHistory

_RESERVED = ".scrubbed-"
_FAULTS = (UnusableIndex, sqlite3.Error, MemctlError, OSError, ValueError)
_FULL_TEXT = (
    "vocabulary",
    "postings",
    "postings_data",
    "postings_idx",
    "postings_docsize",
    "postings_config",
)
_BY_PATH = ("texts", "profiles", "clues", "without_clues")  # tables whose rows go with a record's
_BY_PROFILE = ("mentions", "quotables")


class _Kind(NamedTuple):
    layout: Layout
    clean: Callable[[Scope, Connection], None]
    tables: set[str]  # those that `clean` deals with; an index with any other is not kept


class KeptIndexes:
    """Under the lock, `take` comes before the commit and `reserve` after it. Then `restore`."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._copies: dict[str, tuple[_Kind, Connection]] = {}  # by the name of the file
        self._ending = f"{_RESERVED}{os.urandom(4).hex()}"

    def take(self) -> None:
        for kind in _KINDS:
            name = self._scope.name + kind.layout.ending
            if name not in self._copies:
                with suppress(*_FAULTS):
                    source = Database(self._scope, save=True, layout=kind.layout)
                    self._copies[name] = kind, source.copy_in_memory()

    def reserve(self) -> None:
        """Make an empty file for each copy. A later purge removes that, and so stops `restore`."""
        for name in self._copies:
            with suppress(*_FAULTS):
                database.make_file(database.folder_of(self._scope), name + self._ending)

    def restore(self) -> None:
        folder = database.folder_of(self._scope)
        for name, (kind, copy) in self._copies.items():
            with suppress(*_FAULTS):
                try:
                    self._write(kind, copy, folder.path(name + self._ending), folder.path(name))
                finally:
                    folder.remove(name + self._ending)

    def close(self) -> None:
        for _, copy in self._copies.values():
            copy.close()

    def _write(self, kind: _Kind, copy: Connection, reserved: str, path: str) -> None:
        if not _tables(copy) <= kind.tables:
            return
        # This comes first, since a purge on another machine changes it for a database.
        fingerprint = database.fingerprint_of(self._scope, reserved)
        self._scope.storage.view(lambda: kind.clean(self._scope, copy))
        copy.execute(f"PRAGMA user_version = {fingerprint}")
        data = _rewritten(copy)
        with open(reserved, "r+b") as file:
            file.write(data)
        if not os.path.lexists(path):  # or else another command has begun to build the index
            os.rename(reserved, path)


def cancel(scope: Scope) -> None:
    """Remove the files that earlier purges have reserved. Their copies may have a purged text."""
    folder = database.folder_of(scope)
    group = scope.name.rpartition("/")[0]
    starts = tuple(scope.name + kind.layout.ending + _RESERVED for kind in _KINDS)
    for name in folder.names(group):
        if f"{group}/{name}".startswith(starts):
            folder.remove(f"{group}/{name}")


def _tables(connection: Connection) -> set[str]:
    found = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return {name for (name,) in found}


def _rewritten(connection: Connection) -> bytes:
    """Return the bytes of a new file that has only the present rows."""
    connection.execute("PRAGMA temp_store = MEMORY")
    connection.execute("VACUUM")
    return connection.serialize()


def _clean_records(scope: Scope, connection: Connection) -> None:
    """A file that has changed is read again even if its version has not."""
    marks = scope.storage.scan()
    known = dict(connection.execute("SELECT path, change_mark FROM records"))
    changed = [(path,) for path, mark in marks.items() if not mark or known.get(path) != mark]
    with connection:
        connection.executemany("DELETE FROM records WHERE path = ?", changed)
    entries.bring_up_to_date(scope, connection)
    tables = _tables(connection)
    with connection:
        for table in tables.intersection(_BY_PATH):
            connection.execute(f"DELETE FROM {table} WHERE path NOT IN (SELECT path FROM records)")
        if "postings" in tables:
            connection.execute("INSERT INTO postings (postings) VALUES ('rebuild')")


def _clean_revisions(scope: Scope, connection: Connection) -> None:
    assert isinstance(scope.storage, MarkedHistory)
    revision_rows.forget_changed(scope.storage, connection)
    file_digests.forget_changed(scope, connection)


_TABLES_OF_RECORDS = {"meta", "records", *_BY_PATH, *_BY_PROFILE, *_FULL_TEXT}
_KINDS = (
    _Kind(database.RECORDS_LAYOUT, _clean_records, _TABLES_OF_RECORDS),
    _Kind(revisions.LAYOUT, _clean_revisions, {"history", "places", "revisions", "files"}),
)
