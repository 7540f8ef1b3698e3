"""From scored lines to hits: fuse keywords and meaning by rank, then apply the priors."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import cached_property
from math import prod
from typing import Any

from memctl.index.text import Statistics, Text, label_term
from memctl.model import times
from memctl.model.config import Ranking
from memctl.model.document import line_provenance
from memctl.model.markdown import Passage, passages
from memctl.model.record import Match, Record
from memctl.recall import keywords
from memctl.recall.query import Query

_FUSION = 8  # a line at rank r scores 1 / (_FUSION + r)
_MEANING = 1.1  # against 1 for keywords
_IDENTIFIER = 1.5  # models blur s17 and 17, so the exact one is favoured
_DECLARED = 1.002  # enough to win a tie
_MATCHES, _WEAKEST = 10, 0.3  # the most lines of a hit, and the least against its best


class Candidate:
    def __init__(self, text: Text, declared: Container[str]) -> None:
        self.text, self.record = text, text.record
        self.declared = any(key in declared for key in text.record.labels)
        self.words: dict[int, keywords.Scored] = {}
        self.meaning: dict[int, tuple[int, float]] = {}  # passage -> rank, similarity
        self.word_ranks: dict[int, int] = {}

    @cached_property
    def passages(self) -> list[Passage]:
        return passages(self.record.body or "")

    def line_scores(self, fused: bool) -> dict[int, float]:
        if not fused:
            return {at: scored.score for at, scored in self.words.items()}
        scores = {at: 1 / (_FUSION + rank) for at, rank in self.word_ranks.items()}
        for at, (rank, _) in self.meaning.items():
            scores[at] = scores.get(at, 0) + _MEANING / (_FUSION + rank)
        return scores


def hits(
    candidates: list[Candidate], query: Query, corpus: Statistics, weights: Ranking, fused: bool
) -> Iterator[Record]:
    """Best first. A record scores as its best line does."""
    boosts = {
        one: _boosts(one.text, query, corpus, weights)
        | ({"declared": _DECLARED} if one.declared else {})
        for one in candidates
    }
    lines = [
        (s.score * boosts[one]["date"], one, at)
        for one in candidates
        for at, s in one.words.items()
    ]
    rank, previous = 0, None
    for place, (score, one, at) in enumerate(sorted(lines, key=lambda line: -line[0])):
        rank, previous = rank if score == previous else place, score  # equals share a rank
        one.word_ranks[at] = rank
    scores = {
        one: _short(max(one.line_scores(fused).values()) * prod(boosts[one].values()))
        for one in sorted(candidates, key=lambda one: (one.record.scope, one.record.path))
        if one.words or one.meaning
    }
    best = sorted(scores, key=lambda one: (scores[one], one.record.updated), reverse=True)
    return (_hit(one, query, boosts[one], fused) for one in best)


def _boosts(text: Text, query: Query, corpus: Statistics, weights: Ranking) -> dict[str, float]:
    """Factors near 1: as terms of a sum, these priors would drown relevance."""
    record = text.record
    updated = times.parse_time(record.updated)
    days = max((times.now() - updated).days, 0)
    labels = (label_term(term) for term in query.terms if label_term(term) in text.context)
    rarest = max(
        (keywords.rarity(corpus.counts[label][0], corpus.records) for label in labels), default=0
    )
    importance = 0.5 if record.importance is None else record.importance
    return {
        "date": 1 + (query.date.closeness(updated) if query.date else 0),
        "identifier": _IDENTIFIER
        if any(t in line for t in query.identifiers for line in text.lines)
        else 1,
        "recency": 1 + weights.recency * 0.5 ** (days / weights.half_life_days),
        "importance": (1 + weights.importance) ** (2 * importance - 1),
        "labels": 1 + weights.labels * rarest / keywords.rarity(1, max(corpus.records, 1)),
    }


def _hit(one: Candidate, query: Query, boosts: dict[str, float], fused: bool) -> Record:
    factor = prod(boosts.values())
    scores = one.line_scores(fused)
    ordered = sorted(scores, key=lambda at: (-scores[at], at))
    best = ordered[0]
    telling = [at for at in ordered if at in one.meaning or one.words[at].own] or [best]
    matches: list[Match] = []
    for at in telling[:_MATCHES]:
        if at < len(one.passages) and (not matches or scores[at] >= _WEAKEST * scores[best]):
            line, text, _ = one.passages[at]
            provenance = line_provenance(text) or one.record.provenance
            matches.append(Match(line, text, _short(scores[at] * factor), provenance))
    explain: dict[str, Any] = {
        "line": one.passages[best].line if best < len(one.passages) else None
    }
    if scored := one.words.get(best):
        explain["terms"] = {query.terms.get(t, t): _short(part) for t, part in scored.parts.items()}
        explain["record"] = _short(scored.score - sum(scored.parts.values()))
        explain["keyword_rank"] = one.word_ranks[best] + 1
    if best in one.meaning:
        explain |= {
            "meaning_rank": one.meaning[best][0] + 1,
            "similarity": _short(one.meaning[best][1]),
        }
    explain["boosts"] = {name: _short(value) for name, value in boosts.items()}
    return one.record._replace(
        body=None, score=_short(scores[best] * factor), matches=matches, explain=explain
    )


def _short(number: float) -> float:
    return float(f"{number:.5g}")
