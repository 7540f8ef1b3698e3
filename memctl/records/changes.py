"""Steps that several operations share when they work out a change."""

from __future__ import annotations

from collections.abc import Sequence

from memctl import guards
from memctl.core import metadata
from memctl.core.state import State
from memctl.core.tokens import existing, readable
from memctl.core.write import Change, Plan
from memctl.model.document import RETIRED, Document
from memctl.model.errors import (
    InvalidArgument,
)
from memctl.model.hints import Command, Flag, Help, Message
from memctl.model.options import WriteOptions


def revised(
    state: State, op: str, base: Document, body: str | None, options: WriteOptions
) -> Change:
    if (status := base.meta.get("status")) in RETIRED:
        state.scope.caller.warn(
            Message(f"{state.path} stays {status}; see ", Help("restore"), " to revive it")
        )
    after = metadata.apply(state.scope, base, options, body)
    # Naming a lifetime or a turn again restarts it, so that is a change.
    return Change(state, after, op, always=bool(options.get("ttl")) or _is_later(state, options))


def _is_later(state: State, options: WriteOptions) -> bool:
    turn = options.get("turn")
    return turn is not None and (state.head is None or turn != state.head.turn)


def superseding(change: Change, names: Sequence[str]) -> Plan:
    """`change`, and in the same step the retirement of each PATH@VERSION."""
    scope, retired = change.before.scope, {}
    for name in [names] if isinstance(names, str) else names:
        path, _, version = name.rpartition("@")
        if not (path and version) or scope.clean(path) == change.before.path:
            message = Message(Flag("supersedes"), " takes PATH@VERSION of another record")
            raise InvalidArgument(message, Message(Command("list"), " shows paths and versions"))
        old = existing(scope, scope.clean(path), version)
        retired[old.path] = Change(
            old, readable(old).changed({"status": "superseded"}), "supersede"
        )
    inputs = tuple(old.before.version or "" for old in retired.values()) or None
    if inputs and change.before.is_live and any(not old.is_void for old in retired.values()):
        change = change._replace(always=True)  # so that history says what it replaced
    return Plan([change._replace(inputs=inputs), *retired.values()])


def replaceable(state: State) -> Document:
    """What a new body goes under: the present front matter, less what is wrong with it."""
    old = state.document if state.is_live else None
    if old is None or (state.verdict and guards.judge_record("", old.changed({}, ""))):
        return metadata.blank(state.scope, state.path)
    return old.changed(dict.fromkeys(old.faults)) if old.faults else old
