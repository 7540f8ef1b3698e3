"""The remote's branch as a scope in memory, so that the core can read it like any other."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime
from typing import TypeVar

from memctl.core.scope import Scope
from memctl.exchange import notes
from memctl.exchange.sync.git import Branch, TreeEntry
from memctl.exchange.sync.kept import Kept
from memctl.history import passages
from memctl.model import encoding, sidefiles
from memctl.model.config import FORMAT
from memctl.model.errors import InvalidConfig, InvalidPath, MemctlError, TooLarge
from memctl.model.hints import Command, Message
from memctl.model.revision import Revision, path_key
from memctl.storage import Clock, Commit, RecordFile
from memctl.storage.disk import READ_CAP, Folder
from memctl.storage.files import layout, revisions

T = TypeVar("T")
Changes = dict[str, bytes | None]  # files to write, by name; None removes one

_MARKER = ".memctl"  # the file that has the branch's format and identity
_NOTES = [_MARKER, *(kind.name for kind in sidefiles.TABLE if kind.travels)]
_LONGEST_LIST = 12_000  # characters; Windows limits the length of a command


class MemoryTree:
    """A `Tree` of files that were read from git. Their sizes were checked before that."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files: dict[str, bytes] = {}
        self._folders: dict[str, set[str]] = defaultdict(set)
        self.add(files)

    def add(self, files: dict[str, bytes]) -> None:
        self.files |= files
        for name in files:
            while name:
                name, _, last = name.rpartition("/")
                self._folders[name].add(last)

    def content(self, name: str, most: int = READ_CAP) -> bytes | None:
        return self.files.get(name)

    def names(self, name: str = "") -> list[str]:
        return list(self._folders.get(name, ()))

    def changed(self, changes: Changes) -> MemoryTree:
        files = self.files | changes
        return MemoryTree({name: data for name, data in files.items() if data is not None})


class Snapshot:
    """A `ScopeStorage` for the tip of a branch. A commit changes only this copy, until a push.

    With what was `kept` of the last sync, it has at first only the notes, and then what is loaded.
    """

    index_folder: Folder | None = None

    def __init__(self, scope: Scope, branch: Branch, kept: Kept | None) -> None:
        self.refused: dict[str, MemctlError] = {}  # the files that were not opened, and why
        self.files: dict[str, list[str]] = defaultdict(list)  # the records' paths, by place
        self.committed: Changes = {}
        self.changed: set[str] | None = None  # the files that may not be in step; None for all
        self.open_places: Sequence[str] = ()  # those that the last sync left for this one
        self.has_lost_text = False  # whether a purge may lie between the kept copy and the tip
        self._scope = scope
        self._branch = branch
        self._tree = MemoryTree({})
        self._listed: set[str] = set()
        self._is_whole = False  # whether every file of the branch has been read
        self._time = layout.file_time(branch.time)
        self._clock: Clock | None = None
        self._least_step = 0  # the highest step among the revisions that the last sync saw
        if kept:
            self._start_from(kept)
        else:
            self.load_all()
        # It tells this branch from one of the same name that was deleted and made again.
        self.identity: str | None = None
        if branch.tip:
            self.identity = _identity(self._tree.content(_MARKER))

    def _start_from(self, kept: Kept) -> None:
        """Find what has changed since the kept copy, and read the files that belong to no place."""
        changes = self._branch.changes_since(kept.tip)
        self.changed = {*changes, *kept.names}
        self.open_places = kept.places
        self.has_lost_text = any(
            _may_be_purge(name, was_there) for name, was_there in changes.items()
        )
        self._least_step = kept.step
        placeless = [name for name in self.changed if not place_of(name)]
        self.load((), [*_NOTES, *placeless])

    def load_all(self) -> None:
        if not self._is_whole:
            self._add(self._branch.entries())
            self._is_whole = True

    def load(self, places: Iterable[str], names: Iterable[str]) -> None:
        """Read the history of these places, and the files at or below these names."""
        wanted = sorted({*names, *(f"{revisions.HISTORY}/{place}" for place in places)})
        if self._is_whole or not wanted:
            return
        if sum(map(len, wanted)) > _LONGEST_LIST or not all(map(_can_be_asked_for, wanted)):
            self.load_all()
        else:
            self._add(self._branch.entries(wanted))

    def _add(self, entries: list[TreeEntry]) -> None:
        """Read those of the files that are new, belong to the scope and are safe to open."""
        wanted = []
        for entry in entries:
            try:
                if entry.name not in self._listed and _is_wanted(self._scope, entry):
                    wanted.append(entry)
            except MemctlError as error:
                self.refused[entry.name] = error
        self._listed.update(entry.name for entry in entries)
        files = self._branch.read(wanted)
        self._tree.add(files)
        self._note_records(files)
        self._clock = None

    def _note_records(self, names: Iterable[str]) -> None:
        for name in names:
            if not name.startswith("."):
                self.files[path_key(name)].append(name)

    def has(self, name: str) -> bool:
        return name in self._tree.files

    @property
    def has_purged_passage(self) -> bool:
        """Tell whether this copy has carried out a purge that the branch knows nothing of."""
        return bool(self.committed)

    def places(self) -> set[str]:
        return {*self.files, *revisions.places(self._tree)}

    def revisions_at(self, places: Iterable[str]) -> dict[str, list[Revision]]:
        return {place: list(revisions.at_place(self._tree, place)) for place in places}

    def changes_to_push(self, commit: Commit) -> Changes:
        """Return the files that the earlier commits change, and then this last one."""
        changes = self.committed | self._changes(commit)
        if changes and not self.identity:
            self.identity = os.urandom(8).hex()
            changes[_MARKER] = json.dumps({"format": FORMAT, "id": self.identity}).encode() + b"\n"
        return changes

    def _changes(self, commit: Commit) -> Changes:
        steps = layout.steps(commit, layout.expected_files(self._tree, commit))
        return {step.name: step.data for step in steps}

    def get(self, path: str) -> RecordFile | None:
        data = self._tree.content(path)
        if data is None:
            return None
        return layout.record_file(data, self._time)

    def scan(self) -> dict[str, int]:
        return {name: 0 for name in self._tree.files if not name.startswith(".")}

    def touched(self, path: str) -> tuple[datetime, bool]:
        return self._time, True

    def head(self, path: str, digest: str | None) -> Revision | None:
        return revisions.head(self._tree, path, digest)

    def history(self, path: str | None = None) -> Iterator[Revision]:
        return revisions.history(self._tree, path)

    def text(self, revision: Revision) -> str | None:
        return revisions.read_text(self._tree, revision)

    def clock(self) -> Clock:
        """The clock does not travel, so the branch's revisions give its count."""
        if self._clock is None:
            steps = [revision.step for revision in self.history()]
            self._clock = Clock(max([self._least_step, *steps]))
        return self._clock

    def note(self, name: str) -> str | None:
        data = self._tree.content(name)
        if data is None:
            return None
        return encoding.decode(data)

    def blob(self, name: str, most: int) -> bytes | None:
        return self._tree.content(name, most)

    def notes(self, folder: str) -> list[str]:
        return sorted(self._tree.names(folder))

    def names(self) -> list[str]:
        return [name for name in self._tree.files if not revisions.is_file_name(name)]

    def view(self, read: Callable[[], T]) -> T:
        return read()

    def lock(self) -> AbstractContextManager[None]:
        return nullcontext()  # no other writer has this copy

    def commit(self, commit: Commit) -> None:
        changes = self._changes(commit)
        self.committed |= changes
        self._tree = self._tree.changed(changes)
        self.files.clear()
        self._note_records(self._tree.files)
        self._clock = None

    def generation(self) -> int:
        return 0  # it has no index

    def is_in_git(self, paths: Sequence[str] | None) -> bool:
        return True


