"""Search the scopes that a caller may see."""

from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from functools import reduce
from itertools import islice
from typing import NamedTuple

from memctl.core.cites import Project
from memctl.core.scope import Caller, Scope
from memctl.index.index import Index, PastIndex
from memctl.index.text import IndexedText, Statistics, label_term
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Command, Message, see_help
from memctl.model.options import Filters
from memctl.model.record import WAITING, Listing, Record
from memctl.recall import keywords, ranking, word_forms
from memctl.recall.listing import matcher
from memctl.recall.notices import count_held, warn_about
from memctl.recall.query import Query
from memctl.recall.ranking import CandidateHit
from memctl.recall.semantic import settings

MODES = ("keyword", "hybrid")
_POOL = 100  # records of a scope whose lines are scored, unless the limit asks for more
_LARGEST_LIMIT = 10**6
_LITERAL_SCORE = 0.1  # of a line that has the query's text, but none of its terms


class SearchRequest(NamedTuple):
    query: str
    limit: int = 10
    mode: str | None = None  # by default, hybrid where it is set up
    as_of: str | datetime | None = None
    filters: Filters = {}  # noqa: RUF012 - never mutated


def search(caller: Caller, scopes: list[Scope], request: SearchRequest) -> Listing:
    """Return the best hits, each with its matching lines."""
    _check(request)
    query = Query(request.query, caller.limits.query_bytes)
    wanted = matcher(request.filters, Project(caller))
    pool_size = max(_POOL, 2 * min(request.limit, _LARGEST_LIMIT))

    result = Listing()
    candidates: dict[tuple[str, str], CandidateHit] = {}
    statistics = []
    with ExitStack() as open_indexes:
        indexes = [open_indexes.enter_context(_index_of(scope, request.as_of)) for scope in scopes]
        of_records = list(indexes)
        for notes in _notes_asked_for(caller, request):
            indexes.insert(0, open_indexes.enter_context(Index(notes)))  # a record hides its twin
        word_forms.add_to(query, indexes)
        terms = [*query.terms, *map(label_term, query.terms)]
        for index in indexes:
            statistics.append(index.statistics(terms))
            for text in _pool(index, query, statistics[-1], wanted, pool_size):
                candidates[text.record.place] = CandidateHit(text, index.scope.settings.labels)
        result.held = sum(map(_report_unserved, of_records))
        corpus = reduce(Statistics.plus, statistics)
        for candidate in candidates.values():
            _score_words(candidate, query, corpus)
        fused = False
        if model := _model_for(caller, request, query):
            from memctl.recall import meaning

            fused = meaning.rank(model, of_records, query, corpus, wanted, candidates)

    hits = ranking.hits(list(candidates.values()), query, corpus, caller.config.ranking, fused)
    result += map(Project(caller).marked, islice(hits, min(request.limit, len(candidates))))
    return result


def _check(request: SearchRequest) -> None:
    if request.limit < 1:
        raise InvalidArgument("the limit must be 1 or more", see_help("search"))
    if request.mode not in (None, *MODES):
        raise InvalidArgument("the mode is keyword or hybrid", see_help("search"))


def _notes_asked_for(caller: Caller, request: SearchRequest) -> list[Scope]:
    """The notes of conversations are searched only on request. They have no past."""
    if request.filters.get("kind") != "conversation" or request.as_of is not None:
        return []
    from memctl.core.conversations import notes_scope

    notes = notes_scope(caller)
    if not notes.exists:
        return []
    return [notes]


def _index_of(scope: Scope, as_of: str | datetime | None) -> Index:
    if as_of is None:
        return Index(scope)
    from memctl.history.moments import Moment

    return PastIndex(scope, scope.storage.view(Moment(scope, as_of, None).records))


def _pool(
    index: Index, query: Query, own: Statistics, wanted: Callable[[Record], bool], size: int
) -> list[IndexedText]:
    """Return the records of one scope whose lines are worth scoring. `own` has the terms."""
    texts = index.matching(list(own.counts), wanted, size, common=own.common)
    if query.text and not texts:  # the query may be punctuation alone, or part of a word
        return index.containing(query.text, wanted, size)
    return texts


def _report_unserved(index: Index) -> int:
    """Warn of records that cannot be searched, and return how much waits for review."""
    unserved = index.unserved()
    held = count_held(index.scope, ()) + sum(one.status in WAITING for one in unserved)
    warn_about(index.scope, unserved)
    return held


def _score_words(candidate: CandidateHit, query: Query, corpus: Statistics) -> None:
    """Score the lines by the query's terms. If none scores, look for the query's text as it is."""
    candidate.by_words = keywords.score(candidate.text, query.terms_for(candidate.text), corpus)
    if candidate.by_words:
        return
    literal = keywords.LineScore(_LITERAL_SCORE, {query.text: _LITERAL_SCORE}, has_term=True)
    for at, passage in enumerate(candidate.passages):
        if query.text.lower() in passage.text.lower():
            candidate.by_words[at] = literal


def _model_for(
    caller: Caller, request: SearchRequest, query: Query
) -> settings.EmbeddingModel | None:
    """Return the model to search by meaning with. Warn if one was asked for and cannot be had."""
    if request.mode == "keyword" or not query.terms:
        return None
    model = settings.chosen(caller.storage.identity)
    if model and request.as_of is None:
        return model
    if request.mode == "hybrid" and model:
        caller.warn("fell back to keywords: the past is not embedded")
    elif request.mode == "hybrid":
        set_up = Command("index", semantic=True)
        caller.warn(Message("fell back to keywords: run ", set_up, " to add meaning"))
    return None
