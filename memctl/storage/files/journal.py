"""Change several files of a scope as one step that survives a crash.

New contents are staged in `.local/` beside a plan. Renaming the plan to `pending` is the
commit point: before it recovery discards everything, after it recovery finishes the job.
The caller holds the scope's lock throughout. A large commit brings its files ready-made, from
`jobs`.
"""

import errno
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from memctl.model.errors import MemctlError, StorageError
from memctl.model.hints import Command, Message
from memctl.model.revision import digest
from memctl.storage import Conflict
from memctl.storage.disk import Folder, make_folders, rename, sync_all, sync_folder

LOCAL = ".local"
_PLAN, _PENDING, _STAGED = f"{LOCAL}/plan", f"{LOCAL}/pending", f"{LOCAL}/staged-"
JOB = f"{LOCAL}/job-"
_SET_ASIDE = "damaged-journal-"
_LARGEST_PLAN = 1 << 30


class Step(NamedTuple):
    name: str
    data: bytes | None  # None removes the file
    over: str | None = None  # the fingerprint that the file must still have; None for any


class Planned(NamedTuple):
    """A step as the plan has it."""

    name: str
    writes: bool  # False removes the file
    over: str | None
    job: str | None = None  # the folder where a job has the new file; otherwise it is `staged-N`

    def to_json(self) -> list[object]:
        if self.writes and self.job:
            return [self.name, self.job, self.over]
        return [self.name, self.writes, self.over]


class Ready(NamedTuple):
    """Steps whose files a job has staged."""

    folder: str
    steps: Sequence[Step]
    bin: str  # removed files are moved here, since freeing their space can take long


def fingerprint(data: bytes | None) -> str:
    return "absent" if data is None else digest(data.decode("latin-1"))


def is_unfinished(folder: Folder) -> bool:
    return any(f"{LOCAL}/{name}" in (_PLAN, _PENDING) for name in folder.names(LOCAL))


def job_folders(folder: Folder) -> list[str]:
    names = (f"{LOCAL}/{name}" for name in folder.names(LOCAL))
    return [name for name in names if name.startswith(JOB)]


def needs(folder: Folder, job: str) -> bool:
    """Tell whether a commit that is past its commit point takes files from this job's folder."""
    return job.encode() in (folder.content(_PENDING, _LARGEST_PLAN) or b"")


def damaged(folder: Folder) -> list[str]:
    """The journals that were cut short after their commit point, so that none can be finished."""
    found = [f"{LOCAL}/{name}" for name in folder.names(LOCAL) if name.startswith(_SET_ASIDE)]
    pending = folder.content(_PENDING, _LARGEST_PLAN)
    if pending is not None and _parse(pending) is None:
        found.append(_PENDING)
    return found


def check_targets(folder: Folder, steps: Sequence[Step]) -> None:
    """Whatever would stop a rename has to show while giving up is still possible."""
    folders = _KnownFolders(folder)
    parents = set()
    for step in steps:
        parent = step.name.rpartition("/")[0]
        missing = folders.first_missing(parent)
        if missing is not None:
            parent = missing.rpartition("/")[0]
        if step.data is not None:
            _check_way(folder, step.name, missing)
        if step.data is not None or missing is None:
            parents.add(parent)
    for parent in map(folder.path, parents):
        if not os.access(parent, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), parent)


def _check_way(folder: Folder, name: str, missing: str | None) -> None:
    """Refuse a symlink in the file's place, and a file in the place of one of its folders."""
    if missing is None:
        folder.path(name)
    elif os.path.lexists(folder.path(missing)):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), folder.path(missing))


class _KnownFolders:
    """Remembers which of a scope's folders exist, as many steps share a few."""

    def __init__(self, scope: Folder) -> None:
        self._scope = scope
        self._first_missing: dict[str, str | None] = {"": None}

    def first_missing(self, name: str) -> str | None:
        """Return the highest folder on the way to `name` that did not exist when first asked."""
        if name not in self._first_missing:
            missing = self.first_missing(name.rpartition("/")[0])
            if missing is None and not os.path.isdir(self._scope.path(name)):
                missing = name
            self._first_missing[name] = missing
        return self._first_missing[name]


