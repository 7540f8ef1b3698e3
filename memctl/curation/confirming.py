"""The sweep's question whether a stale record is still true, and a person's answer to it.

The question is a proposal. Its text is never applied: an approval renews the citations of the
record as both are at that moment.
"""

from __future__ import annotations

from memctl.core import metadata, proposals
from memctl.core.proposals import Proposal
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import readable
from memctl.core.write import Change, Plan
from memctl.model.document import Document
from memctl.model.errors import MergeConflict
from memctl.model.hints import Command, Message

CONFIRM = "confirm"  # the op of the proposal, and of the revision that an approval makes


def is_question(proposal: Proposal) -> bool:
    """An earlier version proposed to archive a stale record. Such a proposal still does that."""
    return [change.op for change in proposal.changes] == [CONFIRM]


def preview(scope: Scope, document: Document) -> Document:
    """Return the document as an approval would leave it, with no warning of what is gone."""
    quiet = scope.caller._replace(warn=lambda _: None)
    return metadata.confirmed(Scope(quiet, scope.name, scope.storage), document)


def subject(scope: Scope, proposal: Proposal) -> State | None:
    """Return the record that is asked about, if it is still in use."""
    state = State.load(scope, proposal.changes[0].path)
    if state.is_live and state.record.status == "active":
        return state
    return None


def still_true(scope: Scope, proposal: Proposal) -> Plan:
    """Renew the citations, in the name of whoever approves."""
    state = subject(scope, proposal)
    if state is None:
        hint = Message("run ", Command("review reject", proposal.id))
        raise MergeConflict(f"{proposal.changes[0].path} is no longer an active record", hint)
    change = Change(state, metadata.confirmed(scope, readable(state)), CONFIRM)
    return Plan([change], {proposal.note: None}, reviewed=True)


def overtaken(scope: Scope) -> list[str]:
    """Return the notes of the questions whose record has been written since, or retired."""
    notes = []
    for proposal in filter(is_question, proposals.load_all(scope)):
        state = subject(scope, proposal)
        if state is None or state.version != proposal.changes[0].base:
            notes.append(proposal.note)
    return notes
