"""One scope's rows. Its row in `scopes` is the lock, and one transaction covers a write."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, TypeVar

from memctl.model import encoding, times
from memctl.model.config import SCOPE_FILE, parse_scope_settings
from memctl.model.document import unix_lines
from memctl.model.errors import CommitUnknown, ConnectionFailed, CrossScope, LockTimeout, TooLarge
from memctl.model.hints import Command, Message
from memctl.model.names import fold, folders_of
from memctl.model.revision import DAMAGED, Revision, digest, path_key
from memctl.storage import Clock, Commit, Conflict, RecordFile, twin_error
from memctl.storage.disk import Folder
from memctl.storage.postgres.session import Session

T = TypeVar("T")

# A client that hangs must not hold the lock for ever, and an acknowledged write must be on disk.
_SETTINGS = """SELECT set_config('lock_timeout', %s, true),
    set_config('idle_in_transaction_session_timeout', '120s', true),
    set_config('synchronous_commit',
        replace(current_setting('synchronous_commit'), 'off', 'on'), true)"""
_REVISIONS = "SELECT place, number, version, fields::text FROM memctl.revisions WHERE scope = %s"


class PostgresScope:
    index_folder: Folder | None = None

    def __init__(self, session: Session, scope: str, lock_seconds: int) -> None:
        self._session, self._scope, self._lock_seconds = session, scope, lock_seconds

    def _rows(self, query: str, *values: object) -> list[Any]:
        """The first parameter of `query` is the scope."""
        return self._session.run(query, self._scope, *values)

    def get(self, path: str) -> RecordFile | None:
        query = "SELECT text, modified FROM memctl.records WHERE scope = %s AND path = %s"
        for written, modified in self._rows(query, path):
            text = unix_lines(written)
            return RecordFile(text, digest(text), len(written.encode()), modified.astimezone(UTC))
        return None

    def touched(self, path: str) -> tuple[datetime, bool]:
        return times.now(), True  # a change made with SQL leaves no time

    def scan(self) -> dict[str, int]:
        return dict(self._rows("SELECT path, stamp FROM memctl.records WHERE scope = %s"))

    def head(self, path: str, digest: str | None) -> Revision | None:
        query = f"""{_REVISIONS} AND place = %s AND number = (
            SELECT number FROM memctl.revisions WHERE scope = %s AND place = %s
            ORDER BY number DESC LIMIT 1) ORDER BY version DESC"""
        rows = self._rows(query, place := path_key(path), self._scope, place)
        rivals = [_revision(path, *row) for row in rows]
        return min(rivals, key=lambda rival: rival.digest != digest, default=None)

    def history(self, path: str | None = None) -> Iterator[Revision]:
        places = [path_key(path)] if path else []
        query = f"{_REVISIONS} {'AND place = %s' * len(places)} ORDER BY 1 DESC, 2 DESC, 3 DESC"
        return (_revision(path or "", *row) for row in self._rows(query, *places))

    def text(self, revision: Revision) -> str | None:
        query = """SELECT text FROM memctl.revisions
            WHERE scope = %s AND place = %s AND number = %s AND version = %s"""
        rows = self._rows(query, *_key(revision)) if revision.op != DAMAGED else []
        return rows[0][0].decode(errors="surrogateescape") if rows else None

    def clock(self) -> Clock:
        rows = self._rows("SELECT step, turn FROM memctl.scopes WHERE name = %s")
        return Clock(*rows[0]) if rows else Clock()

    def note(self, name: str) -> str | None:
        data = self.blob(name, 1 << 30)
        return None if data is None else encoding.decode(data)

    def blob(self, name: str, most: int) -> bytes | None:
        rows = self._rows("SELECT data FROM memctl.notes WHERE scope = %s AND name = %s", name)
        if rows and len(rows[0][0]) > most:
            raise TooLarge(f"{name} is over {most} bytes, too large to open")
        return rows[0][0] if rows else None

    def notes(self, folder: str) -> list[str]:
        query = "SELECT name FROM memctl.notes WHERE scope = %s AND name > %s AND name < %s"
        rows = self._rows(query, f"{folder}/", f"{folder}0")
        return sorted(name[len(folder) + 1 :] for (name,) in rows)

    def names(self) -> list[str]:
        notes = self._rows("SELECT name FROM memctl.notes WHERE scope = %s")
        return [*self.scan(), *(name for (name,) in notes)]

    def generation(self) -> int:
        """After a purge on any machine, each of the others drops its index."""
        return sum(n for (n,) in self._rows("SELECT purges FROM memctl.scopes WHERE name = %s"))

    def is_in_git(self, paths: Sequence[str] | None) -> bool:
        return False

    @contextmanager
    def lock(self) -> Iterator[None]:
        """A new scope's row is made here, and rolled back unless there is a commit."""
        taking = "SELECT FROM memctl.scopes WHERE name = %s FOR NO KEY UPDATE"
        making = "INSERT INTO memctl.scopes VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING"
        with self._session.transaction("ISOLATION LEVEL READ COMMITTED"):
            self._session.run(_SETTINGS, f"{min(self._lock_seconds, 10**6)}s")
            if not self._rows(taking):
                self._rows(making, fold(self._scope), *self._roles(None))
                if not self._rows(taking):
                    hint = Message(
                        "connect as a role that has a write grant; see ", Command("space list")
                    )
                    raise CrossScope(f"this database role may not write {self._scope}", hint)
            yield

    def view(self, read: Callable[[], T]) -> T:
        with self._session.transaction("ISOLATION LEVEL REPEATABLE READ READ ONLY"):
            return read()

    def commit(self, commit: Commit) -> None:
        query = "SELECT path, text FROM memctl.records WHERE scope = %s AND path = ANY(%s)"
        rows = self._rows(f"{query} FOR UPDATE", list(commit.expected))
        present = {path: digest(unix_lines(text)) for path, text in rows}
        if any(present.get(path) != expected for path, expected in commit.expected.items()):
            raise Conflict
        self._refuse_twins([p for p, t in commit.records.items() if t and p not in present])
        self._write(commit)
        self._rows("DELETE FROM memctl.receipts WHERE scope = %s AND time < now() - '1d'::interval")
        receipt = os.urandom(16).hex()
        self._rows("INSERT INTO memctl.receipts (scope, id) VALUES (%s, %s)", receipt)
        if SCOPE_FILE in commit.notes:  # last, and by cursor: it may revoke the caller's own grant
            text = self.note(SCOPE_FILE)
            query = "UPDATE memctl.scopes SET readers = %s, writers = %s WHERE CURRENT OF own"
            self._rows(
                "DECLARE own CURSOR FOR SELECT FROM memctl.scopes WHERE name = %s FOR UPDATE"
            )
            self._session.run("FETCH own")
            self._session.run(query, *self._roles(text))
        try:
            self._session.run("COMMIT")
        except ConnectionFailed:
            self._session.end()
            if not self._was_committed(receipt):
                raise Conflict from None
        self._session.end()

    def _write(self, commit: Commit) -> None:
        def each(query: str, rows: list[tuple[object, ...]]) -> None:
            if rows:
                self._rows(query, *map(list, zip(*rows, strict=True)))

        each(
            """DELETE FROM memctl.revisions WHERE scope = %s AND (place, number, version)
            IN (SELECT * FROM unnest(%s::text[], %s::bigint[], %s::text[]))""",
            [*map(_key, commit.erase), *(_key(revision) for revision, _ in commit.rewritten)],
        )
        each(
            """INSERT INTO memctl.revisions SELECT %s, *
            FROM unnest(%s::text[], %s::bigint[], %s::text[], %s::text[]::json[], %b::bytea[])
            ON CONFLICT DO NOTHING""",
            [
                (*_key(revision), json.dumps(revision.to_json()), _bytes(text))
                for revision, text in (*commit.rewritten, *commit.revisions)
            ],
        )
        each(
            "DELETE FROM memctl.records WHERE scope = %s AND path = ANY(%s)",
            [(path,) for path in commit.records.keys() | commit.notes.keys()],
        )
        each(
            """INSERT INTO memctl.records (scope, path, folded, text)
            SELECT %s, * FROM unnest(%s::text[], %s::text[], %b::text[])""",
            [(path, fold(path), text) for path, text in commit.records.items() if text is not None],
        )
        each(
            "DELETE FROM memctl.notes WHERE scope = %s AND name = ANY(%s)",
            [(name,) for name in commit.notes],
        )
        each(
            "INSERT INTO memctl.notes SELECT %s, * FROM unnest(%s::text[], %b::bytea[])",
            [(name, _bytes(data)) for name, data in commit.notes.items() if data is not None],
        )
        if commit.clock:
            query = "UPDATE memctl.scopes SET step = %s, turn = %s, purges = purges + %s"
            purges = int(bool(commit.erase or commit.rewritten))
            self._session.run(f"{query} WHERE name = %s", *commit.clock, purges, self._scope)

    def _roles(self, settings: str | None) -> tuple[list[str] | None, list[str] | None]:
        """Who may read, and who may write."""
        group, _, owner = self._scope.partition("/")
        if group == "users":
            return [owner], [owner]
        found = parse_scope_settings(settings or "", SCOPE_FILE)
        if found.grants is None:
            return None, None
        writers = [user for user, access in found.grants.items() if access == "write"]
        return None if found.everyone else list(found.grants), writers

    def _refuse_twins(self, paths: list[str]) -> None:
        """As a folder would, so that every store can move to one."""
        query = """SELECT path FROM memctl.records
            WHERE scope = %s AND folded >= %s AND folded < %s ORDER BY folded LIMIT 1"""
        folders = {f"{folder}/" for path in paths for folder in folders_of(path)}
        for folder in sorted(folders):
            for (other,) in self._rows(query, fold(folder), f"{fold(folder)[:-1]}0"):
                if not other.startswith(folder):
                    steps = folder.count("/")
                    path = next(path for path in paths if path.startswith(folder))
                    raise twin_error("/".join(other.split("/")[:steps] + path.split("/")[steps:]))

    def _was_committed(self, receipt: str) -> bool:
        """Taking the lock again waits for the old transaction to end, one way or the other."""
        query = "SELECT FROM memctl.receipts WHERE scope = %s AND id = %s"
        deadline = time.monotonic() + self._lock_seconds
        while time.monotonic() < deadline:
            with suppress(ConnectionFailed, LockTimeout, CrossScope), self.lock():
                return bool(self._rows(query, receipt))
            time.sleep(0.2)
        message = f"lost the connection to {self._session.name} during a commit"
        hint = Message(
            "it may have been written: once the server is back, see ", Command("log", limit="5")
        )
        raise CommitUnknown(message, hint)


def _key(revision: Revision) -> tuple[object, ...]:
    return revision.place, revision.number, revision.version


def _bytes(data: str | bytes) -> bytes:
    return data.encode(errors="surrogateescape") if isinstance(data, str) else data


def _revision(path: str, place: str, number: int, version: str, fields: str) -> Revision:
    with suppress(ValueError, RecursionError):
        if _key(revision := Revision.from_json(json.loads(fields))) == (place, number, version):
            return revision
    return Revision(path, version, number, op=DAMAGED, key=place)
