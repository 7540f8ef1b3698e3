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
from contextlib import contextmanager, suppress

from memctl.model.errors import LockTimeout, MemctlError
from memctl.storage.disk import Folder, remove_tree, sync_all
from memctl.storage.files import journal
from memctl.storage.files.journal import JOB, LOCAL, Step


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
def opened(scope: Folder) -> Iterator[JobFolder]:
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
