"""The index by which earlier conversations come back: their terms, files and errors.

It has no text that could be shown. What is shown is read from the notes and judged then, so the
guards are not needed to keep this index up to date.
"""

import json
import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from sqlite3 import Connection
from typing import NamedTuple, Self, TypeVar

from memctl import locate
from memctl.core.conversations import NotesScope
from memctl.index import rows, schema
from memctl.index.behind import note_behind
from memctl.index.database import Database, Layout, Work
from memctl.index.faults import UnusableIndex
from memctl.index.rows import NUMBER, TEXT
from memctl.model.conversations import FOLDER

T = TypeVar("T")

FILE, ERROR, SUBJECT, REQUEST = "file", "error", "subject", "request"  # the kinds of cue
_LAYOUT = Layout(".conversations.sqlite", schema.CONVERSATIONS, (schema.CONVERSATIONS,))
_BATCH = 100  # conversations to a transaction
_MOST_POSTINGS = 1500  # that are ranked for one question; the commonest terms are left out
_DAY = slice(len(FOLDER) + 1, len(FOLDER) + 11)  # of a part's path
_KEY = slice(_DAY.stop + 1, _DAY.stop + 11)
_FOUND = "key, paths, time"


class Profile(NamedTuple):
    """What is kept of one conversation."""

    time: str = ""  # of its last entry
    branch: str = ""
    decided: dict[int, str] = {}  # noqa: RUF012 - the terms of each thread that has a decision
    other: str = ""  # the terms of all other threads
    changing: frozenset[int] = frozenset()  # the threads that speak of replacing a rule
    cues: Sequence[tuple[str, str, int]] = ()  # the kind of each, its text, and the thread


class IndexedConversation(NamedTuple):
    """A conversation, or one thread of it."""

    key: str
    paths: str  # of its records, oldest first, with spaces between
    time: str
    thread: int = 0
    text: str = ""  # the thread's terms, or the text of a cue
    is_changing: int = 0


class Effort(NamedTuple):
    """How much may be added to the index at one time. The newest conversations go first."""

    seconds: float = float("inf")
    conversations: int | None = None


