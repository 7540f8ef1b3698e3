"""A sync: fetch, commit here, push. Each step is whole, and the next sync finishes what is left."""

from __future__ import annotations

import random
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from memctl import guards
from memctl.core.scope import Caller, Scope, home
from memctl.core.transactions import transact, transact_prepared
from memctl.exchange.sync import (
    attempts,
    choosing,
    kept,
    last_sync,
    passages,
    planning,
    remotes,
    report,
    sharing,
)
from memctl.exchange.sync.gathering import Gathering
from memctl.exchange.sync.git import Branch
from memctl.exchange.sync.keeping import SyncCache
from memctl.exchange.sync.planning import SyncPlan
from memctl.exchange.sync.report import ALSO, SENDING, Transfer
from memctl.exchange.sync.running import ATTENDED, Git, GitSettings
from memctl.exchange.sync.snapshot import Snapshot
from memctl.history import erasing
from memctl.history.survey import places_of
from memctl.model.errors import ConnectionFailed, CrossScope, RemoteFailed
from memctl.model.hints import Command, Flag, Message, shell_word
from memctl.storage import Commit

_ATTEMPTS = 20
_LARGE = 50  # places; to plan more under the lock would keep other writers waiting


class Synced(NamedTuple):
    remote: str  # without a password
    branch: str
    changes: list[Transfer]
    also: Sequence[Transfer] = ()  # what crossed without a new text, and is in no count


class SyncOptions(NamedTuple):
    dry_run: bool = False  # fetch and report, but change nothing and remember no remote
    git: GitSettings = ATTENDED
    agreed: bool = False  # personal memory may go to one of the project's own remotes


class _Sent(NamedTuple):
    transfers: list[Transfer]
    is_all: bool  # whether the remote now has all that was planned for it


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

    may_choose = given is not None and scope.access == "write" and not options.dry_run
    # A first remote is remembered at once. A later one replaces it only when it has answered.
    if may_choose and not has_synced:
        remotes.remember(scope, chosen.url, chosen.name)
    with kept.scratch_folder(scope) as folder:
        branch = Branch(Git(folder, chosen, options.git), chosen.shown, _branch_name(scope))
        cache = SyncCache(scope, branch, options.dry_run)
        heads = _first_heads(branch, chosen)
        if may_choose:
            remotes.remember(scope, chosen.url, chosen.name)
        _point_out_other_users(scope, branch, heads)
        _point_out_unknown_space(scope, branch, heads)
        transfers = _exchange(scope, branch, cache, heads, is_known, options)
    _look_after_space(scope, given, options)
    return _result(scope, chosen.shown, transfers)


def forget(caller: Caller, dry_run: bool) -> Synced:
    """Forget the scope's remote, and with it a yes to sending personal memory there."""
    scope = Scope(caller, caller.scope_name)
    known = remotes.remembered(scope)
    if known is not None and not dry_run:
        remotes.forget(scope)
        attempts.forget(scope)
        sharing.release(scope)
    return Synced(known or "", _branch_name(scope), [])


def _first_heads(branch: Branch, chosen: choosing.Remote) -> dict[str, str]:
    try:
        return branch.heads()
    except RemoteFailed as error:
        if chosen.former_name:
            error.hint = Message(
                f"{shell_word(chosen.former_name)} has another URL now; name the remote again: ",
                Command("sync", remote=chosen.former_name),
            )
        raise


def _look_after_space(scope: Scope, given: str | None, options: SyncOptions) -> None:
    scope = Scope(scope.caller, scope.name)  # with the settings that have arrived
    if given is not None and (clash := sharing.clash(scope)):
        scope.caller.warn(clash)
    if not options.dry_run and remotes.remembered(scope) is not None:
        sharing.protect(scope)


def _result(scope: Scope, remote: str, transfers: list[Transfer]) -> Synced:
    for warning in report.advice(transfers):
        scope.caller.warn(warning)
    changes = [one for one in transfers if one.action not in ALSO.values()]
    also = [one for one in transfers if one.action in ALSO.values()]
    return Synced(remote, _branch_name(scope), changes, also)


def _branch_name(scope: Scope) -> str:
    """Each scope has a branch, so that any number can share one repository and never mix."""
    unfit_for_git = r"[%\s~^\[{]|\.(?=\.|lock$)"
    return "memctl/" + re.sub(unfit_for_git, lambda found: f"%{ord(found[0]):02X}", scope.name)


def _point_out_other_users(scope: Scope, branch: Branch, heads: dict[str, str]) -> None:
    """Warn if the remote has branches of other users, but none of this one.

    A person whose user name differs between two machines would find an empty branch.
    """
    if branch.ref in heads or scope.caller.space:
        return
    prefix = branch.ref.rpartition("/")[0] + "/"
    others = [ref.removeprefix(prefix) for ref in heads if ref.startswith(prefix)]
    if others:
        names = ", ".join(guards.screened(name) or "" for name in others[:5])
        scope.caller.warn(
            Message(f"the remote has the memory of {names}; if that is you, add ", Flag("user"))
        )


