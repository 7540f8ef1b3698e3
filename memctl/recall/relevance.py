"""Decide which records clearly bear on a prompt. For most prompts, none does."""

from collections.abc import Mapping
from contextlib import ExitStack
from itertools import groupby
from typing import NamedTuple

from memctl.core.scope import Caller, recalled
from memctl.index.evidence import Census
from memctl.index.index import Index, OpenIndex
from memctl.index.profiles import PATH, TERM, Mention
from memctl.model.record import Record
from memctl.recall.prompt_scores import Scorer, weights_among
from memctl.recall.prompt_terms import PromptTerms, terms_of

THRESHOLD = 0.58
_SHARE_OF_BEST = 0.8
_MOST = 3  # records that are chosen, and that are named as near
_NEAR = THRESHOLD / 2
_WORDS_NAMED = 8
_SHORT = 300  # characters of a body


class Relevant(NamedTuple):
    record: Record  # with its body
    lines: list[str]  # what to show of it
    score: float
    why: str


class Relevance(NamedTuple):
    chosen: list[Relevant]  # the best comes first
    near: list[Relevant]  # these almost qualified, and have no `lines`


class _Candidate(NamedTuple):
    source: Index
    path: str
    mentions: list[Mention]  # of single words
    score: float
    called_for: str  # why it qualifies whatever its score, if it does


def relevant(
    caller: Caller, prompt: str, open_index: OpenIndex = Index, *, with_near: bool = True
) -> Relevance:
    """Return the active records that a prompt should bring back, and those that came close.

    Without `with_near` it is quicker, and chooses the same.
    """
    asked = terms_of(prompt)
    if not asked.every:
        return Relevance([], [])
    least = THRESHOLD
    if with_near:
        least = _NEAR
    with ExitStack() as stack:
        for _ in range(2):  # an index that is found to be outdated looks at every file next time
            indexes = [stack.enter_context(open_index(scope)) for scope in recalled(caller)]
            found = _relevant_in(indexes, asked, least)
            if not any(_is_outdated(index, found) for index in indexes):
                return found
    return Relevance([], [])


def _relevant_in(indexes: list[Index], asked: PromptTerms, least: float) -> Relevance:
    censuses = [index.census(list(asked.telling)) for index in indexes]
    scorer = Scorer(asked, weights_among(asked.telling, censuses))
    candidates: list[_Candidate] = []
    for index, census in zip(indexes, censuses, strict=True):
        candidates += _candidates(index, census, asked, scorer, least)
    return _decide(candidates, asked, scorer.weights)


def _is_outdated(index: Index, found: Relevance) -> bool:
    records = [one.record for one in found.chosen]
    return index.is_outdated([record for record in records if record.place[0] == index.scope.key])


def _candidates(
    index: Index, census: Census, asked: PromptTerms, scorer: Scorer, least: float
) -> list[_Candidate]:
    """Return the records of one scope that score `least`, or qualify whatever their score."""
    codes = {term for term, weight in scorer.weights.items() if weight == 1}
    codes = set(filter(_is_error_code, codes))
    on_topic = [path for path, phrases in census.topics.items() if _has_phrase(asked, phrases)]
    sieve = scorer.sieve(least, codes, on_topic)
    mentions = index.mentions([*asked.telling, *asked.pairs], sieve)
    called_for = _called_for(mentions, codes, on_topic)
    by_path: dict[str, list[Mention]] = {path: [] for path in called_for}
    for mention in mentions:
        by_path.setdefault(mention[PATH], []).append(mention)
    found = []
    for path, own in by_path.items():
        score = scorer.score(own)
        if score >= least or path in called_for:
            words = scorer.words_among(own)
            found.append(_Candidate(index, path, words, score, called_for.get(path, "")))
    return found


def _called_for(mentions: list[Mention], codes: set[str], on_topic: list[str]) -> dict[str, str]:
    """Return the paths of the records that qualify whatever their score, each with the reason."""
    reasons = {}
    for path, term, *_ in mentions:
        if term in codes:
            reasons[path] = f"no other record has the code {term}"
    return reasons | dict.fromkeys(on_topic, "the prompt has every word of one of its topics")


def _is_error_code(term: str) -> bool:
    """Such as e4012 or ts2345, but not sha256 or utf8."""
    letters = term.rstrip("0123456789")
    return letters.isalpha() and len(letters) <= 4 and len(term) - len(letters) >= 4


def _has_phrase(asked: PromptTerms, phrases: str) -> bool:
    return any(asked.every.issuperset(phrase.split()) for phrase in phrases.split("\n"))


def _decide(
    candidates: list[_Candidate], asked: PromptTerms, weights: Mapping[str, float]
) -> Relevance:
    """Choose the records that are called for, then those that score high and near the best."""
    candidates.sort(key=lambda one: (not one.called_for, -one.score, one.path))
    best = max((one.score for one in candidates), default=0)
    needed = max(THRESHOLD, _SHARE_OF_BEST * best)
    result = Relevance([], [])
    for candidate in candidates[: 2 * _MOST]:
        qualifies = bool(candidate.called_for) or candidate.score >= needed
        why = _why(candidate, asked, weights, needed)
        for record in candidate.source.active_at([candidate.path]):
            if qualifies and len(result.chosen) < _MOST:
                lines = _lines(record, candidate, weights)
                result.chosen.append(
                    Relevant(_marked(record, candidate), lines, candidate.score, why)
                )
            elif qualifies:
                why += f", but only the best {_MOST} are shown"
                result.near.append(Relevant(record, [], candidate.score, why))
            else:
                result.near.append(Relevant(record, [], candidate.score, why))
    return Relevance(_newest_first_among_equals(result.chosen), result.near[:_MOST])


def _newest_first_among_equals(chosen: list[Relevant]) -> list[Relevant]:
    """Two records with one score often contradict each other, and the later is then to lead."""
    ordered = []
    for _, equals in groupby(chosen, key=lambda one: one.score):
        ordered += sorted(equals, key=lambda one: one.record.updated, reverse=True)
    return ordered


def _marked(record: Record, candidate: _Candidate) -> Record:
    """Return the record, marked as stale if a file that it cites has changed."""
    if not record.cites:
        return record
    from memctl.core.cites import Project

    return Project(candidate.source.scope.caller).marked(record)


def _lines(record: Record, candidate: _Candidate, weights: Mapping[str, float]) -> list[str]:
    """Return the matching bullets of a list, all of a short text, or an excerpt of a long one."""
    from memctl.recall import excerpts  # most prompts choose no record

    body = record.body or ""
    lines = [line.rstrip() for line in body.split("\n") if line.strip()]
    is_list = all(line.startswith(("- ", "* ", "#")) for line in lines)
    if len(body.strip()) > _SHORT:
        text = candidate.source.quotable(candidate.path)
        return excerpts.excerpt(text, candidate.mentions, weights, is_list)
    if is_list:
        return excerpts.matching_bullets(lines, weights) or lines
    return lines


def _why(
    candidate: _Candidate, asked: PromptTerms, weights: Mapping[str, float], needed: float
) -> str:
    if candidate.called_for:
        return candidate.called_for
    shared = [mention[TERM] for mention in candidate.mentions]
    shared.sort(key=weights.__getitem__, reverse=True)
    words = ", ".join(asked.telling[term] for term in shared[:_WORDS_NAMED])
    return f"scores {candidate.score:.2f} where {needed:.2f} is needed, by the words {words}"
