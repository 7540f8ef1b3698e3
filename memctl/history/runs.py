"""What a run has left besides its revisions in one scope: drafts, and writes in other places."""

from __future__ import annotations

from contextlib import suppress

from memctl.core import proposals
from memctl.core.proposals import Proposal
from memctl.core.scope import Scope, home, recalled, spaces_of
from memctl.index.revisions import RevisionIndex
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message


def drafts(scope: Scope, run: str | None) -> list[Proposal]:
    """Return the changes that a conversation has waiting for review.

    A rewind that waits is left, so that asking for it again does not drop it.
    """
    if not run:
        return []
    return [
        held
        for held in proposals.load_all(scope)
        if held.author.run == run and held.author.tool and held.changes[0].op != "rewind"
    ]


def warn_of_other_places(scope: Scope, run: str) -> None:
    """A rewind keeps to one scope, so name the command for each other one that the run wrote to."""
    caller = scope.caller
    if caller.space:
        return
    for space in spaces_of(caller):
        if _has_work_of(space, run):
            command = Command("rewind", run=run, space=space.name.removeprefix("shared/"))
            caller.warn(Message("this run also wrote to a space; undo that with ", command))
    with suppress(MemctlError, OSError):
        personal = caller.beside()
        if personal and _has_work_of(home(personal), run):
            command = Command("rewind", run=run, personal=True)
            caller.warn(Message("this run also wrote to the personal store; see ", command))


def warn_of_later_changes(scope: Scope) -> None:
    """Steps are counted in one scope, but the change that a person means may be in another."""
    if scope.caller.space:
        return
    with suppress(MemctlError, OSError):
        reachable = {one.key: one for one in (*recalled(scope.caller), *spaces_of(scope.caller))}
        others = [other for other in reachable.values() if other.key != scope.key]
        if not others:
            return
        own_time = _time_of_last_change(scope)
        for other in others:
            time = _time_of_last_change(other)
            if time and time >= own_time:
                scope.caller.warn(_later_change_in(other))


def _time_of_last_change(scope: Scope) -> str:
    operations, _ = RevisionIndex(scope).operations(1)
    return max((operation.time for operation in operations), default="")


def _later_change_in(other: Scope) -> Message:
    command = Command("rewind", steps="1", space=other.name.removeprefix("shared/"))
    if other.caller.personal:
        command = Command("rewind", steps="1", personal=True)
    return Message(f"{other.key} has a change that is at least as recent; for that, see ", command)


def _has_work_of(scope: Scope, run: str) -> bool:
    with suppress(MemctlError, OSError):
        return bool(drafts(scope, run)) or any(one.run == run for one in scope.storage.history())
    return False
