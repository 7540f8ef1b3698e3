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
from memctl.hooks.conversation import ConversationState, make_private_folder
from memctl.model.clues import checksum, clues_of_event
from memctl.model.events import ToolEvent, folder_after_cd, plain_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.hooks.note_clues import Saved

_EDITION = 3  # raise it when the file's content, or the clues of a trigger, change
# All that is watched of a large scope, beside the log of its writes.
_NOT_RECORDS = (".clock", ".scope.yaml", ".local/approved")
_MOST_WORDS = 200  # of a command, that are looked up as files
_WHO = ["MEMCTL_USER", "MEMCTL_SPACE", "MEMCTL_AGENT", "LOGNAME", "USER", "USERNAME"]

# For each scope, and under the first clue of each trigger, a line: its record's key, and its clues.
Rows = list[dict[str, str]]


class ClueFile:
    def __init__(self, call: Call) -> None:
        who = [os.environ.get(name) for name in _WHO]
        flags = [call.flags.get(name) for name in ("user", "space", "agent", "personal")]
        name = checksum(
            _EDITION,
            marshal.version,
            call.root_to_open,
            locate.personal_root(),
            who,
            flags,
            call.learns and (call.project, locate.notes_folder()),  # each project has its notes
        )
        self._path = os.path.join(locate.user_folder("cache"), "clues", name)

    def load(self) -> tuple[Rows, Saved | None] | None:
        """Return the rows, and the clues of earlier conversations if the hook uses those.

        Return None if the file is missing, damaged or older than the store.
        """
        try:
            with open(self._path, "rb") as file:
                data = file.read()
        except OSError:
            return None
        if len(data) <= 4 or data[:4] != _seal(data[4:]):
            return None
        watched, saved_fingerprint, rows, of_notes = marshal.loads(data[4:])
        if fingerprint(watched) != saved_fingerprint:
            return None
        return list(rows), of_notes

    def save(
        self,
        watched: list[str],
        fingerprint_before: int,
        rows: Rows,
        of_notes: Saved | None,
    ) -> None:
        """The fingerprint is from before the triggers were read, so no later change is missed."""
        data = marshal.dumps((watched, fingerprint_before, rows, of_notes))
        temporary = f"{self._path}.{os.getpid()}.tmp"
        try:
            make_private_folder(os.path.dirname(self._path))
            with open(temporary, "wb") as file:
                file.write(_seal(data) + data)
            os.replace(temporary, self._path)
        except OSError:
            pass  # the next call opens the store again


def _seal(data: bytes) -> bytes:
    """Return four bytes that show damage to `data`, which `marshal` must not be given."""
    return zlib.crc32(data).to_bytes(4)


def fingerprint(watched: list[str]) -> int:
    """Return a number that changes when a file at or below one of the paths does.

    Of a large scope, it changes only with a write, or once a command has found a hand edit.
    """
    marks: list[int] = []
    pending = list(watched)
    while pending:
        path = pending.pop()
        marks.append(_time_of_change(path))
        log = _write_log_of(path)
        if log is None:
            pending += _scan(path, marks)
        else:
            marks.append(_time_of_change(log))
            marks += [_time_of_change(os.path.join(path, name)) for name in _NOT_RECORDS]
    return hash(tuple(marks))


def _time_of_change(path: str) -> int:
    try:
        status = os.stat(path)
    except OSError:
        return 0
    return status.st_mtime_ns + status.st_ctime_ns + status.st_size + status.st_ino


def _write_log_of(folder: str) -> str | None:
    """Return the path of the log, if the folder is a scope that is large enough to have one."""
    above, name = os.path.split(folder)
    root, group = os.path.split(above)
    log = os.path.join(root, locate.INDEX, group, name + locate.WRITE_LOG)
    if group in (locate.USERS, "shared") and os.path.exists(log):
        return log
    return None


def _scan(folder: str, marks: list[int]) -> list[str]:
    """Add marks for the folder's entries, and return its subfolders. History is left out."""
    subfolders = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) and entry.name[0] != ".":
                    subfolders.append(entry.path)
                else:
                    status = entry.stat(follow_symlinks=False)
                    marks.append(status.st_mtime_ns + status.st_ctime_ns + status.st_size)
    except OSError:  # it is a file, or missing
        marks.append(0)
    return subfolders


def may_fire(rows: Rows, event: ToolEvent, conversation: ConversationState) -> bool:
    """Tell whether the event has all clues of a trigger whose record has not come yet."""
    words = {
        "file": plain_words(_text_about_files(event)),
        "command": plain_words(event.command),
        "error": plain_words(event.failure),
    }
    clues = clues_of_event(words)
    for of_scope in rows:
        for first in clues & of_scope.keys():
            for key, *needed in map(str.split, of_scope[first].splitlines()):
                if clues.issuperset(needed) and not conversation.has_had(key):
                    return True
    return False


def possible_paths(event: ToolEvent) -> list[str]:
    """Return paths that end in the name of every file that the event may have touched."""
    spaced = event.command.translate(dict.fromkeys(map(ord, "'\";()<>|&=\0"), " "))
    named = [*event.files, *spaced.split()[:_MOST_WORDS]]
    paths = [os.path.join(event.folder, name) for name in named]
    if "*" in event.command:
        paths += _paths_in_command(event)
    files = paths[: len(event.files)]
    return paths + [os.path.realpath(path) for path in files if "\0" not in path]


def _text_about_files(event: ToolEvent) -> str:
    """Return a text that has the words of every path that the event may have touched."""
    paths = [os.path.join(event.folder, file) for file in event.files]
    paths += _paths_in_command(event)
    real_paths = [os.path.realpath(path) for path in [event.folder, *paths] if "\0" not in path]
    return " ".join([event.folder, event.command, *paths, *real_paths])


def _paths_in_command(event: ToolEvent) -> list[str]:
    """Return the files that the command's words name. A parser would take too long to load."""
    words = [word.strip("'\";()<>") for word in event.command.replace("\0", "").split()]
    folder, previous = event.folder, ""
    paths = []
    for word in words[:_MOST_WORDS]:
        path = os.path.join(folder, os.path.expanduser(word))
        if previous in ("cd", "pushd"):
            folder = folder_after_cd(folder, word)
        if "*" in word:
            import glob

            paths += glob.glob(os.path.join(glob.escape(folder), word))[:_MOST_WORDS]
        elif os.path.exists(path):
            paths.append(path)
        previous = word
    return paths
