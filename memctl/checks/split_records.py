"""Find a record that a merge in git has left at two paths, and make it one again.

That happens where one branch moved it, and the other moved it elsewhere or changed it in place.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from memctl.core.past import Past, Pasts, order
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import readable
from memctl.core.write import Change, Plan, write
from memctl.exchange.sync.merging import SYNC, clash
from memctl.model import times
from memctl.model.check import Check
from memctl.model.errors import InvalidRecord
from memctl.model.merge import both_ways
from memctl.model.revision import OUTSIDE, Revision, fresh_version
from memctl.records.move import Mender

_NEVER = datetime.min.replace(tzinfo=UTC)


class _BranchCopy(NamedTuple):
    """The record as one branch had it."""

    now: State
    ancestry: set[Revision]  # its newest revision and all that this comes from, through moves

    @property
    def last_write(self) -> Revision:
        written = [revision for revision in self.ancestry if revision.op != OUTSIDE]
        return max(written or self.ancestry, key=order)

    @property
    def moved_at(self) -> datetime:
        arrivals = [revision for revision in self.ancestry if revision.moved]
        return max((times.parse_time(revision.time) for revision in arrivals), default=_NEVER)

    @property
    def is_as_written(self) -> bool:
        return self.last_write == self.now.head and not self.now.edited


def check_split_records(pasts: Pasts) -> Iterator[Check]:
    scope = pasts.scope
    if not scope.name.startswith("shared/"):
        return
    for copies in _copies_by_origin(pasts).values():
        *others, staying = sorted(copies, key=lambda copy: (copy.moved_at, copy.now.path))
        for leaving in others:
            if not _are_from_two_branches(leaving, staying):
                continue
            paths = leaving.now.path, staying.now.path
            message = f"{paths[0]} and {paths[1]} are one record, which a merge left at two paths"
            repair = None
            if scope.is_writable:
                repair = partial(write, scope, partial(_plan_joining, scope, *paths), {})
            yield Check("problem", scope.key, message, repair)


def _copies_by_origin(pasts: Pasts) -> dict[str, list[_BranchCopy]]:
    """Group the records at paths that a move has touched by the version with which they began."""
    found = defaultdict(list)
    for past in list(pasts.loaded.values()):
        if any(revision.moved for revision in past.saved) and _is_served(past.now):
            copy = _copy_at(pasts, past.path)
            found[min(copy.ancestry, key=order).version].append(copy)
    return found


def _is_served(state: State) -> bool:
    return state.is_live and state.record.body is not None and not state.record.conflict


def _are_from_two_branches(one: _BranchCopy, other: _BranchCopy) -> bool:
    """They are not if a person has merely put an earlier text of one back at its old path."""
    return not (_is_earlier_text_of(one, other) or _is_earlier_text_of(other, one))


def _is_earlier_text_of(one: _BranchCopy, other: _BranchCopy) -> bool:
    if one.now.digest == other.now.digest:  # git gives both paths the merge of two renamed files
        return False
    return any(revision.digest == one.now.digest for revision in other.ancestry)


def _copy_at(pasts: Pasts, path: str) -> _BranchCopy:
    past = pasts.at(path)
    ancestry: set[Revision] = set()
    waiting = [past.revisions[0]]
    while waiting:
        revision = waiting.pop()
        if revision.digest and revision not in ancestry:
            ancestry.add(revision)
            waiting += _sources(pasts, revision)
    return _BranchCopy(past.now, ancestry)


def _sources(pasts: Pasts, revision: Revision) -> list[Revision]:
    """Return the revisions whose text this one was made from."""
    past = pasts.at(revision.path)
    versions: list[str | None] = [*revision.parents]
    if revision.moved:
        past = pasts.at(revision.moved)
        versions = [one.parent for one in past.saved if _is_departure_for(one, revision)]
    elif revision.op == OUTSIDE:
        # Git can restore a file at a path that the record has left. Its parent is then the
        # revision of that move, which has no text, so the version in its front matter is used.
        versions.append(_stamp(past, revision))
    return [past.by_version[version] for version in versions if version in past.by_version]


def _is_departure_for(revision: Revision, arrival: Revision) -> bool:
    is_same_move = (revision.step, revision.time) == (arrival.step, arrival.time)
    return revision.is_departure and is_same_move and revision.moved == arrival.path


def _stamp(past: Past, revision: Revision) -> str | None:
    document = past.state(revision).document
    if document is None:
        return None
    return document.meta.get("version")


def _plan_joining(scope: Scope, old_path: str, path: str) -> Plan:
    """Merge the two by lines, and lead all links to `path`. The loser of a clash is held."""
    pasts = Pasts(scope)
    if not (_is_served(pasts.at(old_path).now) and _is_served(pasts.at(path).now)):
        raise InvalidRecord(f"{old_path} or {path} has changed since it was checked")
    leaving, staying = _copy_at(pasts, old_path), _copy_at(pasts, path)
    base = None
    if common := leaving.ancestry & staying.ancestry:
        base = pasts.state(max(common, key=order)).document
    documents = readable(leaving.now), readable(staying.now)
    mender = Mender(scope, {old_path: path}, documents)
    arriving, there = map(mender.mended, (old_path, path), documents)
    merged, lost = both_ways(base, there, arriving)
    version = fresh_version()
    changes = [
        Change(staying.now, merged, SYNC, always=True, version=version),
        Change(leaving.now, None, SYNC, moved=path),
        *mender.relinks(scope),
    ]
    notes = {}
    if lost:
        held = clash(path, version, leaving.last_write, lost)
        notes[held.note] = held.serialise()
    # Text that was typed by hand has not been reviewed, so it may have to wait like any other.
    return Plan(changes, notes, curated=leaving.is_as_written and staying.is_as_written)
