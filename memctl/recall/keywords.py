"""Score lines with BM25. A line borrows from its neighbours, its headings and its record."""

from collections import defaultdict
from collections.abc import Iterable
from math import log
from typing import NamedTuple

from memctl.index.text import IndexedText, Statistics
from memctl.model.markdown import Passage, passages

_LINE_K1, _LINE_B = 0.9, 0.4  # BM25's parameters, for lines
_RECORD_K1, _RECORD_B = 1.2, 0.75  # and for whole records
# What a term counts for in the lines around its own: an answer tends to follow its question.
_SPREAD = {0: 1.0, 1: 0.5, 2: 0.35, -1: 0.3, -2: 0.2}
_IN_HEADING = 0.5  # what a term counts for in the lines under its heading
_IN_CONTEXT = 0.5  # and in every line, if it is in the path, the summary or a label
_RECORD_SHARE = 0.5  # the share of the whole record's BM25 that each of its lines gets


class LineScore(NamedTuple):
    score: float
    parts: dict[str, float]  # by term; the rest of the score is the record's share
    has_term: bool  # the line has one of the terms itself


def rarity(count: int, total: int) -> float:
    """Return BM25's inverse frequency for a term that occurs `count` times in `total`."""
    count = min(count, total)
    return log(1 + (total - count + 0.5) / (count + 0.5))


def score(text: IndexedText, terms: Iterable[str], corpus: Statistics) -> dict[int, LineScore]:
    """Return the lines that score at all, by the number of their passage."""
    usual_line_length = max(corpus.length, 1) / max(corpus.lines, 1)
    relative_length = sum(map(len, text.lines)) / max(corpus.length, 1) * corpus.records
    headed = _passages_with_headings(text.record.body or "")
    present = set(text.context).union(*text.lines)

    parts: dict[int, dict[str, float]] = defaultdict(dict)
    with_term: set[int] = set()
    record_share = 0.0
    for term in terms:
        if term not in present:
            continue
        counts = {at: line.count(term) for at, line in enumerate(text.lines) if term in line}
        with_term.update(counts)
        weight = rarity(corpus.counts[term].occurrences, max(corpus.lines, 1)) * (_LINE_K1 + 1)
        for at, amount in _amounts(text, term, counts, headed, usual_line_length).items():
            parts[at][term] = weight * amount / (amount + _LINE_K1)
        record_share += _record_share(text, term, sum(counts.values()), relative_length, corpus)
    return {
        at: LineScore(sum(by_term.values()) + record_share, by_term, at in with_term)
        for at, by_term in parts.items()
    }


def _passages_with_headings(body: str) -> list[Passage]:
    """Parse the body only if it can have a heading or a table's header."""
    if "#" in body or "|" in body:
        return passages(body)
    return []


def _amounts(
    text: IndexedText,
    term: str,
    counts: dict[int, int],
    headed: list[Passage],
    usual_line_length: float,
) -> dict[int, float]:
    """Return how much of a term each line has or borrows. `counts` is what each has itself."""
    line_count = len(text.lines)
    amounts: dict[int, float] = {}
    if term in text.context:
        amounts = dict.fromkeys(range(line_count), _IN_CONTEXT)
    if not counts:
        return amounts
    for at, count in counts.items():
        weighed = count / (1 - _LINE_B + _LINE_B * len(text.lines[at]) / usual_line_length)
        for offset, share in _SPREAD.items():
            near = at + offset
            if 0 <= near < line_count:
                amounts[near] = amounts.get(near, 0) + share * weighed
    for at, passage in enumerate(headed):
        if passage.under and not counts.keys().isdisjoint(passage.under):
            amounts[at] = amounts.get(at, 0) + _IN_HEADING
    return amounts


def _record_share(
    text: IndexedText, term: str, count: float, relative_length: float, corpus: Statistics
) -> float:
    """Return the part of the whole record's score for a term that each of its lines gets."""
    if term in text.context:
        count += _IN_CONTEXT
    amount = count / (1 - _RECORD_B + _RECORD_B * relative_length)
    weight = _RECORD_SHARE * rarity(corpus.counts[term].records, corpus.records)
    return weight * amount * (_RECORD_K1 + 1) / (amount + _RECORD_K1)
