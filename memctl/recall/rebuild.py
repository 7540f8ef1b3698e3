"""Build the index afresh, and turn semantic search on or off."""

from __future__ import annotations

from collections.abc import Callable

from memctl.core.scope import Scope
from memctl.index import database, entries, text
from memctl.index.vectors import Vectors
from memctl.recall import meaning
from memctl.recall.semantic import settings


def rebuild(
    scopes: list[Scope],
    semantic: bool | None,
    model: str | None,
    progress: Callable[[int, int], None] | None,
) -> None:
    for scope in scopes:
        database.discard(scope)
        entries.ask(scope, text.refresh)
        if semantic is False:
            Vectors(scope).discard()
    if semantic is False:
        settings.choose(scopes[0].caller.storage.identity, None)
    elif semantic or model:
        meaning.enable(scopes, model, progress)