def _point_out_unknown_space(scope: Scope, branch: Branch, heads: dict[str, str]) -> None:
    """Warn of a space that exists on neither side.

    The name may be mistyped, or a teammate may be about to send the space.
    """
    caller = scope.caller
    if not caller.space or branch.ref in heads or caller.storage.exists(scope.name):
        return
    caller.warn(
        Message(
            f"{scope.name} exists neither here nor on the remote; check the name. "
            "Until it exists here, ",
            Command("sync", all=True),
            " and automatic sync leave it out",
        )
    )


def _exchange(
    scope: Scope,
    branch: Branch,
    cache: SyncCache,
    heads: dict[str, str],
    is_known: bool,
    options: SyncOptions,
) -> list[Transfer]:
    """Fetch, commit here and push.

    Start again if another machine pushed in between, or if a record had to be put off.
    """
    transfers: list[Transfer] = []
    may_put_off = True
    for attempt in range(_ATTEMPTS):
        remote = cache.fetch(heads)
        _require_grant(scope, remote, is_known)
        gathering = Gathering(scope, cache.note, remote)
        if options.dry_run:
            return _preview(gathering)
        if remote.has_lost_text:
            cache.drop_earlier_commits()
        erased = _catch_up_on_passages(gathering, is_dry_run=False)
        plan = _commit_here(gathering, cache, may_put_off)
        plan = plan._replace(transfers=erased + plan.transfers)
        transfers += _without_sending(plan.transfers)
        sent = _push(gathering, branch, plan)
        if sent is None:
            time.sleep(random.uniform(0, 0.1 * attempt))
        else:
            transfers += sent.transfers
            if not gathering.put_off:
                cache.leave(gathering, plan, sent.is_all)
                return list(dict.fromkeys(transfers))
            may_put_off = False
        heads = branch.heads()
    hint = Message("run ", Command("sync"))
    raise ConnectionFailed("the remote changed during each attempt", hint)


def _without_sending(transfers: list[Transfer]) -> list[Transfer]:
    return [one for one in transfers if one.action not in SENDING]


def _preview(gathering: Gathering) -> list[Transfer]:
    """Return what a sync would do.

    A dry run erases no purged passage, so a record that has one would be reported twice.
    """
    erased = _catch_up_on_passages(gathering, is_dry_run=True)
    paths = {one.path for one in erased}
    planned = planning.plan(gathering).transfers
    transfers = erased + [one for one in planned if one.path not in paths]
    if not gathering.scope.is_writable:
        transfers = _without_sending(transfers)
    return list(dict.fromkeys(transfers))


def _catch_up_on_passages(gathering: Gathering, is_dry_run: bool) -> list[Transfer]:
    """Carry out the purges of passages that only one side knows of. That takes every place."""
    here, there = gathering.scope, gathering.there.scope
    gathering.notices = passages.known_to(here) | passages.known_to(there)
    if passages.known_to(here) == passages.known_to(there):
        return []
    gathering.widen()
    gathering.remote.load_all()
    return passages.catch_up(here, there, is_dry_run)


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


def _commit_here(gathering: Gathering, cache: SyncCache, may_put_off: bool) -> SyncPlan:
    """Plan the sync without the scope's lock, and carry out this side's half.

    A record that someone keeps writing to would spoil each attempt, until one took the lock
    throughout. If that would be for long, the record is put off instead.
    """
    scope = gathering.scope
    planned: set[str] = set()  # the places that the latest plan changes here

    def prepare() -> tuple[Commit | None, SyncPlan]:
        if may_put_off and len(planned) > _LARGE:
            gathering.put_off_written(planned)
        plan = planning.plan(gathering)
        planned.clear()
        planned.update(places_of(plan.here))
        if not gathering.watch.notices <= gathering.notices:
            raise ConnectionFailed("a purge interrupted the sync", Message("run ", Command("sync")))
        if plan.here.erase:
            cache.drop_earlier_commits()
        if plan.here.is_empty:
            return None, plan
        return plan.here, plan

    def still_holds(commit: Commit) -> bool:
        return gathering.watch.still_holds(commit, planned)

    with erasing.clearing(scope, is_sync=True) as clear:

        def before_commit(commit: Commit) -> None:
            if commit.erase:
                clear(commit)

        return transact_prepared(scope, prepare, still_holds, None, before_commit)


def _push(gathering: Gathering, branch: Branch, plan: SyncPlan) -> _Sent | None:
    """Carry out the remote's half. Returns None if the remote has moved on."""
    scope, remote = gathering.scope, gathering.remote
    with_new_grants = home(scope.caller)
    changes = remote.changes_to_push(plan.there)
    if not changes:
        return _Sent([], is_all=True)
    if not with_new_grants.is_writable:
        scope.caller.warn(f"nothing was sent, as you may only read {scope.name}")
        return _Sent([], is_all=False)
    if not branch.push(changes, scope.caller.user):
        return None
    if note := last_sync.update(scope, remote.identity, plan.remote_notes):
        transact(scope, lambda: (Commit(notes=note), None))
    return _Sent([one for one in plan.transfers if one.action in SENDING], is_all=True)
