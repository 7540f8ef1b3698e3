"""What one conversation has been given already, as empty files in the user's cache folder.

A file's name is a checksum, so the cache holds no text. Creating a file is atomic, so two hooks
that run at once cannot both deliver a record.
"""

from __future__ import annotations

import os

from memctl import locate
from memctl.hooks.call import Call
from memctl.model.clues import checksum, key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.model.record import Record

__all__ = [
    "ConversationState",
    "checksum",
    "forget_old_conversations",
    "make_private_folder",
    "names_in",
]

_BRIEFED, _DELIVERED, _NOTES = "briefed-", "delivered-", "notes-"
_MOST_INVITATIONS = 3
_KEPT_SECONDS = 30 * 24 * 3600


class ConversationState:
    """A subagent is a conversation of its own. Without an id, nothing is remembered."""

    def __init__(self, call: Call) -> None:
        self.id: str | None = None
        self._folder: str | None = None
        if call.conversation and not locate.is_trial_run():
            self.id = call.conversation
            name = checksum(self.id, call.payload.get("agent_id"), call.root)
            self._folder = os.path.join(_all_conversations(), name)

    def has_had(self, key: str) -> bool:
        return self._has(_DELIVERED + key)

    def note_had(self, key: str) -> None:
        self._mark(_DELIVERED + key)

    def note_key_of_notes(self, key: str) -> None:
        """Working out the key takes modules that the hook after a tool call does not load."""
        self._mark(_NOTES + key)

    def has_notes_named(self, file_name: str) -> bool:
        """Tell whether a file named DAY-KEY.md or DAY-KEY-NUMBER.md is this conversation's."""
        return any(self._has(_NOTES + part) for part in file_name[:-3].split("-")[3:4])

    def claim_invitation(self) -> bool:
        """Count one more invitation to save, if any is left. The count outlasts `forget`."""
        if self._folder is None:
            return False
        folder = f"{self._folder}-invited"
        for number in range(_MOST_INVITATIONS):
            try:
                _make_mark(folder, str(number))
            except OSError:  # it is taken, or there is no cache and so no count
                continue
            return True
        return False

    def claim(self, record: Record) -> bool:
        """Mark the record as delivered. Return False if it was so already."""
        return self._mark(_DELIVERED + key_of(record))

    def claim_unless_briefed(self, record: Record) -> bool:
        return not self._has(_BRIEFED + key_of(record)) and self.claim(record)

    def note_briefed(self, records: list[Record]) -> None:
        for record in records:
            self._mark(_BRIEFED + key_of(record))

    def forget(self) -> None:
        """The model has lost what it was given, so all of it may come again."""
        if self._folder:
            _remove(self._folder)

    def _has(self, name: str) -> bool:
        return self._folder is not None and os.path.exists(os.path.join(self._folder, name))

    def _mark(self, name: str) -> bool:
        if self._folder is None:
            return True
        try:
            _make_mark(self._folder, name)
        except OSError:  # without a cache a record comes again, which is better than never
            return not self._has(name)
        return True


def _make_mark(folder: str, name: str) -> None:
    make_private_folder(folder)
    os.close(os.open(os.path.join(folder, name), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def names_in(folder: str) -> list[str]:
    """Return the names in a folder, or none if it cannot be listed."""
    try:
        return os.listdir(folder)
    except OSError:
        return []


def make_private_folder(folder: str) -> None:
    os.makedirs(locate.user_folder("cache"), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)


def forget_old_conversations() -> None:
    import time

    try:
        for entry in os.scandir(_all_conversations()):
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                _remove(entry.path)
    except OSError:
        pass  # there are none, or another hook is removing them


def _all_conversations() -> str:
    return os.path.join(locate.user_folder("cache"), "conversations")


def _remove(folder: str) -> None:
    try:
        for name in os.listdir(folder):
            os.unlink(os.path.join(folder, name))
        os.rmdir(folder)
    except OSError:
        pass  # it was never made
