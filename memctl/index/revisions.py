"""`RevisionIndex`: questions about a scope's whole history, answered without reading it."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing, suppress
from datetime import datetime
from sqlite3 import Connection
from typing import NamedTuple, Self, TypeVar

from memctl import locate
from memctl.core.scope import Scope
from memctl.index import database, file_digests, revision_rows, rows
from memctl.index.database import Database, Layout
from memctl.index.faults import UnusableIndex
from memctl.index.revision_rows import TABLES, sortable, storable
from memctl.index.rows import NUMBER, TEXT, TEXT_OR_NULL
from memctl.model.revision import EXPIRE, OUTSIDE, PURGE
from memctl.storage import MarkedHistory

T = TypeVar("T")

LAYOUT = Layout(".revisions", TABLES, (TABLES,))
_UPDATING = threading.Lock()  # a server's request waits for the first build, and starts no second


class IndexedRevision(NamedTuple):
    """What the index has of a revision. Its texts are as history has them, so not screened."""

    place: str  # the hash of its path
    number: int
    version: str
    path: str
    op: str
    time: str
    step: int
    is_gone: bool
    user: str | None
    agent: str | None
    run: str | None
    tool: str | None


class RunCount(NamedTuple):
    writes: int
    first: str  # the time of its first write
    last: str


class Operation(NamedTuple):
    """Revisions that are told as one change, such as those of a rewind or of an import."""

    time: str
    step: int
    name: str
    size: int  # the number of its revisions


class Span(NamedTuple):
    """From the time or day `start` to just before `end`."""

    start: str = ""
    end: str = "9999"


ALWAYS = Span()
_WITHIN = "time >= :start AND time < :end AND NOT departs"
_REVISIONS = f"SELECT {', '.join(IndexedRevision._fields)} FROM revisions"
_NEWEST_FIRST = "ORDER BY time DESC, step DESC"


class RevisionIndex:
    """It is brought up to date before it answers, in a `with` block only once.

    As with `Index`, a damaged file is rebuilt, and a locked or read-only one is bypassed. A move
    counts once, at its new path. A hand edit is here only once history has saved it.
    """

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._database = Database(scope, save=not locate.is_trial_run(), layout=LAYOUT)
        self._stays_open = False

    def __enter__(self) -> Self:
        self._stays_open = True
        return self

    def __exit__(self, *_: object) -> None:
        self._stays_open = False
        self._database.close()

    def operations(self, most: int, span: Span = ALWAYS) -> tuple[list[Operation], int]:
        """Return the latest operations, newest first, and the number of all."""
        time, among = "told", "revisions WHERE NOT departs"
        if span != ALWAYS:
            time, among = "time", f"revisions INDEXED BY by_time WHERE {_WITHIN}"
        in_order = f"SELECT {time}, step, operation FROM {among} ORDER BY 1 DESC, 2 DESC"
        sizing = f"""SELECT count(*) FROM revisions INDEXED BY by_operation
            WHERE operation = :name AND {_WITHIN}"""
        counting = f"""SELECT count(*) FROM (
            SELECT 1 FROM revisions INDEXED BY by_operation WHERE {_WITHIN} GROUP BY operation)"""
        bounds = span._asdict()

        def query(connection: Connection) -> tuple[list[Operation], int]:
            with closing(connection.execute(in_order, bounds)) as cursor:
                newest = rows.checked(_first_of_each(cursor, most), TEXT, NUMBER, TEXT)
            found = []
            for when, step, name in newest:
                (size,) = connection.execute(sizing, bounds | {"name": name}).fetchone()
                found.append(Operation(when, step, name, size))
            return found, connection.execute(counting, bounds).fetchone()[0]

        return self._ask(query)

    def of_operation(self, name: str, most: int, span: Span = ALWAYS) -> list[IndexedRevision]:
        """Return some of an operation's revisions, the newest first."""
        query = f"""{_REVISIONS} INDEXED BY by_operation WHERE operation = :name AND {_WITHIN}
            ORDER BY told DESC, step DESC LIMIT :most"""
        return self._select(query, _decode, name=name, most=most, **span._asdict())

    def newest_versions(self, places: Sequence[str]) -> set[str]:
        """Return the versions with the highest number at each place. Two machines can make two."""
        query = """SELECT version FROM revisions AS one
            WHERE place IN (SELECT value FROM json_each(:places))
            AND number = (SELECT max(number) FROM revisions WHERE place = one.place)"""
        return set(self._select(query, _texts, places=json.dumps(places)))

    def first_step_of_latest(self, count: int) -> int:
        """Return the step from which on there are so many writes, without hand edits, or else 0."""
        query = """SELECT '', step FROM revisions WHERE NOT departs AND op != :outside
            ORDER BY step DESC LIMIT 1 OFFSET :skip"""
        found = self._select(query, _counts, outside=OUTSIDE, skip=min(count, 2**62) - 1)
        return max((step for _, step in found), default=0)

    def first_of_latest_steps(self, count: int) -> int:
        """Return the step from which on so many have a write other than an expiry, or else 0."""
        query = """SELECT '', step FROM revisions GROUP BY step
            HAVING max(op != :outside) AND NOT max(op = :expire)
            ORDER BY step DESC LIMIT 1 OFFSET :skip"""
        ops = {"outside": OUTSIDE, "expire": EXPIRE}
        found = self._select(query, _counts, skip=min(count, 2**62) - 1, **ops)
        return max((step for _, step in found), default=0)

    def last_step_before(self, time: datetime) -> int:
        """Return the step of the last write that comes before all that is dated `time` or later."""
        query = """SELECT '', coalesce(max(step), 0) FROM revisions WHERE op != :outside
            AND step < (SELECT coalesce(min(step), 1 << 62) FROM revisions WHERE time >= :time)"""
        [(_, step)] = self._select(query, _counts, outside=OUTSIDE, time=sortable(time))
        return step

    def latest_time_before(self, step: int) -> str:
        """Return the latest time of the writes before a step, or "" if there are none."""
        query = (
            "SELECT coalesce(max(time), '') FROM revisions WHERE step < :step AND op != :outside"
        )
        return self._select(query, _texts, outside=OUTSIDE, step=step)[0]

    def places_from(self, step: int) -> list[str]:
        query = "SELECT DISTINCT place FROM revisions WHERE step >= :step"
        return self._select(query, _texts, step=step)

    def places_naming(self, versions: Collection[str]) -> list[str]:
        """Return the places of these versions, and of the revisions that came from them."""
        query = """WITH wanted AS (SELECT value FROM json_each(:versions))
            SELECT DISTINCT place FROM revisions WHERE version IN wanted OR (inputs IS NOT NULL
            AND EXISTS (SELECT 1 FROM json_each(inputs) WHERE value IN wanted))"""
        return self._select(query, _texts, versions=json.dumps(list(versions)))

    def hand_edits(self) -> tuple[list[str], list[str]]:
        """Return the files that may differ from their newest revision, and those that are gone."""
        return self._ask(lambda connection: file_digests.hand_edits(self.scope, connection))

    def live_versions(self) -> dict[str, str]:
        """Return the version of each path whose newest revision has a text."""
        query = "SELECT path, version FROM revisions WHERE is_newest AND NOT is_gone"
        return dict(self._select(query, lambda found: rows.checked(found, TEXT, TEXT)))

    def count_live(self) -> int:
        """Count the paths whose newest revision has a text."""
        query = "SELECT '', count(*) FROM revisions WHERE is_newest = 1 AND is_gone = 0"
        [(_, count)] = self._select(query, _counts)
        return count

    def of_run(self, run: str) -> list[IndexedRevision]:
        """Return what a run wrote, newest first."""
        query = f"{_REVISIONS} WHERE run = :run AND NOT departs {_NEWEST_FIRST}"
        return self._select(query, _decode, run=storable(run))

    def runs(self) -> dict[str, RunCount]:
        query = """SELECT run, count(*), min(time), max(time) FROM revisions
            WHERE run IS NOT NULL AND NOT departs GROUP BY run"""

        def decode(found: Iterable[rows.Row]) -> dict[str, RunCount]:
            checked = rows.checked(found, TEXT, NUMBER, TEXT, TEXT)
            return {run: RunCount(*counted) for run, *counted in checked}

        return self._select(query, decode)

    def of_all_runs(self) -> list[IndexedRevision]:
        """Return each revision that has a run, oldest first, and of a move both paths."""
        return self._select(f"{_REVISIONS} WHERE run IS NOT NULL ORDER BY step, path", _decode)

    def runs_of_tools(self, user: str, first_day: str) -> list[str]:
        """Return the runs in which an agent tool has written for a user since that day."""
        query = """SELECT DISTINCT run FROM revisions INDEXED BY by_run
            WHERE run IS NOT NULL AND tool != '' AND user = :user AND time >= :first"""
        return self._select(query, _texts, user=storable(user), first=first_day)

    def deleted(self) -> list[IndexedRevision]:
        """Return each path's newest revision if that is a deletion, but no move and no purge."""
        query = f"""{_REVISIONS} WHERE is_newest = 1 AND is_gone = 1
            AND NOT departs AND op != :purge AND path != '' {_NEWEST_FIRST}"""
        return self._select(query, _decode, purge=PURGE)

    def writes_by_day(self, first_day: str) -> dict[str, int]:
        query = """SELECT substr(time, 1, 10), count(*) FROM revisions INDEXED BY by_day
            WHERE substr(time, 1, 10) >= :first AND NOT departs GROUP BY 1"""
        return dict(self._select(query, _counts, first=first_day))

    def refresh(self) -> None:
        self._ask(lambda connection: None)

    def discard(self) -> None:
        self._database.close()
        database.discard(self.scope, LAYOUT)

    def _select(self, query: str, decode: Callable[[Iterable[rows.Row]], T], **values: object) -> T:
        return self._ask(lambda connection: decode(connection.execute(query, values)))

    def _ask(self, query: Callable[[Connection], T]) -> T:
        if self._database.is_open:
            with suppress(UnusableIndex):
                return self._database.run_again(query)

        def update_and_query(connection: Connection) -> T:
            if isinstance(self.scope.storage, MarkedHistory):
                revision_rows.bring_up_to_date(self.scope.storage, connection)
            return query(connection)

        try:
            with _UPDATING:
                return self.scope.storage.view(lambda: self._database.run(update_and_query))
        finally:
            if not self._stays_open:
                self._database.close()


def _first_of_each(found: Iterable[rows.Row], most: int) -> list[rows.Row]:
    """Return the first row of each operation, whose name is the last column."""
    first: dict[object, rows.Row] = {}
    for row in found:
        if len(first) >= most:
            break
        first.setdefault(row[-1], row)
    return list(first.values())


def _decode(found: Iterable[rows.Row]) -> list[IndexedRevision]:
    types = (TEXT, NUMBER, TEXT, TEXT, TEXT, TEXT, NUMBER, NUMBER, *[TEXT_OR_NULL] * 4)
    return list(map(IndexedRevision._make, rows.checked(found, *types)))


def _counts(found: Iterable[rows.Row]) -> list[tuple[str, int]]:
    return rows.checked(found, TEXT, NUMBER)


def _texts(found: Iterable[rows.Row]) -> list[str]:
    return [text for (text,) in rows.checked(found, TEXT)]