def place_of(name: str) -> str | None:
    """Return the place to which a file of the branch belongs, if it is a record or a revision."""
    if found := re.match(r"\.history/([0-9a-f]{20})/", name):
        return found[1]
    if name.lower().endswith(".md") and not name.startswith("."):
        return path_key(name)
    return None


def _may_be_purge(name: str, was_there: bool) -> bool:
    """Tell whether a change to a file is one that a purge makes."""
    if name.startswith((f"{revisions.HISTORY}/", f"{sidefiles.PROPOSALS}/")):
        return was_there
    return passages.is_note(name)


def _can_be_asked_for(name: str) -> bool:
    """Tell whether git can list this name alone. It would tidy an odd one, and miss the file."""
    is_odd = bool({"..", ".", ""} & set(name.split("/"))) or "\\" in name
    return name.isprintable() and unicodedata.is_normalized("NFC", name) and not is_odd


def _is_wanted(scope: Scope, entry: TreeEntry) -> bool:
    """Tell whether a file belongs to the scope. Others, such as a licence, stay on the remote.

    Raises an error for a file that is not safe to open.
    """
    name = entry.name
    if not entry.is_file:
        raise InvalidPath("it is a symlink or a submodule, which memctl never follows")
    if {"..", ".", "", ".git"} & set(name.lower().split("/")):
        raise InvalidPath("the path leads out of the scope")
    if name.lower().endswith(".md") and not name.startswith("."):
        scope.clean(name)
        largest = 8 * (scope.limits.record_bytes + scope.limits.header_bytes)
    elif _is_revision(name) or _is_note(name):
        largest = READ_CAP
    else:
        return False
    if entry.size > largest:
        raise TooLarge(f"it is {entry.size} bytes, too large to open")
    return True


def _is_revision(name: str) -> bool:
    return revisions.is_file_name(name) and bool(re.match(r"\.history/[0-9a-f]{20}/", name))


def _is_note(name: str) -> bool:
    return name == _MARKER or notes.is_copied(name) or passages.is_note(name)


def _identity(marker: bytes | None) -> str:
    """Return the identity in a branch's marker file. It is empty if that cannot be read."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        found = json.loads(marker or b"")
        if found["format"] > FORMAT:
            message = f"the remote has format {found['format']}; this memctl knows up to {FORMAT}"
            raise InvalidConfig(message, Message("upgrade memctl, then run ", Command("sync")))
        return str(found["id"])
    return ""
