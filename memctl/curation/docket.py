"""Gather a scope's drafts for a reviewer, each with the records that it resembles."""

from __future__ import annotations

from collections.abc import Container
from contextlib import suppress

from memctl import guards
from memctl.core import proposals
from memctl.core.past import Past
from memctl.core.proposals import Proposal, Proposed
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.curation import confirming
from memctl.curation.reviewers import Docket, Draft
from memctl.model.errors import MemctlError
from memctl.recall.search import SearchRequest, search

MOST_DRAFTS = 200
FOR_A_PERSON = "only a person can approve it"  # ends the cause of a draft that no reviewer sees
NOT_SAID = "its quotation is not among the user's words"  # the cause of a distilled one
_RELATED = 3  # records for each draft


def docket_of(scope: Scope, transcript: str | None, without: Container[str] = ()) -> Docket:
    """Quarantined text is never shown to a reviewer, so none can release it.

    Nor is the question whether a stale record is still true, as a reviewer does not see the code.
    Nor is a draft that is for a person alone, or one whose id is in `without`.
    """
    docket = Docket(drafts=[], records={}, transcript=transcript)
    drafts = [proposal for proposal in proposals.load_all(scope) if proposal.status == "draft"]
    drafts = [proposal for proposal in drafts if proposal.id not in without]
    drafts = [proposal for proposal in drafts if not _is_for_a_person(proposal)]
    for proposal in drafts[:MOST_DRAFTS]:
        with suppress(MemctlError):  # a draft that cannot be read waits for a person
            if draft := _draft_of(scope, proposal):
                related = {path: State.load(scope, path).record for path in draft.related}
                docket.records.update(related)
                docket.drafts.append(draft)
    return docket


def _is_for_a_person(proposal: Proposal) -> bool:
    cause = proposal.problem
    return confirming.is_question(proposal) or cause.endswith(FOR_A_PERSON) or cause == NOT_SAID


def _draft_of(scope: Scope, proposal: Proposal) -> Draft | None:
    """Return None if today's guards object to the proposal's text."""
    first, *others = proposal.changes
    body = None
    if document := proposal.document(scope, first.path):
        if guards.judge_record(first.path, document):
            return None
        body = document.body
    old_body = _body_before(scope, first)
    added = (body or "").removeprefix(old_body or "")
    reason = proposal.author.reason
    if first.op == "sweep":
        reason = proposal.problem
    return Draft(
        id=proposal.id,
        op=first.op,
        path=first.path,
        body=body,
        old_body=old_body,
        others=[change.path for change in others],
        author=guards.screened(proposal.author.agent or proposal.author.user),
        reason=guards.screened(reason),
        related=_related_paths(scope, added, first.path),
    )


def _body_before(scope: Scope, change: Proposed) -> str | None:
    """Return the body of the version that a change builds on."""
    if change.base and (base := Past(scope, change.path).at_version(change.base)):
        return base.record.body
    return None


def _related_paths(scope: Scope, text: str, own_path: str) -> list[str]:
    quiet = scope.caller._replace(warn=lambda _: None)
    query = text[: scope.limits.query_bytes // 4]
    request = SearchRequest(query, limit=_RELATED + 1, mode="keyword")
    hits = search(quiet, [Scope(quiet, scope.name)], request)
    return [hit.path for hit in hits if hit.path != own_path][:_RELATED]
