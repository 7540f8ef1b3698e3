"""The one write path.

Its checks are, in order: access, path, size, secrets, front matter, policy and status. The last
holds text that reads like an injection, and any change in a scope that is under review.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from memctl.core import holding, revising
from memctl.core import write_checks as check
from memctl.core.change import Change, Notes, Plan
from memctl.core.proposals import Author
from memctl.core.scope import Scope
from memctl.core.transactions import transact, transact_prepared
from memctl.core.write_checks import author_of
from memctl.model.hints import Help, Message
from memctl.model.options import Audit
from memctl.model.record import Record
from memctl.storage import Clock, Commit

__all__ = ["Change", "Plan", "write", "write_prepared"]


def write(scope: Scope, plan: Callable[[], Plan], options: Audit) -> list[Record]:
    """Run `plan` under the scope's lock, check its changes, and commit or hold them.

    Returns the record of each change, or only the first one's if the plan is held.
    """
    with _warning_of_new_space(scope):
        return transact(scope, lambda: _prepare(scope, plan(), options))


def write_prepared(
    scope: Scope, plan: Callable[[], Plan], options: Audit, *, wants_records: bool = True
) -> list[Record]:
    """Do what `write` does for a large plan, with the lock held only to put its files in place.

    After another's commit the plan is made again, to get its own step. With `wants_records` off,
    a plan that is committed returns no records, which saves time.
    """
    with _warning_of_new_space(scope):
        return transact_prepared(scope, lambda: _prepare(scope, plan(), options, wants_records))


@contextmanager
def _warning_of_new_space(scope: Scope) -> Iterator[None]:
    """Warn if the write in this block has made a space."""
    is_new_space = scope.caller.space and not _is_established(scope)
    yield
    if is_new_space:
        warning = Message(f"{scope.name} is new and open to every user; see ", Help("space"))
        scope.caller.warn(warning)


def _is_established(scope: Scope) -> bool:
    return bool(scope.storage.clock().step or scope.settings.grants or scope.settings.team)


def _prepare(
    scope: Scope, plan: Plan, options: Audit, wants_records: bool = True
) -> tuple[Commit | None, list[Record]]:
    """Apply the checks that follow access, which `transact` has seen to."""
    clock = scope.storage.clock()
    author = plan.author or author_of(scope, options, clock)
    notes: Notes = dict(plan.notes)
    changes = []
    suspicions = []
    for planned in plan.changes:
        change = check.redact_if_asked(planned, options)
        check.path(change)
        verdict = check.guards_verdict(change, notes)
        check.size(verdict)
        check.secrets(verdict, options)
        check.front_matter(change)
        notes |= check.approval_given(scope, verdict, plan.reviewed)
        suspicions.append(check.suspicion(verdict))
        changes.append(check.policy(change))
    suspicions.append(check.reason_and_source(author, options))

    hold = check.status(scope, plan, suspicions)
    effective = [change for change in changes if not change.is_void]
    if effective and hold:
        return holding.propose(scope, effective, author, hold, notes, clock)
    if effective and not wants_records:
        return revising.commit_of(scope, effective, author, notes, clock), []
    return _commit(scope, changes, author, notes, clock)


def _commit(
    scope: Scope, changes: list[Change], author: Author, notes: Notes, clock: Clock
) -> tuple[Commit | None, list[Record]]:
    """Make a revision for each change that changes something. The others keep their version."""
    results = {}
    effective = []
    for change in changes:
        if change.is_void:
            results[change.path] = change.before.record._replace(changed=False)
        else:
            effective.append(change)
    commit = None
    if effective:
        commit, written = revising.revise(scope, effective, author, notes, clock)
        results |= {record.path: record for record in written}
    elif author.turn is not None and author.turn > (clock.turn or 0):
        commit = Commit(notes=notes, clock=clock._replace(turn=author.turn))
    elif notes:
        commit = Commit(notes=notes)
    return commit, [results[change.path] for change in changes]
