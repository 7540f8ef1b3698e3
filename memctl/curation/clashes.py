"""Find lines that nearly repeat, or may contradict, a line of another record."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from memctl.core.proposals import line_key
from memctl.curation import likeness
from memctl.curation.findings import EXEMPT, SweepFinding, supersede
from memctl.index import terms
from memctl.index.index import Index
from memctl.model.document import Document
from memctl.model.record import Record

_OWN_LINES, _OTHER_LINES = 30, 600  # how many of a record's last lines are compared
_SEARCH_TERMS, _FEWEST_SEARCH_TERMS = 5, 2  # with which a line is searched for
_COMMON = 200  # records; a word in more of them says little, and is slow to search for
_NEIGHBOURS = 6  # the records that a line is compared with
_CANDIDATES = 4 * _NEIGHBOURS  # some of the best records may be retired or exempt
_MOST_KEPT = 20_000  # records whose statements are kept in memory


class _Line(NamedTuple):
    record: Record
    text: str


class ClashFinder:
    """Each line is searched for by its rarest words, so the cost does not grow with the scope."""

    def __init__(self, index: Index, active: list[Record]) -> None:
        self._index = index
        self._ranker = index.ranker()
        self._comparable = {record.path: record for record in active if record.kind not in EXEMPT}
        self._record_counts: dict[str, int] = {}  # how many records have each term met so far
        self._statements: dict[str, list[likeness.StatedLine]] = {}  # by path

    def clashes(self, record: Record) -> Iterator[SweepFinding]:
        """Yield at most one finding for each other record."""
        if record.kind in EXEMPT:
            return
        settled = {record.path}
        for line in self._lines_of(record)[-_OWN_LINES:]:
            for other in self._neighbours(line.text):
                if other.path in settled:
                    continue
                finding = self._first_clash(record, line, other)
                if finding and not _has_same_words(record, other):
                    settled.add(other.path)
                    yield finding

    def _lines_of(self, record: Record) -> list[likeness.StatedLine]:
        if record.path not in self._statements:
            if len(self._statements) >= _MOST_KEPT:
                self._statements.clear()
            self._statements[record.path] = likeness.stated_lines(record.body or "")[-_OTHER_LINES:]
        return self._statements[record.path]

    def _neighbours(self, line: str) -> list[Record]:
        """Return the records that are most like a line."""
        paths = self._ranker.best_paths(self._rarest_terms(line), _CANDIDATES)
        return list(islice(filter(None, map(self._comparable.get, paths)), _NEIGHBOURS))

    def _rarest_terms(self, line: str) -> list[str]:
        """Return the rarest of a line's terms that another record has too."""
        counts = self._record_counts
        own = sorted(set(terms.key_terms(line).values()))
        if unknown := [term for term in own if term not in counts]:
            counts.update(self._index.record_counts(unknown))
        shared = [term for term in own if counts[term] > 1]
        shared.sort(key=counts.__getitem__)
        always, optional = shared[:_FEWEST_SEARCH_TERMS], shared[_FEWEST_SEARCH_TERMS:_SEARCH_TERMS]
        return always + [term for term in optional if counts[term] < _COMMON]

    def _first_clash(
        self, record: Record, line: likeness.StatedLine, other: Record
    ) -> SweepFinding | None:
        related = likeness.first_related(line.statement, self._lines_of(other))
        if related is None:
            return None
        verdict, text = related
        if record.updated < other.updated:
            return _clash(verdict, older=_Line(record, line.text), newer=_Line(other, text))
        return _clash(verdict, older=_Line(other, text), newer=_Line(record, line.text))


def _has_same_words(record: Record, other: Record) -> bool:
    """`findings.repeats` deals with such records."""
    return (record.body or "").split() == (other.body or "").split()


def _clash(verdict: str, older: _Line, newer: _Line) -> SweepFinding:
    """Propose to drop the older line, or to supersede its record if it says nothing else."""
    if verdict == likeness.CONTRADICTION:
        kind, verb = likeness.CONTRADICTION, "may contradict"
    else:
        kind, verb = likeness.DUPLICATE, "nearly repeats"
    reason = f"it {verb} the newer {newer.record.path}: {newer.text.strip()[:200]}"

    def drop_line(document: Document) -> Document:
        rest = [line for line in document.body.split("\n") if line != older.text]
        if all(not line.strip() or line.startswith("#") for line in rest):
            return supersede(document)
        return document.changed({}, "\n".join(rest))

    return SweepFinding(kind, older.record, reason, drop_line, newer.record, line_key(newer.text))
