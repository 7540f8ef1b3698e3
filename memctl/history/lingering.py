"""Purged text that has come back from another machine or another branch."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile

from memctl.core.past import Past, order
from memctl.model.revision import OUTSIDE, Revision


def purged_versions(revisions: list[Revision], pasts: Iterable[Past]) -> set[str]:
    """The versions that purges erased, and those that another machine or branch built on them."""
    gone = {version for revision in revisions for version in revision.erased or ()}
    records = {r.version: r.record for r in revisions if r.version in gone}
    departures = set()
    for r in sorted(revisions, key=order) if gone else ():
        is_heir = any(records.get(parent or "") == r.record for parent in (r.parent, r.merges))
        is_heir |= bool(r.splice and r.parent in gone)
        if r.version in gone or is_heir or (r.moved and (r.step, r.record) in departures):
            records[r.version] = r.record
            departures |= {(r.step, r.record)} if r.is_departure else set()
    gone |= records.keys()
    # A file that git or a person has put back still has the stamp of the revision that it was.
    # At another path, it may be a copy that someone has made into a record of its own.
    for past in (p for p in pasts if any(r.erased or r.version in gone for r in p.revisions)):
        for revision in takewhile(lambda one: one.op == OUTSIDE, past.revisions):
            document = past.state(revision).document
            if document and document.meta.get("version") in gone:
                gone.add(revision.version)
    return gone
