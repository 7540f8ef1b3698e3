"""Find the records that may have a trigger for one event, without decoding all the others."""

import json
from collections.abc import Callable, Iterable
from sqlite3 import Connection

from memctl.index import rows
from memctl.index.index import Index, QuickIndex
from memctl.index.schema import STATUS
from memctl.model.clues import checksum, key_of
from memctl.model.record import Record

_WHEN, _CITES = (f"'$[{Record._fields.index(name)}]'" for name in ("when", "cites"))
_HAS_WRITTEN_ONE = f"json_extract(data, {_WHEN}, {_CITES}) != '[null,null]'"
_MAY_NAME_A_PATH = "(instr(body, '/') OR instr(body, 'file') OR body GLOB '*.[^ \n]*')"
_HAS_A_WORD = "EXISTS (SELECT 1 FROM json_each(:words) WHERE body LIKE value)"
_BATCH = 2000  # records whose clues are added in one transaction
_WITHOUT_CLUES = """SELECT path, data, checksum, status, body FROM records
    WHERE path IN (SELECT value FROM json_each(?))"""
# Another process may have replaced the record since it was read.
_ADD_CLUES = """REPLACE INTO clues
    SELECT :first, path, :text, :clues, :key, status, expires, last_turn FROM records
    WHERE path = :path AND checksum = :checksum"""
_HAS_CLUES = """DELETE FROM without_clues WHERE path = :path
    AND (SELECT checksum FROM records WHERE path = :path) = :checksum"""

# Gives the text and the clues of each trigger that a record has.
Triggers = Callable[[Record], Iterable[tuple[str, list[str]]]]


class TriggerIndex(Index):
    def with_triggers_about(self, words: Iterable[str]) -> list[Record]:
        """Return active records with their bodies, newest first.

        They have a written trigger or a citation, or they may name a path that has one of the
        words. SQLite knows the cases of ASCII only, so any other word selects every text.
        """
        patterns = [f"%{word}%" if word.isascii() else "%" for word in set(words)]
        query = f"""SELECT data, checksum, status, body FROM records
            WHERE body IS NOT NULL AND {STATUS} = 'active' AND (
                ({_MAY_NAME_A_PATH} AND {_HAS_A_WORD})
                OR CASE WHEN json_valid(data) THEN {_HAS_WRITTEN_ONE} ELSE 1 END
            ) ORDER BY time DESC, step DESC"""

        def decode(found: Iterable[rows.Row]) -> list[Record]:
            return [rows.decode_served(*row) for row in found]

        return self._select(query, decode, words=json.dumps(patterns))


class ClueIndex(QuickIndex):
    """Keeps the clues of each trigger, so that a record's text is gone through only once."""

    def all_clues(self, triggers_in: Triggers) -> dict[str, str]:
        """Return a line for each trigger, under its first clue: its record's key and its clues."""
        query = f"""SELECT first, group_concat(key || ' ' || clues, char(10)) FROM clues
            WHERE {STATUS} = 'active' GROUP BY first"""

        def ask(connection: Connection) -> dict[str, str]:
            _add_missing_clues(connection, triggers_in)
            return dict(rows.checked(connection.execute(query, self._now), rows.TEXT, rows.TEXT))

        return self._ask(ask)

    def with_clues_among(self, clues: set[str], triggers_in: Triggers) -> list[Record]:
        """Return the active records with a trigger that has no other clues, newest first.

        All that have a trigger of the same text come too, since their number ranks that trigger.
        """
        by_first = "SELECT text, clues FROM clues WHERE first IN (SELECT value FROM json_each(?))"
        by_text = f"""SELECT data, checksum, status, body FROM records WHERE path IN (
                SELECT path FROM clues WHERE text IN (SELECT value FROM json_each(:texts))
            ) AND {STATUS} = 'active' ORDER BY time DESC, step DESC, rowid"""

        def ask(connection: Connection) -> list[Record]:
            _add_missing_clues(connection, triggers_in)
            found = connection.execute(by_first, (json.dumps(list(clues)),))
            possible = rows.checked(found, rows.TEXT, rows.TEXT)
            texts = {text for text, needed in possible if clues.issuperset(needed.split())}
            found = connection.execute(by_text, self._now | {"texts": json.dumps(list(texts))})
            return [rows.decode_served(*row) for row in found]

        return self._ask(ask)


def _add_missing_clues(connection: Connection, triggers_in: Triggers) -> None:
    found = rows.checked(connection.execute("SELECT path FROM without_clues"), rows.TEXT)
    due = [path for (path,) in found]
    for start in range(0, len(due), _BATCH):
        batch = json.dumps(due[start : start + _BATCH])
        done, added = [], []
        for path, data, seal, status, body in connection.execute(_WITHOUT_CLUES, (batch,)):
            row = {"path": path, "checksum": seal}
            done.append(row)
            if status == "active":
                record = rows.decode_served(data, seal, status, body)
                added += [row | _columns(record, *trigger) for trigger in triggers_in(record)]
        with connection:
            connection.executemany(_ADD_CLUES, added)
            connection.executemany(_HAS_CLUES, done)


def _columns(record: Record, text: str, clues: list[str]) -> dict[str, str]:
    return {
        "first": clues[0],
        "text": checksum(text),
        "clues": " ".join(clues),
        "key": key_of(record),
    }
