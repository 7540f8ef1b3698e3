"""Count an agent's answers against the records that have a TTL in turns."""

from __future__ import annotations

from contextlib import suppress

from memctl.core import countdowns
from memctl.core.change import Change, Notes, Plan
from memctl.core.scope import Caller, Scope, spaces_of
from memctl.core.state import State
from memctl.model import times
from memctl.model.errors import MemctlError
from memctl.model.revision import EXPIRE, path_key
from memctl.model.sidefiles import COUNTDOWNS

_LOCK_SECONDS = 2  # the agent tool waits for the hook


def count_answer(caller: Caller) -> None:
    """Count one answer in the user's scope, in their spaces and in their personal store."""
    callers = [caller]
    with suppress(MemctlError, OSError):  # a broken personal store does not stop the project's
        callers += filter(None, [caller.beside()])
    scopes = []
    for person in map(_as_person, callers):
        scopes += [Scope(person, person.scope_name), *spaces_of(person)]
    for scope in scopes:
        if scope.storage.notes(COUNTDOWNS) and scope.is_writable:
            _count_in(scope)


def _as_person(caller: Caller) -> Caller:
    limits = caller.limits._replace(lock_seconds=_LOCK_SECONDS)
    return caller._replace(limits=limits, space=None, agent=None, run=None)


def adopt(caller: Caller) -> None:
    """Start the count for a record that came by a sync, an editor or an older memctl."""
    person = _as_person(caller)._replace(beside=lambda: None)
    scope = Scope(person, person.scope_name)
    if scope.storage.clock().turn is None and (found := _whole_countdowns(scope)):
        from memctl.core.write import write  # the start hook seldom gets here

        write(scope, lambda: Plan([], _not_yet_started(scope, found)), {})


def _whole_countdowns(scope: Scope) -> dict[str, str]:
    from memctl.recall import listing

    notes: dict[str, str] = {}
    for record in listing.listing(scope.caller, {}, None, None):
        if record.scope == scope.name and record.ttl and record.version:
            notes |= countdowns.note_for(record.path, record.version, record.ttl, scope.caller.user)
    return notes


def _not_yet_started(scope: Scope, notes: dict[str, str]) -> dict[str, str]:
    return {name: text for name, text in notes.items() if scope.storage.note(name) is None}


def _count_in(scope: Scope) -> None:
    from memctl.core.write import write

    write(scope, lambda: _plan(scope), {})


def _plan(scope: Scope) -> Plan:
    """Once a caller gives `--turn`, its count alone decides, and the countdowns are dropped."""
    is_counted_by_caller = scope.storage.clock().turn is not None
    notes: Notes = {}
    ended = {}
    for key in scope.storage.notes(COUNTDOWNS):
        name = f"{COUNTDOWNS}/{key}"
        countdown = countdowns.parse(scope.storage.note(name) or "")
        if countdown is None or is_counted_by_caller:
            notes[name] = None
        elif countdown.user != scope.caller.user:
            continue
        elif countdown.left > 0:
            notes[name] = countdown._replace(left=countdown.left - 1).serialise()
        else:
            notes[name] = None
            ended[key] = countdown.version
    return Plan(_expiries(scope, ended), notes, curated=True)


def _expiries(scope: Scope, ended: dict[str, str]) -> list[Change]:
    """A date of expiry is what every other machine and every release of memctl understands."""
    if not ended:
        return []
    paths = [path for path in scope.storage.scan() if path_key(path) in ended]
    changes = []
    for state in (State.load(scope, path) for path in paths):
        if state.document and _may_expire(state, ended[path_key(state.path)]):
            expired = state.document.changed({"expires": times.iso(times.now())})
            changes.append(Change(state, expired, EXPIRE))
    return changes


def _may_expire(state: State, version: str) -> bool:
    """A file that git tracks is left as it is, since nobody asked for a change to commit."""
    record = state.record
    if state.version != version or record.body is None:
        return False
    if not state.is_live or "turn" not in (record.ttl or ""):
        return False
    return not state.scope.storage.is_in_git([state.path])
