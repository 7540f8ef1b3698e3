"""A space is shared by sync or by the project's commits. Keep the two out of each other's way."""

from __future__ import annotations

from contextlib import suppress

from memctl import guards
from memctl.core.scope import Scope
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message
from memctl.storage.files import FileStorage, git

_TROUBLES = (OSError, MemctlError, git.GitUnavailable)  # `doctor` explains each of these


def clash(scope: Scope) -> Message | None:
    """Return a warning if this space, which has a remote, also travels in the project's commits."""
    storage = _files_of_space(scope)
    reason = None
    if storage:
        with suppress(*_TROUBLES):
            reason = _why_committed(scope, storage)
    if reason is None:
        return None
    return Message(
        f"{scope.name} has a sync remote, but {reason}. The two ways of sharing get in each "
        "other's way: a sync can take what git checks out for your edits, and send it to everyone. "
        "Take the space out of git, or forget the remote with ",
        Command("sync", remote=""),
    )


def is_exposed(scope: Scope) -> bool:
    """Tell whether git could tidy away a space that only sync shares.

    One that a branch has stays in git's sight, or a switch would overwrite it without asking.
    """
    storage = _files_of_space(scope)
    with suppress(*_TROUBLES):
        if storage and storage.exists(scope.name):
            is_covered = storage.shield.covers_space(storage.folder_of(scope.name))
            return not is_covered and _why_committed(scope, storage) is None
    return False


def protect(scope: Scope) -> None:
    """Put a space that only sync shares out of git's reach. A team's is meant to be committed."""
    storage = _files_of_space(scope)
    if storage is None:
        return
    with suppress(*_TROUBLES):
        if scope.settings.team:
            release(scope)
        elif is_exposed(scope):
            storage.shield.cover_space(storage.folder_of(scope.name))


def release(scope: Scope) -> None:
    """Let git see the space again."""
    if storage := _files_of_space(scope):
        storage.shield.uncover_space(storage.folder_of(scope.name))


def _files_of_space(scope: Scope) -> FileStorage | None:
    storage = scope.caller.storage
    if isinstance(storage, FileStorage) and scope.name.startswith("shared/"):
        return storage
    return None


def _why_committed(scope: Scope, storage: FileStorage) -> str | None:
    if scope.settings.team:
        return "it is a team's space, which is committed with the project"
    folder = storage.as_git_sees(storage.folder_of(scope.name))
    if git.is_tracked(folder):
        return "git tracks it too"
    if branch := git.branch_with(folder):
        return f"git tracks it on the branch {guards.screened(branch)}"
    return None
