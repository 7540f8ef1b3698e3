"""The file that keeps a scope's embeddings. It outlives rebuilds, as they are slow to make."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress

from memctl.core.scope import Scope
from memctl.model.errors import MemctlError

# `key` is the hash of a path; `version` is null until all of the record's lines are in `data`.
_TABLE = "vectors (key TEXT PRIMARY KEY, model TEXT, version TEXT, data BLOB)"


class Vectors:
    """Trouble with the file costs only what it had saved."""

    def __init__(self, scope: Scope) -> None:
        self.folder, self.name = scope.caller.storage.derived, f"{scope.name}.vectors"

    def load(self, model: str) -> dict[str, tuple[str | None, bytes]]:
        query = "SELECT key, version, CAST(data AS BLOB) FROM vectors WHERE model = ?"
        with suppress(OSError, MemctlError, sqlite3.Error):
            if os.path.exists(path := self.folder.path(self.name)):
                with closing(sqlite3.connect(path, timeout=0.5)) as database:
                    return {
                        key: (version, data or b"")
                        for key, version, data in database.execute(query, (model,))
                    }
        return {}

    def save(
        self, model: str, rows: Iterable[tuple[str, str | None, bytes]], gone: Iterable[str]
    ) -> None:
        with suppress(OSError, MemctlError):
            try:
                self._change([(key, model, *rest) for key, *rest in rows], gone)
            except sqlite3.OperationalError:
                pass  # locked, read-only or full
            except sqlite3.Error:
                self.discard()

    def forget(self, keys: Iterable[str]) -> None:
        if os.path.exists(self.folder.path(self.name)):
            try:
                self._change([], keys)
            except sqlite3.Error:
                self.discard()

    def discard(self) -> None:
        for suffix in ("-journal", ""):
            self.folder.remove(self.name + suffix)

    def _change(self, rows: list[tuple[object, ...]], gone: Iterable[str]) -> None:
        self.folder.make(self.name.rpartition("/")[0])
        self.folder.path(f"{self.name}-journal")
        with suppress(FileExistsError):
            self.folder.write(self.name, b"", durable=False)
        with (
            closing(sqlite3.connect(self.folder.path(self.name), timeout=0.5)) as database,
            database,
        ):
            database.execute("PRAGMA secure_delete = ON")
            database.execute(f"CREATE TABLE IF NOT EXISTS {_TABLE}")
            database.executemany("DELETE FROM vectors WHERE key = ?", zip(gone))
            database.executemany("REPLACE INTO vectors VALUES (?, ?, ?, ?)", rows)
