"""Finish a move into a space that was interrupted between its two commits."""

from __future__ import annotations

from contextlib import suppress

from memctl.core.past import Past
from memctl.core.scope import Caller, Scope
from memctl.core.state import State
from memctl.core.tokens import readable
from memctl.core.write import Change, Plan, write
from memctl.model.errors import MemctlError, MergeConflict, Refusal
from memctl.model.merge import both_ways
from memctl.model.record import HELD
from memctl.records import move_to_space, unfinished_moves
from memctl.records.delete import delete
from memctl.records.unfinished_moves import Move


def finish_all(caller: Caller) -> None:
    """This never fails the command that it precedes. A move that still runs is left alone."""
    person = caller._replace(space=None, agent=None, run=None, watch=None)
    with suppress(MemctlError, OSError), unfinished_moves.alone(0) as is_alone:
        if is_alone:
            for move in unfinished_moves.load_all(person):
                _finish_or_give_up(person, move)


def _finish_or_give_up(person: Caller, move: Move) -> None:
    """After a failure of the disk the note stays, for the next command."""
    what = f"the interrupted move of {move.path} to {move.target}"
    try:
        if outcome := _finish(person, move):
            person.warn(f"{what} {outcome}")
    except Refusal as error:
        person.warn(f"{what} is given up, and it stays in {move.source}: {error.message}")
    unfinished_moves.forget(person, move)


def _finish(person: Caller, move: Move) -> str | None:
    """Return the words for what was done, if anything was left to do."""
    source = _source_of(person, move)
    target = Scope(person._replace(space=move.target.removeprefix("shared/")), move.target)
    original = source.storage.view(lambda: State.load(source, source.clean(move.path)))
    there = target.storage.view(lambda: Past(target, target.clean(move.to)))
    if original.file is None:
        return None
    version = original.version or ""
    if move.copy not in there.by_version:
        # A change since then was not meant for the space, so it is refused by its version.
        moved = move_to_space.copy_and_delete(source, move.path, move.to, target, move.version, {})
        is_held = moved.waiting is not None
    else:
        is_held = version != move.version and not _carry_edit(original, target, move)
        if not is_held:
            reason = f"promoted to {target.name}"
            is_held = delete(source, move.path, version, {"reason": reason}).status in HELD
    if is_held:
        return f"waits for review, so it stays in {move.source} for now"
    return "is finished"


def _source_of(person: Caller, move: Move) -> Scope:
    if move.is_from_personal:
        return Scope(person.beside() or person, move.source)
    return Scope(person, move.source)


def _carry_edit(original: State, target: Scope, move: Move) -> bool:
    """Bring a later edit of the original into its copy. False if that waits for review."""

    def plan() -> Plan:
        there = Past(target, target.clean(move.to))
        copied = there.at_version(move.copy)
        base = copied.document if copied else None
        merged, lost = both_ways(base, readable(original), readable(there.now))
        if lost:
            raise MergeConflict("it and its copy have both changed the same lines since", "")
        return Plan([Change(there.now, merged, "promote")])

    return write(target, plan, {})[0].status not in HELD