def run(folder: Folder, steps: Sequence[Step], ready: Ready | None = None) -> list[str]:
    """Apply `steps` in order. Raises Conflict if a person changed one of the files first.

    The steps that are `ready` come before them. Returns the files that a person changed just after
    the commit point. Those stay as they are.
    """
    plan = _plan_of(ready)
    first = len(plan)
    plan += [Planned(step.name, step.data is not None, step.over) for step in steps]
    try:
        folder.write(_PLAN, json.dumps([step.to_json() for step in plan]).encode())
        check_targets(folder, steps)
        _stage(folder, steps, first)
        if not _are_untouched(folder, plan):
            raise Conflict
        rename(folder.path(_PLAN), folder.path(_PENDING))
    except BaseException:
        with suppress(OSError, MemctlError):
            recover(folder)
        raise
    try:
        sync_folder(folder.path(LOCAL))
        return _finish(folder, plan, ready.bin if ready else None)
    except OSError as error:
        message = f"the change is recorded but not yet in place: {error.strerror}"
        hint = Message(
            "mend the disk, then run ", Command("list"), ": the next command completes the change"
        )
        raise StorageError(message, hint) from error


def _plan_of(ready: Ready | None) -> list[Planned]:
    if ready is None:
        return []
    return [
        Planned(step.name, step.data is not None, step.over, ready.folder) for step in ready.steps
    ]


def _stage(folder: Folder, steps: Sequence[Step], first: int) -> None:
    """Write each new content to `staged-N`, and make the folder that it is meant for."""
    files = []
    made: set[str] = set()
    parents = set()
    for number, step in enumerate(steps, first):
        if step.data is not None:
            parents.add(step.name.rpartition("/")[0])
            files.append(folder.write(f"{_STAGED}{number}", step.data, durable=False))
    for parent in parents:
        make_folders(folder.path(parent), made)
    sync_all(files, made)


def _are_untouched(folder: Folder, plan: Sequence[Planned]) -> bool:
    folders = _KnownFolders(folder)
    for name, _, over, _ in plan:
        if over is None:
            continue
        if over == fingerprint(None) and folders.first_missing(name.rpartition("/")[0]):
            continue
        if not _is_untouched(folder, name, over):
            return False
    return True


def recover(folder: Folder) -> None:
    """Finish a commit that was past its commit point, or discard one that was not."""
    pending = folder.content(_PENDING, _LARGEST_PLAN)
    if pending is not None:
        plan = _parse(pending)
        if plan is None:
            _set_aside(folder)
        else:
            _finish(folder, plan)
        return
    uncommitted = folder.content(_PLAN, _LARGEST_PLAN)
    if uncommitted is not None:
        # If it was cut short while it was written, nothing else had happened yet.
        _clean(folder, [step.name for step in _parse(uncommitted) or []], _PLAN)


def _parse(data: bytes) -> list[Planned] | None:
    plan = []
    try:
        for name, source, over in json.loads(data):
            step = Planned(str(name), bool(source), over)
            if isinstance(source, str) and source.startswith(JOB):
                step = step._replace(job=source)
            plan.append(step)
    except (ValueError, TypeError, RecursionError):
        return None
    if any(step.writes and _is_in_repository(step.name) for step in plan):
        return None
    return plan


def _is_in_repository(name: str) -> bool:
    """Tell whether a file system could take a part of the name for `.git`.

    A clone can bring a plan, but git never checks out such a name: its config can name commands.
    """
    for part in name.split("/"):
        plain = "".join(filter(str.isascii, part)).lower().rstrip(". ")
        is_short_name = os.name == "nt" and plain == "git~1"
        if plain == ".git" or is_short_name:
            return True
    return False


