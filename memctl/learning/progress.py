"""How far each conversation has been noted, and which entries were taken before.

Both are side files of the scope of notes. They change in the same commit as the notes, so a crash
can neither lose an entry nor repeat one.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from memctl.core.conversations import NotesScope
from memctl.model import conversations
from memctl.model.errors import MemctlError
from memctl.model.revision import digest

PROGRESS = ".local/progress"
TAKEN = ".local/taken"  # see `learning.doubles`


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
        self.last_words = ""  # the hash of the user's last entry
        self.private_passages: list[list[Any]] = []  # see `learning.private`
        self.private_values: list[str] = []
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
    """A damaged file counts as none. `learning.doubles` keeps its entries from coming twice."""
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
