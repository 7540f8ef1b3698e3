"""Find the records that the two sides of a sync have moved apart, so that each ends as one.

A move keeps a record's identity. So a record is split if each side has it at a path of its own,
and neither has seen the other's text there.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from memctl.core.state import State
from memctl.exchange.sync.sides import PathHistory
from memctl.model import times
from memctl.model.revision import path_key

Pair = tuple[PathHistory, PathHistory]  # one path's history here, and on the remote

_NEVER = datetime.min.replace(tzinfo=UTC)


class Copy(NamedTuple):
    """A record as one side has it."""

    own: PathHistory
    opposite: PathHistory  # what the other side has at the same path

    @property
    def place(self) -> str:
        return path_key(self.own.path)


class Split(NamedTuple):
    """Two copies of a record. They have one path if both sides made the same move."""

    staying: Copy
    leaving: Copy
    base: State | None  # its newest state that both sides have had, at any path
    paths: set[str]  # all that it has had


def find(pairs: Mapping[str, Pair]) -> list[Split]:
    ours = _changed_copies(Copy(here, there) for here, there in pairs.values())
    theirs = _changed_copies(Copy(there, here) for here, there in pairs.values())
    records = ours.keys() & theirs.keys()
    if not records:
        return []
    splits = []
    for record, places in _places_by_record(pairs, records).items():
        leaving, staying = sorted((ours[record], theirs[record]), key=_claim)
        visited = [pairs[place] for place in places]
        base = _base(record, visited)
        if _needs_joining(staying, leaving, base):
            paths = {history.path for pair in visited for history in pair}
            splits.append(Split(staying, leaving, base, paths))
    return splits


def _needs_joining(staying: Copy, leaving: Copy, base: State | None) -> bool:
    """Two edits at the path that the record had are merged as usual. A broken text stays."""
    if any(copy.own.state is None or copy.own.state.fault for copy in (staying, leaving)):
        return False
    if staying.place != leaving.place:
        return staying.opposite.text is None and leaving.opposite.text is None
    return base is not None and path_key(base.path) != staying.place


def _changed_copies(copies: Iterator[Copy]) -> dict[str, Copy]:
    """Return, by record, the texts that the other side has not seen.

    A path is left out if the other side has a different record there.
    """
    found: dict[str, list[Copy]] = defaultdict(list)
    for copy in copies:
        own, opposite = copy
        if own.text is None or own.head.version in opposite.versions:
            continue
        if opposite.text is None or opposite.head.record == own.head.record:
            found[own.head.record].append(copy)
    return {record: some[0] for record, some in found.items() if record and len(some) == 1}


def _claim(copy: Copy) -> tuple[bool, datetime, str]:
    """The later move decides the path, and a move that the other side has seen is the earlier."""
    for revision in copy.own.revisions:
        if revision.moved and revision.digest and revision.record == copy.own.head.record:
            is_new = revision.version not in copy.opposite.versions
            return is_new, times.parse_time(revision.time), revision.version
    return False, _NEVER, copy.own.head.version


def _places_by_record(pairs: Mapping[str, Pair], records: set[str]) -> dict[str, set[str]]:
    """Return the places at which each of these records has been, on either side."""
    found = defaultdict(set)
    for place, (here, there) in pairs.items():
        for revision in (*here.revisions, *there.revisions):
            if revision.record in records:
                found[revision.record].add(place)
    return found


def _base(record: str, pairs: list[Pair]) -> State | None:
    shared = []
    for here, there in pairs:
        versions = there.versions
        texts = [one for one in here.revisions if one.record == record and one.digest]
        shared += [(one, here) for one in texts if one.version in versions]
    if not shared:
        return None
    revision, history = max(shared, key=lambda one: (one[0].step, one[0].number, one[0].version))
    return history.past.state(revision)
