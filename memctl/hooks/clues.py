"""Tell without opening the store that a tool call fires no trigger, as most calls do not.

Each trigger has clues: words without which it cannot fire. A file in the user's cache folder
lists their checksums, with a fingerprint of the store's files at that time. It holds no stored
text, and it only ever saves work: whether a trigger fires is decided from the store.
"""

from __future__ import annotations

import marshal
import os
import zlib

from memctl import locate
from memctl.hooks.call import Call
from memctl.hooks.conversation import Conversation, checksum, key_of, make_private_folder
from memctl.model.events import ToolEvent, plain_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.api import Trigger

_EDITION = 1  # raise it when the file's content, or the clues of a trigger, change
# In a larger store, a hand edit may be seen only after the next write.
_MOST_FILES = 3000
_WHO = ["MEMCTL_USER", "MEMCTL_SPACE", "MEMCTL_AGENT", "LOGNAME", "USER", "USERNAME"]

# A trigger's kind, its record's key, and the checksums of its clues.
Row = tuple[str, str, set[int]]


class ClueFile:
    def __init__(self, call: Call) -> None:
        who = [os.environ.get(name) for name in _WHO]
        flags = [call.flags.get(name) for name in ("user", "space", "agent", "personal")]
        name = checksum(_EDITION, call.root_to_open, locate.personal_root(), who, flags)
        self._path = os.path.join(locate.user_folder("cache"), "clues", name)
        self.is_current = False

    def rules_out(self, event: ToolEvent, conversation: Conversation) -> bool:
        """Tell whether it is certain that the event brings nothing new."""
        try:
            with open(self._path, "rb") as file:
                watched, known, rows = marshal.loads(file.read())
            self.is_current = fingerprint(watched) == known
            return self.is_current and not _may_fire(rows, event, conversation)
        except (OSError, ValueError, TypeError, EOFError):
            self.is_current = False
            return False

    def save(self, watched: list[str], known: int, triggers: list[Trigger]) -> None:
        """`known` is the fingerprint of the watched paths from before the triggers were read."""
        rows = [(one.kind, key_of(one.record), _checksums(one.clues)) for one in triggers]
        temporary = f"{self._path}.{os.getpid()}.tmp"
        try:
            make_private_folder(os.path.dirname(self._path))
            with open(temporary, "wb") as file:
                file.write(marshal.dumps((watched, known, rows)))
            os.replace(temporary, self._path)
        except OSError:
            pass  # the next call opens the store again


def fingerprint(watched: list[str]) -> int:
    """Return a number that changes when a file at or below one of the paths does."""
    marks: list[int] = []
    pending = list(watched)
    while pending:
        path = pending.pop()
        try:
            marks.append(os.stat(path).st_ctime_ns)
            if len(marks) < _MOST_FILES:
                pending += _scan(path, marks)
        except OSError:  # it is a file, or missing
            marks.append(0)
    return hash(tuple(marks))


def _scan(folder: str, marks: list[int]) -> list[str]:
    """Add marks for the folder's entries, and return its subfolders. History is left out."""
    subfolders = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False) and entry.name[0] != ".":
                subfolders.append(entry.path)
            elif len(marks) < _MOST_FILES or entry.name[0] == ".":
                status = entry.stat(follow_symlinks=False)
                marks.append(status.st_mtime_ns + status.st_ctime_ns + status.st_size)
    return subfolders


def _may_fire(rows: list[Row], event: ToolEvent, conversation: Conversation) -> bool:
    words = {
        "file": _checksums(plain_words(_text_about_files(event))),
        "command": _checksums(plain_words(event.command)),
        "error": _checksums(plain_words(event.failure)),
    }
    for kind, key, clues in rows:
        if words[kind] and clues <= words[kind] and not conversation.has_had(key):
            return True
    return False


def _text_about_files(event: ToolEvent) -> str:
    """Return a text that has the words of every path that the event may have touched."""
    paths = [os.path.join(event.folder, file) for file in event.files]
    for word in event.command.split():
        if "*" in word:
            import glob

            pattern = os.path.join(glob.escape(event.folder), word.strip("'\";()"))
            paths += glob.glob(pattern)[:200]
    real_paths = [os.path.realpath(path) for path in [event.folder, *paths] if "\0" not in path]
    return " ".join([event.folder, event.command, *paths, *real_paths])


def _checksums(words: list[str]) -> set[int]:
    return {zlib.crc32(word.encode(errors="replace")) for word in words}
