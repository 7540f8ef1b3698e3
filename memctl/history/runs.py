"""What a run has left besides its revisions in one scope: drafts, and writes in other places."""

from __future__ import annotations

from contextlib import suppress

from memctl.core import proposals
from memctl.core.proposals import Proposal
from memctl.core.scope import Scope, home, spaces_of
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


def _has_work_of(scope: Scope, run: str) -> bool:
    with suppress(MemctlError, OSError):
        return bool(drafts(scope, run)) or any(one.run == run for one in scope.storage.history())
    return False
