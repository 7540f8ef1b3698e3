"""The file backend: one scope as a folder of Markdown files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import TypeVar

from memctl import locate
from memctl.backend import (
    Clock,
    Commit,
    Conflict,
    Stored,
    encoding,
    journal,
    layout,
    revisions,
    scan,
)
from memctl.backend.disk import Folder
from memctl.backend.journal import LOCAL, Step
from memctl.errors import InvalidPath, InvalidRecord, LockTimeout, shell_word
from memctl.model.document import unix_lines
from memctl.model.revision import Revision, digest

T = TypeVar("T")

_CLOCK = ".clock"
_TICK = re.compile(r"([0-9]{1,15})-([0-9]{0,15})-[0-9a-f]+")


class FileBackend:
    """One instance serves one thread."""

    def __init__(self, root: str, scope: str, lock_seconds: int) -> None:
        self.folder = Folder(root, scope)
        self._lock_seconds = lock_seconds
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
        return found

    @contextmanager
    def lock(self) -> Iterator[None]:
        """A scope that does not exist has no lock yet, so that a refused write creates nothing."""
        import locket

        if self._locked or not os.path.isdir(self.folder.path()):
            yield
            return
        self.folder.make(LOCAL)
        path = self.folder.path(f"{LOCAL}/lock")
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        lock = locket.lock_file(path, timeout=self._lock_seconds, retry_period=0.003)
        try:
            lock.acquire()
        except locket.LockError:
            message = f"another process has held {path} for {self._lock_seconds} seconds"
            hint = "try again; the lock ends with its process. `memctl doctor` checks the store"
            raise LockTimeout(message, hint) from None
        try:
            self._locked = True
            journal.recover(self.folder)
            yield
        finally:
            self._locked = False
            lock.release()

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
            layout.create(self.folder.root)
            self.folder.make()
            raise Conflict
        # History goes first, so that no reader meets a text whose revision is missing.
        steps = [
            Step(revisions.file_name(revision), revisions.serialise(revision, text))
            for revision, text in commit.revisions
        ]
        steps += [Step(revisions.file_name(revision), None) for revision in commit.erase]
        steps += [
            Step(name, text.encode() if isinstance(text, str) else text)
            for name, text in commit.notes.items()
        ]
        steps += self._record_steps(commit)
        if commit.clock:
            # An empty file named for the count: git can join two clocks without a conflict.
            step, turn = commit.clock
            tick = f"{step}-{'' if turn is None else turn}-{os.urandom(4).hex()}"
            steps.append(Step(f"{_CLOCK}/{tick}", b""))
            steps += [Step(f"{_CLOCK}/{name}", None) for name in self.folder.names(_CLOCK)]
        journal.run(self.folder, steps)

    def _record_steps(self, commit: Commit) -> list[Step]:
        old: dict[str, bytes | None] = {}
        for path, expected in commit.expected.items():
            found = self.folder.read(path)
            if (_stored(*found).digest if found else None) != expected:
                raise Conflict
            old[path] = found[0] if found else None
        leaving = [path for path, text in commit.records.items() if text is None]
        steps = [Step(path, None, journal.fingerprint(old[path])) for path in leaving]
        seen: dict[str, dict[str, str]] = {}
        moved = {revision.path: revision.moved for revision, _ in commit.revisions}
        for path, text in commit.records.items():
            if text is not None:
                self._refuse_twins(path, seen)
                like = old[path] or old.get(moved.get(path) or "") or b""
                steps.insert(
                    0, Step(path, encoding.encode(text, like), journal.fingerprint(old[path]))
                )
        return steps

    def _refuse_twins(self, path: str, seen: dict[str, dict[str, str]]) -> None:
        steps = path.split("/")
        for count in range(1, len(steps) + 1):
            if twin := self.folder.twin("/".join(steps[:count]), seen):
                raise twin_error("/".join([*steps[: count - 1], twin, *steps[count:]]))
            above = self.folder.path("/".join(steps[: count - 1]))
            if os.path.isfile(above):
                message = f"{'/'.join(steps[: count - 1])} is a file, not a folder"
                raise InvalidPath(message, "choose another folder; see `memctl list`")


def twin_error(existing: str) -> InvalidPath:
    message = f"the path differs from {existing} only in case or Unicode form"
    return InvalidPath(message, f"use that spelling: `memctl read {shell_word(existing)}`")


def _stored(data: bytes, status: os.stat_result) -> Stored:
    try:
        text, fault = encoding.decode(data), None
    except InvalidRecord as error:  # history keeps the bytes, so they survive a replacement
        text, fault = unix_lines(data.decode(errors="surrogateescape")), error
    return Stored(text, digest(text), len(data), _modified(status), fault)


def _modified(status: os.stat_result) -> datetime:
    return datetime.fromtimestamp(min(max(status.st_mtime, 0), 2**34), UTC)
