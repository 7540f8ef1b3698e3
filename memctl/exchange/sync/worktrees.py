"""Move personal records out of a linked worktree, where `git worktree remove` would delete them.

Earlier versions kept them there if the repository was bare, or if the main checkout had no store.
"""

from __future__ import annotations

import os
import shutil

from memctl.core import approvals, proposals
from memctl.core.past import Pasts
from memctl.core.scope import Caller, Scope
from memctl.core.write import transact
from memctl.exchange.sync import remotes
from memctl.exchange.sync.records import Exchange
from memctl.exchange.sync.sides import Side
from memctl.history import checkpoints, passages
from memctl.model.config import SCOPE_FILE
from memctl.model.errors import MemctlError
from memctl.model.record import OFFLOADS
from memctl.storage import Commit
from memctl.storage.disk import Folder, remove_tree
from memctl.storage.files import FileStorage, git

_NOTES = (SCOPE_FILE, proposals.FOLDER, checkpoints.FOLDER, passages.FOLDER, OFFLOADS)


def rescue(caller: Caller, storage: FileStorage) -> None:
    """If a scope cannot be moved now, as in a sandbox, it is used where it is."""
    if os.environ.get("MEMCTL_KEEP_INDEX"):
        return
    for name in storage.left_in_worktree():
        old = _scope_in(caller, storage.root, name)
        new = _scope_in(caller, storage.private_root, name)
        try:
            if not git.is_tracked(Folder(storage.root, name).path()):
                storage.protect()
                with old.storage.lock():
                    _move(old, new, storage)
        except (MemctlError, OSError, git.GitUnavailable) as error:
            if name == caller.scope_name:
                caller.warn(f"your records are still inside this worktree, and go with it: {error}")


def _scope_in(caller: Caller, root: str, name: str) -> Scope:
    return Scope(caller._replace(storage=FileStorage(root, private_root=root)), name)


def _move(old: Scope, new: Scope, storage: FileStorage) -> None:
    source = Folder(storage.root, old.name).path()
    target = Folder(storage.private_root, old.name).path()
    if not os.path.isdir(source):
        return  # another process was quicker
    # The remote and the approvals are tied to the store's place.
    if (url := remotes.remembered(old)) and not remotes.remembered(new):
        remotes.remember(new, url)
    approved = _approvals_for(old, new)
    if not os.path.exists(target):
        Folder(storage.private_root).make("users")
        shutil.move(source, target)
    elif _merge(old, new):
        remove_tree(source)
    else:
        kept = f"{target}/.local/from-worktree-{os.urandom(4).hex()}"
        shutil.move(source, kept)
        new.caller.warn(f"some of this worktree's records could not be merged; they are in {kept}")
    if approved:
        transact(new, lambda: (Commit(notes=approved), None), access=None)


def _approvals_for(old: Scope, new: Scope) -> dict[str, str | None]:
    notes: dict[str, str | None] = {}
    if old.storage.notes(approvals.FOLDER):
        for past in Pasts.whole(old).loaded.values():
            if past.now.objection and not past.now.verdict:
                notes |= approvals.approval(new, past.now.objection.digest)
    return notes


def _merge(old: Scope, new: Scope) -> bool:
    """Join two worktrees' records as a sync does. Returns whether nothing was left behind."""

    def prepare() -> tuple[Commit, bool]:
        here, there = Side(new), Side(old)
        exchange = Exchange(here, there, ())
        exchange.join(new.settings.review)
        commit = here.planned()
        is_whole = all(effect.action != "refused" for effect in exchange.effects)
        notes = dict(commit.notes)
        for name in old.storage.names():
            if name.startswith(_NOTES):
                data = old.storage.blob(name, 2 * old.limits.offload_bytes)
                present = new.storage.blob(name, 2 * old.limits.offload_bytes)
                notes[name] = data if present is None else present
                is_whole &= present in (None, data)
            elif not name.startswith(".") and not name.lower().endswith(".md"):
                is_whole = False
        return commit._replace(notes=notes), is_whole

    return transact(new, prepare, access=None)
