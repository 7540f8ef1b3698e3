"""The semantic half of a hybrid search, and the embedding that it needs."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Callable, Iterator
from itertools import islice
from math import inf, log
from typing import TYPE_CHECKING

from memctl.core.scope import Scope
from memctl.index import database, entries, terms, text
from memctl.index.text import Statistics
from memctl.index.vectors import Vectors
from memctl.model.errors import MemctlError, missing_extra
from memctl.model.hints import Command, Message
from memctl.model.lines import count
from memctl.model.record import Record
from memctl.recall.keywords import rarity
from memctl.recall.query import Query
from memctl.recall.ranking import Candidate
from memctl.recall.semantic import settings
from memctl.recall.semantic.settings import Model

if TYPE_CHECKING:
    from memctl.recall.semantic.space import Progress, Space

_LINES = 100  # ranked by meaning
_COMMON = 0.5  # the weight of a stop word in the query's vector; a rare word has about 6
_MISSING = missing_extra("semantic", "search by meaning")


def enable(scopes: list[Scope], name: str | None, progress: Progress | None) -> None:
    """Choose the store's model, fetching it if need be, and embed everything."""
    identity = scopes[0].caller.storage.identity
    try:
        from memctl.recall.semantic import fetch

        model = settings.chosen(identity)
        if name or not (model and model.is_present):
            model = fetch.prepare(name or (model.name if model else fetch.DEFAULT))
        settings.choose(identity, model)
        _space(model, scopes, inf, progress)
    except ImportError:
        raise _MISSING from None


def rank(
    model: Model,
    scopes: list[Scope],
    query: Query,
    corpus: Statistics,
    wanted: Callable[[Record], bool],
    candidates: dict[tuple[str, str], Candidate],
) -> bool:
    """Rank the closest lines, adding their records to `candidates`. False if it cannot."""
    caller = scopes[0].caller

    def weight(word: str) -> float:
        stems = (query.stems.get(part) for part in terms.words_of(word, asking=True))
        rarities = (rarity(corpus.counts[s][1], corpus.lines) for s in stems if s in corpus.counts)
        return _COMMON + min(max(rarities, default=0), log(corpus.lines + 1))

    try:
        space = _space(model, scopes, caller.limits.embed_ms / 1000)
        nearest = space.nearest(space.encoder.query(query.text, weight))
        lines = list(islice(_eligible(scopes, nearest, wanted, candidates), _LINES))
    except MemctlError:
        raise
    except Exception as error:  # the runtimes share no base class, and keywords still work
        cure = (
            _MISSING.hint
            if isinstance(error, ImportError)
            else Message("run ", Command("index", semantic=True))
        )
        caller.warn(
            f"fell back to keywords: {model.name} does not load ({type(error).__name__}); {cure}"
        )
        return False
    if space.behind:
        caller.warn(
            Message(
                f"semantic search is behind: {count(space.behind, 'record')} "
                "matched by keywords only. ",
                Command("index", semantic=True),
                " catches up",
            )
        )
    place, previous = 0, inf
    for number, (one, at, similarity) in enumerate(lines):
        place, previous = place if abs(similarity - previous) < 1e-5 else number, similarity
        one.meaning[at] = place, similarity
    return True


def _space(
    model: Model, scopes: list[Scope], seconds: float, progress: Progress | None = None
) -> Space:
    from memctl.recall.semantic import encoder
    from memctl.recall.semantic.space import Source, Space

    space = Space(encoder.load(model))
    deadline = time.monotonic() + seconds
    for number, scope in enumerate(scopes):
        rows = _served(scope)
        bodies = {path: body for path, _, body in rows}
        source = Source(Vectors(scope), {row[0]: row[1] for row in rows}, bodies.__getitem__)
        space.add(number, source, deadline, progress)
    return space


def _served(scope: Scope) -> list[tuple[str, str, str]]:
    query = "SELECT path, version, body FROM records WHERE body IS NOT NULL ORDER BY time DESC"
    return database.use(scope, lambda index: entries.fresh(scope, index).execute(query).fetchall())


def _eligible(
    scopes: list[Scope],
    nearest: Iterator[tuple[int, str, int, float]],
    wanted: Callable[[Record], bool],
    candidates: dict[tuple[str, str], Candidate],
) -> Iterator[tuple[Candidate, int, float]]:
    refused: set[tuple[str, str]] = set()
    while batch := list(islice(nearest, 2 * _LINES)):
        for number, scope in enumerate(scopes):
            unknown = {
                path for n, path, *_ in batch if n == number and (scope.key, path) not in candidates
            }
            unknown -= {path for name, path in refused if name == scope.key}
            refused |= {(scope.key, path) for path in unknown}
            for one in _texts(scope, unknown) if unknown else ():
                if wanted(one.record):
                    candidates[one.record.place] = Candidate(one, scope.settings.labels)
        for number, path, at, similarity in batch:
            found = candidates.get((scopes[number].key, path))
            if found and at < len(found.passages):
                yield found, at, similarity


def _texts(scope: Scope, paths: set[str]) -> list[text.Text]:
    moment = entries.moment(scope)

    def look(index: sqlite3.Connection) -> list[text.Text]:
        text.refresh(entries.fresh(scope, index))
        return [one for path in paths for one in text.at_path(index, path, moment)]

    return database.use(scope, look)
