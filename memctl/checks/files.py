"""The part of `doctor` that checks a store's folder. A database has nothing to check here."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

from memctl import locate
from memctl.core.scope import Scope
from memctl.model import conflict_copies, lines, sidefiles
from memctl.model.check import Check
from memctl.model.hints import Command, Message
from memctl.storage import Storage
from memctl.storage.disk import Folder
from memctl.storage.files import FileStorage, git, journal, shield


def check_files(scope: Scope) -> Iterator[Check]:
    storage = scope.caller.storage
    if not isinstance(storage, FileStorage):
        return
    folder = storage.folder_of(scope.name)
    yield from _journal(scope, folder)
    yield from _unserved_files(scope, folder.path())
    yield from _copies_of_settings(scope.key, folder, sidefiles.SETTINGS)
    if scope.name.startswith("users/"):
        yield from _copies_of_settings("store", Folder(storage.name), locate.CONFIG)
    if scope.name.startswith("shared/"):
        yield from _hidden_from_git(scope, folder.path())
        yield from _shared_name(scope, storage)
    elif os.name != "nt" and os.path.isdir(top := folder.path()) and os.stat(top).st_mode & 0o077:
        message = "other accounts on this machine can open the folder"
        yield Check("note", scope.key, message, partial(os.chmod, top, 0o700))


def _journal(scope: Scope, folder: Folder) -> Iterator[Check]:
    damaged = journal.damaged(folder)
    for name in damaged:
        message = Message(
            f"the journal {name} was cut short, so its write may be in place only in part. "
            "Compare ",
            Command("log", limit="5"),
            " with the staged texts beside it, then delete them",
        )
        yield Check("problem", scope.key, message)
    if journal.is_unfinished(folder) and not damaged:
        recover = partial(scope.storage.view, lambda: None)
        yield Check("problem", scope.key, "a write was interrupted, or is under way", recover)


def _copies_of_settings(topic: str, folder: Folder, settings: str) -> Iterator[Check]:
    """Settings grant access, so a person compares the two files, and nothing merges them."""
    for name in sorted(folder.names()):
        originals = [
            conflict_copies.marked_original(name),
            *conflict_copies.possible_originals(name),
        ]
        if settings in originals:
            message = (
                f"{name} looks like a conflict copy of {settings}, and is ignored. "
                "Carry over the settings that you want, then delete it"
            )
            yield Check("note", topic, message)


def _unserved_files(scope: Scope, top: str) -> Iterator[Check]:
    for place, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name[0] != "."]
        for name in folders:
            if os.path.islink(path := os.path.join(place, name)):
                message = f"{os.path.relpath(path, top)} is a symlink, so it is not served"
                yield Check("note", scope.key, message)
        for name in names:
            if name[0] != "." and not name.lower().endswith(".md"):
                path = os.path.relpath(os.path.join(place, name), top)
                yield Check("note", scope.key, f"{path} does not end in .md, so it is not served")


def _shared_name(scope: Scope, storage: FileStorage) -> Iterator[Check]:
    if not scope.settings.team or storage.shared_config().user is None:
        return
    from memctl.exchange.team.founding import keep_user_here

    message = f"`user` in {locate.CONFIG} gives every teammate that name; its owner should move it"
    yield Check("note", "user", message, partial(keep_user_here, storage))


def _hidden_from_git(scope: Scope, top: str) -> Iterator[Check]:
    """A space that is ignored as a whole is so on purpose. One that is ignored in part is not."""
    try:
        if not os.path.isdir(top) or git.is_ignored(f"{top}/"):
            return
        hidden = [name for name in git.ignored_files(top) if _belongs_in_a_commit(name)]
        if not hidden:
            return
        rule = git.ignore_rule(os.path.join(top, hidden[0]))
    except git.GitUnavailable:
        return  # `check_git` says so
    message = (
        f"git ignores {lines.count(len(hidden), 'file')} of this space, such as {hidden[0]} (by "
        f"{rule}), so a commit leaves them out. Add the line !/shared/** at the top of the "
        "store's .gitignore"
    )
    yield Check("problem", scope.key, message)


def _belongs_in_a_commit(name: str) -> bool:
    is_record = name.lower().endswith(".md") and not name.startswith(".")
    return (
        is_record
        or sidefiles.travels(name)
        or name.startswith((".history/", f"{sidefiles.CLOCK}/", f"{sidefiles.PURGES}/"))
    )


def check_git(storage: Storage) -> Iterator[Check]:
    if not isinstance(storage, FileStorage):
        return
    if not (locate.is_store(storage.name) and locate.checkout_of(storage.name)):
        return
    yield from _shield(storage)
    try:
        for name in shield.FOLDERS:
            if not git.is_ignored(os.path.join(storage.name, name, "x")):
                is_missing = not os.path.lexists(os.path.join(storage.name, ".gitignore"))
                repair = partial(_restore_ignore_file, storage) if is_missing else None
                message = f"{name}/ is not ignored, so it can be committed"
                yield Check("note", "git", message, repair)
    except git.GitUnavailable as error:
        yield Check("note", "git", f"what git ignores could not be checked: {error}")


def _shield(storage: FileStorage) -> Iterator[Check]:
    for name in storage.shield.outdated():
        if storage.shield.is_wanted(name):
            message = f"{name}/ is not yet safe from `git clean -x` and from older branches"
        else:
            message = f"{name}/ is no longer in the store's .gitignore, but git cannot add it yet"
        yield Check("note", "git", message, storage.shield.update)


def _restore_ignore_file(storage: FileStorage) -> None:
    storage.write_git_files()
    storage.shield.update()
