"""The file that keeps a scope's embeddings. It outlives rebuilds, as they are slow to make."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from memctl.core.scope import Scope
from memctl.index import schema
from memctl.index.database import BUSY_SECONDS, make_file
from memctl.index.faults import CorruptIndex, UnusableIndex, diagnosed
from memctl.model.errors import MemctlError


class SavedVectors(NamedTuple):
    """The vectors of one record's lines."""

    version: str | None  # of the record; None while some of its lines have no vector yet
    data: bytes


class Vectors:
    """Records are named by the hash of their path. Trouble with the file loses only its content."""

    def __init__(self, scope: Scope) -> None:
        self._folder = scope.caller.storage.derived
        self._name = f"{scope.name}.vectors"

    def load(self, model: str) -> dict[str, SavedVectors]:
        """Return what was saved for a model, or nothing if the file cannot be read."""
        query = "SELECT key, version, CAST(data AS BLOB) FROM vectors WHERE model = ?"
        with suppress(OSError, MemctlError, UnusableIndex):
            if self._exists():
                with _connected(self._folder.path(self._name)) as connection:
                    if not connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                        return {}  # the first save did not finish
                    found = connection.execute(query, (model,))
                    return {key: SavedVectors(version, data or b"") for key, version, data in found}
        return {}

    def save(self, model: str, fresh: dict[str, SavedVectors], gone: Iterable[str]) -> None:
        """Save what can be saved. A damaged file is removed, and the next save starts a new one."""
        with suppress(OSError, MemctlError, UnusableIndex):
            try:
                self._change([(key, model, *saved) for key, saved in fresh.items()], gone)
            except CorruptIndex:
                self.discard()

    def forget(self, keys: Iterable[str]) -> None:
        """Erase some records' vectors. If the file cannot be changed, all of it is removed."""
        if not self._exists():
            return
        try:
            self._change([], keys)
        except UnusableIndex:
            self.discard()

    def discard(self) -> None:
        for suffix in ("-journal", ""):
            self._folder.remove(self._name + suffix)

    def _exists(self) -> bool:
        return os.path.exists(self._folder.path(self._name))

    def _change(self, rows: list[tuple[object, ...]], gone: Iterable[str]) -> None:
        with _connected(make_file(self._folder, self._name)) as connection, connection:
            connection.execute("PRAGMA secure_delete = ON")
            for statement in schema.VECTORS:
                connection.execute(statement)
            connection.executemany("DELETE FROM vectors WHERE key = ?", [(key,) for key in gone])
            connection.executemany("REPLACE INTO vectors VALUES (?, ?, ?, ?)", rows)


@contextmanager
def _connected(path: str) -> Iterator[sqlite3.Connection]:
    try:
        connection = sqlite3.connect(path, timeout=BUSY_SECONDS)
    except sqlite3.OperationalError as error:
        raise UnusableIndex(error) from error
    with closing(connection), diagnosed(connection, schema.VECTOR_LAYOUTS):
        yield connection
