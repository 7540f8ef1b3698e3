"""How far each conversation has been noted, and which entries were taken before.

Both are side files of the scope of notes. They change in the same commit as the notes, so a crash
can neither lose an entry nor repeat one.
"""

import json
from collections.abc import Callable
from contextlib import suppress

from memctl.core.conversations import NotesScope
from memctl.model import conversations
from memctl.model.errors import MemctlError
from memctl.model.revision import digest

PROGRESS = ".local/progress"
TAKEN = ".local/taken"


class Progress:
    """What has to be known of a conversation in order to go on with its notes."""

    def __init__(self, conversation: str) -> None:
        self.conversation = conversation
        self.offset = 0  # in the transcript, in bytes
        self.anchor = ""  # a hash of the bytes before the offset, which shows a rewritten file
        self.is_rereading = False  # the file was rewritten, and has not been read to its end yet
        self.is_forgotten = False
        self.has_words = False  # the transcript has yielded words of the user
        self.branch = ""
        self.part = ""  # the path of the newest record
        self.texts = ""  # the hash of each entry's text, with spaces between
        self.early: list[str] = []  # hashes of prompts that were noted ahead of the transcript
        self.calls: dict[str, list[list[str]]] = {}  # those that have not ended yet, by their id
        self.failed: list[str] = []  # the last commands that failed, and have no variant yet

    @property
    def note(self) -> str:
        return note_of(conversations.key_of(self.conversation))

    def serialise(self) -> str:
        return json.dumps(vars(self)) + "\n"

    def erase(self, erased_from: Callable[[str], str]) -> None:
        """Take a purged passage out of the few texts that are kept here."""
        self.branch = erased_from(self.branch)
        self.failed = [erased_from(command) for command in self.failed]
        for begun in self.calls.values():
            begun[:] = [[kind, erased_from(text)] for kind, text in begun]


def note_of(key: str) -> str:
    return f"{PROGRESS}/{key}.json"


def load(scope: NotesScope, conversation: str) -> Progress:
    progress = load_note(scope, note_of(conversations.key_of(conversation))) or Progress("")
    progress.conversation = conversation
    return progress


def load_note(scope: NotesScope, note: str) -> Progress | None:
    """A damaged file counts as none. `Taken` then keeps its entries from being noted twice."""
    with suppress(ValueError, TypeError, KeyError, MemctlError):
        saved = json.loads(scope.storage.note(note) or "")
        progress = Progress(str(saved["conversation"]))
        for name, default in vars(progress).items():
            if isinstance(saved.get(name), type(default)):
                setattr(progress, name, saved[name])
        return progress
    return None


def short_hash(*parts: str) -> str:
    return digest(*parts)[:12]


class Taken:
    """The hashes of all entries that were ever taken from a transcript, in one file for each day.

    An agent tool copies a conversation's rows when the user forks it. These hashes keep the copies
    out, also when the first notes have been forgotten or purged.
    """

    def __init__(self, scope: NotesScope) -> None:
        self._scope = scope
        self._days: dict[str, set[str]] = {}
        self._changed: set[str] = set()

    def add(self, day: str, mark: str) -> bool:
        """Add a hash. Return False if it was there already."""
        if day not in self._days:
            saved = self._scope.folder.content(f"{TAKEN}/{day}") or b""
            self._days[day] = set(saved.decode(errors="replace").split())
        if mark in self._days[day]:
            return False
        self._days[day].add(mark)
        self._changed.add(day)
        return True

    def notes(self) -> dict[str, str]:
        """Return the files that have to be written, by their names."""
        return {f"{TAKEN}/{day}": "\n".join(self._days[day]) + "\n" for day in self._changed}
