"""Put into words why a record cannot be served, and who changed it."""

from __future__ import annotations

from memctl.core.state import State
from memctl.model import faults, times
from memctl.model.errors import NotFound
from memctl.model.hints import Command, Message
from memctl.model.record import Record
from memctl.model.revision import OUTSIDE


def trouble(record: Record) -> str | None:
    """The file, the line and the cure, for a record that cannot be served as it is."""
    name = "/".join(record.place)
    if record.status == "broken" and record.version is None:
        return f"{name} cannot be served: {record.problem}. Rename or replace the file by hand"
    if record.fault == faults.MERGE_MARKERS:
        return Message(
            f"{name} is broken: {record.problem}. ",
            Command("doctor", fix=True),
            " joins the two sides",
        )
    if record.status == "broken":
        return Message(
            f"{name} is broken: {record.problem}. Correct the file, or replace it with ",
            Command("put"),
        )
    if record.id:
        return Message(
            f"{name} is {record.status}: {record.problem}. Correct the file, or see ",
            Command("review show", record.id),
        )
    if record.conflict:
        return Message(
            f"{name} has merge markers. Keep one side with ", Command("edit", record.path)
        )
    return record.problem and f"{name} has a value that is ignored: {record.problem}"


def describe_change(state: State) -> str:
    """Who made `state`, and when."""
    if state.edited or state.head is None or state.head.op == OUTSIDE:
        return f"changed outside memctl at {times.iso(state.time)}"
    return f"changed by {state.head.actor} at {times.iso(state.time)}"


def missing(state: State) -> NotFound:
    path, head = state.path, state.head
    create = Message(Command("put", path, if_version="new"), " creates it")
    restore = Message(Command("restore", path), " brings it back")
    if state.file:
        record = state.record
        when = (
            f"at {record.expires}" if record.expires else f"{record.ttl} after turn {record.turn}"
        )
        return NotFound(f"{state.path} expired {when}", Message(restore, "; ", create, " anew"))
    if head is None:
        hint = Message("run ", Command("list"), " to see what there is")
        error = NotFound(f"there is no record at {state.path}", hint)
        error.unknown_path = state.path
        return error
    if head.erased:
        how = describe_change(state).removeprefix("changed ")
        return NotFound(f"{state.path or 'the record'} was purged {how}", Message(create, " anew"))
    if head.digest and not state.edited:
        return NotFound(
            f"history has lost that text of {state.path}", Message("run ", Command("doctor"))
        )
    if head.moved and not state.edited:
        message = f"{state.path} was moved to {head.moved} by {head.actor}"
        return NotFound(message, Message("run ", Command("read", head.moved)))
    if head.path != state.path:
        return NotFound(
            f"there is no record at {state.path}", Message("try ", Command("read", head.path))
        )
    how = "outside memctl" if state.edited else describe_change(state).removeprefix("changed ")
    return NotFound(f"{state.path} was deleted {how}", Message(restore, "; ", create, " anew"))
