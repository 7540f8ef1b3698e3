"""Stage a large commit without the scope's lock, in a folder of its own in `.local/`.

    .local/job-ID/lock           is held for as long as the job's process lives
    .local/job-ID/undisturbed    is removed by each other commit before it changes anything
    .local/job-ID/files/         has the new files, laid out as they will be in the scope
    .local/job-ID/removed/       gets the files that the commit removes, until the lock is free

The journal moves the files into place. A folder that the scope lacks is moved in one step.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import Protocol

from memctl.model.errors import LockTimeout, MemctlError
from memctl.storage import Commit
from memctl.storage.disk import Folder, remove_tree, sync_all
from memctl.storage.files import journal, layout
from memctl.storage.files.journal import JOB, LOCAL, Ready, Step


class ScopeOfJob(Protocol):
    """What a job needs from the `FileScope` that it changes."""

    folder: Folder

    def lock(self) -> AbstractContextManager[None]: ...

    def make(self) -> None: ...

    def refuse_twins(self, commit: Commit) -> None: ...

    def run_journal(
        self, commit: Commit, old: dict[str, bytes | None], steps: list[Step], ready: Ready
    ) -> None: ...


class FileJob:
    """`Job` says what each method does. A scope that does not exist yet is made by `stage`."""

    def __init__(self, scope: ScopeOfJob, cleanup: ExitStack) -> None:
        self._scope = scope
        self._cleanup = cleanup
        self._folder: JobFolder | None = None
        self._staged: tuple[Ready, dict[str, bytes | None]] | None = None
        self._began_late = False
        if os.path.isdir(scope.folder.path()):
            self._open()

    def _open(self) -> JobFolder:
        with self._scope.lock():
            self._folder = self._cleanup.enter_context(_opened(self._scope.folder))
        return self._folder

    def is_disturbed(self) -> bool:
        if self._folder is None:
            return self._has_content()
        return self._began_late or self._folder.is_disturbed()

    def _has_content(self) -> bool:
        return any(name != LOCAL for name in self._scope.folder.names())

    def stage(self, commit: Commit) -> None:
        folder = self._folder
        if folder is None:
            self._scope.make()
            folder = self._open()
            # Another writer may have made the scope while this job's commit was prepared.
            self._began_late = self._has_content()
        self._scope.refuse_twins(commit)
        old = layout.expected_files(self._scope.folder, commit)
        steps = layout.steps(commit, old)
        journal.check_targets(self._scope.folder, steps)
        folder.stage(steps)
        self._staged = Ready(folder.files, steps, folder.bin), old

    def commit(self, commit: Commit) -> None:
        assert self._staged is not None, "`stage` comes first"
        ready, old = self._staged
        if self.is_disturbed():
            self._scope.refuse_twins(commit)
        # The journal compares the records that change. The others may have been edited too.
        only_read = {
            path: digest for path, digest in commit.expected.items() if path not in commit.records
        }
        layout.expected_files(self._scope.folder, Commit(expected=only_read))
        self._scope.run_journal(commit, old, [], ready)


class JobFolder:
    def __init__(self, scope: Folder, name: str) -> None:
        self._scope = scope
        self._name = name
        self.files = f"{name}/files"
        self.bin = f"{name}/removed"

    def is_disturbed(self) -> bool:
        return not os.path.lexists(self._scope.path(f"{self._name}/undisturbed"))

    def stage(self, steps: Sequence[Step]) -> None:
        """Write the new content of each step, and wait until the drive has it."""
        contents = {step.name: step.data for step in steps if step.data is not None}
        os.mkdir(self._scope.path(self.bin), 0o700)
        folders = [self._scope.path(LOCAL), self._scope.path(self._name)]
        for folder in sorted(_folders_above(contents)):
            folders.append(self._scope.path(f"{self.files}/{folder}"))
            os.mkdir(folders[-1], 0o700)
        files = []
        for name, data in contents.items():
            files.append(self._scope.write(f"{self.files}/{name}", data, durable=False))
        sync_all(files, folders)


def _folders_above(names: Iterable[str]) -> set[str]:
    """Return every folder that is needed for these files. The top one has the empty name."""
    folders = {""}
    for name in names:
        while (name := name.rpartition("/")[0]) not in folders:
            folders.add(name)
    return folders


@contextmanager
def _opened(scope: Folder) -> Iterator[JobFolder]:
    """Make a job's folder, and remove it afterwards. The caller has the scope's lock at first."""
    name = f"{JOB}{os.urandom(4).hex()}"
    try:
        with scope.locked(f"{name}/lock", 0):
            scope.write(f"{name}/undisturbed", b"", durable=False)
            yield JobFolder(scope, name)
    finally:
        # A commit that failed half-way still needs the files. The next one to lock clears them.
        with suppress(OSError, MemctlError):
            if not journal.needs(scope, name):
                remove_tree(scope.path(name))


def disturb(scope: Folder) -> None:
    """Let each job know that the scope is about to change."""
    for name in journal.job_folders(scope):
        with suppress(MemctlError):
            scope.remove(f"{name}/undisturbed")


def clear_abandoned(scope: Folder) -> None:
    """Remove the folders of jobs whose process has gone. The journal must be finished first."""
    for name in journal.job_folders(scope):
        if not _is_running(scope, name):
            with suppress(OSError, MemctlError):
                remove_tree(scope.path(name))


def _is_running(scope: Folder, name: str) -> bool:
    try:
        with scope.locked(f"{name}/lock", 0):
            return False
    except LockTimeout:
        return True
    except (OSError, MemctlError):
        return False
