"""The file backend: one scope as a folder of Markdown files."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Protocol, TypeVar

from memctl import locate
from memctl.model import encoding
from memctl.model.document import unix_lines
from memctl.model.errors import InvalidPath, InvalidRecord, LockTimeout
from memctl.model.hints import Command, Message
from memctl.model.revision import Revision, digest
from memctl.storage import Clock, Commit, Conflict, Overtaken, RecordFile, twin_error
from memctl.storage.disk import Folder
from memctl.storage.files import git, journal, revisions, scan
from memctl.storage.files.journal import LOCAL, Step

T = TypeVar("T")

_CLOCK = ".clock"
_TICK = re.compile(r"([0-9]{1,15})-([0-9]{0,15})-[0-9a-f]+")


class Surroundings(Protocol):
    """What a scope needs from the store that it is in."""

    def prepare_for_new_scope(self) -> None: ...

    def protect(self) -> None: ...

    def as_git_sees(self, folder: Folder) -> str: ...


class FileScope:
    index_folder: Folder | None = None

    def __init__(self, folder: Folder, lock_seconds: int, store: Surroundings | None) -> None:
        """Without a store it can only be read."""
        self.folder, self._lock_seconds, self._store = folder, lock_seconds, store
        self._locked = False

    def get(self, path: str) -> RecordFile | None:
        found = self.folder.read(path)
        return _record_file(*found) if found else None

    def touched(self, path: str) -> tuple[datetime, bool]:
        # A missing file has no time of its own, but removing it changed its folder.
        places = locate.ancestors(os.path.join(self.folder.top, path))
        status = os.stat(next(filter(os.path.exists, places)))
        try:
            last = os.stat(self.folder.path(_CLOCK)).st_mtime_ns
        except FileNotFoundError:
            last = 0
        return _modified(status), max(status.st_mtime_ns, status.st_ctime_ns) > last

    def scan(self) -> dict[str, int]:
        return scan.change_marks(self.folder.path())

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
        assert self._store
        top = self._store.as_git_sees(self.folder)
        if paths is None:
            return git.has_copy([top])
        names = [*paths, *map(revisions.home, paths)]
        return bool(names) and git.has_copy([os.path.join(top, name) for name in names])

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
        assert self._store
        if not self._locked:
            self._store.prepare_for_new_scope()
            self.folder.make()
            raise Conflict
        self._store.protect()
        self._refuse_twins([path for path, text in commit.records.items() if text is not None])
        old = self._expected_files(commit)
        steps = self._steps(commit, old)
        if commit.clock:
            steps += self._clock_steps(commit.clock)
        overtaken = [name for name in journal.run(self.folder, steps) if name in commit.records]
        if overtaken:
            raise Overtaken({path: _text_of(old[path]) for path in overtaken})

    def steps(self, commit: Commit) -> list[Step]:
        """The files that a commit writes or removes, apart from the clock."""
        return self._steps(commit, self._expected_files(commit))

    def _expected_files(self, commit: Commit) -> dict[str, bytes | None]:
        """The bytes of each record that the commit depends on. Raises Conflict if one changed."""
        old: dict[str, bytes | None] = {}
        for path, expected in commit.expected.items():
            found = self.folder.read(path)
            if (_record_file(*found).digest if found else None) != expected:
                raise Conflict
            old[path] = found[0] if found else None
        return old

    def _steps(self, commit: Commit, old: dict[str, bytes | None]) -> list[Step]:
        """History goes first, so that no reader meets a text whose revision is missing."""
        steps = [
            Step(revisions.file_name(revision), revisions.serialise(revision, text))
            for revision, text in (*commit.rewritten, *commit.revisions)
        ]
        steps += [Step(revisions.file_name(revision), None) for revision in commit.erase]
        steps += [
            Step(name, text.encode() if isinstance(text, str) else text)
            for name, text in commit.notes.items()
        ]
        return steps + self._record_steps(commit, old)

    def _record_steps(self, commit: Commit, old: dict[str, bytes | None]) -> list[Step]:
        moved = {revision.path: revision.moved for revision, _ in commit.revisions}
        steps = []
        for path, text in commit.records.items():
            like = old[path] or old.get(moved.get(path) or "") or b""
            data = None if text is None else encoding.encode(text, like)
            steps.append(Step(path, data, journal.fingerprint(old[path])))
        return sorted(steps, key=lambda step: step.data is None)

    def _clock_steps(self, clock: Clock) -> list[Step]:
        """The clock is an empty file named for the count, so git joins two without a conflict."""
        turn = "" if clock.turn is None else clock.turn
        new = Step(f"{_CLOCK}/{clock.step}-{turn}-{os.urandom(4).hex()}", b"")
        return [new, *(Step(f"{_CLOCK}/{name}", None) for name in self.folder.names(_CLOCK))]

    def _refuse_twins(self, paths: list[str]) -> None:
        seen: dict[str, dict[str, str]] = {}
        for steps in (path.split("/") for path in paths):
            for count in range(1, len(steps) + 1):
                if twin := self.folder.twin("/".join(steps[:count]), seen):
                    raise twin_error("/".join([*steps[: count - 1], twin, *steps[count:]]))
                if os.path.isfile(self.folder.path(above := "/".join(steps[: count - 1]))):
                    hint = Message("choose another folder; see ", Command("list"))
                    raise InvalidPath(f"{above} is a file, not a folder", hint)


def _record_file(data: bytes, status: os.stat_result) -> RecordFile:
    try:
        text, fault = encoding.decode(data), None
    except InvalidRecord as error:  # history keeps the bytes, so they survive a replacement
        text, fault = unix_lines(data.decode(errors="surrogateescape")), error
    return RecordFile(text, digest(text), len(data), _modified(status), fault)


def _text_of(data: bytes | None) -> str | None:
    if data is None:
        return None
    try:
        return encoding.decode(data)
    except InvalidRecord:
        return None


def _modified(status: os.stat_result) -> datetime:
    return datetime.fromtimestamp(min(max(status.st_mtime, 0), 2**34), UTC)
