"""Move a record into a shared space."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from memctl.core.scope import Scope
from memctl.core.spaces import named_space
from memctl.core.state import State
from memctl.core.tokens import existing, readable
from memctl.core.write import Change, Plan, write
from memctl.model.document import Document
from memctl.model.errors import InvalidArgument, Refusal, VersionMismatch
from memctl.model.hints import Flag, Help, Message, see_help
from memctl.model.options import Audit
from memctl.model.record import HELD, Record
from memctl.model.revision import fresh_version
from memctl.records import unfinished_moves
from memctl.records.delete import delete
from memctl.records.unfinished_moves import Move


class PathTaken(VersionMismatch):
    """The space has another record at that path."""


class Moved(NamedTuple):
    copy: Record  # in the space, or held for its review
    removal: Record | None  # None while the copy is held

    @property
    def waiting(self) -> Record | None:
        """The half of the move that waits for review. Until then the original stays."""
        for half in (self.copy, self.removal):
            if half and half.status in HELD:
                return half
        return None


def promote(
    scope: Scope, path: str, to: str | None, name: str, if_version: str, options: Audit
) -> Record:
    """Move a record into the space of that name in its own store."""
    scope.require("write")
    existing(scope, scope.clean(path), if_version)  # a fault of the record is named first
    target = Scope(scope.caller._replace(space=name), named_space(scope.caller, name).name)
    moved = move_into(scope, path, to, target, if_version, options)
    path = scope.clean(path)
    if moved.removal is None:
        scope.caller.warn(f"your own {path} stays; delete it once the space has accepted the copy")
    elif moved.waiting:
        scope.caller.warn(f"{path} is copied, and stays in {scope.name} until its review")
    return moved.copy


def move_into(
    scope: Scope, path: str, to: str | None, target: Scope, if_version: str, options: Audit
) -> Moved:
    """Move the record, under a lock that keeps other commands from finishing the move too."""
    with unfinished_moves.alone(scope.limits.lock_seconds):
        return _copy_and_delete(scope, path, to, target, if_version, options)


def _copy_and_delete(
    scope: Scope, path: str, to: str | None, target: Scope, if_version: str, options: Audit
) -> Moved:
    """Two scopes share no commit. The copy comes first, so a crash leaves both, never neither.

    A note then tells the next command what is left to do.
    """
    path = scope.clean(path)
    scope.require("write")
    document = readable(existing(scope, path, if_version))
    if target.name == scope.name:
        raise InvalidArgument(f"{path} is in that space already", see_help("move"))

    move = Move(
        is_from_personal=scope.caller.personal and not target.caller.personal,
        source=scope.name,
        path=path,
        version=str(if_version),
        target=target.name,
        to=target.clean(to or path),
        copy=fresh_version(),
    )
    try:
        record = write(target, partial(_plan_copy, target, document, move), options)[0]
    except Refusal:
        unfinished_moves.forget(target.caller, move)
        raise
    removal = None
    if record.status not in HELD:
        removal = _delete_original(scope, target, move)
    unfinished_moves.forget(target.caller, move)
    return Moved(record, removal)


def _delete_original(scope: Scope, target: Scope, move: Move) -> Record:
    """A refusal ends the move, so no note is left for the next command to act on."""
    try:
        return delete(scope, move.path, move.version, {"reason": f"promoted to {target.name}"})
    except Refusal:
        unfinished_moves.forget(target.caller, move)
        scope.caller.warn(
            f"{target.name} has {move.to} as it was when you asked for the move. "
            f"{move.path} was not deleted from {scope.name}; compare the two"
        )
        raise


def _plan_copy(target: Scope, document: Document, move: Move) -> Plan:
    """The note is saved here, once it is known that the caller may write to the space."""
    there = State.load(target, move.to)
    arrival = Change(there, document, "promote", version=move.copy)
    if there.is_live and not arrival.is_void:
        hint = Message("add ", Flag("to"), " with another path; see ", Help("move"))
        raise PathTaken(f"{there.path} exists already in {target.name}", hint)
    if arrival.is_void:
        move = move._replace(copy=there.version or "")
    unfinished_moves.save(target.caller, move)
    return Plan([arrival])
