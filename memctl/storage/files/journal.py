"""Change several files of a scope as one step that survives a crash.

New contents are staged in `.local/` beside a plan. Renaming the plan to `pending` is the
commit point: before it recovery discards everything, after it recovery finishes the job.
The caller holds the scope's lock throughout.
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
_SET_ASIDE = "damaged-journal-"


class Step(NamedTuple):
    name: str
    data: bytes | None  # None removes the file
    over: str | None = None  # the fingerprint that the file must still have; None for any


def fingerprint(data: bytes | None) -> str:
    return "absent" if data is None else digest(data.decode("latin-1"))


def is_unfinished(folder: Folder) -> bool:
    return any(f"{LOCAL}/{name}" in (_PLAN, _PENDING) for name in folder.names(LOCAL))


def damaged(folder: Folder) -> list[str]:
    """The journals that were cut short after their commit point, so that none can be finished."""
    found = [f"{LOCAL}/{name}" for name in folder.names(LOCAL) if name.startswith(_SET_ASIDE)]
    pending = folder.read(_PENDING)
    if pending and _parse(pending[0]) is None:
        found.append(_PENDING)
    return found


def run(folder: Folder, steps: Sequence[Step]) -> list[str]:
    """Apply `steps` in order. Raises Conflict if a person changed one of the files first.

    Returns the files that a person changed just after the commit point. Those stay as they are.
    """
    plan = [(step.name, step.data is not None, step.over) for step in steps]
    made: set[str] = set()
    try:
        folder.write(_PLAN, json.dumps(plan).encode())
        for number, step in enumerate(steps):
            # Whatever would stop a rename has to show now, while giving up is still possible.
            parent = folder.path(step.name.rpartition("/")[0])
            if step.data is not None:
                folder.path(step.name)
                make_folders(parent, made)
                folder.write(f"{_STAGED}{number}", step.data, durable=False)
            if os.path.isdir(parent) and not os.access(parent, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), parent)
        staged = (number for number, step in enumerate(steps) if step.data is not None)
        sync_all([folder.path(f"{_STAGED}{number}") for number in staged], made)
        if not all(_is_untouched(folder, step.name, step.over) for step in steps):
            raise Conflict
        rename(folder.path(_PLAN), folder.path(_PENDING))
    except BaseException:
        with suppress(OSError, MemctlError):
            recover(folder)
        raise
    try:
        sync_folder(folder.path(LOCAL))
        return _finish(folder, plan)
    except OSError as error:
        message = f"the change is recorded but not yet in place: {error.strerror}"
        hint = Message(
            "mend the disk, then run ", Command("list"), ": the next command completes the change"
        )
        raise StorageError(message, hint) from error


def recover(folder: Folder) -> None:
    if found := folder.read(_PENDING):
        plan = _parse(found[0])
        if plan is None:
            _set_aside(folder)
        else:
            _finish(folder, plan)
    elif found := folder.read(_PLAN):
        # If it was cut short while it was written, nothing else had happened yet.
        _clean(folder, _parse(found[0]) or [], _PLAN)


_Plan = Sequence[tuple[str, bool, str | None]]


def _parse(data: bytes) -> _Plan | None:
    try:
        return [(str(name), bool(staged), over) for name, staged, over in json.loads(data)]
    except (ValueError, TypeError, RecursionError):
        return None


def _set_aside(folder: Folder) -> None:
    """Keep a damaged journal and its staged texts for a person. `doctor` points to them."""
    aside = f"{LOCAL}/{_SET_ASIDE}{os.urandom(4).hex()}"
    folder.make(aside)
    staged = [name for name in folder.names(LOCAL) if f"{LOCAL}/{name}".startswith(_STAGED)]
    for name in (*staged, "pending"):
        rename(f"{folder.path(LOCAL)}/{name}", f"{folder.path(aside)}/{name}")


def _take_step(folder: Folder, name: str, source: str | None, over: str | None) -> bool:
    """False if a person's later edit has overtaken the step."""
    is_untouched = partial(_is_untouched, folder, name, over)
    if source is None:
        if is_untouched():
            folder.remove(name)
        return not os.path.lexists(folder.path(name))
    if not os.path.isfile(folder.path(source)):
        return True  # it was done before a crash
    folder.make(name.rpartition("/")[0])
    return rename(folder.path(source), folder.path(name), is_untouched)


def _finish(folder: Folder, plan: _Plan) -> list[str]:
    overtaken = []
    for number, (name, staged, over) in enumerate(plan):
        source = f"{_STAGED}{number}" if staged else None
        try:
            is_done = _take_step(folder, name, source, over)
        except MemctlError:  # such as a symlink that now stands in the way
            is_done = False
        if not is_done:
            overtaken.append(name)
    parents: list[str] = []
    for parent in {name.rpartition("/")[0] for name, _, _ in plan}:
        with suppress(MemctlError):
            parents += filter(os.path.isdir, [folder.path(parent)])
    sync_all((), parents)
    _clean(folder, plan, _PENDING)
    return overtaken


def _clean(folder: Folder, plan: _Plan, marker: str) -> None:
    for name in folder.names(LOCAL):
        if f"{LOCAL}/{name}".startswith(_STAGED):
            folder.remove(f"{LOCAL}/{name}")
    for name, staged, _ in plan:
        if staged and marker == _PENDING and os.path.lexists(f"{folder.top}/{name}"):
            continue
        with suppress(MemctlError):
            folder.prune(name)
    folder.remove(marker)
    sync_folder(folder.path(LOCAL))


def _is_untouched(folder: Folder, name: str, over: str | None) -> bool:
    if over is None:
        return True
    found = folder.read(name)
    return fingerprint(found[0] if found else None) == over
