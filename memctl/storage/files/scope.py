"""One scope as a folder of Markdown files. `ScopeStorage` says what each method does."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from typing import Protocol, TypeVar

from memctl import locate
from memctl.model import encoding
from memctl.model.errors import InvalidPath, InvalidRecord, LockTimeout, MemctlError
from memctl.model.hints import Command, Message
from memctl.model.revision import DAMAGED, Revision
from memctl.model.sidefiles import CLOCK, LOCK
from memctl.storage import Clock, Commit, Conflict, Job, Overtaken, RecordFile, twin_error
from memctl.storage.disk import Folder, TwinFinder
from memctl.storage.files import jobs, journal, layout, revisions, scan, turns
from memctl.storage.files.journal import Ready, Step
from memctl.storage.files.write_log import WriteLog

T = TypeVar("T")

_READS_WITHOUT_LOCK = 2
_CLOCK_FILE = re.compile(r"(?P<step>[0-9]{1,15})-(?P<turn>[0-9]{0,15})-[0-9a-f]+")


class EnclosingStore(Protocol):
    """What a scope needs from the `FileStorage` that it is in."""

    def prepare_for_new_scope(self) -> None: ...

    def protect(self) -> None: ...

    def as_git_sees(self, folder: Folder) -> str: ...


class FileScope:
    index_folder: Folder | None = None

    def __init__(self, folder: Folder, lock_seconds: int, store: EnclosingStore) -> None:
        self.folder = folder
        self._lock_seconds = lock_seconds
        self._store = store
        self._locked = False
        self._looked_for_jobs = False

    def get(self, path: str) -> RecordFile | None:
        found = self.folder.read(path)
        if found is None:
            return None
        data, status = found
        return layout.record_file(data, layout.file_time(status.st_mtime))

    def scan(self) -> dict[str, int]:
        return scan.change_marks(self.folder.path())

    def scan_paths(self, paths: set[str]) -> dict[str, int]:
        """Return the part of `scan` that is about these paths."""
        return scan.change_marks_at(self.folder, paths)

    @property
    def write_log(self) -> WriteLog:
        return WriteLog(self.folder, self.index_folder or Folder(self.folder.root, locate.INDEX))

    def touched(self, path: str) -> tuple[datetime, bool]:
        # A missing file has no time of its own, but removing it changed its folder.
        places = locate.ancestors(os.path.join(self.folder.top, path))
        status = os.stat(next(filter(os.path.exists, places)))
        try:
            last_commit = os.stat(self.folder.path(CLOCK)).st_mtime_ns
        except FileNotFoundError:
            last_commit = 0
        is_after_last_commit = max(status.st_mtime_ns, status.st_ctime_ns) > last_commit
        return layout.file_time(status.st_mtime), is_after_last_commit

    def head(self, path: str, digest: str | None) -> Revision | None:
        return revisions.head(self.folder, path, digest)

    def history(self, path: str | None = None) -> Iterator[Revision]:
        return revisions.history(self.folder, path)

    def text(self, revision: Revision) -> str | None:
        return revisions.read_text(self.folder, revision)

    def history_mark(self) -> str:
        """Return a mark that changes whenever history does.

        The clock's files have random names, so no commit here or elsewhere keeps them.
        """
        from memctl.storage.files import history_marks

        with suppress(MemctlError, OSError):
            return history_marks.of_whole(self.folder)
        return ""

    def places(self) -> list[str]:
        with suppress(MemctlError, OSError):
            return revisions.places(self.folder)
        return []

    def place_marks(self, long: Container[str]) -> dict[str, int]:
        from memctl.storage.files import history_marks

        with suppress(MemctlError, OSError):  # `doctor` reports a link or a closed folder
            return history_marks.of_places(self.folder, long)
        return {}

    def history_at(self, places: Sequence[str]) -> Iterator[Revision]:
        for place in places:
            with suppress(MemctlError, OSError):
                yield from revisions.at_place(self.folder, place)

    def revision(self, place: str, number: int, version: str) -> Revision | None:
        found = revisions.one(self.folder, place, number, version)
        if found.op == DAMAGED:
            return None
        return found

    def clock(self) -> Clock:
        """Return the scope's counts of steps and turns.

        After a merge in git there are several clock files. The highest counts apply.
        """
        steps, turns = [], []
        for name in self.folder.names(CLOCK):
            if counts := _CLOCK_FILE.fullmatch(name):
                steps.append(int(counts["step"]))
                if counts["turn"]:
                    turns.append(int(counts["turn"]))
        return Clock(max(steps, default=0), max(turns, default=None))

    def note(self, name: str) -> str | None:
        data = self.folder.content(name)
        if data is None:
            return None
        return encoding.decode(data)

    def blob(self, name: str, most: int) -> bytes | None:
        return self.folder.content(name, most)

    def notes(self, folder: str) -> list[str]:
        return sorted(self.folder.names(folder))

    def names(self) -> list[str]:
        top = self.folder.path()
        found = scan.all_names(top, leaving_out=".git" if locate.is_shielded(top) else None)
        return [name for name in found if not _is_revision_or_staged(name)]

    def view(self, read: Callable[[], T]) -> T:
        """A reader waits for a commit that is under way, and reads again if one overlapped it.

        It reads under the lock only as a last resort, since a long read would hold up the writers.
        """
        self._clear_jobs_once()
        for _ in range(_READS_WITHOUT_LOCK):
            if journal.is_unfinished(self.folder) and not self._wait_for_commit():
                return read()  # a read-only store, or a stuck writer: each file is still whole
            before = self.folder.names(CLOCK)
            if journal.is_unfinished(self.folder):
                continue
            result = read()
            if not journal.is_unfinished(self.folder) and self.folder.names(CLOCK) == before:
                return result
        with suppress(OSError, LockTimeout), self.lock():
            return read()
        return read()

    def _clear_jobs_once(self) -> None:
        """A job that was killed has left texts behind, which go when the lock is next taken."""
        if not self._looked_for_jobs and journal.job_folders(self.folder):
            self._wait_for_commit()
        self._looked_for_jobs = True

    def _wait_for_commit(self) -> bool:
        """Taking the lock also finishes a commit that has crashed."""
        with suppress(OSError, LockTimeout), self.lock():
            return True
        return False

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Hold the scope's lock, and first finish a commit that has crashed.

        A scope that does not exist has no lock yet, so that a refused write creates nothing.
        """
        if self._locked or not os.path.isdir(self.folder.path()):
            yield
            return
        with turns.taken(self.folder.top), self.folder.locked(LOCK, self._lock_seconds):
            try:
                self._locked = True
                journal.recover(self.folder)
                jobs.clear_abandoned(self.folder)
                yield
            finally:
                self._locked = False

    def commit(self, commit: Commit) -> None:
        if not self._locked:
            # The scope is new. Once it has a folder, the caller's next attempt gets the lock.
            self.make()
            raise Conflict
        self.refuse_twins(commit)
        old = layout.expected_files(self.folder, commit)
        self.run_journal(commit, old, layout.steps(commit, old))

    @contextmanager
    def job(self) -> Iterator[Job]:
        with ExitStack() as cleanup:
            yield jobs.FileJob(self, cleanup)

    def make(self) -> None:
        self._store.prepare_for_new_scope()
        self.folder.make()

    def run_journal(
        self,
        commit: Commit,
        old: dict[str, bytes | None],
        steps: list[Step],
        ready: Ready | None = None,
    ) -> None:
        """Take the steps of a commit, and those of its clock. `old` has the expected files."""
        self._store.protect()
        jobs.disturb(self.folder)
        new_clock = None
        if commit.clock:
            clock_steps = self._clock_steps(commit.clock)
            new_clock = clock_steps[0].name.removeprefix(f"{CLOCK}/")
            steps = steps + clock_steps
        if any(revision.is_purge for revision, _ in commit.revisions):
            from memctl.storage.files import purge_marks

            steps = steps + purge_marks.steps(self.folder, commit)
        self.write_log.add(commit, new_clock)
        late = journal.run(self.folder, steps, ready)
        overtaken = [name for name in late if name in commit.records]
        if overtaken:
            raise Overtaken({path: _text_of(old[path]) for path in overtaken})

    def _clock_steps(self, clock: Clock) -> list[Step]:
        """The clock is an empty file named for the counts, so git joins two without a conflict."""
        turn = "" if clock.turn is None else clock.turn
        new = Step(f"{CLOCK}/{clock.step}-{turn}-{os.urandom(4).hex()}", b"")
        removals = [Step(f"{CLOCK}/{name}", None) for name in self.folder.names(CLOCK)]
        return [new, *removals]

    def refuse_twins(self, commit: Commit) -> None:
        """Refuse a path if one of its parts exists in another spelling, or is not a folder."""
        twins = TwinFinder(self.folder)
        folders_seen = set()
        for path, text in commit.records.items():
            if text is None:
                continue
            parts = path.split("/")
            for depth in range(1, len(parts) + 1):
                name = "/".join(parts[:depth])
                if name in folders_seen:
                    continue
                if twin := twins.find(name):
                    raise twin_error("/".join([*parts[: depth - 1], twin, *parts[depth:]]))
                if name != path:
                    self._refuse_file_as_folder(name)
                    folders_seen.add(name)

    def _refuse_file_as_folder(self, name: str) -> None:
        if os.path.isfile(self.folder.path(name)):
            hint = Message("choose another folder; see ", Command("list"))
            raise InvalidPath(f"{name} is a file, not a folder", hint)

    def generation(self) -> int:
        """A clone gives the config a new time of change, so an index in a clone is never used."""
        try:
            return os.stat(os.path.join(self.folder.root, locate.CONFIG)).st_ctime_ns
        except FileNotFoundError:
            return 0

    def is_in_git(self, paths: Sequence[str] | None) -> bool:
        from memctl.storage.files import git

        top = self._store.as_git_sees(self.folder)
        if paths is None:
            return git.has_copy([top])
        if not paths:
            return False
        names = [*paths, *map(revisions.folder_of, paths)]
        return git.has_copy([os.path.join(top, name) for name in names])


def _is_revision_or_staged(name: str) -> bool:
    return revisions.is_file_name(name) or name.startswith(journal.JOB)


def _text_of(data: bytes | None) -> str | None:
    if data is None:
        return None
    try:
        return encoding.decode(data)
    except InvalidRecord:
        return None
