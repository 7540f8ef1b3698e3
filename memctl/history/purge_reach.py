"""Work out what a purge covers once another machine or branch brings its own revisions."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import takewhile

from memctl.core.past import Past, order
from memctl.model.revision import OUTSIDE, Revision


def purged_versions(
    revisions: list[Revision], pasts: Collection[Past], drafted_on: Collection[str | None] = ()
) -> set[str]:
    """The versions that must not be kept.

    A person's purge covers all that was built on the record elsewhere. Retention gives way to
    such work instead. `drafted_on` has the versions on which held changes build.
    """
    tombstones = [revision for revision in revisions if revision.erased]
    if not tombstones:
        return set()
    ordered = sorted(revisions, key=order)
    by_person = _erased_by(one for one in tombstones if one.is_purge)
    purged = _with_all_built_on(by_person, ordered, pasts)
    kept = [revision for revision in ordered if revision.version not in purged]
    retired = _erased_by(_retention_in_force(tombstones, kept, drafted_on))
    purged |= _put_back(purged, pasts, {one.place for one in tombstones})
    return purged | _with_descendants(retired, ordered)


def _erased_by(tombstones: Iterable[Revision]) -> set[str]:
    return {version for tombstone in tombstones for version in tombstone.erased or ()}


def _retention_in_force(
    tombstones: list[Revision], revisions: list[Revision], drafted_on: Collection[str | None]
) -> list[Revision]:
    """Retention's tombstones, less those of records on which someone has worked since."""
    work = _work_by_parent(revisions)
    in_force = []
    for tombstone in tombstones:
        if tombstone.is_purge or not tombstone.erased:
            continue
        later = {one for version in tombstone.erased for one in work.get(version, ())}
        is_worked_on = not later.issubset(tombstone.erased)
        if not is_worked_on and tombstone.erased[0] not in drafted_on:
            in_force.append(tombstone)
    return in_force


def _work_by_parent(revisions: list[Revision]) -> dict[str, set[str]]:
    """Return, for each version, the versions that changed or moved it. A deletion is no work."""
    records = {revision.version: revision.record for revision in revisions}
    work: dict[str, set[str]] = {}
    for revision in revisions:
        if revision.digest is None and not revision.moved:
            continue
        for parent in revision.parents:
            if records.get(parent) == revision.record:
                work.setdefault(parent, set()).add(revision.version)
    return work


def _with_all_built_on(
    erased: set[str], revisions: list[Revision], pasts: Collection[Past]
) -> set[str]:
    """Follow the erased versions through edits, moves, renames by hand and rollups."""
    purged = _with_descendants(erased, revisions)
    while True:
        # Follow only what was done without knowing of the purge. Its report has named the rest.
        unaware = [one for one in revisions if one.version in purged and one.version not in erased]
        offshoots = _archives(unaware, revisions) | _renamed_files(unaware, revisions, pasts)
        if offshoots <= purged:
            return purged
        purged = _with_descendants(purged | offshoots, revisions)


def _with_descendants(versions: set[str], revisions: list[Revision]) -> set[str]:
    """`versions`, and each later revision of the same records. `revisions` are oldest first."""
    records = {one.version: one.record for one in revisions if one.version in versions}
    departures = set()
    for revision in revisions:
        is_child = revision.record in map(records.get, revision.parents)
        is_append = revision.splice is not None and revision.parent in versions
        is_arrival = revision.moved is not None and (revision.step, revision.record) in departures
        if revision.version in versions or any((is_child, is_append, is_arrival)):
            records[revision.version] = revision.record
            if revision.is_departure:
                departures.add((revision.step, revision.record))
    return versions | records.keys()


def _archives(purged: list[Revision], revisions: list[Revision]) -> set[str]:
    """The records into which a rollup of a purged log put its entries, in the same operation."""
    rollups = {(one.step, one.time) for one in purged if one.op == "rollup"}
    return {
        one.version for one in revisions if one.op == "rollup" and (one.step, one.time) in rollups
    }


def _renamed_files(
    purged: list[Revision], revisions: list[Revision], pasts: Collection[Past]
) -> set[str]:
    """A file that appeared by hand, with the stamp or the text of one that vanished by hand."""
    vanished = {one.record for one in purged if one.op == OUTSIDE and one.digest is None}
    if not vanished:
        return set()
    originals = [one for one in revisions if one.record in vanished and one.digest]
    marks = {mark for one in originals for mark in (one.version, one.digest)}
    found = set()
    for past in pasts:
        found |= _appearances_like(past, marks, vanished)
    return found


def _appearances_like(past: Past, marks: set[str | None], vanished: set[str]) -> set[str]:
    """Return the versions with which a file appeared by hand with such a stamp or digest."""
    found = set()
    for revision in past.revisions:
        parent = past.parent_of(revision)
        was_free = parent is None or parent.digest is None
        has_appeared = revision.op == OUTSIDE and revision.digest and was_free
        if not has_appeared or revision.record in vanished:
            continue
        if revision.digest in marks or _stamp(past, revision) in marks:
            found.add(revision.version)
    return found


def _put_back(purged: set[str], pasts: Iterable[Past], erased_places: set[str]) -> set[str]:
    """A file that git or a person has put back still has the stamp of the revision that it was.

    At another path, it may be a copy that someone has made into a record of its own.
    """
    found = set()
    for past in pasts:
        if not any(one.place in erased_places or one.version in purged for one in past.revisions):
            continue
        for revision in takewhile(lambda one: one.op == OUTSIDE, past.revisions):
            if _stamp(past, revision) in purged:
                found.add(revision.version)
    return found


def _stamp(past: Past, revision: Revision) -> str | None:
    document = past.state(revision).document
    return document.meta.get("version") if document else None
