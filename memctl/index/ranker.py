"""Rank the records for very many queries, as the sweep does with one for each new line.

FTS5 gives a record the sum of its scores for each term. So a term's scores are fetched once, and
the sums are made here. The order is that of `text.matching`.
"""

from collections.abc import Callable, Sequence
from sqlite3 import Connection

from memctl.index import rows
from memctl.index.text import quoted

_MOST_SCORES = 1_000_000  # that are kept in memory

Scores = dict[int, float]  # by the id of a record's text; the lowest is the best


class Ranker:
    """`ask` runs a query on an index whose full-text tables are up to date."""

    def __init__(self, ask: Callable[[Callable[[Connection], None]], None]) -> None:
        self._ask = ask
        self._source: Connection | None = None
        self._paths: dict[int, str] = {}
        self._scores: dict[str, Scores] = {}  # by term
        self._kept = 0

    def best_paths(self, terms: Sequence[str], most: int) -> list[str]:
        """Return the paths of the `most` best records that have any of the terms, best first."""
        if not all(term in self._scores for term in terms):
            self._ask(lambda connection: self._fetch(connection, terms))
        sums: Scores = {}
        for term in terms:
            scores = self._scores[term]
            both = {text: sums[text] + scores[text] for text in sums.keys() & scores.keys()}
            sums.update(scores)
            sums.update(both)
        return [self._paths[text] for text in _best(sums, most) if text in self._paths]

    def _fetch(self, connection: Connection, terms: Sequence[str]) -> None:
        """An index that had to be opened again may have other ids, so nothing is kept then."""
        if connection is not self._source or self._kept > _MOST_SCORES:
            found = connection.execute("SELECT id, path FROM texts")
            self._paths = dict(rows.checked(found, rows.NUMBER, rows.TEXT))
            self._source, self._scores, self._kept = connection, {}, 0
        query = "SELECT rowid, rank FROM postings WHERE postings MATCH ?"
        for term in terms:
            if term not in self._scores:
                self._scores[term] = dict(connection.execute(query, (quoted(term),)))
                self._kept += len(self._scores[term])


def _best(scores: Scores, most: int) -> list[int]:
    """Of two records with one score, the one that was added first comes first."""
    if not scores:
        return []
    worst = sorted(scores.values())[:most][-1]
    good = sorted([text for text, score in scores.items() if score <= worst])
    good.sort(key=scores.__getitem__)
    return good[:most]
