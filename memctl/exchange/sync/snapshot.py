"""The remote's branch as a scope in memory, so that the core can read it like any other."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime
from typing import TypeVar

from memctl.core.scope import Scope
from memctl.exchange import notes
from memctl.exchange.sync.git import Branch, TreeEntry
from memctl.history import passages
from memctl.model import encoding
from memctl.model.config import FORMAT
from memctl.model.errors import InvalidConfig, InvalidPath, MemctlError, TooLarge
from memctl.model.hints import Command, Message
from memctl.model.revision import Revision
from memctl.storage import Clock, Commit, RecordFile
from memctl.storage.disk import READ_CAP, Folder
from memctl.storage.files import layout, revisions

T = TypeVar("T")
Changes = dict[str, bytes | None]  # files to write, by name; None removes one

_MARKER = ".memctl"  # the file that has the branch's format and identity


class MemoryTree:
    """A `Tree` of files that were read from git. Their sizes were checked before that."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files
        self._folders: dict[str, set[str]] = defaultdict(set)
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
    """A `ScopeStorage` for the tip of a branch. A commit changes only this copy, until a push."""

    index_folder: Folder | None = None

    def __init__(self, scope: Scope, branch: Branch, entries: list[TreeEntry]) -> None:
        self.refused: dict[str, MemctlError] = {}  # the files that were not opened, and why
        wanted = []
        for entry in entries:
            try:
                if _is_wanted(scope, entry):
                    wanted.append(entry)
            except MemctlError as error:
                self.refused[entry.name] = error
        self._tree = MemoryTree(branch.read(wanted))
        self._time = layout.file_time(branch.time)
        self._clock: Clock | None = None
        self._committed: Changes = {}
        # It tells this branch from one of the same name that was deleted and made again.
        self.identity: str | None = None
        if branch.tip:
            self.identity = _identity(self._tree.content(_MARKER))

    def changes_to_push(self, commit: Commit) -> Changes:
        """Return the files that the earlier commits change, and then this last one."""
        changes = self._committed | self._changes(commit)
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
            self._clock = Clock(max((revision.step for revision in self.history()), default=0))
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
        self._committed |= changes
        self._tree = self._tree.changed(changes)
        self._clock = None

    def generation(self) -> int:
        return 0  # it has no index

    def is_in_git(self, paths: Sequence[str] | None) -> bool:
        return True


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
