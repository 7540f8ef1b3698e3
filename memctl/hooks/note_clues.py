"""Tell without opening the store that a tool call brings back no earlier conversation.

The clues are checksums of the names of files, and of the words of errors. They are kept in the
same file as those of the triggers.
"""

from __future__ import annotations

import marshal
import os
import time
import zlib

from memctl.hooks.conversation import ConversationState, checksum
from memctl.model.events import plain_words

_TICK = 10**9 // 20  # nanoseconds, by which a file's time may lag behind the clock

# The folder of the notes' files, when they were read, and the clues of the files and the errors.
Saved = tuple[str, int, bytes, bytes]


def now() -> int:
    return time.time_ns() - _TICK


def clues_of(folder: str, read_at: int, files: list[str], errors: list[str]) -> Saved:
    """Both kinds are packed as bytes, since thousands of objects would take long to load."""
    names = {_name_clue(path) for path in files}
    words = [tuple({zlib.crc32(word.encode()) for word in error.split()}) for error in errors]
    return folder, read_at, b"".join(sorted(names)), marshal.dumps(words)


def _name_clue(path: str) -> bytes:
    name = path.replace(os.sep, "/").rpartition("/")[2]
    return zlib.crc32(name.encode(errors="replace")).to_bytes(4)


class NoteClues:
    def __init__(self, saved: Saved, conversation: ConversationState) -> None:
        self._folder, self._read_at, self._files, self._errors = saved
        self._conversation = conversation

    def is_current(self) -> bool:
        """Tell whether no other conversation's notes have changed since the clues were made.

        The folder changes at each turn of this one, so its files are looked at once a turn.
        """
        try:
            changed = os.stat(self._folder).st_mtime_ns
            mark = checksum("looked", changed, self._read_at)
            if changed < self._read_at or self._conversation.has_had(mark):
                return True
            newer = self._names_of_newer_files()
        except OSError:
            return not os.path.exists(self._folder)
        if not all(map(self._conversation.has_notes_named, newer)):
            return False
        self._conversation.note_had(mark)
        return True

    def open_questions(self, paths: list[str], failure: str) -> list[str]:
        """Return a mark for each clue that the event has, unless the store was asked about it."""
        clues = [path for path in paths if _name_clue(path) in self._files]
        if failure:
            words = {zlib.crc32(word.encode(errors="replace")) for word in plain_words(failure)}
            if any(map(words.issuperset, marshal.loads(self._errors))):
                clues.append(failure)
        marks = [checksum("asked", clue, self._read_at) for clue in clues]
        return [mark for mark in marks if not self._conversation.has_had(mark)]

    def _names_of_newer_files(self) -> list[str]:
        """A file gets its place by a rename, which only its time of change shows."""
        newer = []
        with os.scandir(self._folder) as entries:
            for entry in entries:
                status = entry.stat()
                if status.st_ctime_ns >= self._read_at or status.st_mtime_ns >= self._read_at:
                    newer.append(entry.name)
        return newer
