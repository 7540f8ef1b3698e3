"""Steps that several operations share when they work out a change."""

from __future__ import annotations

from collections.abc import Sequence

from memctl import guards
from memctl.core import metadata
from memctl.core.state import State
from memctl.core.tokens import existing, readable
from memctl.core.write import Change, Plan
from memctl.model.document import Document
from memctl.model.errors import (
    InvalidArgument,
)
from memctl.model.hints import Command, Flag, Help, Message
from memctl.model.options import WriteOptions
from memctl.model.record import RETIRED


def revised(
    state: State, op: str, base: Document, body: str | None, options: WriteOptions
) -> Change:
    """Return the change that gives `base` a new body and the metadata that the caller named."""
    if (status := base.meta.get("status")) in RETIRED:
        warning = Message(f"{state.path} stays {status}; see ", Help("restore"), " to revive it")
        state.scope.caller.warn(warning)
    after = metadata.apply(state.scope, base, options, body)
    # To name a lifetime or a new turn restarts it, so that is a change even if the text is not.
    restarts = bool(options.get("ttl")) or _names_a_new_turn(state, options)
    return Change(state, after, op, always=restarts)


def _names_a_new_turn(state: State, options: WriteOptions) -> bool:
    turn = options.get("turn")
    return turn is not None and (state.head is None or turn != state.head.turn)


def superseding(change: Change, names: Sequence[str]) -> Plan:
    """Return the plan of `change`, which in the same step retires each PATH@VERSION."""
    if isinstance(names, str):
        names = [names]
    retirements = {}
    for name in names:
        retirement = _retirement(change, name)
        retirements[retirement.path] = retirement
    if not retirements:
        return Plan([change])
    for old in retirements.values():
        change = _inheriting(change, readable(old.before), old.path)
    inputs = tuple(old.before.version or "" for old in retirements.values())
    if change.before.is_live and not all(old.is_void for old in retirements.values()):
        change = change._replace(always=True)  # so that history says what it replaced
    return Plan([change._replace(inputs=inputs), *retirements.values()])


def _inheriting(successor: Change, old: Document, old_path: str) -> Change:
    """A correction comes back at the same moments as what it corrects."""
    new, scope = successor.after, successor.before.scope
    if new is None:
        return successor
    for key, flag in (("pinned", "pin"), ("cites", "cites")):
        if old.meta.get(key) and not new.meta.get(key):
            scope.caller.warn(
                Message(f"{old_path} had ", Flag(flag), ", which is not carried over")
            )
    if not old.meta.get("when"):
        return successor
    triggers = dict.fromkeys([*old.meta["when"], *(new.meta.get("when") or ())])
    return successor._replace(after=new.changed({"when": list(triggers)}))


def _retirement(successor: Change, name: str) -> Change:
    scope = successor.before.scope
    path, _, version = name.rpartition("@")
    if not (path and version) or scope.clean(path) == successor.path:
        message = Message(Flag("supersedes"), " takes PATH@VERSION of another record")
        raise InvalidArgument(message, Message(Command("list"), " shows paths and versions"))
    old = existing(scope, scope.clean(path), version)
    return Change(old, readable(old).changed({"status": "superseded"}), "supersede")


def replaceable(state: State) -> Document:
    """Return what a new body goes under: the present front matter, less what is wrong with it."""
    old = state.document
    if old is None or not state.is_live:
        return metadata.blank(state.scope, state.path)
    is_header_flagged = state.verdict and guards.judge_record("", old.changed({}, ""))
    if is_header_flagged:
        return metadata.blank(state.scope, state.path)
    if old.faults:
        return old.changed(dict.fromkeys(old.faults))
    return old
