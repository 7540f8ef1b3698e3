"""The paths that the latest commits touched, so that a hook need not look at every file.

The log lies beside the index, which starts it for a large scope and removes it at will. Commits
only add to a log that is there. Each line says which clock a commit found, and which it left.
So a commit that is missing, such as one that git brought, breaks the chain and cannot go unseen.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress

from memctl.locate import WRITE_LOG
from memctl.model.errors import MemctlError
from memctl.model.revision import digest
from memctl.model.sidefiles import CLOCK
from memctl.storage import Commit
from memctl.storage.disk import Folder

_MOST_BYTES = 1 << 18
_APPEND = os.O_WRONLY | os.O_APPEND | getattr(os, "O_NONBLOCK", 0)


class WriteLog:
    """A position is the random first line of a log, and then a state of the scope's clock."""

    def __init__(self, scope: Folder, derived: Folder) -> None:
        self._scope = scope
        self._derived = derived
        self._name = scope.base + WRITE_LOG

    def clock(self) -> str:
        """Return a text that each commit changes."""
        return _state_of(self._scope.names(CLOCK))

    def add(self, commit: Commit, new_clock: str | None) -> None:
        """Note a commit that is about to be made. `new_clock` is the name of its clock's file."""
        with suppress(OSError, MemctlError):  # a missing line is noticed by the reader
            if not os.path.isfile(self._derived.path(self._name)):
                return
            if commit.erase or commit.rewritten:  # a purge must leave no path behind
                self.remove()
            elif new_clock:
                paths = {*commit.records, *(revision.path for revision, _ in commit.revisions)}
                self._append(f"{self.clock()} {_state_of([new_clock])} {json.dumps([*paths])}\n")
            elif commit.records:
                self.remove()

    def _append(self, line: str) -> None:
        with open(os.open(self._derived.path(self._name), _APPEND), "wb") as file:
            file.write(line.encode())
            is_full = os.fstat(file.fileno()).st_size + len(line) > _MOST_BYTES
        if is_full:
            self.remove()

    def start(self, clock: str) -> str:
        """Begin a new log, and return the position of `clock` in it. It is "" if that fails."""
        first_line = os.urandom(8).hex()
        try:
            self._derived.replace(self._name, f"{first_line}\n".encode(), durable=False)
        except (OSError, MemctlError):
            return ""
        return f"{first_line} {clock}"

    def remove(self) -> None:
        """Without a log, the next hook looks at every file."""
        with suppress(OSError, MemctlError):
            self._derived.remove(self._name)

    def since(self, position: str) -> tuple[set[str], str] | None:
        """Return the paths written since a position, and the present one. None if it is unknown."""
        first_line, _, then = position.partition(" ")
        now = self.clock()
        try:
            lines = (self._derived.content(self._name, _MOST_BYTES) or b"").decode().splitlines()
            if lines[:1] != [first_line]:
                return None
            paths = _paths_between(lines[1:], then, now)
        except (OSError, MemctlError, ValueError, TypeError, RecursionError):
            return None
        if paths is None:
            return None
        return paths, f"{first_line} {now}"


def _paths_between(lines: list[str], then: str, now: str) -> set[str] | None:
    """A commit that failed has a line too. Its paths are looked at in vain, which does no harm."""
    paths: set[str] = set()
    if then == now:
        return paths
    reached = {then}
    for line in lines:
        found, left, touched = line.split(" ", 2)
        if found in reached:
            reached.add(left)
            paths.update(map(str, json.loads(touched)))
    if now not in reached:
        return None
    return paths


def _state_of(clock_files: list[str]) -> str:
    return digest(ascii(sorted(clock_files)))[:16]
