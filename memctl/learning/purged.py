"""Find the passages that were purged, in text that comes from a transcript which still has them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memctl.core.conversations import NotesScope
from memctl.core.scope import Scope
from memctl.model import sidefiles

if TYPE_CHECKING:
    from memctl.history.passages import PurgedPassage


def passages_in(notes: NotesScope, texts: list[str]) -> list[PurgedPassage]:
    """The user's own scope has notices too, of purges that were made on another machine."""
    scopes = [notes, Scope(notes.caller, notes.name)]
    scopes = [scope for scope in scopes if scope.storage.notes(sidefiles.PURGED_PASSAGES)]
    if not scopes:
        return []
    from memctl.history import passages

    notices = [passages.load(scope, name) for scope in scopes for name in passages.notes(scope)]
    return list(filter(None, (notice.recover(texts) for notice in notices)))
