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
    """With `semantic` None and no model named, semantic search stays as it is.

    `progress` follows the embedding if there is any, as that takes far longer than the rest.
    """
    embeds = bool(semantic or model)
    for index in map(Index, scopes):
        index.rebuild(None if embeds else progress)
        if semantic is False:
            index.discard_vectors()
    if semantic is False:
        settings.choose(scopes[0].caller.storage.identity, None)
    elif embeds:
        meaning.enable(scopes, model, progress)
