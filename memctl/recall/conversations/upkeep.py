"""A job for the detached worker: add the conversations that a hook had no time for."""

from memctl.core.conversations import notes_scope
from memctl.core.scope import Caller
from memctl.index.behind import is_behind


def is_due(caller: Caller) -> bool:
    return is_behind(notes_scope(caller))


def run(caller: Caller) -> None:
    from memctl.recall.conversations.opening import index_ahead

    index_ahead(notes_scope(caller))
