"""The operations on one record. Each states its changes and hands them to the write path."""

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
    path, body = scope.clean(path), metadata.clean_text(scope, body)

    def plan() -> Plan:
        state = State.load(scope, path)
        base = _base(state, if_version, merge)
        start = metadata.confirmed(scope, base or replaceable(state))
        change = revised(state, "put", start, body, options)
        assert change.after
        return superseding(change._replace(after=_merged(base, change.after, state)), supersedes)

    return write(scope, plan, options)[0]


def _base(state: State, token: str, merge: bool) -> Document | None:
    """None if the token is current. To merge: what a stale one saw, if history has it."""
    if (
        merge
        and token not in (NEW, state.version)
        and state.is_live
        and state.record.body is not None
    ):
        from memctl.core.past import Pasts

        pasts = Pasts(state.scope)
        seen = next((one for one in pasts.lineage(state.path) if one.version == token), None)
        if seen and seen.digest and (document := pasts.state(seen).document):
            return document
    expect(state, token)
    return None


def _merged(base: Document | None, ours: Document, state: State) -> Document:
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
        after = _merged(_base(state, if_version, merge), edited, state)
        same = state.document is not None and state.document.body == after.body
        return Plan([Change(state, after if same else metadata.confirmed(scope, after), "edit")])

    return write(scope, plan, options)[0]
