"""Take a scope back: to a checkpoint, by steps, or to before one run. It is one more write."""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple

from memctl import guards
from memctl.core.explain import describe_change
from memctl.core.past import Past, Pasts, order
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Change, Plan, write
from memctl.history import checkpoints
from memctl.history.log import UNNAMED, timeline
from memctl.model.document import HELD
from memctl.model.errors import InvalidArgument, NotFound, VersionMismatch
from memctl.model.hints import Command, Flag, Help, Message
from memctl.model.lines import count
from memctl.model.options import Audit
from memctl.model.record import Record
from memctl.model.revision import Revision


class Effect(NamedTuple):
    action: str  # restore, remove, or lost where the old text cannot be brought back
    path: str
    version: str | None = None  # the one that comes back
    problem: str | None = None


class Rewind(NamedTuple):
    effects: list[Effect]
    held: Record | None = None  # in a scope under review, the proposal that it became


class Target(NamedTuple):
    name: str | None
    steps: int | None
    run: str | None


_Goals = list[tuple[Past, Revision | None]]  # what each path is to hold again


def rewind(
    scope: Scope, target: Target, dry_run: bool, previewed: Rewind | None, options: Audit
) -> Rewind:
    if sum(part is not None for part in target) != 1 or (
        target.steps is not None and target.steps < 1
    ):
        message = Message(
            "a rewind takes one of a checkpoint's name, ",
            Flag("steps"),
            " (1 or more) and ",
            Flag("run"),
        )
        raise InvalidArgument(
            message, Message("see ", Command("log"), " and ", Command("checkpoint"))
        )
    if dry_run:
        return Rewind(scope.storage.view(lambda: _work_out(scope, target))[1])
    effects: list[Effect] = []

    def plan() -> Plan:
        changes, effects[:] = _work_out(scope, target)
        if previewed is not None and effects != previewed.effects:
            raise VersionMismatch("memory has changed since the preview", "run the rewind again")
        return Plan(changes)

    name, steps, run = target
    reason = f"to {name}" if name else f"run {run}" if run else count(steps or 0, "step")
    written = write(scope, plan, options | {"reason": options.get("reason") or f"rewind {reason}"})
    return Rewind(effects, next((record for record in written if record.status in HELD), None))


def _work_out(scope: Scope, target: Target) -> tuple[list[Change], list[Effect]]:
    pasts = Pasts.whole(scope)
    if target.name is not None:
        goals, lost = _to_checkpoint(pasts, set(checkpoints.load(scope, target.name).versions))
    elif target.steps is not None:
        goals, lost = _by_steps(pasts, target.steps)
    else:
        goals, lost = _before_run(pasts, target.run or ""), []
    effects = [Effect("lost", r.path or UNNAMED, problem="it was purged") for r in lost]
    places = {revision.record: revision.path for revision in sorted(pasts.revisions(), key=order)}
    changes = []
    for past, revision in sorted(goals, key=lambda goal: goal[0].path):
        then = past.state(revision) if revision else None
        if target.name is not None and revision and then and then.file and not then.is_live:
            effects.append(Effect("lost", past.path, revision.version, "it has expired since"))
        if revision and revision.digest and then and not then.file:
            effects.append(Effect("lost", past.path, revision.version, "history has lost its text"))
        elif _content(then) == _content(past.now):
            continue
        elif revision and then and then.file and then.record.body is None:
            problem = f"it is {then.record.status}: {then.record.problem}"
            effects.append(Effect("lost", past.path, revision.version, problem))
        elif revision and then and then.is_live:
            moved = places[revision.record] if places[revision.record] != past.path else None
            changes.append(
                Change(
                    past.now,
                    then.document,
                    "rewind",
                    moved,
                    revision.record,
                    restores=revision.version,
                )
            )
            effects.append(Effect("restore", past.path, revision.version))
        elif past.now.is_live:
            changes.append(Change(past.now, None, "rewind"))
            effects.append(Effect("remove", past.path))
    # A record that goes back to another path is moved there, so that history follows it.
    arrivals = {change.moved: change.before.path for change in changes if change.moved}
    changes = [c if c.after else c._replace(moved=arrivals.get(c.before.path)) for c in changes]
    return changes, [e._replace(path=guards.screened(e.path) or "") for e in effects]


def _content(state: State | None) -> str | None:
    """What a state says, apart from its stamps. None if it recalls nothing."""
    if state is None or state.file is None or not state.is_live:
        return None
    if state.document is None:
        return state.file.text
    # A write adds these to a file that lacks them, and renews the turn.
    added = {"kind": state.record.kind, "provenance": state.record.provenance, "turn": None}
    return state.document.changed(added).content


def _to_checkpoint(pasts: Pasts, versions: set[str]) -> tuple[_Goals, list[Revision]]:
    goals: _Goals = [
        (past, next((r for r in past.revisions if r.version in versions), None))
        for past in pasts.loaded.values()
    ]
    tombstones = [r for r in pasts.revisions() + pasts.nameless if r.erased]
    lost = [revision for revision in tombstones if versions & set(revision.erased or ())]
    known = {r.version for r in pasts.revisions()} | {v for r in lost for v in r.erased or ()}
    if unknown := versions - known:
        # Without them, nothing tells a record made since from one whose history is gone.
        message = f"{len(unknown)} of the checkpoint's revisions are missing from history"
        raise NotFound(
            message,
            Message(
                "restore .history/ from a backup, or see ", Command("log"), " and ", Help("restore")
            ),
        )
    return goals, lost


def _by_steps(pasts: Pasts, steps: int) -> tuple[_Goals, list[Revision]]:
    operations = timeline(pasts)
    # An operation whose revisions were purged still counts, or the rewind would go too far.
    present = {revision.step for operation in operations for revision in operation}
    top = pasts.scope.storage.clock().step
    for step in range(top, max(top - min(steps, 10**5), 0), -1):
        if step not in present:
            later = sum(operation[0].step > step for operation in operations)
            operations.insert(later, [Revision("", "", 0, step=step)])
    if steps > len(operations):
        message = f"the scope has had only {len(operations)} steps"
        raise InvalidArgument(message, Message("run ", Command("log"), " to count them"))
    undone = {revision for operation in operations[:steps] for revision in operation}
    goals: _Goals = []
    for past in pasts.loaded.values():
        if mine := [revision for revision in past.revisions if revision in undone]:
            goals.append(
                (past, None if mine[-1].erased else past.by_version.get(mine[-1].parent or ""))
            )
    return goals, sorted((revision for revision in undone if revision.erased), key=order)


def _before_run(pasts: Pasts, run: str) -> _Goals:
    goals: _Goals = []
    for past in pasts.loaded.values():
        mine = [
            revision for revision in past.revisions if revision.run == run and not revision.erased
        ]
        if not mine:
            continue
        goals.append((past, before := past.by_version.get(mine[-1].parent or "")))
        if _content(past.state(before) if before else None) == _content(past.now):
            continue  # undone already
        since = past.revisions[: past.revisions.index(mine[-1])]
        for is_mine, group in groupby(since, lambda revision: revision.run == run):
            theirs = list(group)
            result = past.state(theirs[0])
            if not is_mine and _content(result) != _content(past.at_version(theirs[-1].parent)):
                message = f"{past.path} was {describe_change(result)}, after run {run} wrote it"
                hint = Message("nothing was rewound; see ", Command("log", past.path))
                raise VersionMismatch(message, hint)
    if not goals:
        raise NotFound(
            f"history has nothing from run {run}",
            Message("run ", Command("log"), " to see the runs"),
        )
    return goals
