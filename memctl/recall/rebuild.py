"""Build the index afresh, and turn semantic search on or off."""

from __future__ import annotations

from collections.abc import Callable

from memctl.core.scope import Scope
from memctl.index.index import Index
from memctl.recall import meaning
from memctl.recall.semantic import settings


def rebuild(
    scopes: list[Scope],
    semantic: bool | None,
    model: str | None,
    progress: Callable[[int, int], None] | None,
) -> None:
    """With `semantic` None and no model named, semantic search stays as it is."""
    for index in map(Index, scopes):
        index.rebuild()
        if semantic is False:
            index.discard_vectors()
    if semantic is False:
        settings.choose(scopes[0].caller.storage.identity, None)
    elif semantic or model:
        meaning.enable(scopes, model, progress)
