"""Settle what is held: proposals, and files that the guards withhold."""

from __future__ import annotations

from difflib import unified_diff

from memctl import guards
from memctl.core import approvals, proposals
from memctl.core.past import Past
from memctl.core.proposals import Proposal, Proposed
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import readable
from memctl.core.write import Change, Plan, write
from memctl.index.index import Index
from memctl.model.document import HELD, RETIRED, Document
from memctl.model.errors import InvalidRecord, MergeConflict, NotFound
from memctl.model.hints import Command, Message
from memctl.model.merge import merge_documents
from memctl.model.options import Audit
from memctl.model.record import Record
from memctl.recall.listing import WAITING


def waiting(scope: Scope) -> list[Record]:
    files = [entry.record for entry in Index(scope).entries() if entry.status in WAITING]
    return [proposal.record(scope) for proposal in proposals.load_all(scope)] + files


def show(scope: Scope, review_id: str) -> Record:
    """The held item, with what it would change as its body. Secrets are redacted."""
    found = _find(scope, review_id)
    pairs: list[tuple[str, State | None, str | None]]
    if isinstance(found, State):
        record = found.record
        pairs = [(found.path, _last_served(found), found.file.text if found.file else None)]
    else:
        record = found.record(scope)
        pairs = [(c.path, Past(scope, c.path).at_version(c.base), c.text) for c in found.changes]
    shown: list[str] = []
    for path, before, text in pairs:
        old = before.file.text if before and before.file else ""
        old, new = (guards.redact_record(side, scope.limits) for side in (old, text or ""))
        shown += unified_diff(
            old.splitlines(), new.splitlines(), path, f"{path} (held)", lineterm=""
        )
    if isinstance(found, Proposal) and found.author.reason:
        shown.append(f"reason: {guards.secrets.redact(found.author.reason)}")
    return record._replace(body="\n".join(shown))


def approve(scope: Scope, review_id: str, options: Audit) -> Record:
    def plan() -> Plan:
        found = _find(scope, review_id)
        settled.append(found)
        if isinstance(found, State):
            return _approve_file(found)
        if not found.changes:
            raise InvalidRecord(found.problem, Message("run ", Command("review reject", found.id)))
        changes = [rebased(scope, found, change) for change in found.changes]
        return Plan(changes, {found.note: None}, found.author, reviewed=True)

    settled: list[Proposal | State] = []
    results = write(scope, plan, options)
    last = settled[-1]
    return State.load(scope, last.path).record if isinstance(last, State) else results[0]


def reject(scope: Scope, review_id: str, options: Audit) -> Record:
    """Drop a proposal. A file goes back to its last served state; history keeps the rest."""

    def plan() -> Plan:
        found = _find(scope, review_id)
        settled.append(found.record(scope) if isinstance(found, Proposal) else found.record)
        if isinstance(found, Proposal):
            return Plan([], {found.note: None})
        served = _last_served(found)
        after = served.document if served else None
        return Plan([Change(found, after, "reject", always=True)], reviewed=True)

    settled: list[Record] = []
    write(scope, plan, options)
    return settled[-1]


def holder(scopes: list[Scope], review_id: str) -> Scope:
    """The scope in which the id is held, or else the first."""
    found = (scope for scope in scopes if any(record.id == review_id for record in waiting(scope)))
    return next(found, scopes[0]) if scopes[1:] else scopes[0]


def _find(scope: Scope, review_id: str) -> Proposal | State:
    if review_id in proposals.ids(scope):
        return proposals.load(scope, review_id)
    for entry in Index(scope).entries():
        if entry.status in WAITING and entry.record.id == review_id:
            state = State.load(scope, entry.path)
            if state.record.id == review_id:
                return state
    raise NotFound(
        "nothing is held under that id", Message("run ", Command("review"), " for the present ids")
    )


def _approve_file(state: State) -> Plan:
    notes = approvals.approval(state.scope, state.verdict.digest) if state.verdict else {}
    document = state.document
    if document is None or not (state.is_unreviewed or document.meta.get("status") in HELD):
        return Plan([], notes)
    if document.meta.get("status") in HELD:
        document = document.changed({"status": None})
    return Plan([Change(state, document, "approve", always=True)], notes, reviewed=True)


def _last_served(state: State) -> State | None:
    """The newest earlier state that was fit to serve, unless the record was deleted since."""
    for earlier in Past(state.scope, state.path).states():
        if earlier.file is None:
            return None
        if earlier.version != state.version and earlier.record.status in ("active", *RETIRED):
            return earlier
    return None


def rebased(scope: Scope, proposal: Proposal, change: Proposed) -> Change:
    state = State.load(scope, change.path)
    after = None if change.text is None else Document(change.text, scope.limits)
    hint = Message(
        "run ", Command("review reject", proposal.id), ", and make the change again on today's text"
    )
    if change.base != (state.version if state.is_live else None):
        then = Past(scope, change.path).at_version(change.base)
        base = then.document if then else None
        if change.op in ("append", "log") and change.base is None and after:
            body = f"{readable(state).body}\n{after.body}"  # both meant to start the record
            return Change(state, readable(state).changed({}, body), change.op)
        if not (base and after and state.is_live and state.document):
            raise MergeConflict(f"{change.path} has changed since this was proposed", hint)
        after = merge_documents(base, after, state.document, hint)
    inputs = tuple((change.inputs or "").split()) or None
    return Change(state, after, change.op, change.moved, change.record, inputs, always=True)
