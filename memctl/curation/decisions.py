"""Carry out a reviewer's decisions, trusting none of them."""

from __future__ import annotations

from collections import Counter

from memctl.core import metadata, proposals
from memctl.core.proposals import Proposal
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import existing, readable
from memctl.core.write import Change, Plan, write
from memctl.curation import review
from memctl.curation.reviewers import Decision, Docket
from memctl.model.document import Document
from memctl.model.errors import InvalidArgument, NotFound
from memctl.model.record import Record
from memctl.model.revision import fresh_version


def carry_out(scope: Scope, decision: Decision, docket: Docket) -> Counter[str]:
    """Make one commit. Return what it did, counted under the names of `Reviewed`'s fields."""
    write(scope, lambda: _plan(scope, decision, docket), {})
    if decision.action == "reject":
        return Counter(removed=1)
    if decision.action == "merge" and decision.into:
        return Counter(combined=len(decision.ids))
    if decision.action == "merge":
        return Counter(created=1, combined=len(decision.ids) - 1)
    draft = next(draft for draft in docket.drafts if draft.id in decision.ids)
    if draft.old_body is None:
        return Counter(created=1)
    return Counter(changed=1)


def _plan(scope: Scope, decision: Decision, docket: Docket) -> Plan:
    if not set(decision.ids) <= set(proposals.ids(scope)):
        raise NotFound("someone else has settled it")
    drafts = [proposals.load(scope, draft_id) for draft_id in decision.ids]
    removals = dict.fromkeys(draft.note for draft in drafts)
    if decision.action == "reject":
        return Plan([], removals)
    body = None
    if decision.body is not None:
        body = metadata.clean_text(scope, decision.body)

    if decision.action == "merge" and decision.into:
        target = _change_to_record(scope, docket.records[decision.into], body)
        changes = merged(scope, [target], drafts)
    elif decision.action == "merge":
        changes = merged(scope, _promoted(scope, drafts[0], body), drafts[1:])
    elif decision.action == "rewrite":
        changes = _promoted(scope, drafts[0], body)
    else:
        changes = _promoted(scope, drafts[0], body=None)
    return Plan(changes, removals, author=drafts[0].author, curated=True)


def _promoted(scope: Scope, draft: Proposal, body: str | None) -> list[Change]:
    """Return a draft's changes. A `body` replaces the one that the first of them writes."""
    first, *rest = draft.changes
    if body is not None:
        if first.text is None:
            raise InvalidArgument("a deletion cannot be rewritten")
        first = first._replace(text=Document(first.text, scope.limits).changed({}, body).text)
    return [review.rebased(scope, draft, change) for change in (first, *rest)]


def _change_to_record(scope: Scope, record: Record, body: str | None) -> Change:
    """The record must still have the version that the reviewer saw."""
    state = existing(scope, record.path, record.version or "")
    return Change(state, readable(state).changed({}, body), "merge")


def merged(scope: Scope, kept: list[Change], drafts: list[Proposal]) -> list[Change]:
    """Merge drafts into the first of the `kept` changes.

    Each draft becomes a superseded record, and an input of the result, so it stays traceable.
    """
    target, *rest = kept
    superseded: list[Change] = []
    taken = {target.before.path}
    for draft in drafts:
        change = _superseded(scope, draft, taken)
        superseded.append(change)
        taken.add(change.before.path)
    inputs = (*(target.inputs or ()), *(change.version or "" for change in superseded))
    return [target._replace(inputs=inputs or None, always=True), *rest, *superseded]


def _superseded(scope: Scope, draft: Proposal, taken: set[str]) -> Change:
    """Write a draft as a superseded record: at its own path, or in merged/ if that is in use."""
    proposed, *others = draft.changes
    document = draft.document(scope, proposed.path)
    if others or document is None:
        raise InvalidArgument("only a draft that writes one record can be merged into another")
    place = State.load(scope, proposed.path)
    if place.file or place.head or proposed.path in taken:
        place = State.load(scope, scope.clean(f"merged/{draft.id}.md"))
    retired = document.changed({"status": "superseded"})
    # The op says whether the path was made from the text, which a purge has to know.
    return Change(place, retired, proposed.op, version=fresh_version(), author=draft.author)
