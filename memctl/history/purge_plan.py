"""Work out the commit that erases whole records and leaves a tombstone at each of their paths."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

from memctl import guards
from memctl.core import proposals
from memctl.core.past import Past, Pasts
from memctl.core.proposals import Author, Proposal, Proposed
from memctl.core.scope import Scope
from memctl.history.erasing import Purge
from memctl.model import times
from memctl.model.names import fold, slug_of
from memctl.model.record import OFFLOAD, OFFLOADS, offload_note
from memctl.model.revision import (
    PURGE,
    SELF_NAMED,
    Revision,
    fresh_version,
    path_key,
)
from memctl.storage import Clock, Commit


class PurgeTarget(NamedTuple):
    """The revisions that are to go, and the paths at which they lie."""

    revisions: set[Revision]
    current: list[Past]  # the paths whose newest revision goes, also those that it moved away from
    former: list[Past]  # the paths that another record has taken since
    names: set[str]  # the current paths and those that were asked for, folded

    @property
    def pasts(self) -> list[Past]:
        return self.current + self.former

    @property
    def vacated(self) -> set[str]:
        """The folded paths from which the record has moved away."""
        return {fold(past.path) for past in self.current if past.revisions[0].is_departure}

    @property
    def saved(self) -> list[Revision]:
        """The revisions that history has. A hand edit that was never saved is not among them."""
        return [one for past in self.pasts for one in past.saved if one in self.revisions]

    @property
    def versions(self) -> set[str]:
        return {revision.version for revision in self.revisions}


def target_of(pasts: Pasts, revisions: Iterable[Revision], asked: Sequence[str]) -> PurgeTarget:
    """Sort the paths of these revisions by whether their newest revision goes too."""
    going = {revision for revision in revisions if not revision.erased}
    current, former = [], []
    for past in pasts.loaded.values():
        if past.revisions and past.revisions[0] in going:
            current.append(past)
        elif going.intersection(past.revisions):
            former.append(past)
    names = {fold(past.path) for past in current} | {fold(path) for path in asked}
    return PurgeTarget(going, current, former, names)


def plan_purge(
    scope: Scope, target: PurgeTarget, author: Author, cause: str | None = None
) -> tuple[Commit, Purge]:
    """Return the commit that erases the target and leaves a tombstone at each of its paths."""
    clock = scope.storage.clock()
    tombstones = [_tombstone(past, target, author, cause, clock) for past in target.pasts]
    held = _proposals_without(scope, target)
    notes = held | dict.fromkeys(offload_files(scope, target.current, target.names))
    commit = Commit(
        expected={past.path: past.now.digest for past in target.current},
        revisions=[(tombstone, "") for tombstone in tombstones],
        records=dict.fromkeys(past.path for past in target.current if past.now.file),
        notes=notes,
        erase=target.saved,
    )
    if tombstones:
        commit = commit._replace(clock=clock._replace(step=clock.step + 1))
    elif notes:
        commit = commit._replace(clock=clock)
    report = Purge(
        paths=sorted(past.path for past in target.current),
        former=sorted(past.path for past in target.former),
        revisions=len(target.revisions),
        proposals=len(held),
        derived=[],
        copies=[],
    )
    return commit, report


def _proposals_without(scope: Scope, target: PurgeTarget) -> dict[str, str | None]:
    """The new text of each proposal that involves the target, or None where it goes as well."""
    versions = target.versions
    # A new record that is proposed for a path which the target has left is none of its own.
    paths_of_target = target.names - target.vacated

    def is_of_target(change: Proposed) -> bool:
        paths = {fold(change.path), fold(change.moved or "")}
        return change.base in versions or bool(paths & paths_of_target)

    notes: dict[str, str | None] = {}
    for proposal in proposals.load_all(scope):
        if proposal.compared_with in versions:
            notes[proposal.note] = None
        elif any(map(is_of_target, proposal.changes)):
            notes[proposal.note] = _remainder(proposal, is_of_target)
    return notes


def _remainder(proposal: Proposal, is_of_target: Callable[[Proposed], bool]) -> str | None:
    """Drop a proposal whose first change is the target's. Any other only loses those changes."""
    if is_of_target(proposal.changes[0]):
        return None
    changes = tuple(change for change in proposal.changes if not is_of_target(change))
    return proposal._replace(changes=changes).serialise()


def offload_files(scope: Scope, pasts: Iterable[Past], names: Container[str] = ()) -> list[str]:
    """The files behind these pointer records, and behind those that once had such a path."""
    pointers = (past.now.record for past in pasts if past.now.record.kind == OFFLOAD)
    files = (name for name in scope.storage.notes(OFFLOADS) if f"offloads/{name}.md" in names)
    named = filter(None, (offload_note(record.labels) for record in pointers))
    return [*named, *(f"{OFFLOADS}/{name}" for name in files)]


def _tombstone(
    past: Past, target: PurgeTarget, author: Author, cause: str | None, clock: Clock
) -> Revision:
    """The tombstone becomes the path's newest revision only if the newest one is erased."""
    erased = [revision for revision in past.revisions if revision in target.revisions]
    number = erased[0].number
    if erased[0] == past.revisions[0]:
        number += 1
    tombstone = Revision(
        past.path,
        fresh_version(),
        number,
        step=clock.step + 1,
        op=PURGE,
        time=times.iso(times.now(), exact=True),
        user=author.user,
        agent=author.agent,
        reason=author.reason,
        turn=clock.turn,
        erased=tuple(revision.version for revision in erased),
        cause=cause,
    )
    if _path_tells_the_text(past, erased):
        return tombstone._replace(path="", key=path_key(past.path))
    return tombstone


def _path_tells_the_text(past: Past, erased: list[Revision]) -> bool:
    """A path that was made from the text, as by `remember`, has to go with it."""
    if any(revision.op in SELF_NAMED for revision in erased) or guards.judge(("path", past.path)):
        return True
    first = past.state(erased[-1]).document
    if first is None:
        return False
    slug = slug_of(first.body)
    return "-" in slug and past.path.rpartition("/")[2].startswith(slug)
