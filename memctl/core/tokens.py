"""Check the version token that a caller gives against a record's state."""

from __future__ import annotations

from memctl.core.explain import describe_change, missing
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.model.document import Document
from memctl.model.errors import (
    InvalidRecord,
    VersionMismatch,
)
from memctl.model.hints import Command, Message
from memctl.model.revision import NEW


def expect(state: State, if_version: str, *, expired_too: bool = False) -> State:
    """Return `state` if the caller's token is its version, and refuse any other token."""
    token, path = str(if_version).strip().lower(), state.path
    if token == NEW and not state.is_live:
        return state
    if not (state.is_live or (expired_too and state.file)):
        raise missing(state)
    if token != state.version:
        cause = "exists already" if token == NEW else "is not at that version"
        hint = Message(
            "run ", Command("read", path), ", then retry with its version and your change on top"
        )
        raise VersionMismatch(f"{state.path} {cause}: it was last {describe_change(state)}", hint)
    return state


def existing(scope: Scope, path: str, if_version: str, *, expired_too: bool = False) -> State:
    """Return the state of a record that has to exist at that version."""
    state = State.load(scope, path)
    if not state.is_live and str(if_version).strip().lower() == NEW:
        raise missing(state)
    return expect(state, if_version, expired_too=expired_too)


def readable(state: State) -> Document:
    """Return the record's document, or raise the reason why it has none."""
    if state.document is None:
        fault = state.fault or InvalidRecord("it cannot be read")
        raise type(fault)(f"{state.path} {fault.message}", fault.hint)
    return state.document
