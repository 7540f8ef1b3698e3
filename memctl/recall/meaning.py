"""The semantic half of a hybrid search, and the embedding that it needs."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from math import inf, log
from typing import TYPE_CHECKING

from memctl.core.scope import Scope
from memctl.index import terms
from memctl.index.index import Index
from memctl.index.text import Statistics
from memctl.model.errors import MemctlError, missing_extra
from memctl.model.hints import Command, Message
from memctl.model.lines import count
from memctl.model.record import Record
from memctl.recall.keywords import rarity
from memctl.recall.query import Query
from memctl.recall.ranking import CandidateHit, MeaningCloseness
from memctl.recall.semantic import settings
from memctl.recall.semantic.settings import EmbeddingModel

if TYPE_CHECKING:
    from memctl.recall.semantic.embeddings import Embeddings, NearLine, Progress

Candidates = dict[tuple[str, str], CandidateHit]  # by the place of their record
_Bodies = list[tuple[str, str, str]]  # the path, version and body of a scope's records

_LINES = 100  # ranked by meaning
_COMMON = 0.5  # the weight of a stop word in the query's vector; a rare word has about 6
_SAME_SIMILARITY = 1e-5  # lines that differ by less share a rank
_MISSING = missing_extra("semantic", "search by meaning")
_EMBED_ALL = Command("index", semantic=True)


def enable(scopes: list[Scope], name: str | None, progress: Progress | None) -> None:
    """Choose the store's model, fetching it if need be, and embed everything."""
    identity = scopes[0].caller.storage.identity
    try:
        model = _prepared_model(name, settings.chosen(identity))
        settings.choose(identity, model)
        _embed(model, {index: index.bodies() for index in map(Index, scopes)}, inf, progress)
    except ImportError:
        raise _MISSING from None


def _prepared_model(name: str | None, chosen: EmbeddingModel | None) -> EmbeddingModel:
    """Return the named model, or else the one that was chosen before, or else the default."""
    from memctl.recall.semantic import fetch

    if name:
        return fetch.prepare(name)
    if chosen is None:
        return fetch.prepare(fetch.DEFAULT)
    if not chosen.is_present:
        return fetch.prepare(chosen.name)
    return chosen


def rank(
    model: EmbeddingModel,
    indexes: list[Index],
    query: Query,
    corpus: Statistics,
    wanted: Callable[[Record], bool],
    candidates: Candidates,
) -> bool:
    """Rank the lines that are closest to the query, and add their records to `candidates`.

    Return False, after a warning, if the model cannot be run.
    """
    caller = indexes[0].scope.caller
    bodies = {index: index.bodies() for index in indexes}
    try:
        embeddings = _embed(model, bodies, caller.limits.embed_ms / 1000)
        vector = embeddings.encoder.query(query.text, partial(_word_weight, query, corpus))
        nearest = embeddings.nearest(vector)
    except MemctlError:
        raise
    except Exception as error:  # the runtimes share no base class, and keywords still work
        caller.warn(_fallback_warning(model, error))
        return False
    if embeddings.behind:
        records = count(embeddings.behind, "record")
        behind = f"semantic search is behind: {records} matched by keywords only. "
        caller.warn(Message(behind, _EMBED_ALL, " catches up"))

    lines = islice(_wanted_lines(indexes, nearest, wanted, candidates), _LINES)
    shared_rank, previous = 0, inf
    for place, (candidate, line) in enumerate(lines):
        if abs(line.similarity - previous) >= _SAME_SIMILARITY:
            shared_rank = place
        previous = line.similarity
        candidate.by_meaning[line.passage] = MeaningCloseness(shared_rank, line.similarity)
    return True


def _word_weight(query: Query, corpus: Statistics, word: str) -> float:
    """Return how much a word counts in the query's vector. Rare words count for more."""
    rarest = 0.0
    for part in terms.words_of(word, asking=True):
        term = query.stems.get(part)
        if term in corpus.counts:
            rarest = max(rarest, rarity(corpus.counts[term].occurrences, corpus.lines))
    return _COMMON + min(rarest, log(corpus.lines + 1))


def _fallback_warning(model: EmbeddingModel, error: Exception) -> Message:
    cause = f"fell back to keywords: {model.name} does not load ({type(error).__name__}); "
    if isinstance(error, ImportError):
        return Message(cause, _MISSING.hint)
    return Message(cause, "run ", _EMBED_ALL)


def _embed(
    model: EmbeddingModel,
    bodies: dict[Index, _Bodies],
    seconds: float,
    progress: Progress | None = None,
) -> Embeddings:
    """Load the scopes' vectors, and make the missing ones for up to `seconds`."""
    from memctl.recall.semantic import encoder
    from memctl.recall.semantic.embeddings import Embeddings, ScopeTexts

    embeddings = Embeddings(encoder.load(model))
    deadline = time.monotonic() + seconds
    for index, records in bodies.items():
        texts = ScopeTexts(
            scope=index.scope.key,
            vectors=index.vectors(),
            versions={path: version for path, version, _ in records},
            bodies={path: body for path, _, body in records},
        )
        embeddings.add(texts, deadline, progress)
    return embeddings


def _wanted_lines(
    indexes: list[Index],
    nearest: Iterator[NearLine],
    wanted: Callable[[Record], bool],
    candidates: Candidates,
) -> Iterator[tuple[CandidateHit, NearLine]]:
    """Yield the lines whose records pass the filters. Records are fetched a batch at a time."""
    looked_up = set(candidates)
    while batch := list(islice(nearest, 2 * _LINES)):
        new_places = {line.place for line in batch} - looked_up
        looked_up |= new_places
        for index in indexes:
            _add_candidates(index, new_places, wanted, candidates)
        for line in batch:
            candidate = candidates.get(line.place)
            if candidate and line.passage < len(candidate.passages):
                yield candidate, line


def _add_candidates(
    index: Index,
    places: set[tuple[str, str]],
    wanted: Callable[[Record], bool],
    candidates: Candidates,
) -> None:
    """Add the wanted records at those of the places that are in this index's scope."""
    paths = [path for scope_key, path in places if scope_key == index.scope.key]
    for text in index.texts_at(paths):
        if wanted(text.record):
            candidates[text.record.place] = CandidateHit(text, index.scope.settings.labels)
