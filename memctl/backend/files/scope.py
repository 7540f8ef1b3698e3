"""The file backend: one scope as a folder of Markdown files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import TypeVar

from memctl import locate
from memctl.backend import Clock, Commit, Conflict, Stored, encoding, twin_error
from memctl.backend.disk import Folder
from memctl.backend.files import journal, revisions, scan
from memctl.backend.files.journal import LOCAL, Step
from memctl.errors import InvalidPath, InvalidRecord, LockTimeout
from memctl.model.document import unix_lines
from memctl.model.revision import Revision, digest

T = TypeVar("T")

_CLOCK = ".clock"
_TICK = re.compile(r"([0-9]{1,15})-([0-9]{0,15})-[0-9a-f]+")


class FileBackend:
    def __init__(self, folder: Folder, lock_seconds: int, create: Callable[[], object]) -> None:
        self.folder, self._lock_seconds, self._create_store = folder, lock_seconds, create
        self._locked = False

    def get(self, path: str) -> Stored | None:
        found = self.folder.read(path)
        return _stored(*found) if found else None

    def touched(self, path: str) -> tuple[datetime, bool]:
        # A missing file has no time of its own, but removing it changed its folder.
        places = locate.ancestors(os.path.join(self.folder.top, path))
        status = os.stat(next(filter(os.path.exists, places)))
        try:
            last = os.stat(self.folder.path(_CLOCK)).st_mtime_ns
        except FileNotFoundError:
            last = 0
        return _modified(status), max(status.st_mtime_ns, status.st_ctime_ns) > last

    def stamps(self) -> dict[str, int]:
        return scan.stamps(self.folder.path())

    def head(self, path: str, digest: str | None) -> Revision | None:
        return revisions.head(self.folder, path, digest)

    def history(self, path: str | None = None) -> Iterator[Revision]:
        return revisions.history(self.folder, path)

    def text(self, revision: Revision) -> str | None:
        return revisions.read_text(self.folder, revision)

    def clock(self) -> Clock:
        ticks = [tick for name in self.folder.names(_CLOCK) if (tick := _TICK.fullmatch(name))]
        turn = max((int(tick[2]) for tick in ticks if tick[2]), default=None)
        return Clock(max((int(tick[1]) for tick in ticks), default=0), turn)

    def note(self, name: str) -> str | None:
        found = self.folder.read(name)
        return encoding.decode(found[0]) if found else None

    def blob(self, name: str, most: int) -> bytes | None:
        found = self.folder.read(name, most)
        return found[0] if found else None

    def notes(self, folder: str) -> list[str]:
        return sorted(self.folder.names(folder))

    def names(self) -> list[str]:
        found = []
        for place, folders, files in os.walk(top := self.folder.path()):
            links = [name for name in folders if os.path.islink(f"{place}/{name}")]
            found += [
                f"{place}/{name}"[len(top) + 1 :].replace(os.sep, "/") for name in files + links
            ]
        return [name for name in found if not revisions.is_file_name(name)]

    def generation(self) -> int:
        """A clone gives the config a new time of change, so it cannot ship an index."""
        with suppress(FileNotFoundError):
            return os.stat(os.path.join(self.folder.root, locate.CONFIG)).st_ctime_ns
        return 0

    def is_in_git(self, paths: Sequence[str] | None) -> bool:
        import subprocess

        if not os.path.isdir(top := self.folder.top) or not locate.checkout_of(top):
            return False
        names = ["."] if paths is None else [*paths, *map(revisions.home, paths)]
        for command in (["ls-files"], ["log", "--all", "--reflog", "-1", "--format=%h"]):
            git = ["git", "-c", "core.fsmonitor=", "--literal-pathspecs", *command, "--", *names]
            with suppress(OSError):
                if subprocess.run(git, cwd=top, capture_output=True).stdout:
                    return True
        return False

    @contextmanager
    def lock(self) -> Iterator[None]:
        """A scope that does not exist has no lock yet, so that a refused write creates nothing."""
        if self._locked or not os.path.isdir(self.folder.path()):
            yield
            return
        with self.folder.locked(f"{LOCAL}/lock", self._lock_seconds):
            try:
                self._locked = True
                journal.recover(self.folder)
                yield
            finally:
                self._locked = False

    def view(self, read: Callable[[], T]) -> T:
        """Readers take the lock only if a commit is under way, crashed or overlapped them."""
        before = self.folder.names(_CLOCK)
        if not journal.is_unfinished(self.folder):
            result = read()
            if not journal.is_unfinished(self.folder) and self.folder.names(_CLOCK) == before:
                return result
        with suppress(OSError, LockTimeout), self.lock():
            return read()
        return read()  # a read-only store, or a stuck writer: each file is still whole

    def commit(self, commit: Commit) -> None:
        if not self._locked:
            self._create_store()
            self.folder.make()
            raise Conflict
        self._refuse_twins([path for path, text in commit.records.items() if text is not None])
        steps = self.steps(commit)
        if commit.clock:
            # An empty file named for the count: git can join two clocks without a conflict.
            step, turn = commit.clock
            tick = f"{step}-{'' if turn is None else turn}-{os.urandom(4).hex()}"
            steps.append(Step(f"{_CLOCK}/{tick}", b""))
            steps += [Step(f"{_CLOCK}/{name}", None) for name in self.folder.names(_CLOCK)]
        journal.run(self.folder, steps)

    def steps(self, commit: Commit) -> list[Step]:
        """History goes first, so that no reader meets a text whose revision is missing."""
        steps = [
            Step(revisions.file_name(revision), revisions.serialise(revision, text))
            for revision, text in commit.revisions
        ]
        steps += [Step(revisions.file_name(revision), None) for revision in commit.erase]
        steps += [
            Step(name, text.encode() if isinstance(text, str) else text)
            for name, text in commit.notes.items()
        ]
        return steps + self._record_steps(commit)

    def _record_steps(self, commit: Commit) -> list[Step]:
        old: dict[str, bytes | None] = {}
        for path, expected in commit.expected.items():
            found = self.folder.read(path)
            if (_stored(*found).digest if found else None) != expected:
                raise Conflict
            old[path] = found[0] if found else None
        moved = {revision.path: revision.moved for revision, _ in commit.revisions}
        steps = []
        for path, text in commit.records.items():
            like = old[path] or old.get(moved.get(path) or "") or b""
            data = None if text is None else encoding.encode(text, like)
            steps.append(Step(path, data, journal.fingerprint(old[path])))
        return sorted(steps, key=lambda step: step.data is None)

    def _refuse_twins(self, paths: list[str]) -> None:
        seen: dict[str, dict[str, str]] = {}
        for steps in (path.split("/") for path in paths):
            for count in range(1, len(steps) + 1):
                if twin := self.folder.twin("/".join(steps[:count]), seen):
                    raise twin_error("/".join([*steps[: count - 1], twin, *steps[count:]]))
                if os.path.isfile(self.folder.path(above := "/".join(steps[: count - 1]))):
                    hint = "choose another folder; see `memctl list`"
                    raise InvalidPath(f"{above} is a file, not a folder", hint)


def _stored(data: bytes, status: os.stat_result) -> Stored:
    try:
        text, fault = encoding.decode(data), None
    except InvalidRecord as error:  # history keeps the bytes, so they survive a replacement
        text, fault = unix_lines(data.decode(errors="surrogateescape")), error
    return Stored(text, digest(text), len(data), _modified(status), fault)


def _modified(status: os.stat_result) -> datetime:
    return datetime.fromtimestamp(min(max(status.st_mtime, 0), 2**34), UTC)
