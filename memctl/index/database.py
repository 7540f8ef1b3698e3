"""One SQLite file for each scope, opened so that no fault of the file reaches the caller."""

from __future__ import annotations

import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import TypeVar

from memctl import __version__
from memctl.core.scope import Scope
from memctl.index import schema
from memctl.index.faults import CorruptIndex, UnusableIndex, diagnosed
from memctl.model.errors import ConnectionFailed, MemctlError
from memctl.model.record import Record
from memctl.storage.disk import Folder

T = TypeVar("T")
Work = Callable[[sqlite3.Connection], T]

BUSY_SECONDS = 0.5


class Layout:
    """One kind of index file: how its name ends, its first tables, and all that it may have."""

    def __init__(self, ending: str, tables: Sequence[str], sound: Sequence[Sequence[str]]) -> None:
        self.ending = ending
        self.tables = tables
        self.sound = sound


RECORDS_LAYOUT = Layout(".sqlite", schema.RECORDS, schema.INDEX_LAYOUTS)


class Database:
    """The connection to a scope's index. With `save` off, the index lives only in memory."""

    def __init__(self, scope: Scope, *, save: bool, layout: Layout = RECORDS_LAYOUT) -> None:
        self._scope = scope
        self._layout = layout
        self._save = save
        self._connection: sqlite3.Connection | None = None
        self._data_version: object = None

    def run(self, work: Work[T]) -> T:
        """Run `work` on the file, or else on a copy in memory, or else on an empty index.

        The connection stays open for `run_again`, until `close`.
        """
        if self._save:
            with suppress(UnusableIndex):
                return self._run_on_file(work)
            with suppress(UnusableIndex):
                self._open_copy()
                return self.run_again(work)
        connection = self._connect(":memory:")
        _create_tables(connection, self._layout, fingerprint=0)
        self._data_version = _data_version(connection)
        return work(connection)

    def peek(self, work: Work[T]) -> T | None:
        """Run `work`, which only reads, on the file as it is. None if there is no sound file."""
        with suppress(UnusableIndex), closing(self):
            with _reaching_file():
                path = folder_of(self._scope).path(_name(self._scope, self._layout))
                fingerprint = fingerprint_of(self._scope, path)
                connection = self._connect(path)
            with diagnosed(connection, self._layout.sound):
                _check_fingerprint(connection, fingerprint)
                return work(connection)
        return None

    def run_again(self, work: Work[T]) -> T:
        """Run `work` on the open connection. Raise `UnusableIndex` if that can no longer serve."""
        if self._connection is None:
            raise UnusableIndex("it is not open")
        with diagnosed(self._connection, self._layout.sound):
            result = work(self._connection)
            # Another process, with an older view of the scope, may have put old rows back.
            if _data_version(self._connection) != self._data_version:
                raise UnusableIndex("another process wrote to it")
        return result

    def copy_in_memory(self) -> sqlite3.Connection:
        """Return a copy of the file, which the caller closes. May raise `UnusableIndex`."""
        try:
            self._open_copy()
            assert self._connection
            copy, self._connection = self._connection, None
            return copy
        finally:
            self.close()

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _run_on_file(self, work: Work[T]) -> T:
        """A corrupt file is removed, and built again once."""
        if not _exists(self._scope):
            raise UnusableIndex("a scope that does not exist gets no file")
        for _ in range(2):
            try:
                self._open_file()
                return self.run_again(work)
            except CorruptIndex:
                self.close()
                with suppress(OSError):
                    discard(self._scope, self._layout)
        raise UnusableIndex("it cannot be rebuilt")

    def _open_file(self) -> None:
        with _reaching_file():
            path = make_file(folder_of(self._scope), _name(self._scope, self._layout))
            connection = self._connect(path)
            fingerprint = fingerprint_of(self._scope, path)
            is_new = os.path.getsize(path) == 0
        with diagnosed(connection, self._layout.sound):
            if is_new:
                _create_tables(connection, self._layout, fingerprint)
            _check_fingerprint(connection, fingerprint)
            self._data_version = _data_version(connection)

    def _open_copy(self) -> None:
        """Copy the file into memory, so that a read-only store still gains from it."""
        copy = self._connect(":memory:")
        with _reaching_file():
            path = folder_of(self._scope).path(_name(self._scope, self._layout))
            if not os.path.isfile(path):
                raise UnusableIndex("there is no file to copy")
            fingerprint = fingerprint_of(self._scope, path)
            source = sqlite3.connect(path, timeout=BUSY_SECONDS / 5)
        with closing(source), diagnosed(source, self._layout.sound):
            # The check takes the read lock, for which `backup` would wait without end.
            source.execute("BEGIN")
            _check_fingerprint(source, fingerprint)
            source.backup(copy)
            self._data_version = _data_version(copy)

    def _connect(self, path: str) -> sqlite3.Connection:
        self.close()
        self._connection = sqlite3.connect(path, timeout=BUSY_SECONDS)
        return self._connection


