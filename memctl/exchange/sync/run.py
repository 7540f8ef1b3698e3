"""A sync: fetch, commit here, push. Each step is whole, and the next sync starts afresh."""

from __future__ import annotations

import os
import random
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from memctl import guards, locate
from memctl.core import proposals
from memctl.core.scope import Caller, Scope, home
from memctl.core.write import transact
from memctl.exchange import validation
from memctl.exchange.sync import notes, passages, remotes
from memctl.exchange.sync.git import Branch
from memctl.exchange.sync.merging import SYNC
from memctl.exchange.sync.records import Exchange, Transfer
from memctl.exchange.sync.sides import Side
from memctl.exchange.sync.snapshot import Snapshot
from memctl.history import erasing
from memctl.model.config import SCOPE_FILE, parse_scope_settings
from memctl.model.errors import ConnectionFailed, CrossScope, InvalidArgument
from memctl.model.hints import Command, Flag, Help, Message, see_help
from memctl.model.revision import path_key
from memctl.storage import Commit
from memctl.storage.disk import remove_tree

_ATTEMPTS = 20


class Synced(NamedTuple):
    remote: str  # without a password
    branch: str
    changes: list[Transfer]


class _Round(NamedTuple):
    here: Commit
    there: Commit
    effects: list[Transfer]
    notes: notes.Notes  # those that the remote has after the push


def sync(caller: Caller, given: str | None) -> Synced:
    with suppress(CrossScope):  # a grant can arrive by sync; see `_require_grant`
        home(caller)
    scope = Scope(caller, caller.scope_name)
    known = remotes.remembered(scope)
    url = known if given is None else _checked(given)
    if url is None:
        message = f"{scope.name} has no remote yet"
        raise InvalidArgument(
            message, Message("name a git repository: ", Command("sync", remote="URL"))
        )
    is_known = locate.without_password(url) == known
    has_synced = notes.last_remote(scope) is not None
    if scope.access != "write" and not (is_known or has_synced):
        scope.require("write")
    may_choose = given is not None and scope.access == "write"
    if may_choose and not has_synced:
        remotes.remember(scope, url)
    with _scratch_folder(scope) as folder:
        branch = Branch(folder, url, _branch_name(scope))
        heads = branch.heads()
        if may_choose and url != known:
            remotes.remember(scope, url)
        _point_out_others(scope, branch, heads)
        effects = _exchange(scope, branch, heads, is_known)
    _advise(scope, effects)
    return Synced(locate.without_password(url), _branch_name(scope), effects)


@contextmanager
def _scratch_folder(scope: Scope) -> Iterator[str]:
    """An empty folder for git. It holds records' texts, so nothing of it may stay behind."""
    derived, scratch = scope.caller.storage.derived, erasing.sync_folder(scope)
    with derived.locked(f"{scratch}.lock", scope.limits.lock_seconds):
        with suppress(OSError):  # a killed sync's git may live on, and write there
            remove_tree(derived.path(scratch))
        derived.make(own := f"{scratch}/{os.urandom(4).hex()}")
        try:
            yield derived.path(own)
        finally:
            try:
                remove_tree(derived.path(scratch))
            except OSError as error:
                scope.caller.warn(f"remove {derived.path(scratch)} by hand: {error.strerror}")


def _require_grant(scope: Scope, remote: Snapshot, is_known: bool) -> None:
    """What a sync brings in is a write, so only a writer may choose where it comes from.

    Others may use the branch that the space is synced with already. A user who has no grant here
    needs one there, which is how a grant arrives.
    """
    if scope.access == "write":
        return
    is_same_branch = remote.identity is not None and remote.identity == notes.last_remote(scope)
    if not (is_known or is_same_branch):
        scope.require("write")
    if scope.access is None:
        theirs = _mirror(scope, remote)
        if theirs.settings.grants is None or theirs.access is None:
            scope.require("read")


def _mirror(scope: Scope, remote: Snapshot) -> Scope:
    """The remote's branch as a scope."""
    mirror = Scope(scope.caller, scope.name)
    mirror.storage = remote
    return mirror


def _checked(url: str) -> str:
    if not url.strip() or re.match("-|postgres(ql)?://", url) or not url.isprintable():
        raise InvalidArgument("that is not a git URL or a path", see_help("sync"))
    is_path = not re.match(r"[^/\\]{2,}:", url)
    return os.path.abspath(os.path.expanduser(url)) if is_path else url


def _branch_name(scope: Scope) -> str:
    """A branch for each scope, so that any number can share one repository and never mix."""
    unfit = r"[%\s~^\[{]|\.(?=\.|lock$)"
    return "memctl/" + re.sub(unfit, lambda found: f"%{ord(found[0]):02X}", scope.name)