def _set_aside(folder: Folder) -> None:
    """Keep a damaged journal and its staged texts for a person. `doctor` points to them."""
    aside = f"{LOCAL}/{_SET_ASIDE}{os.urandom(4).hex()}"
    folder.make(aside)
    staged = [name for name in folder.names(LOCAL) if f"{LOCAL}/{name}".startswith((_STAGED, JOB))]
    for name in (*staged, "pending"):
        rename(f"{folder.path(LOCAL)}/{name}", f"{folder.path(aside)}/{name}")


class _Placing:
    """Takes the steps of a plan that is past its commit point. Each may have been taken before."""

    def __init__(self, scope: Folder, bin: str | None) -> None:
        self._scope = scope
        self._bin = scope.path(bin) if bin else None
        self._folders = _KnownFolders(scope)
        self._moved_whole: set[str] = set()
        self.changed_folders: set[str] = set()

    def take(self, number: int, step: Planned) -> bool:
        """False if a person's later edit has overtaken the step."""
        parent = step.name.rpartition("/")[0]
        if step.writes and step.job and self._move_new_folder(step.job, parent):
            return True
        self.changed_folders.add(parent)
        if not step.writes:
            return self._remove(number, step)
        if step.job:
            return self._replace(step, f"{step.job}/{step.name}")
        return self._replace(step, f"{_STAGED}{number}")

    def _move_new_folder(self, job: str, parent: str) -> bool:
        """If the scope lacks a file's folder, give it the job's, with all that is in it."""
        missing = self._folders.first_missing(parent)
        if missing is None:
            return False
        if missing not in self._moved_whole:
            try:
                os.rename(self._scope.path(f"{job}/{missing}"), self._scope.path(missing))
            except OSError:  # such as when a person has just made the folder
                return False
            self._moved_whole.add(missing)
            self.changed_folders.add(missing.rpartition("/")[0])
        return True

    def _replace(self, step: Planned, source: str) -> bool:
        staged = self._scope.path(source)
        if not os.path.isfile(staged):
            return True  # it was done before a crash
        parent = step.name.rpartition("/")[0]
        if self._folders.first_missing(parent):
            self._scope.make(parent)
        is_untouched = partial(_is_untouched, self._scope, step.name, step.over)
        return rename(staged, self._scope.path(step.name), is_untouched)

    def _remove(self, number: int, step: Planned) -> bool:
        if not _is_untouched(self._scope, step.name, step.over):
            return not os.path.lexists(self._scope.path(step.name))
        if self._bin:
            self._scope.remove(step.name, into=f"{self._bin}/{number}")
        else:
            self._scope.remove(step.name)
        return True


def _finish(folder: Folder, plan: Sequence[Planned], bin: str | None = None) -> list[str]:
    placing = _Placing(folder, bin)
    overtaken = []
    for number, step in enumerate(plan):
        try:
            is_done = placing.take(number, step)
        except MemctlError:  # such as a symlink that now stands in the way
            is_done = False
        if not is_done:
            overtaken.append(step.name)
    changed: list[str] = []
    for name in placing.changed_folders:
        with suppress(MemctlError):
            changed += filter(os.path.isdir, [folder.path(name)])
    sync_all((), changed)
    removed = [step.name for step in plan if not step.writes]
    _clean(folder, removed + overtaken, _PENDING)
    return overtaken


def _clean(folder: Folder, absent: Sequence[str], marker: str) -> None:
    """Remove the staged files, any folders that the `absent` files leave empty, and the plan."""
    for name in folder.names(LOCAL):
        if f"{LOCAL}/{name}".startswith(_STAGED):
            folder.remove(f"{LOCAL}/{name}")
    one_of_each_folder = {name.rpartition("/")[0]: name for name in absent}
    for name in one_of_each_folder.values():
        with suppress(MemctlError):
            folder.prune(name)
    folder.remove(marker)
    sync_folder(folder.path(LOCAL))


def _is_untouched(folder: Folder, name: str, over: str | None) -> bool:
    if over is None:
        return True
    return fingerprint(folder.content(name)) == over
