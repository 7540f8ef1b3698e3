"""Read one record, and explain why a path has none."""

from __future__ import annotations

from contextlib import suppress

from memctl.core.cites import Project
from memctl.core.scope import Scope, recalled
from memctl.core.state import State, describe
from memctl.errors import MemctlError, NotFound, shell_word
from memctl.model import times
from memctl.model.record import Record
from memctl.model.revision import OUTSIDE


def read(scope: Scope, path: str) -> Record:
    path = scope.clean(path)
    state = scope.backend.view(lambda: State.load(scope, path))
    if state.edited:
        from memctl.core.write import witness

        witness(scope, [state])
    if state.is_live:
        if problem := trouble(state.record):
            scope.caller.warn(problem)
        project = Project(scope.caller)
        if changed := project.changed(state.record):
            confirm = f"memctl edit {shell_word(path)} --confirm --if-version {state.version}"
            scope.caller.warn(
                f"stale: {', '.join(changed)} changed or is gone. If this holds: `{confirm}`"
            )
        return project.marked(state.record)
    from memctl.core import proposals

    for proposal in reversed(proposals.load_all(scope)):
        if document := proposal.document(scope, path):
            from memctl import guards

            held = proposal.record(scope)._replace(path=path, version=None)
            scope.caller.warn(
                f"{path} is {held.status} and not part of memory: do not act on this text. "
                f"A person decides with `memctl review show {held.id}`"
            )
            verdict = guards.judge_record(path, document)
            if verdict and verdict.kind != guards.INJECTION:
                return held
            return describe(held, document)._replace(status=held.status)
    error = missing(state)
    with suppress(MemctlError, OSError):
        for other in (one for one in recalled(scope.caller)[1:] if one.backend.get(path)):
            flag = (
                "--personal"
                if other.caller.personal
                else f"--space {shell_word(other.name[len('shared/') :])}"
            )
            error.unknown_path = None
            error.hint = f"{other.key} has one: `memctl read {shell_word(path)} {flag}`"
    raise error


def trouble(record: Record) -> str | None:
    """The file, the line and the cure, for a record that cannot be served as it is."""
    name = "/".join(record.place)
    if record.status == "broken" and record.version is None:
        return f"{name} cannot be served: {record.problem}. Rename or replace the file by hand"
    if record.status == "broken" and "merge markers" in (record.problem or ""):
        return f"{name} is broken: {record.problem}. `memctl doctor --fix` joins the two sides"
    if record.status == "broken":
        return (
            f"{name} is broken: {record.problem}. Correct the file, or replace it with `memctl put`"
        )
    if record.id:
        return (
            f"{name} is {record.status}: {record.problem}. "
            f"Correct the file, or see `memctl review show {record.id}`"
        )
    if record.conflict:
        return (
            f"{name} has merge markers. Keep one side with `memctl edit {shell_word(record.path)}`"
        )
    return record.problem and f"{name} has a value that is ignored: {record.problem}"


def describe_change(state: State) -> str:
    """Who made `state`, and when."""
    if state.edited or state.head is None or state.head.op == OUTSIDE:
        return f"changed outside memctl at {times.stamp(state.time)}"
    return f"changed by {state.head.actor} at {times.stamp(state.time)}"


def missing(state: State) -> NotFound:
    path, head = shell_word(state.path), state.head
    create = f"`memctl put {path} --if-version new` creates it"
    restore = f"`memctl restore {path}` brings it back"
    if state.stored:
        record = state.record
        when = (
            f"at {record.expires}" if record.expires else f"{record.ttl} after turn {record.turn}"
        )
        return NotFound(f"{state.path} expired {when}", f"{restore}; {create} anew")
    if head is None:
        hint = "run `memctl list` to see what there is"
        error = NotFound(f"there is no record at {state.path}", hint)
        error.unknown_path = state.path
        return error
    if head.erased:
        how = describe_change(state).removeprefix("changed ")
        return NotFound(f"{state.path or 'the record'} was purged {how}", f"{create} anew")
    if head.digest and not state.edited:
        return NotFound(f"history has lost that text of {state.path}", "run `memctl doctor`")
    if head.moved and not state.edited:
        message = f"{state.path} was moved to {head.moved} by {head.actor}"
        return NotFound(message, f"run `memctl read {shell_word(head.moved)}`")
    if head.path != state.path:
        return NotFound(
            f"there is no record at {state.path}", f"try `memctl read {shell_word(head.path)}`"
        )
    how = "outside memctl" if state.edited else describe_change(state).removeprefix("changed ")
    return NotFound(f"{state.path} was deleted {how}", f"{restore}; {create} anew")
