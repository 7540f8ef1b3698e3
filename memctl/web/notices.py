"""What a page says about the action before it, with the way to undo that action."""

import secrets
import threading
from typing import NamedTuple

from memctl.api import Undo

_KEPT = 100


class Notice(NamedTuple):
    text: str
    details: list[str]  # warnings, and the items of a batch that were refused
    undo: Undo | None = None
    origin: str = ""  # the URL of the page on which the action began, where an undo leads
    is_error: bool = False


class Notices:
    """The latest notices, in memory. A redirect names one by its id, so its URL has no text."""

    def __init__(self) -> None:
        self._by_id: dict[str, Notice] = {}
        self._lock = threading.Lock()

    def add(self, notice: Notice) -> str:
        id = secrets.token_hex(6)
        with self._lock:
            self._by_id[id] = notice
            for old in list(self._by_id)[:-_KEPT]:
                del self._by_id[old]
        return id

    def get(self, id: str) -> Notice | None:
        return self._by_id.get(id)

    def take(self, id: str) -> Notice | None:
        with self._lock:
            return self._by_id.pop(id, None)

    def clear(self) -> None:
        """After an erasure nothing of the erased text may stay, or be brought back."""
        with self._lock:
            self._by_id.clear()
