"""`Index`: every question that the rest of memctl asks of a scope's index."""

import json
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import islice
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple, Self, TypeVar

from memctl import locate
from memctl.core.scope import Scope
from memctl.index import database, entries, following, rows
from memctl.index.database import Database, Work
from memctl.index.entries import fact_of
from memctl.index.faults import UnusableIndex
from memctl.index.rows import TEXT, TEXT_OR_NULL, IndexEntry
from memctl.index.schema import STATUS
from memctl.model import times
from memctl.model.record import Record

# The modules for search are imported where they are used, as the start-up hook needs none.
if TYPE_CHECKING:
    from memctl.index.browsing import Position, Selection
    from memctl.index.evidence import Census, Sieve
    from memctl.index.profiles import Mention, Quotable
    from memctl.index.ranker import Ranker
    from memctl.index.text import IndexedText, Statistics
    from memctl.index.vectors import Vectors
    from memctl.model.links import Reference

__all__ = ["Index", "IndexEntry", "OpenIndex", "PastIndex", "QuickIndex", "fact_of"]

T = TypeVar("T")

_ENTRY = f"path, {STATUS}, pinned, time, step, kind"
_BARE_ENTRIES = f"SELECT {_ENTRY}, NULL, '' FROM records"
_WHOLE_ENTRIES = f"""SELECT {_ENTRY}, CASE WHEN pinned OR kind = 'task' THEN body END,
    data, checksum FROM records"""


class Linking(NamedTuple):
    statuses: dict[str, str]  # of every record, by path
    references: dict[str, list["Reference"]]  # of the records that have any