class ConversationIndex:
    """Use it in a `with` block. The conversation with the key `skipped` is left as it is."""

    def __init__(
        self,
        scope: NotesScope,
        profile_of: Callable[[NotesScope, list[list[str]]], list[Profile]],
        effort: Effort,
        skipped: str = "",
    ) -> None:
        self._scope = scope
        self._profile_of = profile_of
        self._effort = effort
        self._skipped = skipped
        self._save = not locate.is_trial_run()
        self._database = Database(scope, save=self._save, layout=_LAYOUT)
        self._deadline = time.monotonic() + effort.seconds
        self.is_complete = True  # if not, some older conversations are still to be added

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()
        if self._save:
            note_behind(self._scope, not self.is_complete)

    def update(self) -> None:
        self._ask(lambda connection: None)

    def counts(self, terms: Iterable[str]) -> tuple[int, dict[str, int]]:
        """Return how many threads there are, and how many of them have each term."""
        wanted = list(terms)

        def query(connection: Connection) -> tuple[int, dict[str, int]]:
            total = connection.execute("SELECT count(*) FROM threads").fetchone()[0]
            having = "SELECT doc FROM vocabulary WHERE term = ?"
            found = {term: connection.execute(having, (term,)).fetchone() for term in wanted}
            return total, {term: row[0] for term, row in found.items() if row}

        return self._ask(query)

    def best_threads(
        self, counts: dict[str, int], most: int, after: str = ""
    ) -> list[IndexedConversation]:
        """Return the threads with a decision that have most of the rarer terms."""
        terms = _rarest(counts)
        if not terms:
            return []
        expression = " OR ".join('"' + term.replace('"', '""') + '"' for term in terms)
        query = f"""SELECT {_FOUND}, number, decided, is_changing FROM (
                SELECT threads.id AS chosen FROM postings
                CROSS JOIN threads ON threads.id = postings.rowid
                CROSS JOIN conversations USING (key)
                WHERE postings MATCH ? AND key != ? AND time > ?
                ORDER BY bm25(postings), time DESC LIMIT ?
            ) CROSS JOIN threads ON threads.id = chosen CROSS JOIN conversations USING (key)
            CROSS JOIN texts ON texts.id = chosen"""
        return self._select(query, f"decided: ({expression})", self._skipped, after, most)

    def thread(self, found: IndexedConversation) -> list[IndexedConversation]:
        """Return the same thread with its terms, if it has a decision."""
        query = f"""SELECT {_FOUND}, number, decided, is_changing FROM conversations
            CROSS JOIN threads USING (key) CROSS JOIN texts USING (id)
            WHERE key = ? AND number = ?"""
        return self._select(query, found.key, found.thread)

    def with_cues(self, kind: str, texts: Sequence[str]) -> list[IndexedConversation]:
        """Return the newest threads that have one of these cues, newest first."""
        query = f"""SELECT {_FOUND}, thread, text, 0 FROM cues CROSS JOIN conversations USING (key)
            WHERE kind = ? AND text IN (SELECT value FROM json_each(?)) AND key != ?
            ORDER BY time DESC, thread DESC LIMIT 10"""
        return self._select(query, kind, json.dumps(texts), self._skipped)

    def cues(self, kind: str) -> list[str]:
        """Return every file or every error that can bring back a conversation."""

        def query(connection: Connection) -> list[str]:
            found = connection.execute("SELECT DISTINCT text FROM cues WHERE kind = ?", (kind,))
            return [text for (text,) in rows.checked(found, TEXT)]

        return self._ask(query)

    def newest(self, branch: str | None) -> list[IndexedConversation]:
        """Return the last few conversations on a branch, or with None on any, newest first."""
        query = f"""SELECT {_FOUND}, 0, '', 0 FROM conversations
            WHERE key != ? AND branch = coalesce(?, branch) ORDER BY time DESC LIMIT 3"""
        return self._select(query, self._skipped, branch)

    def _select(self, query: str, *values: object) -> list[IndexedConversation]:
        def work(connection: Connection) -> list[IndexedConversation]:
            found = connection.execute(query, values)
            checked = rows.checked(found, TEXT, TEXT, TEXT, NUMBER, TEXT, NUMBER)
            return list(map(IndexedConversation._make, checked))

        return self._ask(work)

    def _ask(self, query: Work[T]) -> T:
        if self._database.is_open:
            with suppress(UnusableIndex):
                return self._database.run_again(query)

        def update_and_query(connection: Connection) -> T:
            self._update(connection)
            return query(connection)

        return self._database.run(update_and_query)

    def _update(self, connection: Connection) -> None:
        marks = self._scope.storage.scan()
        keys = self._outdated(connection, marks)
        if not keys:
            return
        due = self._newest_first([path for path in marks if path[_KEY] in keys])
        chosen = due[: self._effort.conversations]
        self.is_complete = len(chosen) == len(due)
        for start in range(0, len(chosen), _BATCH):
            if start and time.monotonic() > self._deadline:
                self.is_complete = False
                return
            self._add(connection, chosen[start : start + _BATCH], marks)

    def _outdated(self, connection: Connection, marks: dict[str, int]) -> set[str]:
        """Return the keys of the conversations that changed. One that lost a file is dropped."""
        known = dict(connection.execute("SELECT path, change_mark FROM parts"))
        changed = {
            path[_KEY] for path, mark in marks.items() if not mark or known.get(path) != mark
        }
        shrunk = {path[_KEY] for path in known.keys() - marks.keys()}
        with connection:
            for key in shrunk:
                connection.execute("DELETE FROM conversations WHERE key = ?", (key,))
        return (changed | shrunk) - {self._skipped}

    def _newest_first(self, paths: list[str]) -> list[list[str]]:
        """Group the paths by their conversation. In a group, the oldest comes first."""
        from memctl.model.conversations import part_at

        groups: dict[str, list[str]] = {}
        for part in sorted(filter(None, map(part_at, paths))):
            groups.setdefault(part.key, []).append(part.path)

        def age(group: list[str]) -> tuple[str, int]:
            return group[-1][_DAY], self._modified(group[-1])

        return sorted(groups.values(), key=age, reverse=True)

    def _modified(self, path: str) -> int:
        try:
            return os.stat(os.path.join(self._scope.folder.top, path)).st_mtime_ns
        except OSError:
            return 0

    def _add(self, connection: Connection, groups: list[list[str]], marks: dict[str, int]) -> None:
        profiles = self._profile_of(self._scope, groups)
        with connection:
            for paths, profile in zip(groups, profiles, strict=True):
                # The notes count whole seconds, so the file's own time settles a tie.
                moment = f"{profile.time} {self._modified(paths[-1]):020}"
                _replace(connection, paths, profile._replace(time=moment), marks)


def _replace(
    connection: Connection, paths: list[str], profile: Profile, marks: dict[str, int]
) -> None:
    key = paths[0][_KEY]
    connection.execute("DELETE FROM conversations WHERE key = ?", (key,))
    row = (key, " ".join(paths), profile.time, profile.branch)
    connection.execute("INSERT INTO conversations VALUES (?, ?, ?, ?)", row)
    parts = [(path, marks[path], key) for path in paths]
    connection.executemany("INSERT INTO parts VALUES (?, ?, ?)", parts)
    cues = [(*cue, key) for cue in profile.cues]
    connection.executemany("REPLACE INTO cues VALUES (?, ?, ?, ?)", cues)
    texts = [(number, terms, "") for number, terms in profile.decided.items()]
    if profile.other:
        texts.append((-1, "", profile.other))
    for number, decided, other in texts:
        thread = (key, number, number in profile.changing)
        added = connection.execute("INSERT INTO threads VALUES (NULL, ?, ?, ?)", thread).lastrowid
        connection.execute("INSERT INTO texts VALUES (?, ?, ?)", (added, decided, other))


def _rarest(counts: dict[str, int]) -> list[str]:
    terms: list[str] = []
    postings = 0
    for term in sorted(counts, key=counts.__getitem__):
        postings += counts[term]
        if terms and postings > _MOST_POSTINGS:
            break
        terms.append(term)
    return terms
