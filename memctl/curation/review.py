"""Settle what is held: proposals, and files that the guards withhold."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress

from memctl import guards
from memctl.core import approvals, drafts, proposals
from memctl.core.past import Past
from memctl.core.proposals import Proposal, Proposed
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import readable
from memctl.core.write import Change, Plan, write
from memctl.curation import confirming, outcomes
from memctl.index.index import Index
from memctl.model import diffs
from memctl.model.document import Document
from memctl.model.errors import InvalidRecord, MemctlError, MergeConflict, NotFound
from memctl.model.hints import Command, Message
from memctl.model.merge import merge_documents
from memctl.model.options import Audit
from memctl.model.record import HELD, RETIRED, WAITING, Record

# Is told the text and the quotation of a new record that a person has rejected.
OnRejection = Callable[[Scope, str, str | None], None]
# Runs under the scope's lock before a decision is carried out, and raises to stop it.
Precondition = Callable[[], None]


def waiting(scope: Scope) -> list[Record]:
    """Return the proposals, and then the files that are held or withheld."""
    files = [drafts.of_file(scope, record) for record in _waiting_files(scope)]
    return [_listed(scope, proposal) for proposal in proposals.load_all(scope)] + files


def _listed(scope: Scope, proposal: Proposal) -> Record:
    """`stale` marks the question whether a record is still true."""
    record = drafts.of_proposal(scope, proposal)
    if confirming.is_question(proposal):
        return record._replace(stale=True, personal=scope.caller.personal or None)
    return record


def _waiting_files(scope: Scope) -> list[Record]:
    return [entry.record for entry in Index(scope).entries() if entry.status in WAITING]


def show(scope: Scope, review_id: str) -> Record:
    """Return the held item, with what it would change as its body. Secrets are redacted."""
    found = _find(scope, review_id)
    if isinstance(found, State):
        diff = _diff(scope, found.path, _text_of(last_served(found)), _text_of(found))
        return found.record._replace(body="\n".join(diff))
    if confirming.is_question(found):
        return _shown_question(scope, found)
    diff = []
    for change in found.changes:
        base = Past(scope, change.path).at_version(change.base)
        diff += _diff(scope, change.path, _text_of(base), change.text or "")
    if found.author.reason:
        diff.append(f"reason: {guards.secrets.redact(found.author.reason)}")
    return _listed(scope, found)._replace(body="\n".join(diff))


def _shown_question(scope: Scope, proposal: Proposal) -> Record:
    """Show the whole of today's record, since that is what a person is asked to vouch for."""
    record = _listed(scope, proposal)
    state = confirming.subject(scope, proposal)
    if state is None:
        return record._replace(body="")
    old, new = _text_of(state), confirming.preview(scope, readable(state)).text
    diff = _diff(scope, state.path, old, new, context=old.count("\n"))
    return record._replace(version=state.version, body="\n".join(diff))


def _text_of(state: State | None) -> str:
    if state is None or state.file is None:
        return ""
    return state.file.text or ""


def _diff(scope: Scope, path: str, old: str, new: str, context: int = 3) -> list[str]:
    old_lines = guards.redact_record(old, scope.limits).splitlines()
    new_lines = guards.redact_record(new, scope.limits).splitlines()
    return diffs.unified(old_lines, new_lines, path, f"{path} (held)", context)


def approve(
    scope: Scope, review_id: str, options: Audit, only_if: Precondition = lambda: None
) -> Record:
    """Make a proposal's changes, or let a file be served."""
    scope.require("write")
    found = _find(scope, review_id)

    def plan() -> Plan:
        only_if()
        if isinstance(found, Proposal):
            return _approve_proposal(scope, review_id)
        return _approve_file(_held_file(scope, found.path, review_id))

    written = write(scope, plan, options)
    record = written[0] if isinstance(found, Proposal) else State.load(scope, found.path).record
    outcomes.note(scope, record.path, review_id, "promote", outcomes.PERSON, options.get("reason"))
    return record


def reject(
    scope: Scope,
    review_id: str,
    options: Audit,
    on_rejection: OnRejection | None = None,
    only_if: Precondition = lambda: None,
) -> Record:
    """Drop a proposal. A file goes back to its last served state; history keeps the rest."""
    scope.require("write")
    found = _find(scope, review_id)

    def plan() -> Plan:
        only_if()
        if isinstance(found, Proposal):
            return Plan([], {_proposal(scope, review_id).note: None})
        return _reject_file(_held_file(scope, found.path, review_id))

    write(scope, plan, options)
    if isinstance(found, Proposal):
        record = found.record(scope)
        tell_of_rejection(scope, found, on_rejection)
    else:
        record = found.record
    outcomes.note(scope, record.path, review_id, "reject", outcomes.PERSON, options.get("reason"))
    return record


