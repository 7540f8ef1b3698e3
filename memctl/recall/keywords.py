"""Score lines with BM25. A line borrows from its neighbours, its headings and its record."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from math import log
from typing import NamedTuple

from memctl.index.text import Statistics, Text
from memctl.model.markdown import passages

_SATURATION, _LENGTH = 0.9, 0.4  # BM25's k1 and b, for lines
_WHOLE = 1.2  # k1, for records
# What a term counts for in the lines around its own: an answer tends to follow its question.
_SPREAD = {0: 1.0, 1: 0.5, 2: 0.35, -1: 0.3, -2: 0.2}
_HEADING = _CONTEXT = 0.5
_RECORD = 0.5  # the share of the whole record's BM25 that each of its lines gets


class Scored(NamedTuple):
    score: float
    parts: dict[str, float]  # by term
    own: bool  # the line has one of the terms itself


def rarity(count: int, total: int) -> float:
    count = min(count, total)
    return log(1 + (total - count + 0.5) / (count + 0.5))


def score(text: Text, terms: Iterable[str], corpus: Statistics) -> dict[int, Scored]:
    """The lines that score at all, by the number of their passage."""
    usual = max(corpus.length, 1) / max(corpus.lines, 1)
    relative = sum(map(len, text.lines)) / max(corpus.length, 1) * corpus.records
    body, size = text.record.body or "", len(text.lines)
    headed = passages(body) if "#" in body or "|" in body else []
    parts: dict[int, dict[str, float]] = defaultdict(dict)
    own: set[int] = set()
    whole = 0.0
    present = set(text.context).union(*text.lines)
    for term in filter(present.__contains__, terms):
        counts = {at: line.count(term) for at, line in enumerate(text.lines) if term in line}
        around = _CONTEXT * (term in text.context)
        own.update(counts)
        amounts = dict.fromkeys(range(size), around) if around else {}
        for at, count in counts.items():
            weighed = count / (1 - _LENGTH + _LENGTH * len(text.lines[at]) / usual)
            for offset, share in _SPREAD.items():
                if 0 <= (near := at + offset) < size:
                    amounts[near] = amounts.get(near, 0) + share * weighed
        for at, passage in enumerate(headed) if counts else ():
            if passage.under and not counts.keys().isdisjoint(passage.under):
                amounts[at] = amounts.get(at, 0) + _HEADING
        records, occurrences = corpus.counts[term]
        weight = rarity(occurrences, max(corpus.lines, 1)) * (_SATURATION + 1)
        for at, amount in amounts.items():
            parts[at][term] = weight * amount / (amount + _SATURATION)
        total = (sum(counts.values()) + around) / (0.25 + 0.75 * relative)
        whole += _RECORD * rarity(records, corpus.records) * total * (_WHOLE + 1) / (total + _WHOLE)
    return {
        at: Scored(sum(given.values()) + whole, given, at in own) for at, given in parts.items()
    }
