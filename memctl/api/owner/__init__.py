"""`Store.for_owner`: all that one person may see of a store, for the browser view.

Nothing here is promised to other programs. Looking changes no record and no history, and counts
as no read. Changes go through the Store that `store_at` returns.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Generic, TypeVar

from memctl.api.owner.briefing import Briefing
from memctl.api.owner.conversations import Conversations
from memctl.api.owner.inbox import Inbox
from memctl.api.owner.memories import Memories
from memctl.api.owner.past import Changes
from memctl.api.owner.places import Places
from memctl.api.owner.record import OneRecord
from memctl.api.owner.spaces import Spaces
from memctl.api.owner.syncing import Syncs
from memctl.core.scope import Caller
from memctl.history.undo import Undo

StoreT = TypeVar("StoreT")  # stands for Store, whose module imports this one


class Owner(Generic[StoreT]):
    """It serves one request. Each index is compared with its files once, until `close`."""

    def __init__(self, caller: Caller, store_for: Callable[[Caller], StoreT]) -> None:
        self.undo = Undo()  # of all that is changed through this object
        self.places = Places(caller, self.undo.watch)
        self._store_for = store_for
        self.briefing = Briefing(self.places)
        self.conversations = Conversations(self.places)
        self.inbox = Inbox(self.places)
        self.memories = Memories(self.places)
        self.past = Changes(self.places)
        self.record = OneRecord(self.places)
        self.spaces = Spaces(self.places)
        self.syncs = Syncs(self.places)

    def store_at(self, place: str) -> StoreT:
        """Return the Store whose commands address that place."""
        return self._store_for(self.places.scope(place).caller)

    def warm_up(self) -> None:
        """Build the indexes that the views need. The first time, that may take seconds."""
        self.past.warm_up()
        self.memories.warm_up()

    def close(self) -> None:
        self.places.close()