def tell_of_rejection(scope: Scope, proposal: Proposal, on_rejection: OnRejection | None) -> None:
    """Only a new record counts. To reject a change to a record says nothing against its text."""
    document = proposed_document(scope, proposal)
    if on_rejection and document and proposal.changes[0].base is None:
        on_rejection(scope, document.body, document.meta.get("quote"))


def proposed_document(scope: Scope, proposal: Proposal) -> Document | None:
    """Return the first record that a proposal writes, if it has one that can be read."""
    if proposal.changes:
        with suppress(MemctlError):
            return proposal.document(scope, proposal.changes[0].path)
    return None


def holder(scopes: list[Scope], review_id: str) -> Scope:
    """Return the scope in which the id is held, or else the first."""
    if len(scopes) > 1:
        for scope in scopes:
            if any(record.id == review_id for record in waiting(scope)):
                return scope
    return scopes[0]


def _find(scope: Scope, review_id: str) -> Proposal | State:
    """Return what is held under an id. A plan loads it again, as this takes no lock."""
    if review_id in proposals.ids(scope):
        return proposals.load(scope, review_id)
    for record in _waiting_files(scope):
        if record.id == review_id:
            return _held_file(scope, record.path, review_id)
    raise _nothing_held()


def _proposal(scope: Scope, review_id: str) -> Proposal:
    if review_id not in proposals.ids(scope):
        raise _nothing_held()
    return proposals.load(scope, review_id)


def _held_file(scope: Scope, path: str, review_id: str) -> State:
    state = State.load(scope, path)
    if state.record.id != review_id:
        raise _nothing_held()
    return state


def _nothing_held() -> NotFound:
    hint = Message("run ", Command("review"), " for the present ids")
    return NotFound("nothing is held under that id", hint)


def _approve_proposal(scope: Scope, review_id: str) -> Plan:
    proposal = _proposal(scope, review_id)
    if not proposal.changes:  # its file cannot be read
        hint = Message("run ", Command("review reject", proposal.id))
        raise InvalidRecord(proposal.problem, hint)
    if confirming.is_question(proposal):
        return confirming.still_true(scope, proposal)
    changes = [rebased(scope, proposal, change) for change in proposal.changes]
    return Plan(changes, {proposal.note: None}, author=proposal.author, reviewed=True)


def _reject_file(state: State) -> Plan:
    document = None  # a file that was never served is deleted
    if served := last_served(state):
        document = served.document
    return Plan([Change(state, document, "reject", always=True)], reviewed=True)


def _approve_file(state: State) -> Plan:
    """Note the approval. A revision is made only if the file is unreviewed or marked as held."""
    notes: Mapping[str, str | None] = {}
    if state.verdict:
        notes = approvals.approval(state.scope, state.verdict.digest)
    document = state.document
    if document is None:
        return Plan([], notes)
    if document.meta.get("status") in HELD:
        document = document.changed({"status": None})
    elif not state.is_unreviewed:
        return Plan([], notes)
    return Plan([Change(state, document, "approve", always=True)], notes, reviewed=True)


def last_served(state: State) -> State | None:
    """The newest earlier state that was fit to serve, unless the record was deleted since."""
    for earlier in Past(state.scope, state.path).states():
        if earlier.file is None:
            return None
        if earlier.version != state.version and earlier.record.status in ("active", *RETIRED):
            return earlier
    return None


def rebased(scope: Scope, proposal: Proposal, change: Proposed) -> Change:
    """Turn a proposed change into one of today's record, merging if that has changed since."""
    state = State.load(scope, change.path)
    after = None
    if change.text is not None:
        after = Document(change.text, scope.limits)
    present_version = None
    if state.is_live:
        present_version = state.version

    if change.base != present_version:
        if after and change.base is None and change.op in ("append", "log"):
            # The proposal meant to start the record, but another write was first.
            present = readable(state)
            return Change(state, present.changed({}, f"{present.body}\n{after.body}"), change.op)
        after = _merged_with_present(state, proposal, change, after)
    inputs = tuple((change.inputs or "").split()) or None
    return Change(
        state,
        after,
        change.op,
        moved=change.moved,
        record=change.record,
        inputs=inputs,
        always=True,
    )


def _merged_with_present(
    state: State, proposal: Proposal, change: Proposed, after: Document | None
) -> Document:
    reject_it = Command("review reject", proposal.id)
    hint = Message("run ", reject_it, ", and make the change again on today's text")
    base = Past(state.scope, change.path).at_version(change.base)
    if not (base and base.document and after and state.is_live and state.document):
        raise MergeConflict(f"{change.path} has changed since this was proposed", hint)
    return merge_documents(base.document, after, state.document, hint)