def _point_out_others(scope: Scope, branch: Branch, heads: dict[str, str]) -> None:
    group = branch.ref.rpartition("/")[0]
    others = [ref[len(group) + 1 :] for ref in heads if ref.startswith(f"{group}/")]
    if others and branch.ref not in heads and not scope.caller.space:
        names = ", ".join(guards.screened(name) or "" for name in others[:5])
        scope.caller.warn(
            Message(f"the remote has the memory of {names}; if that is you, add ", Flag("user"))
        )


def _exchange(
    scope: Scope, branch: Branch, heads: dict[str, str], is_known: bool
) -> list[Transfer]:
    effects: list[Transfer] = []
    for attempt in range(_ATTEMPTS):
        remote = Snapshot(scope, branch, branch.fetch(heads))
        _require_grant(scope, remote, is_known)
        effects += passages.catch_up(scope, _mirror(scope, remote), remote)
        done = _receive(scope, remote)
        effects += (one for one in done.effects if one.action != "sent")
        settled = home(scope.caller)  # with the grants that have just arrived
        if not (files := remote.changes(done.there)):
            break
        if not settled.is_writable:
            scope.caller.warn(f"nothing was sent, as you may only read {scope.name}")
            break
        if branch.push(files, scope.caller.user):
            effects += (one for one in done.effects if one.action == "sent")
            _note_pushed(scope, remote, done)
            break
        time.sleep(random.uniform(0, 0.1 * attempt))
        heads = branch.heads()
    else:
        raise ConnectionFailed(
            "the remote changed during each attempt", Message("run ", Command("sync"))
        )
    return list(dict.fromkeys(effects))


def _receive(scope: Scope, remote: Snapshot) -> _Round:
    def prepare() -> tuple[Commit | None, _Round]:
        done = _work_out(scope, remote)
        if done.here.erase:
            erasing.drop_derived(scope, done.here)
        return done.here if done.here.clock or done.here.notes else None, done

    done = transact(scope, prepare, access=None)
    if done.here.erase:
        erasing.drop_derived(scope, done.here)
    return done


def _note_pushed(scope: Scope, remote: Snapshot, done: _Round) -> None:
    if note := notes.remembered(scope, remote.identity, done.notes):
        transact(scope, lambda: (Commit(notes=note), None))


def _work_out(scope: Scope, remote: Snapshot) -> _Round:
    here, there, refused = Side(scope), Side(_mirror(scope, remote)), dict(remote.refused)
    exchange = Exchange(here, there, refused)
    ours, theirs = (validation.notes(side.scope, refused.__setitem__) for side in (here, there))
    base = notes.last_seen(scope, remote.identity)
    wanted = notes.merged(base, ours, theirs, scope.caller.warn)
    for name in [*_purged(exchange, here, ours), *_purged(exchange, there, theirs)]:
        wanted.pop(name, None)
    for side, had in ((here, ours), (there, theirs)):
        names = (name for name in had.keys() | wanted.keys() if name not in refused)
        side.notes |= {n: wanted.get(n) for n in names if wanted.get(n) != had.get(n)}
    settings = (ours if SCOPE_FILE in refused else wanted).get(SCOPE_FILE, "")
    exchange.join(parse_scope_settings(settings, SCOPE_FILE).review)
    _report_notes(exchange)
    here.notes |= notes.remembered(scope, remote.identity, theirs)
    for name, error in refused.items():
        exchange.report("refused", name, reason=error.message)
    pushed = {name: text for name, text in (theirs | there.notes).items() if text is not None}
    return _Round(here.planned(), there.planned(), exchange.effects, pushed)


def _report_notes(exchange: Exchange) -> None:
    """A clash is told on each machine that it reaches, the loser's above all."""
    for side, action in ((exchange.here, "received"), (exchange.there, "sent")):
        for name, text in side.notes.items():
            held = proposals.parse(side.scope, name.rpartition("/")[2][:12], text or "")
            if held.changes and held.changes[0].op == SYNC:
                exchange.report("clash", held.changes[0].path, held.id, held.problem)
            elif validation.is_note(name) and text is not None:
                exchange.report(action, name)


def _purged(exchange: Exchange, side: Side, had: notes.Notes) -> Iterator[str]:
    """The proposals that `side` made for a record before it heard of its purge."""
    news = {revision.place for revision, _ in side.added if revision.is_purge}
    for name in (name for name in had if name.startswith(proposals.FOLDER)):
        changes = proposals.parse(side.scope, "", had[name]).changes
        if any(one.base in exchange.purged or path_key(one.path) in news for one in changes):
            yield name


def _advise(scope: Scope, effects: list[Transfer]) -> None:
    advice = {
        "clash": Message("after a clash the other side waits; see ", Command("review")),
        "withheld": Message("what is withheld is stored but not served; see ", Command("review")),
        "refused": Message(
            "what is refused stays as it is on both sides; mend it, then run ", Command("sync")
        ),
        "purged": Message("old commits on the remote may keep purged text; see ", Help("sync")),
    }
    for action in dict.fromkeys(effect.action for effect in effects if effect.action in advice):
        scope.caller.warn(advice[action])
