"""Say where each scope stands with its remote. No remote is called."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from memctl.core.scope import Caller, Scope
from memctl.exchange.sync import automatic, scopes, sharing, status
from memctl.exchange.sync.status import SyncStatus
from memctl.model import lines
from memctl.model.check import Check
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message

_TOPIC = "sync"
_NAMED = 3  # of the unsent paths


def check_sync(caller: Caller) -> Iterator[Check]:
    """None of these findings is a problem, as the store works without its remote."""
    covered = automatic.covered(caller)
    if not covered:
        return
    yield _switch()
    for scope in covered:
        yield from _scope(scope)
        yield from _folder(scope)


def _switch() -> Check:
    try:
        is_on = status.is_automatic()
    except (MemctlError, OSError) as error:
        return Check("note", _TOPIC, f"automatic sync is off until this is mended: {error}")
    if is_on:
        return Check("ok", _TOPIC, "automatic sync is on")
    turn_on = Command("sync", auto=True)
    return Check("ok", _TOPIC, Message("automatic sync is off; ", turn_on, " turns it on"))


def _scope(scope: Scope) -> Iterator[Check]:
    found = status.of(scope)
    sync = scopes.addressed(Message(Command("sync")), scope)
    state = f"no sync is noted yet; {_unsent(found)}"
    if found.synced:
        state = f"last synced {_moment(found.synced)}; {_unsent(found)}"
    elif found.unsent:  # an earlier memctl may have synced, and it kept no note of what it sent
        state = f"no sync is noted yet, so there may be up to {_unsent(found)}"
    facts = f"{found.scope} with {found.remote}: {state}"
    if not found.unsent:
        yield Check("ok", _TOPIC, facts)
    elif found.is_writable:
        yield Check("note", _TOPIC, Message(facts, "; run ", sync))
    else:
        yield Check("note", _TOPIC, f"{facts}; you may only read it, so nothing is sent")
    if found.failed:
        failure = f"{found.scope}: the attempt of {_moment(found.failed)} failed: {found.failure}"
        yield Check("note", _TOPIC, Message(failure, "; ", sync, " shows the details"))
    if found.refused:
        refusal = f"{found.scope}: the last sync refused {lines.count(found.refused, 'path')}"
        yield Check("note", _TOPIC, Message(refusal, "; ", sync, " says why"))


def _folder(scope: Scope) -> Iterator[Check]:
    if status.has_lost_files(scope):
        sync = scopes.addressed(Message(Command("sync")), scope)
        loss = f"{scope.key}: files have vanished here since the last sync; "
        yield Check("note", _TOPIC, Message(loss, sync, " fetches them again"))
    if clash := sharing.clash(scope):
        yield Check("note", _TOPIC, scopes.addressed(clash, scope))
    elif sharing.is_exposed(scope):
        message = f"{scope.key} is not yet safe from `git clean` and `git stash`"
        yield Check("note", _TOPIC, message, partial(sharing.protect, scope))


def _unsent(found: SyncStatus) -> str:
    if not found.unsent:
        return "nothing is unsent"
    names = found.unsent[:_NAMED]
    if len(found.unsent) > _NAMED:
        names.append("...")
    return f"{lines.count(len(found.unsent), 'unsent change')} ({', '.join(names)})"


def _moment(iso: str) -> str:
    return f"{iso[:10]} {iso[11:16]} UTC"