class Index:
    """A scope's index, which is brought up to date before it answers.

    A file that is damaged is rebuilt, and one that is locked or read-only is bypassed, so the
    caller sees neither. With `save` off, nothing is written to disk.

    Each method opens the index and compares it with the records' files. In a `with` block, that
    is done once for all the calls.
    """

    def __init__(self, scope: Scope, save: bool = True) -> None:
        self.scope = scope
        self._save = save and not locate.is_trial_run()
        self._database = Database(scope, save=self._save)
        self._stays_open = False
        self._has_texts = False  # the full-text tables are up to date as well
        self._now: dict[str, object] = {}  # the parameters of STATUS

    def __enter__(self) -> Self:
        self._stays_open = True
        return self

    def __exit__(self, *_: object) -> None:
        self._stays_open = False
        self._database.close()

    # Records

    def entries(self) -> list[IndexEntry]:
        """Return an entry for every record, in the order of their paths."""
        query = f"{_WHOLE_ENTRIES} ORDER BY path"
        return self._select(query, rows.decode_entries)

    def outline(self, most: int, bulk: Container[str]) -> list[IndexEntry]:
        """Return an entry for every record, pinned and newest first.

        Only tasks, broken records and the first `most` have a `record`. Those that are not
        active, or whose kind is in `bulk`, do not count towards `most`.
        """
        in_order = f"{_BARE_ENTRIES} ORDER BY pinned DESC, time DESC, step DESC, path"
        by_path = f"{_WHOLE_ENTRIES} WHERE path IN (SELECT value FROM json_each(:paths))"

        def query(connection: Connection) -> list[IndexEntry]:
            bare = rows.decode_bare_entries(connection.execute(in_order, self._now))
            paths = json.dumps(_paths_to_decode(bare, most, bulk))
            found = connection.execute(by_path, self._now | {"paths": paths})
            whole = {entry.path: entry for entry in rows.decode_entries(found)}
            return [whole.get(entry.path, entry) for entry in bare]

        return self._ask(query)

    def served_with_facts(self) -> list[tuple[Record, str]]:
        """Return each record that may be read, with its body and its `fact_of`, newest first."""
        query = f"""SELECT fact, data, checksum, {STATUS}, body FROM records
            WHERE body IS NOT NULL ORDER BY time DESC, step DESC"""

        def decode(found: Iterable[rows.Row]) -> list[tuple[Record, str]]:
            return [(rows.decode_served(*record), fact) for fact, *record in found]

        return self._select(query, decode)

    def unserved(self) -> list[Record]:
        """Return the records that are broken, withheld or held."""
        query = "SELECT data, checksum FROM records WHERE body IS NULL"
        return self._select(query, lambda found: [rows.decode_record(*row) for row in found])

    def bodies(self) -> list[tuple[str, str, str]]:
        """Return the path, version and body of each record that may be read, newest first."""
        query = "SELECT path, version, body FROM records WHERE body IS NOT NULL ORDER BY time DESC"
        return self._select(query, lambda found: rows.checked(found, TEXT, TEXT, TEXT))

    def paths_of_fact(self, fact: str) -> list[str]:
        """Return the paths of the active records for whose bodies `fact_of` gives `fact`."""
        query = f"SELECT path FROM records WHERE fact = :fact AND {STATUS} = 'active' ORDER BY path"
        found = self._select(query, lambda found: rows.checked(found, TEXT), fact=fact)
        return [row[0] for row in found]

    def linking(self) -> Linking:
        """Return what is needed to follow the links between records."""

        def decode(found: Iterable[rows.Row]) -> Linking:
            linking = Linking({}, {})
            for path, status, refs in rows.checked(found, TEXT, TEXT, TEXT_OR_NULL):
                linking.statuses[path] = status
                if refs:
                    linking.references[path] = rows.decode_references(refs)
            return linking

        return self._select(f"SELECT path, {STATUS}, refs FROM records ORDER BY path", decode)

    def linking_around(self, path: str) -> Linking:
        """Return the part of `linking` that is needed for the links from and to one path."""
        from memctl.index import neighbours

        def query(connection: Connection) -> Linking:
            references = neighbours.references_around(connection, path)
            statuses = neighbours.statuses_around(connection, self._now, path, references)
            return Linking(statuses, references)

        return self._ask(query)

    # Browsing

    def tally(self) -> Counter[tuple[str, str]]:
        """Return the number of records for each pair of a status and a kind."""
        from memctl.index import browsing

        return self._ask(lambda connection: browsing.tally(connection, self._now))

    def status_counts(self) -> Counter[str]:
        counts = Counter[str]()
        for (status, _), number in self.tally().items():
            counts[status] += number
        return counts

    def label_values(self, status: str = "") -> dict[str, Counter[str]]:
        """Return how often each key has each value, among the records of one status or of any."""
        from memctl.index import browsing

        return self._ask(lambda connection: browsing.label_values(connection, self._now, status))

    def citations(self, status: str = "") -> list[tuple[str, str, list[str]]]:
        """Return each citation's key and fingerprint, and the paths of the records with it."""
        from memctl.index import browsing

        return self._ask(lambda connection: browsing.citations(connection, self._now, status))

    def newest(self, selection: "Selection", most: int) -> "tuple[int, list[Position]]":
        """Return how many records are selected, and the `most` newest of them."""
        from memctl.index import browsing

        def query(connection: Connection) -> "tuple[int, list[Position]]":
            return browsing.newest(connection, self._now, selection, most)

        if selection.words:
            return self._ask_texts(query)
        return self._ask(query)

    def records_at(self, paths: Sequence[str]) -> list[Record]:
        """Return the records at some paths, of any status, with the bodies that may be read."""
        from memctl.index import browsing

        return self._ask(lambda connection: browsing.records_at(connection, self._now, paths))

    # Full text

    def matching(
        self,
        terms: Sequence[str],
        wanted: Callable[[Record], bool],
        most: int,
        *,
        among_best: int | None = None,
        common: Container[str] = (),
    ) -> "list[IndexedText]":
        """Return the `most` best records that have any of the terms and are `wanted`.

        With `among_best`, only that many records are looked at, whether wanted or not.
        `common` is that of this scope's `statistics`, and makes it quicker.
        """
        from memctl.index import text

        def query(connection: Connection) -> "list[IndexedText]":
            found = text.matching(connection, terms, self._now, among_best, common)
            return _first(found, wanted, most)

        return self._ask_texts(query)

    def ranker(self) -> "Ranker":
        """Return what ranks the records as `matching` does, but faster over many queries."""
        from memctl.index.ranker import Ranker

        return Ranker(self._ask_texts)

    def containing(
        self, phrase: str, wanted: Callable[[Record], bool], most: int
    ) -> "list[IndexedText]":
        """Return the `most` newest records that have `phrase` in their body and are `wanted`."""
        from memctl.index import text

        def query(connection: Connection) -> "list[IndexedText]":
            return _first(text.containing(connection, phrase, self._now), wanted, most)

        return self._ask_texts(query)

    def texts_at(self, paths: Sequence[str]) -> "list[IndexedText]":
        from memctl.index import text

        return self._ask_texts(lambda connection: text.at_paths(connection, paths, self._now))

    def statistics(self, terms: Sequence[str]) -> "Statistics":
        """Return the size of the scope's text, and how common each of the terms is in it."""
        from memctl.index import text

        return self._ask_texts(lambda connection: text.statistics(connection, terms))

    def record_counts(self, terms: Sequence[str]) -> dict[str, int]:
        """Return how many records have each of the terms."""
        from memctl.index import text

        counts = self._ask_texts(lambda connection: text.term_counts(connection, terms))
        return {term: count.records for term, count in counts.items()}

    # Prompts

    def census(self, terms: Sequence[str]) -> "Census":
        """Return how many active records have each of the terms, and those records' topics."""
        from memctl.index import evidence

        return self._ask_profiles(lambda connection: evidence.census(connection, terms, self._now))

    def mentions(self, terms: Sequence[str], sieve: "Sieve") -> "list[Mention]":
        """Return where the active records that pass the sieve mention the terms."""
        from memctl.index import evidence

        return self._ask_profiles(
            lambda connection: evidence.mentions(connection, terms, sieve, self._now)
        )

    def quotable(self, path: str) -> "Quotable":
        from memctl.index import profiles

        return self._ask_profiles(lambda connection: profiles.quotable(connection, path))

    def active_at(self, paths: Sequence[str]) -> list[Record]:
        """Return the active records at some paths, with their bodies."""
        query = f"""SELECT data, checksum, status, body FROM records
            WHERE path IN (SELECT value FROM json_each(:paths)) AND {STATUS} = 'active'"""

        def decode(found: Iterable[rows.Row]) -> list[Record]:
            return [rows.decode_served(*row) for row in found]

        return self._select(query, decode, paths=json.dumps(paths))

    def is_outdated(self, records: Sequence[Record]) -> bool:
        """Tell whether one of these answers came from a file that had changed unseen."""
        return False

    # Upkeep

    def rebuild(self, progress: Callable[[int, int], None] | None = None) -> None:
        """Build the index afresh, with its full-text tables. The vectors stay."""
        from memctl.index import building

        self.scope.storage.view(lambda: None)  # finishes an interrupted write
        try:
            earlier = self._database.run(building.reusable)
            self.discard()
            self._database.run(partial(building.fill, self.scope, earlier, progress))
        finally:
            self._database.close()
        self._ask_texts(lambda connection: None)

    def discard(self) -> None:
        """Remove the index's file, and with it SQLite's free pages and journal."""
        self._database.close()
        database.discard(self.scope)
        following.expect_hand_edits(self.scope)

    def is_damaged(self) -> bool:
        """Check the file quickly, without changing it. A missing file is not damaged."""
        return database.is_damaged(self.scope)

    def vectors(self) -> "Vectors":
        from memctl.index.vectors import Vectors

        return Vectors(self.scope)

    def forget_vectors(self, places: Iterable[str]) -> None:
        """Erase the vectors of some records, each named by the hash of its path."""
        self.vectors().forget(places)

    def discard_vectors(self) -> None:
        self.vectors().discard()

    # Running a query

    def _select(self, query: str, decode: Callable[[Iterable[rows.Row]], T], **values: object) -> T:
        """Run one statement. Its rows are decoded while a damaged index can still be rebuilt."""
        return self._ask(lambda connection: decode(connection.execute(query, self._now | values)))

    def _ask_texts(self, query: Work[T]) -> T:
        """Run a query that needs the full-text tables."""
        from memctl.index import text

        def with_texts(connection: Connection) -> T:
            if not self._has_texts:
                text.bring_up_to_date(connection)
                self._has_texts = True
            return query(connection)

        return self._ask(with_texts)

    def _ask_profiles(self, query: Work[T]) -> T:
        """Run a query that needs the records' profiles."""
        from memctl.index import profiles

        def with_profiles(connection: Connection) -> T:
            profiles.create_tables(connection)
            if not profiles.is_complete(connection):
                from memctl.index import profiling

                profiling.add_missing(connection)
            return query(connection)

        return self._ask(with_profiles)

    def _ask(self, query: Work[T]) -> T:
        """Run a query on the open index. If there is none, or it fails, open one first."""
        if self._database.is_open:
            with suppress(UnusableIndex):
                return self._database.run_again(query)

        def update_and_query(connection: Connection) -> T:
            self._has_texts = False
            self._update(connection)
            return query(connection)

        try:
            if not self._save:  # no view is taken, because that may finish an interrupted write
                return self._database.run(update_and_query)
            return self.scope.storage.view(lambda: self._database.run(update_and_query))
        finally:
            if not self._stays_open:
                self._database.close()

    def _update(self, connection: Connection) -> None:
        turn = self.scope.storage.clock().turn or 0
        self._now = {"now": times.iso(times.now()), "turn": turn}
        self._compare(connection)

    def _compare(self, connection: Connection) -> None:
        if self._save:
            following.look_at_every_file(self.scope, connection)
        else:
            entries.bring_up_to_date(self.scope, connection)


