"""Create a record or replace its text."""

from __future__ import annotations

from collections.abc import Sequence

from memctl.core import metadata
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import expect, readable
from memctl.core.write import Change, Plan, write
from memctl.model.document import Document
from memctl.model.hints import Command, Message
from memctl.model.options import Audit, WriteOptions
from memctl.model.record import Record
from memctl.model.revision import NEW
from memctl.records.changes import replaceable, revised, superseding


def put(
    scope: Scope,
    path: str,
    body: str,
    if_version: str,
    merge: bool,
    supersedes: Sequence[str],
    options: WriteOptions,
) -> Record:
    """Create the record, or replace its body and keep the metadata that is not named."""
    path, body = scope.clean(path), metadata.clean_text(scope, body)

    def plan() -> Plan:
        state = State.load(scope, path)
        base = _merge_base(state, if_version, merge)
        start = metadata.confirmed(scope, base or replaceable(state))
        change = revised(state, "put", start, body, options)
        assert change.after
        return superseding(change._replace(after=_merged(base, change.after, state)), supersedes)

    return write(scope, plan, options)[0]


def _merge_base(state: State, token: str, merge: bool) -> Document | None:
    """Check the token. If it is stale and the caller asked to merge, return the text it saw."""
    is_stale = token not in (NEW, state.version)
    is_served = state.is_live and state.record.body is not None
    if merge and is_stale and is_served and (seen := _document_at(state, token)):
        return seen
    expect(state, token)
    return None


def _document_at(state: State, version: str) -> Document | None:
    from memctl.core.past import Pasts

    pasts = Pasts(state.scope)
    for revision in pasts.lineage(state.path):
        if revision.version == version and revision.digest:
            return pasts.state(revision).document
    return None


def _merged(base: Document | None, ours: Document, state: State) -> Document:
    """Return our text merged with what has changed since `base`, if there is one."""
    if base is None:
        return ours
    from memctl.model.merge import merge_documents

    hint = Message(
        "nothing was written; run ", Command("read", state.path), " and redo your change"
    )
    merged = merge_documents(base, ours, readable(state), hint)
    state.scope.caller.warn(
        Message("merged with later changes; ", Command("read", state.path), " shows the result")
    )
    return merged


def rewrite(
    scope: Scope, path: str, text: str, if_version: str, merge: bool, options: Audit
) -> Record:
    """Replace a whole file, front matter and all, as a person does in an editor."""
    path = scope.clean(path)
    edited = Document(metadata.clean_text(scope, text), scope.limits)

    def plan() -> Plan:
        state = State.load(scope, path)
        after = _merged(_merge_base(state, if_version, merge), edited, state)
        if state.document is None or state.document.body != after.body:
            after = metadata.confirmed(scope, after)
        return Plan([Change(state, after, "edit")])

    return write(scope, plan, options)[0]
