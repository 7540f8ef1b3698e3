"""Search the scopes that a caller may see."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from memctl.core import proposals
from memctl.core.cites import Project
from memctl.core.scope import Caller, Scope
from memctl.index import database, entries, text
from memctl.index.text import Statistics, Text, label_term
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Command, Message, see_help
from memctl.model.options import Filters
from memctl.model.record import Listing, Record
from memctl.recall import keywords, ranking
from memctl.recall.listing import WAITING, matcher, warn_about
from memctl.recall.query import Query
from memctl.recall.ranking import Candidate
from memctl.recall.semantic import settings

T = TypeVar("T")

_POOL = 100  # records of a scope whose lines are scored
MODES = ("keyword", "hybrid")


class Request(NamedTuple):
    query: str
    limit: int = 10
    mode: str | None = None  # by default, hybrid where it is set up
    as_of: str | datetime | None = None
    filters: Filters = {}  # noqa: RUF012 - never mutated


def search(caller: Caller, scopes: list[Scope], request: Request) -> Listing:
    if request.limit < 1:
        raise InvalidArgument("the limit must be 1 or more", see_help("search"))
    if request.mode not in (None, *MODES):
        raise InvalidArgument("the mode is keyword or hybrid", see_help("search"))
    query, wanted = Query(request.query, caller.limits.query_bytes), matcher(request.filters)
    result, sizes = Listing(), []
    candidates: dict[tuple[str, str], Candidate] = {}
    for scope in scopes:
        size, texts, troubled = _gather(scope, query, wanted, request)
        sizes.append(size)
        candidates |= {one.record.place: Candidate(one, scope.settings.labels) for one in texts}
        result.held += len(proposals.ids(scope)) + sum(one.status in WAITING for one in troubled)
        warn_about(scope, troubled)
    corpus = reduce(Statistics.plus, sizes)
    for one in candidates.values():
        one.words = keywords.score(one.text, query.terms, corpus) or _literal(one, query)
    fused = False
    model = settings.chosen(caller.storage.identity) if request.mode != "keyword" else None
    if model and request.as_of is None and query.terms:
        from memctl.recall import meaning

        fused = meaning.rank(model, scopes, query, corpus, wanted, candidates)
    elif request.mode == "hybrid" and query.terms:
        cause = (
            "the past is not embedded"
            if model
            else Message("run ", Command("index", semantic=True), " to add meaning")
        )
        caller.warn(f"fell back to keywords: {cause}")
    found = ranking.hits(list(candidates.values()), query, corpus, caller.config.ranking, fused)
    result += map(Project(caller).marked, islice(found, min(request.limit, len(candidates))))
    return result


def _gather(
    scope: Scope, query: Query, wanted: Callable[[Record], bool], request: Request
) -> tuple[Statistics, list[Text], list[Record]]:
    moment = entries.moment(scope)
    asked = [*query.terms, *map(label_term, query.terms)]

    def pool(texts: Iterable[Text]) -> list[Text]:
        return list(
            islice(
                (one for one in texts if wanted(one.record)),
                max(_POOL, min(request.limit, 10**6) * 2),
            )
        )

    def look(index: sqlite3.Connection) -> tuple[Statistics, list[Text], list[Record]]:
        text.refresh(index)
        texts = pool(text.matching(index, asked, moment))
        if query.text and not texts:  # punctuation alone, or part of a word
            texts = pool(text.containing(index, query.text, moment))
        return text.statistics(index, asked), texts, entries.unserved(index)

    if request.as_of is None:
        return entries.ask(scope, look)
    return _in_the_past(scope, request.as_of, look, moment)


def _in_the_past(
    scope: Scope,
    as_of: str | datetime,
    look: Callable[[sqlite3.Connection], T],
    moment: dict[str, Any],
) -> T:
    from memctl.history.moments import Moment

    records = scope.storage.view(Moment(scope, as_of, None).records)
    moment.update(now="", turn=-1)  # what had expired by then is marked already

    def work(index: sqlite3.Connection) -> T:
        with index:
            for record in (record for record in records if record.body is not None):
                index.execute(*entries.insertion(record))
        return look(index)

    return database.use(scope, work, save=False)


def _literal(one: Candidate, query: Query) -> dict[int, keywords.Scored]:
    found = (
        at for at, passage in enumerate(one.passages) if query.text.lower() in passage.text.lower()
    )
    return dict.fromkeys(found, keywords.Scored(0.1, {query.text: 0.1}, own=True))
