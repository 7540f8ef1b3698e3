"""Turn changes that have to wait for review into a proposal."""

from __future__ import annotations

from memctl.core import hand_edits
from memctl.core.change import Change, Notes
from memctl.core.proposals import Author, Proposal, Proposed
from memctl.core.scope import Scope
from memctl.core.state import describe
from memctl.core.write_checks import Hold
from memctl.model import times
from memctl.model.record import Record
from memctl.model.revision import digest
from memctl.storage import Clock, Commit


def propose(
    scope: Scope, changes: list[Change], author: Author, hold: Hold, notes: Notes, clock: Clock
) -> tuple[Commit, list[Record]]:
    """Return the commit that saves the proposal, and the record that tells the caller of it."""
    proposal = Proposal(
        id=_proposal_id(changes),
        status=hold.status,
        problem=hold.reason,
        time=times.iso(times.now(), exact=True),
        author=author,
        changes=tuple(map(_proposed, changes)),
    )
    if scope.storage.note(proposal.note) is None:
        notes[proposal.note] = proposal.serialise()
    # The proposal may have to merge from these states later, so history must have them.
    commit = hand_edits.capture([change.before for change in changes], clock)
    held = proposal.record(scope)._replace(changed=False)
    if first := changes[0].after:
        held = describe(held, first)._replace(status=proposal.status, summary="", body=None)
    return commit._replace(notes=notes), [held]


def _proposal_id(changes: list[Change]) -> str:
    """The id follows from what is asked, so that asking twice holds one change."""
    asked = []
    for change in changes:
        content = change.after.content if change.after else ""
        asked += [change.path, change.before.live_version or "", content]
    return digest(*asked)[:12]


def _proposed(change: Change) -> Proposed:
    return Proposed(
        path=change.path,
        base=change.before.live_version,
        text=change.after.text if change.after else None,
        op=change.op,
        moved=change.moved,
        record=change.record,
        inputs=" ".join(change.inputs or ()) or None,
        against=change.against,
    )
