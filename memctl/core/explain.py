"""Put into words why a record cannot be served, and who changed it."""

from __future__ import annotations

from memctl.core.state import State
from memctl.model import faults, times
from memctl.model.errors import NotFound
from memctl.model.hints import Command, Message
from memctl.model.record import Record
from memctl.model.revision import OUTSIDE, Revision


def trouble(record: Record) -> str | None:
    """Name the file, the line and the cure, for a record that cannot be served as it is."""
    name = "/".join(record.place)
    if record.status == "broken":
        return _broken(name, record)
    if record.id:
        cause = f"{name} is {record.status}: {record.problem}. "
        return Message(cause, "Correct the file, or see ", Command("review show", record.id))
    if record.conflict:
        edit = Command("edit", record.path)
        return Message(f"{name} has merge markers. Keep one side with ", edit)
    if record.problem:
        return f"{name} has a value that is ignored: {record.problem}"
    return None


def _broken(name: str, record: Record) -> str:
    if record.version is None:
        return f"{name} cannot be served: {record.problem}. Rename or replace the file by hand"
    if record.fault == faults.CONFLICT_COPY:
        return Message(
            f"{name} is not part of memory: {record.problem}. ",
            Command("doctor", fix=True),
            " merges the two. If it is a record of its own, rename it with ",
            Command("move"),
        )
    cause = f"{name} is broken: {record.problem}. "
    if record.fault == faults.MERGE_MARKERS:
        return Message(cause, Command("doctor", fix=True), " joins the two sides")
    return Message(cause, "Correct the file, or replace it with ", Command("put"))


def describe_change(state: State) -> str:
    """Say who made the state, and when."""
    return f"changed {_who_and_when(state)}"


def _who_and_when(state: State) -> str:
    if state.edited or state.head is None or state.head.op == OUTSIDE:
        return f"outside memctl at {times.iso(state.time)}"
    return f"by {state.head.actor} at {times.iso(state.time)}"


def missing(state: State) -> NotFound:
    """Return the error for a path that has no record, with what became of it."""
    head = state.head
    if state.file:
        return _expired(state)
    if head is None:
        hint = Message("run ", Command("list"), " to see what there is")
        error = NotFound(f"there is no record at {state.path}", hint)
        error.unknown_path = state.path
        return error
    if head.erased:
        return _purged(state, head)
    if head.digest and not state.edited:
        return NotFound(f"history has lost that text of {state.path}")
    if head.moved and not state.edited:
        message = f"{state.path} was moved to {head.moved} by {head.actor}"
        return NotFound(message, Message("run ", Command("read", head.moved)))
    if head.path != state.path:
        hint = Message("try ", Command("read", head.path))
        return NotFound(f"there is no record at {state.path}", hint)
    how = "outside memctl" if state.edited else _who_and_when(state)
    return NotFound(f"{state.path} was deleted {how}", _restore_or_create(state.path))


def _expired(state: State) -> NotFound:
    record = state.record
    when = f"{record.ttl} after turn {record.turn}"
    if record.expires:
        when = f"at {record.expires}"
    return NotFound(f"{state.path} expired {when}", _restore_or_create(state.path))


def _purged(state: State, tombstone: Revision) -> NotFound:
    message = f"{state.path or 'the record'} was purged {_who_and_when(state)}"
    if not tombstone.is_purge:
        message += ", by a sweep: it had been retired for longer than retain_days"
    return NotFound(message, _create_anew(state.path))


def _restore_or_create(path: str) -> Message:
    return Message(Command("restore", path), " brings it back; ", _create_anew(path))


def _create_anew(path: str) -> Message:
    return Message(Command("put", path, if_version="new"), " creates it anew")
