"""Finish a move into a space that was interrupted between its two commits.

Nobody has asked for this command to share anything. So it never writes to the space, and it
deletes the original only where the space is seen to have all of it.
"""

from __future__ import annotations

from contextlib import suppress

from memctl.core.past import Past
from memctl.core.scope import Caller, Scope
from memctl.core.state import State
from memctl.model.errors import MemctlError, Refusal
from memctl.model.hints import ForUser
from memctl.model.record import HELD
from memctl.records import unfinished_moves
from memctl.records.delete import delete
from memctl.records.unfinished_moves import Move


def finish_all(caller: Caller) -> None:
    """Finish the interrupted moves into a space.

    This never fails the command that it precedes. A move that still runs is left alone.
    """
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
            person.warn(ForUser(f"{what} {outcome}"))
    except Refusal as error:  # its message may quote the space's settings
        person.warn(f"{what} {_given_up(move, error.message)}")
    unfinished_moves.forget(person, move)


def _finish(person: Caller, move: Move) -> str | None:
    """Return the words for what was done, if anything was left to do."""
    source = _source_of(person, move)
    target = Scope(person._replace(space=move.target.removeprefix("shared/")), move.target)
    original = source.storage.view(lambda: State.load(source, source.clean(move.path)))
    if original.file is None:  # only the note was left to remove
        return None
    there = target.storage.view(lambda: Past(target, target.clean(move.to)))
    if obstacle := _obstacle(move, original, there):
        return _given_up(move, obstacle)
    removal = delete(source, move.path, move.version, {"reason": f"promoted to {target.name}"})
    if removal.status in HELD:
        return f"waits for review, so it stays in {move.source} for now"
    return "is finished"


def _obstacle(move: Move, original: State, there: Past) -> str | None:
    """Return why the original has to stay, if it has to."""
    if move.copy not in there.by_version:
        # The copy may never have been made. But it may as well have been purged, rejected in
        # review or left on another branch, and a second copy would undo that.
        return "its copy was never made, is in review, or has been purged; move it again if need be"
    if not _is_still_served(move, original, there):
        # Without the original, the record would be live nowhere.
        return "its copy has been taken out of use since"
    if original.version != move.version:
        # What was written since may be private, and it would be lost with the original.
        return "it has changed since, and the space has only the earlier text; compare the two"
    return None


def _is_still_served(move: Move, original: State, there: Past) -> bool:
    """After a deletion or a move, whatever stands at the copy's path is another text."""
    copy = there.by_version[move.copy]
    if any(one.digest is None and one.number > copy.number for one in there.revisions):
        return False
    return there.now.is_live and there.now.record.status in ("active", original.record.status)


def _given_up(move: Move, cause: str) -> str:
    return f"is given up, and it stays in {move.source}: {cause}"


def _source_of(person: Caller, move: Move) -> Scope:
    if move.is_from_personal:
        return Scope(person.beside() or person, move.source)
    return Scope(person, move.source)
