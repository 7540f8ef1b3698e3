"""Take a scope back: to a checkpoint, by steps, or to before one run. It is one more write."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from memctl import guards
from memctl.core.explain import describe_change
from memctl.core.past import Past, Pasts, order
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Change, Plan, write_prepared
from memctl.history import checkpoints, runs, tails
from memctl.history.log import UNNAMED, timeline
from memctl.history.survey import HistorySurvey
from memctl.model.errors import InvalidArgument, MemctlError, NotFound, VersionMismatch
from memctl.model.hints import Command, Flag, Help, Message
from memctl.model.lines import count
from memctl.model.options import Audit
from memctl.model.record import HELD, Record
from memctl.model.revision import EXPIRE, Revision

_MOST_PURGED_STEPS = 10**5


class Effect(NamedTuple):
    action: (
        str  # restore, remove, reject (a draft), or lost where the old text cannot be brought back
    )
    path: str
    version: str | None = None  # the one that comes back
    problem: str | None = None


class Rewind(NamedTuple):
    effects: list[Effect]
    held: Record | None = None  # in a scope under review, the proposal that it became


class Target(NamedTuple):
    """Where to go back to. Exactly one of these is given."""

    name: str | None  # of a checkpoint
    steps: int | None
    run: str | None

    def described(self) -> str:
        if self.name:
            return f"to {self.name}"
        if self.run:
            return f"run {self.run}"
        return count(self.steps or 0, "step")


class _Goal(NamedTuple):
    """What one path is to hold again."""

    past: Past
    revision: Revision | None  # None if it had no record then


class _Goals(NamedTuple):
    paths: list[_Goal]
    purged: list[Revision]  # the tombstones of records that would have come back


class _Loaded(NamedTuple):
    """As much of history as a rewind needs."""

    pasts: Pasts
    latest_before: datetime | None = None  # the latest time of the writes that are left out


def rewind(
    scope: Scope, target: Target, dry_run: bool, previewed: Rewind | None, options: Audit
) -> Rewind:
    _check(target)
    if previewed is None:
        _warn_of_what_stays(scope, target)
    survey = HistorySurvey(scope)
    if dry_run:
        _, effects = scope.storage.view(lambda: _work_out(_load(survey, target), target))
        return Rewind(effects)
    effects = []

    def plan() -> Plan:
        nonlocal effects
        changes, effects = _work_out(_load(survey, target), target)
        if previewed is not None and effects != previewed.effects:
            raise VersionMismatch("memory has changed since the preview", "run the rewind again")
        return Plan(changes, dict.fromkeys(one.note for one in runs.drafts(scope, target.run)))

    reason = options.get("reason") or f"rewind {target.described()}"
    written = write_prepared(scope, plan, options | {"reason": reason})
    return Rewind(effects, next((record for record in written if record.status in HELD), None))


def _warn_of_what_stays(scope: Scope, target: Target) -> None:
    if target.run:
        runs.warn_of_other_places(scope, target.run)
    if target.steps:
        runs.warn_of_later_changes(scope)


def preview_of_run(scope: Scope, run: str, paths: Iterable[str]) -> Rewind:
    """Return what a dry run would, from the history of only the paths that the run wrote."""
    wanted = sorted(set(paths))

    def effects() -> list[Effect]:
        pasts = Pasts(scope)
        for path in wanted:
            with suppress(MemctlError, OSError):
                pasts.lineage(path)  # this loads the other paths of its moves too
        _, found = _work_out(_Loaded(pasts), Target(None, None, run))
        return found

    return Rewind(scope.storage.view(effects))


def _check(target: Target) -> None:
    given = [part for part in target if part is not None]
    if len(given) != 1 or (target.steps is not None and target.steps < 1):
        choices = Message("a checkpoint's name, ", Flag("steps"), " (1 or more) and ", Flag("run"))
        hint = Message("see ", Command("log"), " and ", Command("checkpoint"))
        raise InvalidArgument(Message("a rewind takes one of ", choices), hint)


def _load(survey: HistorySurvey, target: Target) -> _Loaded:
    """To go back by steps, the end of a large history is enough.

    The other targets need all of it. After another's write, only what that changed is read again.
    """
    scope = survey.scope
    if target.steps is None:
        survey.refresh()
        return _Loaded(survey.pasts(survey.places))
    tail = tails.of_last_steps(scope, target.steps)
    if tail and (pasts := tail.load(scope)):
        return _Loaded(pasts, tail.latest_before)
    return _Loaded(Pasts.whole(scope))


def _work_out(loaded: _Loaded, target: Target) -> tuple[list[Change], list[Effect]]:
    """Return the changes that reach the target, and what to tell the caller of them."""
    scope = loaded.pasts.scope
    goals = _goals(loaded, target)
    effects = [Effect("lost", one.path or UNNAMED, problem="it was purged") for one in goals.purged]
    present_paths = _present_paths(loaded.pasts, goals.paths)
    changes = []
    for goal in sorted(goals.paths, key=lambda goal: goal.past.path):
        if target.name is not None:
            effects += _expiry(goal)
        change, effect = _way_back(goal, present_paths)
        if change:
            changes.append(change)
        if effect:
            effects.append(effect)
    for draft in runs.drafts(scope, target.run):
        effects.append(Effect("reject", draft.changes[0].path, problem="it waits for review"))
    screened = [effect._replace(path=guards.screened(effect.path) or "") for effect in effects]
    return _as_moves(changes), screened


def _present_paths(pasts: Pasts, goals: list[_Goal]) -> dict[str, str]:
    """Return the path that each of the goals' records has now, by the record's identity."""
    for goal in goals:
        if goal.revision is None or goal.revision.version == goal.past.now.version:
            continue
        with suppress(MemctlError, OSError):
            pasts.load_moves_of(goal.past.path)
    return {one.record: one.path for one in sorted(pasts.revisions(), key=order)}


def _goals(loaded: _Loaded, target: Target) -> _Goals:
    pasts = loaded.pasts
    if target.name is not None:
        return _to_checkpoint(pasts, set(checkpoints.load(pasts.scope, target.name).versions))
    if target.steps is not None:
        return _by_steps(pasts, _last_operations(loaded, target.steps))
    return _before_run(pasts, target.run or "")


def _expiry(goal: _Goal) -> list[Effect]:
    """Report a record that the checkpoint had, and that has expired since."""
    if goal.revision is None:
        return []
    then = goal.past.state(goal.revision)
    if then.file and not then.is_live:
        return [Effect("lost", goal.past.path, goal.revision.version, "it has expired since")]
    return []


def _way_back(goal: _Goal, present_paths: dict[str, str]) -> tuple[Change | None, Effect | None]:
    """Return the change for one path. There is none if it is not needed or not possible."""
    past, revision = goal
    if revision is None:
        return _removal(past)
    if revision.version == past.now.version:
        return None, None
    then = past.state(revision)
    if revision.digest and not then.file:
        return None, Effect("lost", past.path, revision.version, "history has lost its text")
    if _content(then) == _content(past.now):
        return None, None
    if then.file and then.record.body is None:
        problem = f"it is {then.record.status}: {then.record.problem}"
        return None, Effect("lost", past.path, revision.version, problem)
    if not then.is_live:
        return _removal(past)
    change = Change(
        past.now, then.document, "rewind", record=revision.record, restores=revision.version
    )
    if present_paths[revision.record] != past.path:
        change = change._replace(moved=present_paths[revision.record])
    return change, Effect("restore", past.path, revision.version)


def _removal(past: Past) -> tuple[Change | None, Effect | None]:
    if not past.now.is_live:
        return None, None
    return Change(past.now, None, "rewind"), Effect("remove", past.path)


def _as_moves(changes: list[Change]) -> list[Change]:
    """A record that goes back to another path is moved there, so that history follows it."""
    arrivals = {change.moved: change.path for change in changes if change.moved}
    paired = []
    for change in changes:
        if change.after is None:
            change = change._replace(moved=arrivals.get(change.path))
        paired.append(change)
    return paired


def _content(state: State | None) -> str | None:
    """Return what a state says, apart from its stamps. None if it recalls nothing."""
    if state is None or state.file is None or not state.is_live:
        return None
    if state.document is None:
        return state.file.text
    # A write adds these to a file that lacks them, and renews the turn.
    added = {"kind": state.record.kind, "provenance": state.record.provenance, "turn": None}
    return state.document.changed(added).content


def _to_checkpoint(pasts: Pasts, versions: set[str]) -> _Goals:
    goals = []
    for past in pasts.loaded.values():
        named = (revision for revision in past.revisions if revision.version in versions)
        goals.append(_Goal(past, next(named, None)))
    every = pasts.revisions() + pasts.nameless
    purged = [revision for revision in every if versions.intersection(revision.erased or ())]
    unknown = versions - {revision.version for revision in pasts.revisions()}
    for tombstone in purged:
        unknown.difference_update(tombstone.erased or ())
    if unknown:
        # Without them, nothing tells a record made since from one whose history is gone.
        message = f"{len(unknown)} of the checkpoint's revisions are missing from history"
        others = Message("see ", Command("log"), " and ", Help("restore"))
        raise NotFound(message, Message("restore .history/ from a backup, or ", others))
    return _Goals(goals, purged)


def _by_steps(pasts: Pasts, undone: set[Revision]) -> _Goals:
    goals = []
    for past in pasts.loaded.values():
        own = [revision for revision in past.revisions if revision in undone]
        if not own:
            continue
        if own[-1].erased:
            goals.append(_Goal(past, None))
        else:
            goals.append(_Goal(past, past.parent_of(own[-1])))
    return _Goals(goals, sorted((revision for revision in undone if revision.erased), key=order))


def _last_operations(loaded: _Loaded, steps: int) -> set[Revision]:
    """Return the revisions of the scope's last operations. The end of a TTL is nobody's step."""
    operations = timeline(loaded.pasts, loaded.latest_before)
    # An operation whose revisions were purged still counts, or the rewind would go too far.
    present = {revision.step for operation in operations for revision in operation}
    newest = loaded.pasts.scope.storage.clock().step
    oldest = max(newest - min(steps, _MOST_PURGED_STEPS), 0)
    for step in range(newest, oldest, -1):
        if step not in present:
            later = sum(operation[0].step > step for operation in operations)
            operations.insert(later, [Revision("", "", 0, step=step)])
    operations = [operation for operation in operations if operation[0].op != EXPIRE]
    if steps > len(operations):
        message = f"the scope has had only {len(operations)} steps"
        raise InvalidArgument(message, Message("run ", Command("log"), " to count them"))
    return {revision for operation in operations[:steps] for revision in operation}


def _before_run(pasts: Pasts, run: str) -> _Goals:
    goals = []
    for past in pasts.loaded.values():
        own = [one for one in past.revisions if one.run == run and not one.erased]
        if not own:
            continue
        first = own[-1]
        goals.append(_Goal(past, past.parent_of(first)))
        is_undone_already = _content(past.at_version(first.parent)) == _content(past.now)
        if not is_undone_already:
            _refuse_later_work(past, first, run)
    if not goals and not runs.drafts(pasts.scope, run):
        hint = Message("run ", Command("log"), " to see the runs")
        raise NotFound(f"history has nothing from run {run}", hint)
    return _Goals(goals, [])


def _refuse_later_work(past: Past, first: Revision, run: str) -> None:
    """Refuse to undo a run where someone else has changed the record since its first write."""
    since = past.revisions[: past.revisions.index(first)]
    for is_of_run, group in groupby(since, lambda one: one.run == run or one.op == EXPIRE):
        if is_of_run:
            continue
        theirs = list(group)
        result = past.state(theirs[0])
        if _content(result) != _content(past.at_version(theirs[-1].parent)):
            message = f"{past.path} was {describe_change(result)}, after run {run} wrote it"
            hint = Message("nothing was rewound; see ", Command("log", past.path))
            error = VersionMismatch(message, hint)
            error.changed_path = past.path
            raise error
