"""From scored lines to hits: fuse keywords and meaning by rank, then apply the boosts."""

from collections.abc import Container, Iterator
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

from memctl.index.text import IndexedText, Statistics, label_term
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
_USUAL_IMPORTANCE = 0.5
_MOST_MATCHES = 10  # lines of one hit
_WEAKEST_MATCH = 0.3  # the least that a line may score, against the hit's best


class MeaningCloseness(NamedTuple):
    """How near a line is to the query in meaning."""

    rank: int
    similarity: float


class CandidateHit:
    """A record that may become a hit. Its lines are named by the number of their passage."""

    def __init__(self, text: IndexedText, declared_labels: Container[str]) -> None:
        self.text = text
        self.record = text.record
        self.has_declared_label = any(key in declared_labels for key in text.record.labels)
        self.by_words: dict[int, keywords.LineScore] = {}
        self.by_meaning: dict[int, MeaningCloseness] = {}
        self.word_ranks: dict[int, int] = {}  # among the lines of all candidates
        self.boosts: dict[str, float] = {}

    @cached_property
    def passages(self) -> list[Passage]:
        return passages(self.record.body or "")

    def line_scores(self, fused: bool) -> dict[int, float]:
        """Return the keyword scores, or if `fused`, scores made from both kinds of rank."""
        if not fused:
            return {at: line.score for at, line in self.by_words.items()}
        scores = {at: 1 / (_FUSION + rank) for at, rank in self.word_ranks.items()}
        for at, closeness in self.by_meaning.items():
            scores[at] = scores.get(at, 0) + _MEANING / (_FUSION + closeness.rank)
        return scores

    def boosted(self, score: float) -> float:
        return _rounded(score * prod(self.boosts.values()))


def hits(
    candidates: list[CandidateHit], query: Query, corpus: Statistics, weights: Ranking, fused: bool
) -> Iterator[Record]:
    """Yield the hits, best first. A record scores as its best line does.

    Of two that score the same, the newer comes first, and then the first by scope and path.
    """
    for candidate in candidates:
        candidate.boosts = _boosts(candidate, query, corpus, weights)
    _rank_by_words(candidates)
    scoring = [one for one in candidates if one.by_words or one.by_meaning]
    scoring.sort(key=lambda one: (one.record.scope, one.record.path))

    def merit(one: CandidateHit) -> tuple[float, str]:
        return one.boosted(max(one.line_scores(fused).values())), one.record.updated

    scoring.sort(key=merit, reverse=True)
    return (_hit(one, query, fused) for one in scoring)


def _rank_by_words(candidates: list[CandidateHit]) -> None:
    """Rank the lines of all candidates together. Lines with equal scores share a rank."""
    lines = [
        (line.score * candidate.boosts["date"], candidate, at)
        for candidate in candidates
        for at, line in candidate.by_words.items()
    ]
    lines.sort(key=lambda line: -line[0])
    rank, previous = 0, None
    for place, (score, candidate, at) in enumerate(lines):
        if score != previous:
            rank, previous = place, score
        candidate.word_ranks[at] = rank


def _boosts(
    candidate: CandidateHit, query: Query, corpus: Statistics, weights: Ranking
) -> dict[str, float]:
    """Return factors near 1. If they were added to the score, they would drown relevance."""
    record = candidate.record
    updated = times.parse_time(record.updated)
    days = max((times.now() - updated).days, 0)
    importance = record.importance
    if importance is None:
        importance = _USUAL_IMPORTANCE
    label_rarity = _rarest_label(candidate.text, query, corpus)
    boosts = {
        "date": 1,
        "identifier": 1,
        "recency": 1 + weights.recency * 0.5 ** (days / weights.half_life_days),
        "importance": (1 + weights.importance) ** (2 * importance - 1),
        "labels": 1 + weights.labels * label_rarity / keywords.rarity(1, max(corpus.records, 1)),
    }
    if query.date:
        boosts["date"] += query.date.closeness(updated)
    places = [candidate.text.context, *candidate.text.lines]
    if any(term in place for term in query.identifiers for place in places):
        boosts["identifier"] = _IDENTIFIER
    if candidate.has_declared_label:
        boosts["declared"] = _DECLARED
    return boosts


def _rarest_label(text: IndexedText, query: Query, corpus: Statistics) -> float:
    """Return the rarity of the rarest term that is in both the query and the record's labels."""
    shared = [term for term in map(label_term, query.terms) if term in text.context]
    rarities = [keywords.rarity(corpus.counts[term].records, corpus.records) for term in shared]
    return max(rarities, default=0)


def _hit(candidate: CandidateHit, query: Query, fused: bool) -> Record:
    scores = candidate.line_scores(fused)
    best_first = sorted(scores, key=lambda at: (-scores[at], at))
    return candidate.record._replace(
        body=None,
        score=candidate.boosted(scores[best_first[0]]),
        matches=_matches(candidate, best_first, scores),
        explain=_explanation(candidate, best_first[0], query),
    )


def _matches(
    candidate: CandidateHit, best_first: list[int], scores: dict[int, float]
) -> list[Match]:
    """Return the lines to show. One that only borrowed its score is shown if there is no other."""
    best = best_first[0]
    own = [at for at in best_first if at in candidate.by_meaning or candidate.by_words[at].has_term]
    matches: list[Match] = []
    for at in own[:_MOST_MATCHES] or [best]:
        is_weak = scores[at] < _WEAKEST_MATCH * scores[best]
        if at >= len(candidate.passages) or (matches and is_weak):
            continue
        passage = candidate.passages[at]
        provenance = line_provenance(passage.text) or candidate.record.provenance
        matches.append(Match(passage.line, passage.text, candidate.boosted(scores[at]), provenance))
    return matches


def _explanation(candidate: CandidateHit, best: int, query: Query) -> dict[str, Any]:
    """Return what made up the score of the hit's best line."""
    explain: dict[str, Any] = {"line": None}
    if best < len(candidate.passages):
        explain["line"] = candidate.passages[best].line
    if line := candidate.by_words.get(best):
        explain["terms"] = {
            query.terms.get(term, term): _rounded(part) for term, part in line.parts.items()
        }
        explain["record"] = _rounded(line.score - sum(line.parts.values()))
        explain["keyword_rank"] = candidate.word_ranks[best] + 1
    if closeness := candidate.by_meaning.get(best):
        explain["meaning_rank"] = closeness.rank + 1
        explain["similarity"] = _rounded(closeness.similarity)
    explain["boosts"] = {name: _rounded(value) for name, value in candidate.boosts.items()}
    return explain


def _rounded(number: float) -> float:
    return float(f"{number:.5g}")
