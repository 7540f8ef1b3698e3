"""A sync: fetch, commit here, push. Each step is whole, and the next sync starts afresh."""

from __future__ import annotations

import os
import random
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from memctl import guards
from memctl.core.scope import Caller, Scope, home
from memctl.core.write import transact
from memctl.exchange.sync import choosing, in_step, last_sync, passages, planning, remotes, report
from memctl.exchange.sync.git import Branch
from memctl.exchange.sync.planning import SyncPlan
from memctl.exchange.sync.report import Transfer
from memctl.exchange.sync.running import ATTENDED, Git, GitSettings
from memctl.exchange.sync.snapshot import Snapshot
from memctl.history import erasing
from memctl.model import times
from memctl.model.errors import ConnectionFailed, CrossScope
from memctl.model.hints import Command, Flag, Message
from memctl.model.sidefiles import PURGED_PASSAGES
from memctl.storage import Commit
from memctl.storage.disk import remove_tree

_ATTEMPTS = 20


class Synced(NamedTuple):
    remote: str  # without a password
    branch: str
    changes: list[Transfer]


class SyncOptions(NamedTuple):
    dry_run: bool = False  # fetch and report, but change nothing and remember no remote
    receive_only: bool = False  # push nothing; what is here stays unsent
    git: GitSettings = ATTENDED
    agreed: bool = False  # personal memory may go to one of the project's own remotes


_AS_USUAL = SyncOptions()


def sync(caller: Caller, given: str | None, options: SyncOptions = _AS_USUAL) -> Synced:
    """Sync the caller's scope with the given remote, or else with the one that is remembered."""
    with suppress(CrossScope):  # a grant can arrive by sync; see `_require_grant`
        home(caller)
    scope = Scope(caller, caller.scope_name)
    known = remotes.remembered(scope)
    chosen = choosing.choose(scope, given, agreed=options.agreed or options.dry_run)
    is_known = chosen.shown == known
    has_synced = last_sync.remote_identity(scope) is not None
    if scope.access != "write" and not (is_known or has_synced):
        scope.require("write")

    # A first remote is remembered at once. A later one replaces it only when it has answered.
    may_choose = given is not None and scope.access == "write" and not options.dry_run
    if may_choose and not has_synced:
        remotes.remember(scope, chosen.url, chosen.name)
    with _scratch_folder(scope) as folder:
        branch = Branch(Git(folder, chosen, options.git), chosen.shown, _branch_name(scope))
        heads = branch.heads()
        if may_choose:
            remotes.remember(scope, chosen.url, chosen.name)
        _point_out_other_users(scope, branch, heads)
        transfers = _exchange(scope, branch, heads, is_known, options)
    for warning in report.advice(transfers):
        caller.warn(warning)
    return Synced(chosen.shown, _branch_name(scope), transfers)


def _branch_name(scope: Scope) -> str:
    """Each scope has a branch, so that any number can share one repository and never mix."""
    unfit_for_git = r"[%\s~^\[{]|\.(?=\.|lock$)"
    return "memctl/" + re.sub(unfit_for_git, lambda found: f"%{ord(found[0]):02X}", scope.name)


@contextmanager
def _scratch_folder(scope: Scope) -> Iterator[str]:
    """Make an empty folder for git. It holds records' texts, so nothing of it may stay behind."""
    derived = scope.caller.storage.derived
    scratch = erasing.sync_folder(scope)
    own = f"{scratch}/{os.urandom(4).hex()}"
    with derived.locked(f"{scratch}.lock", scope.limits.lock_seconds):
        with suppress(OSError):  # a killed sync's git may live on, and write there
            remove_tree(derived.path(scratch))
        derived.make(own)
        try:
            yield derived.path(own)
        finally:
            try:
                remove_tree(derived.path(scratch))
            except OSError as error:
                scope.caller.warn(f"remove {derived.path(scratch)} by hand: {error.strerror}")


def _point_out_other_users(scope: Scope, branch: Branch, heads: dict[str, str]) -> None:
    """A person whose user name differs between two machines would find an empty branch."""
    if branch.ref in heads or scope.caller.space:
        return
    prefix = branch.ref.rpartition("/")[0] + "/"
    others = [ref.removeprefix(prefix) for ref in heads if ref.startswith(prefix)]
    if others:
        names = ", ".join(guards.screened(name) or "" for name in others[:5])
        scope.caller.warn(
            Message(f"the remote has the memory of {names}; if that is you, add ", Flag("user"))
        )


