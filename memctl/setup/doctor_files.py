"""The part of `doctor` that checks a store's folder. A database has nothing to check here."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial

from memctl import locate
from memctl.backend import Storage
from memctl.backend.disk import Folder
from memctl.backend.files import FileStorage, journal
from memctl.core.scope import Scope
from memctl.setup.doctor_hooks import Check


def check_files(scope: Scope) -> Iterator[Check]:
    if not (root := scope.caller.storage.folder):
        return
    folder = Folder(root, scope.name)
    if journal.is_unfinished(folder):
        recover = partial(scope.backend.view, lambda: None)
        yield Check("problem", scope.key, "a write was interrupted, or is under way", recover)
    for place, folders, names in os.walk(top := folder.path()):
        folders[:] = [name for name in folders if name[0] != "."]
        links = [name for name in folders if os.path.islink(os.path.join(place, name))]
        for name in links + [n for n in names if n[0] != "." and not n.lower().endswith(".md")]:
            path = os.path.relpath(os.path.join(place, name), top)
            cause = "is a symlink" if name in links else "does not end in .md"
            yield Check("note", scope.key, f"{path} {cause}, so it is not served")
    personal = scope.name.startswith("users/") and os.name != "nt"
    if personal and os.path.isdir(top) and os.stat(top).st_mode & 0o077:
        message = "other accounts on this machine can open the folder"
        yield Check("note", scope.key, message, partial(os.chmod, top, 0o700))


def check_git(storage: Storage) -> Iterator[Check]:
    root = storage.folder
    if not (root and locate.is_store(root) and locate.checkout_of(root) and shutil.which("git")):
        return
    for name in ("users", locate.INDEX):
        command = ["git", "-c", "core.fsmonitor=", "check-ignore", "-q", "--no-index", f"{name}/x"]
        if subprocess.run(command, cwd=root, capture_output=True).returncode == 1:
            missing = not os.path.lexists(os.path.join(root, ".gitignore"))
            repair = FileStorage(root).write_git_files if missing else None
            yield Check("note", "git", f"{name}/ is not ignored, so it can be committed", repair)
