"""Make a commit under the lock of its scope, and try again if another writer came in between."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from memctl.core import hand_edits
from memctl.core import write_checks as check
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.model.errors import MemctlError, StorageError
from memctl.model.hints import Command, Message
from memctl.storage import Commit, Conflict, Job, Overtaken, TakesJobs

T = TypeVar("T")
BeforeCommit = Callable[[Commit], None] | None  # is called under the lock, just before the commit

_ATTEMPTS = 10
_ATTEMPTS_WITHOUT_LOCK = 4


def transact(
    scope: Scope,
    prepare: Callable[[], tuple[Commit | None, T]],
    access: str | None = "write",
    before_commit: BeforeCommit = None,
) -> T:
    """Check the caller's access, take the lock, and make the commit that `prepare` returns.

    Editors ignore the lock. If one changes a file in between, `prepare` runs again.
    """
    if access:
        scope.require(access)
    check.callers_names(scope.caller)
    for _ in range(_ATTEMPTS):
        with scope.storage.lock():
            commit, result = prepare()
            if commit is None:
                return result
            with suppress(Conflict):
                _apply(scope, commit, scope.storage.commit, before_commit)
                return result
    hint = "close the program that keeps saving it, then run the command again"
    raise StorageError("a file changed during each attempt to write it", hint)


def transact_prepared(
    scope: Scope,
    prepare: Callable[[], tuple[Commit | None, T]],
    still_holds: Callable[[Commit], bool] | None = None,
    access: str | None = "write",
    before_commit: BeforeCommit = None,
) -> T:
    """Do what `transact` does, for a job that is too large to keep other writers waiting.

    `prepare` runs without the lock, which is taken only to put the commit in place. If another
    commit came in between, `still_holds` is asked under the lock whether this one is still right.
    It gets an empty commit where `prepare` gave none. If it says no, or is not given, `prepare`
    runs again. The last attempt is made under the lock, so that busy writers cannot starve the job.
    """
    if access:
        scope.require(access)
    check.callers_names(scope.caller)
    storage = scope.storage
    if isinstance(storage, TakesJobs):
        for _ in range(_ATTEMPTS_WITHOUT_LOCK):
            with storage.job() as job, suppress(Conflict):
                return _attempt_job(scope, job, prepare, still_holds, before_commit)
    return transact(scope, prepare, access, before_commit)


def _attempt_job(
    scope: Scope,
    job: Job,
    prepare: Callable[[], tuple[Commit | None, T]],
    still_holds: Callable[[Commit], bool] | None,
    before_commit: BeforeCommit,
) -> T:
    """Raises Conflict if the job has to begin again."""
    try:
        commit, result = prepare()
        if commit is not None:
            job.stage(commit)
    except (MemctlError, OSError):
        if job.is_disturbed():  # it may have seen half of another's commit
            raise Conflict from None
        raise
    if commit is None and not job.is_disturbed():
        return result
    with scope.storage.lock():
        if job.is_disturbed() and not (still_holds and still_holds(commit or Commit())):
            raise Conflict
        if commit is not None:
            _apply(scope, _with_latest_clock(scope, commit), job.commit, before_commit)
    return result


def _with_latest_clock(scope: Scope, commit: Commit) -> Commit:
    """The clock never goes back, whatever was committed while this commit was prepared."""
    if commit.clock is None:
        return commit
    return commit._replace(clock=commit.clock.joined(scope.storage.clock()))


def _apply(
    scope: Scope, commit: Commit, make: Callable[[Commit], None], before_commit: BeforeCommit
) -> None:
    """Make a commit, under the lock. Raises Conflict if nothing was written."""
    if scope.caller.watch:  # it sees all of this caller's commits, as the browser's undo needs
        scope.caller.watch(scope, commit)
    if before_commit:  # it belongs to this one job
        before_commit(commit)
    try:
        make(commit)
    except Overtaken as overtaken:
        _merge_late_hand_edits(scope, commit, overtaken.before)


def _merge_late_hand_edits(scope: Scope, commit: Commit, before: Mapping[str, str | None]) -> None:
    """Bring a commit's texts into the files that a person saved while it was under way."""
    for path, base in before.items():
        for _ in range(_ATTEMPTS):
            with suppress(Conflict, Overtaken):
                scope.storage.commit(
                    hand_edits.commit_merging_late_edit(State.load(scope, path), base, commit)
                )
                break
        else:
            message = f"{path} kept changing, so this change is in its history but not in the file"
            hint = Message("close the editor, then see ", Command("log", path))
            raise StorageError(message, hint)


def save_hand_edits(scope: Scope, states: Sequence[State]) -> None:
    """Save the hand edits that a caller is being shown, so that history has what it saw.

    This is not done in a space, where a read would leave changes for git. It never fails the read.
    """
    paths = [state.path for state in states if state.edited and not _is_twin(state)]
    if not paths or not scope.name.startswith("users/"):
        return

    def prepare() -> tuple[Commit, None]:
        present = [State.load(scope, path) for path in paths]
        return hand_edits.capture(present, scope.storage.clock()), None

    impatient = scope.caller._replace(limits=scope.limits._replace(lock_seconds=1))
    with suppress(MemctlError, OSError):
        transact(Scope(impatient, scope.name), prepare)


def _is_twin(state: State) -> bool:
    """Whether the path differs from a record's only in case. It shares that record's history."""
    return state.head is not None and state.head.path not in (state.path, "")