def _exchange(
    scope: Scope, branch: Branch, heads: dict[str, str], is_known: bool, options: SyncOptions
) -> list[Transfer]:
    """Fetch, commit here and push. Start again if another machine pushed in between."""
    transfers: list[Transfer] = []
    for attempt in range(_ATTEMPTS):
        remote = Snapshot(scope, branch, branch.fetch(heads))
        _require_grant(scope, remote, is_known)
        if options.dry_run:
            return scope.storage.view(partial(planning.plan, scope, remote)).transfers
        transfers += passages.catch_up(scope, planning.remote_scope(scope, remote))
        survey = in_step.Survey(scope, in_step.InStep())
        plan = _commit_here(scope, remote)
        transfers += [one for one in plan.transfers if one.action != "sent"]
        sent = [] if options.receive_only else _push(scope, branch, remote, plan)
        if sent is not None:
            _take_note(survey, remote, plan, is_sent=not options.receive_only)
            return list(dict.fromkeys(transfers + sent))
        time.sleep(random.uniform(0, 0.1 * attempt))
        heads = branch.heads()
    hint = Message("run ", Command("sync"))
    raise ConnectionFailed("the remote changed during each attempt", hint)


def _take_note(survey: in_step.Survey, remote: Snapshot, plan: SyncPlan, is_sent: bool) -> None:
    signatures = {}
    for place, (saved, digests) in plan.side.outcome().items():
        if signature := in_step.signature(saved, digests):
            signatures[place] = signature
    waiting = set() if is_sent else {revision.place for revision, _ in plan.there.revisions}
    note = survey.noted(waiting | survey.unsure())._replace(
        time=times.iso(times.now()),
        signatures=signatures | dict.fromkeys(waiting, in_step.NOT_IN_STEP),
        notices=[f"{PURGED_PASSAGES}/{name}" for name in remote.notes(PURGED_PASSAGES)],
    )
    in_step.save(survey.scope, note)


def _require_grant(scope: Scope, remote: Snapshot, is_known: bool) -> None:
    """What a sync brings in is a write, so only a writer may choose where it comes from.

    Others may use the branch that the space is synced with already. A user who has no grant here
    needs one there, which is how a grant arrives.
    """
    if scope.access == "write":
        return
    last_identity = last_sync.remote_identity(scope)
    is_same_branch = remote.identity is not None and remote.identity == last_identity
    if not (is_known or is_same_branch):
        scope.require("write")
    if scope.access is None:
        theirs = planning.remote_scope(scope, remote)
        if theirs.settings.grants is None or theirs.access is None:
            scope.require("read")


def _commit_here(scope: Scope, remote: Snapshot) -> SyncPlan:
    """Plan the sync under the scope's lock, and carry out this side's half."""

    def prepare() -> tuple[Commit | None, SyncPlan]:
        plan = planning.plan(scope, remote)
        if plan.here.erase:
            erasing.drop_derived(scope, plan.here)  # also beforehand, in case this process dies
        if plan.here.clock or plan.here.notes:
            return plan.here, plan
        return None, plan

    plan = transact(scope, prepare, access=None)
    if plan.here.erase:
        erasing.drop_derived(scope, plan.here)
    return plan


def _push(scope: Scope, branch: Branch, remote: Snapshot, plan: SyncPlan) -> list[Transfer] | None:
    """Carry out the remote's half. Returns what was sent, or None if the remote has moved on."""
    with_new_grants = home(scope.caller)
    changes = remote.changes_to_push(plan.there)
    if not changes:
        return []
    if not with_new_grants.is_writable:
        scope.caller.warn(f"nothing was sent, as you may only read {scope.name}")
        return []
    if not branch.push(changes, scope.caller.user):
        return None
    if note := last_sync.update(scope, remote.identity, plan.remote_notes):
        transact(scope, lambda: (Commit(notes=note), None))
    return [one for one in plan.transfers if one.action == "sent"]
