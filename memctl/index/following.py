"""The two ways to bring an index up to date: look at every file, or follow the log of writes.

Only a large scope of files has such a log. A database is always asked about every record.
"""

from collections.abc import Iterable
from sqlite3 import Connection

from memctl.core.scope import Scope
from memctl.index import entries, rows
from memctl.storage.files.scope import FileScope

MOST_RECORDS_LOOKED_AT = 2000  # by a hook; in a larger scope it follows the log
_LOW_BITS = (1 << 40) - 1  # of a change mark; millions of those add up within 64 bits


def look_at_every_file(scope: Scope, connection: Connection) -> None:
    """Bring the index up to date. If the scope is large, see that it has a log from here on.

    The hooks' cache of clues watches the log, so a new one is started if anything has changed.
    """
    if not isinstance(scope.storage, FileScope):
        entries.bring_up_to_date(scope, connection)
        return
    log = scope.storage.write_log
    clock = log.clock()
    has_followed = follow_writes(scope, connection)
    changes_before = connection.total_changes
    if has_followed:
        _find_hand_edits(scope, connection)
    else:
        entries.bring_up_to_date(scope, connection)
    if not _is_large(connection):
        log.remove()
    elif not has_followed or connection.total_changes > changes_before:
        _save_position(connection, log.start(clock))


def _find_hand_edits(scope: Scope, connection: Connection) -> None:
    """Mostly there are none. Two sums show that much sooner than a comparison of each mark."""
    marks = scope.storage.scan()
    if _adds_up(connection, marks):
        return
    # A hook that comes just after a write reads a file that is too fresh to have a mark.
    unsure = connection.execute("SELECT path FROM records WHERE change_mark = 0")
    look_at(scope, connection, [path for (path,) in rows.checked(unsure, rows.TEXT)])
    if not _adds_up(connection, marks):
        entries.refresh_all(scope, connection, marks)


def _adds_up(connection: Connection, marks: dict[str, int]) -> bool:
    query = f"SELECT count(*), sum(change_mark & {_LOW_BITS}) & {_LOW_BITS} FROM records"
    known = connection.execute(query).fetchone()
    return known == (len(marks), sum(marks.values()) & _LOW_BITS) and all(marks.values())


def follow_writes(scope: Scope, connection: Connection) -> bool:
    """Read only what memctl has written since last time. Return False if that is not enough."""
    if not isinstance(scope.storage, FileScope):
        return False
    position = _position(connection)
    if not position:
        return False
    found = scope.storage.write_log.since(position)
    if found is None or entries.follow_approvals_and_zone(scope, connection):
        return False
    paths, present = found
    if present != position:
        look_at(scope, connection, paths)
        _save_position(connection, present)
    return _is_large(connection)


def look_at(scope: Scope, connection: Connection, paths: Iterable[str]) -> None:
    """Bring the rows of a few files up to date."""
    assert isinstance(scope.storage, FileScope), "only a folder is followed by its log"
    entries.refresh_paths(scope, connection, set(paths), scope.storage.scan_paths)


def expect_hand_edits(scope: Scope) -> None:
    """Have the next hook look at every file."""
    if isinstance(scope.storage, FileScope):
        scope.storage.write_log.remove()


def _is_large(connection: Connection) -> bool:
    (count,) = connection.execute("SELECT count(*) FROM records").fetchone()
    return bool(count > MOST_RECORDS_LOOKED_AT)


def _position(connection: Connection) -> str:
    for (position,) in connection.execute("SELECT value FROM meta WHERE key = 'followed'"):
        return str(position)
    return ""


def _save_position(connection: Connection, position: str) -> None:
    with connection:
        connection.execute("REPLACE INTO meta VALUES ('followed', ?)", (position,))