def _exists(scope: Scope) -> bool:
    """The notes of conversations lie outside the store, so their scope knows this itself."""
    known: bool | None = getattr(scope, "exists", None)
    if known is None:
        return scope.caller.storage.exists(scope.name)
    return known


def folder_of(scope: Scope) -> Folder:
    return scope.storage.index_folder or scope.caller.storage.derived


def make_file(folder: Folder, name: str) -> str:
    """Return the path of a SQLite file, which is made empty and private if it is not there."""
    folder.path(f"{name}-journal")  # refuses a symlink, which SQLite would write through
    path = folder.path(name)
    if not os.path.exists(path):
        folder.make(name.rpartition("/")[0])
        with suppress(FileExistsError):
            folder.write(name, b"", durable=False)
    return path


def discard(scope: Scope, layout: Layout = RECORDS_LAYOUT) -> None:
    for suffix in ("-journal", "-wal", "-shm", ""):
        folder_of(scope).remove(_name(scope, layout) + suffix)


def is_damaged(scope: Scope) -> bool:
    """Run SQLite's quick check on the file, with no lock and no write."""
    from pathlib import Path

    path = Path(folder_of(scope).path(_name(scope)))
    if not path.exists():
        return False
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
            return connection.execute("PRAGMA quick_check").fetchall() != [("ok",)]
    except (sqlite3.Error, UnicodeDecodeError):  # SQLite's message may quote the damaged bytes
        return True


def _name(scope: Scope, layout: Layout = RECORDS_LAYOUT) -> str:
    return scope.name + layout.ending


@contextmanager
def _reaching_file() -> Iterator[None]:
    """Raise `UnusableIndex` if the file cannot be made or opened, or lies behind a symlink."""
    try:
        yield
    except ConnectionFailed:
        raise
    except (OSError, MemctlError, sqlite3.OperationalError) as error:
        raise UnusableIndex(error) from error


def _data_version(connection: sqlite3.Connection) -> object:
    """Return a value that changes when another connection writes to the file."""
    return connection.execute("PRAGMA data_version").fetchone()


def _create_tables(connection: sqlite3.Connection, layout: Layout, fingerprint: int) -> None:
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            return  # another process was first
        for statement in layout.tables:
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {fingerprint}")


def _check_fingerprint(connection: sqlite3.Connection, fingerprint: int) -> None:
    if connection.execute("PRAGMA user_version").fetchone() != (fingerprint,):
        raise CorruptIndex("it was made by another edition, under other settings, or elsewhere")


def fingerprint_of(scope: Scope, path: str) -> int:
    """Return a number that ties an index to the rules that filled it, and to this very file.

    The file's inode is part of it, so an index that comes with a clone is never believed.
    """
    place = (scope.caller.storage.identity, os.stat(path).st_ino, scope.storage.generation())
    code = (schema.EDITION, __version__, Record._fields)
    settings = (scope.limits, scope.settings.review, scope.key)
    checksum = zlib.crc32(ascii((place, code, settings)).encode(), _guards())
    return checksum // 4 + 1  # SQLite keeps a signed 32-bit number, and 0 in a new file


@cache
def _guards() -> int:
    """Return a checksum of the guards' source, so that a new rule judges every record again."""
    folder = os.path.join(os.path.dirname(os.path.dirname(__file__)), "guards")
    checksum = 0
    for name in sorted(os.listdir(folder)):
        if name.endswith(".py"):
            with open(os.path.join(folder, name), "rb") as file:
                checksum = zlib.crc32(file.read(), checksum)
    return checksum
