"""One scope's rows. Its row in `scopes` is the lock, and one transaction covers a write."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, TypeVar

from memctl.model import encoding, times
from memctl.model.config import parse_scope_settings
from memctl.model.encoding import unix_lines
from memctl.model.errors import CommitUnknown, ConnectionFailed, CrossScope, LockTimeout, TooLarge
from memctl.model.hints import Command, Message
from memctl.model.names import fold, folders_of
from memctl.model.revision import DAMAGED, Revision, digest, path_key
from memctl.model.sidefiles import SETTINGS
from memctl.storage import Clock, Commit, Conflict, Job, RecordFile, twin_error
from memctl.storage.disk import Folder
from memctl.storage.postgres.session import DatabaseSession

T = TypeVar("T")

# A client that hangs must not hold the lock for ever, and an acknowledged write must be on disk.
_TRANSACTION_SETTINGS = """SELECT set_config('lock_timeout', %s, true),
    set_config('idle_in_transaction_session_timeout', '120s', true),
    set_config('synchronous_commit',
        replace(current_setting('synchronous_commit'), 'off', 'on'), true)"""
_REVISIONS = "SELECT place, number, version, fields::text FROM memctl.revisions WHERE scope = %s"


class PostgresScope:
    """`ScopeStorage` says what each method does."""

    index_folder: Folder | None = None

    def __init__(self, session: DatabaseSession, scope: str, lock_seconds: int) -> None:
        self._session = session
        self._scope = scope
        self._lock_seconds = lock_seconds

    def _rows(self, query: str, *values: object) -> list[Any]:
        """Run a query whose first parameter is the scope's name."""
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
        place = path_key(path)
        newest = [_revision(path, *row) for row in self._rows(query, place, self._scope, place)]
        if not newest:
            return None
        return next((revision for revision in newest if revision.digest == digest), newest[0])

    def history(self, path: str | None = None) -> Iterator[Revision]:
        newest_first = "ORDER BY 1 DESC, 2 DESC, 3 DESC"
        if path:
            rows = self._rows(f"{_REVISIONS} AND place = %s {newest_first}", path_key(path))
        else:
            rows = self._rows(f"{_REVISIONS} {newest_first}")
        return (_revision(path or "", *row) for row in rows)

    def text(self, revision: Revision) -> str | None:
        if revision.op == DAMAGED:
            return None
        query = """SELECT text FROM memctl.revisions
            WHERE scope = %s AND place = %s AND number = %s AND version = %s"""
        data: bytes | None = self._session.value(query, self._scope, *_key(revision))
        if data is None:
            return None
        return data.decode(errors="surrogateescape")

    def history_mark(self) -> str:
        """Each commit to history rewrites the scope's row, even if a sync leaves its counts."""
        query = "SELECT xmin::text, step, purges FROM memctl.scopes WHERE name = %s"
        return ascii(self._rows(query))

    def places(self) -> list[str]:
        query = "SELECT DISTINCT place FROM memctl.revisions WHERE scope = %s ORDER BY 1 DESC"
        return [place for (place,) in self._rows(query)]

    def place_marks(self, long: Container[str]) -> dict[str, int]:
        """A purge of a passage keeps a revision's version, but gives it a new row."""
        query = """SELECT place, sum(hashtext(version || xmin::text))::bigint | 1
            FROM memctl.revisions WHERE scope = %s GROUP BY place"""
        return dict(self._rows(query))

    def history_at(self, places: Sequence[str]) -> Iterator[Revision]:
        query = f"{_REVISIONS} AND place = ANY(%s) ORDER BY 1 DESC, 2 DESC, 3 DESC"
        return (_revision("", *row) for row in self._rows(query, list(places)))

    def revision(self, place: str, number: int, version: str) -> Revision | None:
        query = f"{_REVISIONS} AND place = %s AND number = %s AND version = %s"
        found = (_revision("", *row) for row in self._rows(query, place, number, version))
        return next((revision for revision in found if revision.op != DAMAGED), None)

    def clock(self) -> Clock:
        rows = self._rows("SELECT step, turn FROM memctl.scopes WHERE name = %s")
        if not rows:
            return Clock()
        return Clock(*rows[0])

    def note(self, name: str) -> str | None:
        data = self.blob(name, 1 << 30)
        if data is None:
            return None
        return encoding.decode(data)

    def blob(self, name: str, most: int) -> bytes | None:
        query = "SELECT data FROM memctl.notes WHERE scope = %s AND name = %s"
        data: bytes | None = self._session.value(query, self._scope, name)
        if data is not None and len(data) > most:
            raise TooLarge(f"{name} is over {most} bytes, too large to open")
        return data

    def notes(self, folder: str) -> list[str]:
        query = "SELECT name FROM memctl.notes WHERE scope = %s AND name > %s AND name < %s"
        rows = self._rows(query, f"{folder}/", f"{folder}0")  # "0" is the character after "/"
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
            self._session.run(_TRANSACTION_SETTINGS, f"{min(self._lock_seconds, 10**6)}s")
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
        present = self._lock_expected_records(commit)
        new_paths = [path for path, text in commit.records.items() if text and path not in present]
        self._refuse_twins(new_paths)
        self._write_revisions(commit)
        self._write_records(commit)
        self._write_notes(commit)
        self._write_clock(commit)
        receipt = self._write_receipt()
        if SETTINGS in commit.notes:
            self._write_roles()
        try:
            self._session.run("COMMIT")
        except ConnectionFailed:
            self._session.end()
            if not self._was_committed(receipt):
                raise Conflict from None
        self._session.end()

    @contextmanager
    def job(self) -> Iterator[Job]:
        yield _PostgresJob(self)

    def commit_mark(self) -> list[Any]:
        """Return a value that changes with each commit, since each leaves a receipt."""
        query = "SELECT count(*), sum(hashtext(id)) FROM memctl.receipts WHERE scope = %s"
        return self._rows(query)

    def _lock_expected_records(self, commit: Commit) -> set[str]:
        """Return those of the expected paths that exist. Raises Conflict if one has changed."""
        query = "SELECT path, text FROM memctl.records WHERE scope = %s AND path = ANY(%s)"
        rows = self._rows(f"{query} FOR UPDATE", list(commit.expected))
        digests = {path: digest(unix_lines(text)) for path, text in rows}
        if any(digests.get(path) != expected for path, expected in commit.expected.items()):
            raise Conflict
        return set(digests)

    def _run_for_all(self, query: str, rows: Sequence[tuple[object, ...]]) -> None:
        """Run one statement for all the rows. It gets each of their columns as an array."""
        if rows:
            columns = [list(column) for column in zip(*rows, strict=True)]
            self._rows(query, *columns)

    def _write_revisions(self, commit: Commit) -> None:
        replaced = [revision for revision, _ in commit.rewritten]
        self._run_for_all(
            """DELETE FROM memctl.revisions WHERE scope = %s AND (place, number, version)
            IN (SELECT * FROM unnest(%s::text[], %s::bigint[], %s::text[]))""",
            [_key(revision) for revision in (*commit.erase, *replaced)],
        )
        self._run_for_all(
            """INSERT INTO memctl.revisions SELECT %s, *
            FROM unnest(%s::text[], %s::bigint[], %s::text[], %s::text[]::json[], %b::bytea[])
            ON CONFLICT DO NOTHING""",
            [
                (*_key(revision), json.dumps(revision.to_json()), _bytes(text))
                for revision, text in (*commit.rewritten, *commit.revisions)
            ],
        )

    def _write_records(self, commit: Commit) -> None:
        # A purge names a stray row among its notes, as it would a stray file.
        self._run_for_all(
            "DELETE FROM memctl.records WHERE scope = %s AND path = ANY(%s)",
            [(path,) for path in commit.records.keys() | commit.notes.keys()],
        )
        self._run_for_all(
            """INSERT INTO memctl.records (scope, path, folded, text)
            SELECT %s, * FROM unnest(%s::text[], %s::text[], %b::text[])""",
            [(path, fold(path), text) for path, text in commit.records.items() if text is not None],
        )

    def _write_notes(self, commit: Commit) -> None:
        self._run_for_all(
            "DELETE FROM memctl.notes WHERE scope = %s AND name = ANY(%s)",
            [(name,) for name in commit.notes],
        )
        self._run_for_all(
            "INSERT INTO memctl.notes SELECT %s, * FROM unnest(%s::text[], %b::bytea[])",
            [(name, _bytes(data)) for name, data in commit.notes.items() if data is not None],
        )

    def _write_clock(self, commit: Commit) -> None:
        if commit.clock is None:
            return
        new_purges = 0
        if commit.erase or commit.rewritten:
            new_purges = 1
        query = "UPDATE memctl.scopes SET step = %s, turn = %s, purges = purges + %s"
        self._session.run(f"{query} WHERE name = %s", *commit.clock, new_purges, self._scope)

    def _write_receipt(self) -> str:
        """Leave a row by which a client that loses its connection can tell that it committed."""
        self._rows("DELETE FROM memctl.receipts WHERE scope = %s AND time < now() - '1d'::interval")
        receipt = os.urandom(16).hex()
        self._rows("INSERT INTO memctl.receipts (scope, id) VALUES (%s, %s)", receipt)
        return receipt

    def _write_roles(self) -> None:
        """Copy the grants in the settings to the scope's row, where the database enforces them.

        This may revoke the caller's own grant, so it comes last, and finds the row by a cursor.
        """
        readers, writers = self._roles(self.note(SETTINGS))
        self._rows("DECLARE own CURSOR FOR SELECT FROM memctl.scopes WHERE name = %s FOR UPDATE")
        self._session.run("FETCH own")
        query = "UPDATE memctl.scopes SET readers = %s, writers = %s WHERE CURRENT OF own"
        self._session.run(query, readers, writers)

    def _roles(self, settings: str | None) -> tuple[list[str] | None, list[str] | None]:
        """Return the roles that may read, and those that may write. None stands for all."""
        group, _, owner = self._scope.partition("/")
        if group == "users":
            return [owner], [owner]
        found = parse_scope_settings(settings or "", SETTINGS)
        if found.grants is None:
            return None, None
        writers = [user for user, access in found.grants.items() if access == "write"]
        if found.everyone:
            return None, writers
        return list(found.grants), writers

    def _refuse_twins(self, paths: list[str]) -> None:
        """Refuse a folder that exists in another spelling, so that the store can move to files."""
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


class _PostgresJob:
    """The database takes a large commit in a few statements, so there is nothing to stage."""

    def __init__(self, scope: PostgresScope) -> None:
        self._scope = scope
        self._mark = scope.commit_mark()

    def is_disturbed(self) -> bool:
        return self._scope.commit_mark() != self._mark

    def stage(self, commit: Commit) -> None:
        pass

    def commit(self, commit: Commit) -> None:
        self._scope.commit(commit)


def _key(revision: Revision) -> tuple[object, ...]:
    return revision.place, revision.number, revision.version


def _bytes(data: str | bytes) -> bytes:
    if isinstance(data, str):
        return data.encode(errors="surrogateescape")
    return data


def _revision(path: str, place: str, number: int, version: str, fields: str) -> Revision:
    """Return the revision in a row, or a stand-in that keeps its place if the row is damaged."""
    with suppress(ValueError, RecursionError):
        revision = Revision.from_json(json.loads(fields))
        if _key(revision) == (place, number, version):
            return revision
    return Revision(path, version, number, op=DAMAGED, key=place)
