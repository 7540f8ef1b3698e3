"""The remote's branch as a scope in memory, so that it is read just as a folder is."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property

from memctl.core.scope import Scope
from memctl.exchange import validation
from memctl.exchange.sync.git import Branch, Entry
from memctl.history import passages
from memctl.model.config import FORMAT
from memctl.model.errors import InvalidConfig, InvalidPath, MemctlError, TooLarge
from memctl.model.hints import Command, Message
from memctl.storage import Clock, Commit
from memctl.storage.disk import READ_CAP, Folder
from memctl.storage.files import revisions
from memctl.storage.files.scope import FileScope

_MARKER = ".memctl"


class Snapshot(FileScope):
    def __init__(self, scope: Scope, branch: Branch, entries: list[Entry]) -> None:
        self.refused: dict[str, MemctlError] = {}
        wanted = []
        for entry in entries:
            try:
                wanted += [entry] if _is_wanted(scope, entry) else []
            except MemctlError as error:
                self.refused[entry.name] = error
        self._files, self._time = branch.read(wanted), min(branch.time, 2**34)
        super().__init__(_Tree(self._files, self._time), 0, None)
        self._applied: dict[str, bytes | None] = {}
        # It tells this branch from one of the same name that was deleted and made again.
        self.identity = _identity(self._files.get(_MARKER)) if branch.tip else None

    def scan(self) -> dict[str, int]:
        return {name: 0 for name in self._files if not name.startswith(".")}

    def touched(self, path: str) -> tuple[datetime, bool]:
        return datetime.fromtimestamp(self._time, UTC), True

    def clock(self) -> Clock:
        return self._clock

    @cached_property
    def _clock(self) -> Clock:
        return Clock(max((revision.step for revision in self.history()), default=0))

    def apply(self, commit: Commit) -> None:
        """Change this copy of the branch. The next push carries the changes."""
        for name, data, _ in self.steps(commit):
            self._applied[name] = data
            if data is None:
                self._files.pop(name, None)
            else:
                self._files[name] = data
        self.folder = _Tree(self._files, self._time)
        vars(self).pop("_clock", None)

    def changes(self, commit: Commit) -> dict[str, bytes | None]:
        """The files to write or remove: for what was applied, and then for `commit`."""
        files = self._applied | {step.name: step.data for step in self.steps(commit)}
        if files and not self.identity:
            self.identity = os.urandom(8).hex()
            files[_MARKER] = json.dumps({"format": FORMAT, "id": self.identity}).encode() + b"\n"
        return files


class _Tree(Folder):
    def __init__(self, files: dict[str, bytes], time: int) -> None:
        super().__init__("")
        self._files, self._status = files, os.stat_result((0,) * 7 + (time,) * 6)
        self._names: dict[str, set[str]] = defaultdict(set)
        for name in files:
            while name:
                name, _, last = name.rpartition("/")
                self._names[name].add(last)

    def read(self, name: str, most: int = READ_CAP) -> tuple[bytes, os.stat_result] | None:
        return (self._files[name], self._status) if name in self._files else None

    def names(self, name: str = "") -> list[str]:
        return list(self._names.get(name, ()))


def _is_wanted(scope: Scope, entry: Entry) -> bool:
    """Files of no known kind, such as a licence, stay on the remote."""
    name = entry.name
    if not entry.is_file:
        raise InvalidPath("it is a symlink or a submodule, which memctl never follows")
    if {"..", ".", "", ".git"} & {*name.lower().split("/")}:
        raise InvalidPath("the path leads out of the scope")
    is_history = revisions.is_file_name(name) and re.match(r"\.history/[0-9a-f]{20}/", name)
    is_record = name.lower().endswith(".md") and not name.startswith(".")
    is_note = name == _MARKER or validation.is_note(name) or passages.is_note(name)
    if not (is_record or is_history or is_note):
        return False
    if is_record:
        scope.clean(name)
    if entry.size > (
        8 * (scope.limits.record_bytes + scope.limits.header_bytes) if is_record else READ_CAP
    ):
        raise TooLarge(f"it is {entry.size} bytes, too large to open")
    return True


def _identity(marker: bytes | None) -> str:
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        found = json.loads(marker or b"")
        if found["format"] > FORMAT:
            message = f"the remote has format {found['format']}; this memctl knows up to {FORMAT}"
            raise InvalidConfig(message, Message("upgrade memctl, then run ", Command("sync")))
        return str(found["id"])
    return ""