class QuickIndex(Index):
    """For the prompt and tool hooks. In a large scope it may not have seen the latest hand edits.

    Whoever takes text from it has to ask `is_outdated` before serving that text.
    """

    _has_skipped_files = False

    def _compare(self, connection: Connection) -> None:
        if self._save and following.follow_writes(self.scope, connection):
            self._has_skipped_files = True
        else:
            super()._compare(connection)

    def is_outdated(self, records: Sequence[Record]) -> bool:
        if not records or not self._has_skipped_files:
            return False
        paths = [record.path for record in records]
        self._ask(lambda connection: following.look_at(self.scope, connection, paths))
        present = {(record.path, record.version) for record in self.active_at(paths)}
        if all((record.path, record.version) in present for record in records):
            return False
        following.expect_hand_edits(self.scope)
        return True


# A caller that has an index open already passes that on, and spares a second look at each file.
OpenIndex = Callable[[Scope], AbstractContextManager[Index]]


class PastIndex(Index):
    """An index in memory of the records that a scope had at an earlier time."""

    def __init__(self, scope: Scope, records: Iterable[Record]) -> None:
        super().__init__(scope, save=False)
        self._records = [record for record in records if record.body is not None]

    def _update(self, connection: Connection) -> None:
        self._now = {"now": "", "turn": -1}  # what had expired by then is marked already
        entries.fill(connection, self._records)


def _paths_to_decode(found: list[IndexEntry], most: int, bulk: Container[str]) -> list[str]:
    always = [one.path for one in found if one.kind == "task" or one.status == "broken"]
    shown = (one.path for one in found if one.status == "active" and one.kind not in bulk)
    return [*always, *islice(shown, most)]


def _first(
    texts: "Iterable[IndexedText]", wanted: Callable[[Record], bool], most: int
) -> "list[IndexedText]":
    return list(islice((text for text in texts if wanted(text.record)), most))
