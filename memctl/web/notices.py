"""What a page says about the action before it, with the way to undo that action."""

import secrets
import threading
from typing import NamedTuple

from memctl.api import Undo

_KEPT = 100


class Action(NamedTuple):
    text: str  # what it did
    undo: Undo
    origin: str  # the URL of the page on which it began, where an undo leads


class PageNotice(NamedTuple):
    text: str
    details: list[str]  # warnings, and the items of a batch that were refused
    action: Action | None = None  # what its button undoes
    is_error: bool = False


class Notices:
    """The latest notices, in memory. A redirect names one by its id, so its URL has no text."""

    def __init__(self) -> None:
        self._by_id: dict[str, PageNotice] = {}
        self._lock = threading.Lock()

    def add(self, notice: PageNotice) -> str:
        id = secrets.token_hex(6)
        with self._lock:
            self._by_id[id] = notice
            for old in list(self._by_id)[:-_KEPT]:
                del self._by_id[old]
        return id

    def get(self, id: str) -> PageNotice | None:
        return self._by_id.get(id)

    def action(self, id: str) -> Action | None:
        notice = self.get(id)
        return notice.action if notice else None

    def last_action(self) -> Action | None:
        """Return the latest action that has not been undone."""
        with self._lock:
            return next((one.action for one in reversed(self._by_id.values()) if one.action), None)

    def forget_action(self, action: Action) -> None:
        with self._lock:
            self._by_id = {id: one for id, one in self._by_id.items() if one.action is not action}

    def clear(self) -> None:
        """After an erasure nothing of the erased text may stay, or be brought back."""
        with self._lock:
            self._by_id.clear()
