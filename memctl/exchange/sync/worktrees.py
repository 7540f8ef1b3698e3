"""Move personal records out of a linked worktree, where `git worktree remove` would delete them.

Earlier versions kept them there if the repository was bare, or if the main checkout had no store.
"""

from __future__ import annotations

import os
import shutil

from memctl import locate
from memctl.core import approvals
from memctl.core.past import Pasts
from memctl.core.scope import Caller, Scope
from memctl.core.transactions import transact
from memctl.exchange.sync import remotes
from memctl.exchange.sync.holdings import Holdings, load_pasts
from memctl.exchange.sync.in_step import InStep, MarkedScope
from memctl.exchange.sync.records import RecordExchange
from memctl.exchange.sync.sides import SyncSide
from memctl.model import sidefiles
from memctl.model.errors import MemctlError
from memctl.storage import Commit
from memctl.storage.disk import Folder, remove_tree
from memctl.storage.files import FileStorage, git

# The records stay on this machine, so their offloaded files go along too.
_MOVED_NOTES = (*(kind.name for kind in sidefiles.TABLE if kind.travels), sidefiles.OFFLOADS)


def rescue(caller: Caller, storage: FileStorage) -> None:
    """Move each scope that is left in the worktree. One that cannot move is used where it is."""
    if locate.is_trial_run():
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
    """Move the folder, or merge it if another worktree has brought its own already."""
    source = Folder(storage.root, old.name).path()
    target = Folder(storage.private_root, old.name).path()
    if not os.path.isdir(source):
        return  # another process was quicker
    # The remote and the approvals are tied to the store's place.
    if (url := remotes.remembered(old)) and not remotes.remembered(new):
        remotes.remember(new, url, remotes.remembered_name(old))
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
    """Return the approvals that a person gave in the old place, signed for the new one."""
    notes: dict[str, str | None] = {}
    if old.storage.notes(sidefiles.APPROVALS):
        for past in Pasts.whole(old).loaded.values():
            if past.now.objection and not past.now.verdict:
                notes |= approvals.approval(new, past.now.objection.digest)
    return notes


def _merge(old: Scope, new: Scope) -> bool:
    """Merge two worktrees' records as a sync does. Returns whether nothing was left behind."""

    def prepare() -> tuple[Commit, bool]:
        here, there = _whole_sides(new, old)
        exchange = RecordExchange(here, there, taken=())
        exchange.erase_purged()
        exchange.merge(new.settings.review)
        commit = here.planned_commit()
        has_all_records = all(one.action != "refused" for one in exchange.transfers)
        notes, has_all_other_files = _merged_notes(old, new)
        commit = commit._replace(notes={**commit.notes, **notes})
        return commit, has_all_records and has_all_other_files

    return transact(new, prepare, access=None)


def _whole_sides(new: Scope, old: Scope) -> tuple[SyncSide, SyncSide]:
    surveys = MarkedScope(new, InStep()), MarkedScope(old, InStep())
    places = surveys[0].places() | surveys[1].places()
    here, there = Holdings(new), Holdings(old)
    for holdings, survey in zip((here, there), surveys, strict=True):
        holdings.add(places, survey.revisions_at(places), survey.files_at(places))
    load_pasts(here, there)
    return SyncSide(here, other_paths=()), SyncSide(there, other_paths=())


def _merged_notes(old: Scope, new: Scope) -> tuple[dict[str, bytes | None], bool]:
    """Return the notes for the new scope, and whether every file but the records is in them."""
    largest = 2 * old.limits.offload_bytes
    notes = {}
    is_whole = True
    for name in old.storage.names():
        if name.startswith(_MOVED_NOTES):
            data = old.storage.blob(name, largest)
            present = new.storage.blob(name, largest)
            if present is None:
                notes[name] = data
            else:
                notes[name] = present
                is_whole = is_whole and present == data
        elif not name.startswith(".") and not name.lower().endswith(".md"):
            is_whole = False  # a person's own file
    return notes, is_whole
