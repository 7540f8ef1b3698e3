"""One thread's connection to a database. Only memctl's own errors leave this module."""

from __future__ import annotations

import os
import re
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from memctl.locate import without_password
from memctl.model.errors import (
    ConnectionFailed,
    CrossScope,
    InvalidArgument,
    LockTimeout,
    MemctlError,
    StorageError,
)
from memctl.model.hints import Command, Message

# A server that has vanished is noticed in about half a minute.
_DEFAULTS = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 30_000,
    "fallback_application_name": "memctl",
}
_threads = threading.local()


def session_for(url: str) -> DatabaseSession:
    """Return this thread's session with the database. It connects on its first query."""
    sessions: dict[tuple[int, str], DatabaseSession] = vars(_threads).setdefault("sessions", {})
    key = (os.getpid(), url)  # a forked child gets its own
    if key not in sessions:
        sessions[key] = DatabaseSession(url)
    return sessions[key]


class DatabaseSession:
    def __init__(self, url: str) -> None:
        self.name = without_password(url)
        self._settings = _settings(url)
        self._connection: psycopg.Connection[Any] | None = None
        self.in_transaction = False

    def run(self, query: str, *values: object) -> list[Any]:
        """Return the query's rows. Between transactions, a stale connection is replaced."""
        if self._connection and not self.in_transaction:
            with suppress(ConnectionFailed):
                return self._run(query, values)
            self._connection = None
        return self._run(query, values)

    def value(self, query: str, *values: object) -> Any:
        """Return the first value of the first row, or None if there is no row."""
        return next((row[0] for row in self.run(query, *values)), None)

    @contextmanager
    def transaction(self, mode: str) -> Iterator[None]:
        """Roll back unless the block commits. Inside another transaction, become a part of it."""
        if self.in_transaction:
            yield
            return
        self.run(f"BEGIN {mode}")
        self.in_transaction = True
        try:
            yield
            if self.in_transaction:  # fails if the block overlooked an error, and so missed rows
                self.run("SELECT; ROLLBACK")
        finally:
            self.end()

    def end(self) -> None:
        """Leave the transaction, and roll back whatever was not committed."""
        self.in_transaction = False
        if self._connection and self._connection.info.transaction_status != TransactionStatus.IDLE:
            with suppress(MemctlError):
                self._run("ROLLBACK", ())

    def _run(self, query: str, values: tuple[object, ...]) -> list[Any]:
        try:
            if self._connection is None:
                # Without prepared statements, it also works behind a pool of connections.
                self._connection = psycopg.connect(
                    **self._settings, autocommit=True, prepare_threshold=None
                )
                weakref.finalize(self._connection, _close, self._connection.pgconn, os.getpid())
            cursor = self._connection.execute(query.encode(), values or None)
            if cursor.rownumber is None:  # a statement that returns no rows
                return []
            return cursor.fetchall()
        except psycopg.Error as error:
            raise self._translated(error) from None

    def _translated(self, error: psycopg.Error) -> MemctlError:
        said = error.diag.message_primary or " ".join(str(error).partition("\n\t")[0].split())
        if self._connection is None or self._connection.closed:
            what = "cannot connect to" if self._connection is None else "lost the connection to"
            hint = "nothing was written; check the server and the password, then try again"
            return ConnectionFailed(f"{what} {self.name}: {said}", hint)
        if isinstance(error, errors.LockNotAvailable):
            return LockTimeout("another client has held the scope's lock for lock_seconds")
        if isinstance(error, errors.InsufficientPrivilege):
            hint = Message(
                "connect as a role that has the right; only the owner runs ", Command("init")
            )
            return CrossScope(f"{self.name} refuses this role: {said}", hint)
        return StorageError(f"{self.name}: {said}", "nothing was written; see the server's log")


def _settings(url: str) -> dict[str, Any]:
    """Return the arguments with which to connect to the URL."""
    with suppress(psycopg.Error, UnicodeError):
        if not _is_ambiguous(url):
            defaults = dict(_DEFAULTS)
            if "PGCONNECT_TIMEOUT" in os.environ:
                del defaults["connect_timeout"]
            return defaults | conninfo_to_dict(url) | {"client_encoding": "UTF8"}
    hint = "write postgresql://ROLE@HOST/DATABASE; percent-encode a password, or set PGPASSWORD"
    raise InvalidArgument("the database's URL cannot be read", hint)


def _is_ambiguous(url: str) -> bool:
    """Tell whether a password may have a bare space, @, / or ?.

    libpq would take the rest of such a password for the host, and show it in its error.
    """
    credentials = url.partition("://")[2].rpartition("@")[0]
    return bool(re.search(r"\s|@.*@", url) or re.search(r"^[^/?]*:.*[/?]", credentials))


def _close(connection: psycopg.pq.abc.PGconn, opener: int) -> None:
    """A forked child must not close the connection that its parent still uses."""
    if os.getpid() == opener:
        connection.finish()
