"""Find and erase a purged record that a branch has kept, changed, moved or renamed."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from memctl.core import proposals
from memctl.core.past import Past, Pasts
from memctl.core.scope import Scope
from memctl.history.purge_reach import purged_versions
from memctl.model import sidefiles, times
from memctl.model.revision import OUTSIDE, PURGE, Revision, fresh_version, new_identity, path_key
from memctl.storage import Commit
from memctl.storage.files import git
from memctl.storage.files.purge_marks import SHORT_PLACE
from memctl.storage.files.scope import FileScope

_STAMP = r"(?im)^version *: *['\"]?([0-9a-f]{16})"
_ERASED = "erased"  # stands for the version that an heir of a purged record comes from
_ANY_SPLICE = (0, 0, 0)  # it marks a revision as an append; no text is put together from it
_REASON = "git brought it back after a purge"


def _tombstones(pasts: Pasts) -> list[Revision]:
    return [one for one in pasts.revisions() + pasts.nameless if one.is_purge]


def erased_versions(pasts: Pasts) -> set[str]:
    return {version for tombstone in _tombstones(pasts) for version in tombstone.erased or ()}


def may_have_any(pasts: Pasts, erased: set[str]) -> bool:
    """Tell whether one of these pasts, or a held change, has to do with an erased version."""
    if not erased:
        return False
    for past in pasts.loaded.values():
        for revision in past.revisions:
            if not erased.isdisjoint({revision.version, revision.parent, *_stamps(past, revision)}):
                return True
        if _stands_on_a_tombstone(past):
            return True
    return bool(_held_changes_of(pasts.scope, erased))


def _stamps(past: Past, revision: Revision) -> list[str]:
    """Return the versions that a text from outside memctl names. With a conflict, it has two."""
    if revision.op != OUTSIDE or revision.digest is None:
        return []
    return re.findall(_STAMP, (past.text(revision) or "").partition("\n---\n")[0])


def _stands_on_a_tombstone(past: Past) -> bool:
    return bool(past.now.file and past.now.head and past.now.head.is_purge)


def _held_changes_of(scope: Scope, versions: set[str]) -> list[str]:
    found = []
    for proposal in proposals.load_all(scope):
        bases = [proposal.compared_with, *(change.base for change in proposal.changes)]
        if not versions.isdisjoint(bases):
            found.append(proposal.note)
    return found


def plan(scope: Scope) -> Commit:
    """Return the commit that erases all that a purge covers. It is empty if there is nothing."""
    pasts = Pasts.whole(scope)
    purged = _Reach(pasts).versions()
    notes = dict.fromkeys(_held_changes_of(scope, purged))
    affected = [past for past in pasts.loaded.values() if purged & past.by_version.keys()]
    if not affected:
        return Commit(notes=notes)
    return _erasure(pasts, affected, purged)._replace(notes=notes)


def _erasure(pasts: Pasts, affected: list[Past], purged: set[str]) -> Commit:
    """Return the commit that erases the purged revisions of these pasts.

    Each new tombstone names whoever purged the record, and not whoever has met it again.
    """
    clock = pasts.scope.storage.clock()
    clock = clock._replace(step=clock.step + 1)
    purgers = {tombstone.place: tombstone.user for tombstone in _tombstones(pasts)}
    tombstones = []
    records = {}
    for past in affected:
        newest = _newest_that_stays(past, purged)
        tombstone = _tombstone(past, purged, newest)
        tombstones.append(tombstone._replace(step=clock.step, user=purgers.get(tombstone.place)))
        if past.revisions[0].version in purged and past.now.file:
            records[past.path] = newest and past.saved_text(newest)
    return Commit(
        expected={past.path: past.now.digest for past in affected},
        revisions=[(tombstone, "") for tombstone in tombstones],
        records=records,
        erase=[one for past in affected for one in past.saved if one.version in purged],
        clock=clock,
    )


def _newest_that_stays(past: Past, purged: set[str]) -> Revision | None:
    """Return the newest revision of another record, if one has taken the path since the purge."""
    newest = next((one for one in past.saved if one.version not in purged), None)
    if newest is None or newest.digest is None:
        return None
    return newest


def _tombstone(past: Past, purged: set[str], staying: Revision | None) -> Revision:
    """Return a new tombstone. It has no path, as that may have been made from the text."""
    number = max(revision.number for revision in past.revisions) + 1
    if staying:
        number = max(staying.number - 1, 1)
    return Revision(
        path="",
        key=path_key(past.path),
        version=fresh_version(),
        number=number,
        op=PURGE,
        time=times.iso(times.now(), exact=True),
        reason=_REASON,
        erased=tuple(one.version for one in past.revisions if one.version in purged),
    )


class _Reach:
    """Follows the purges of a space into what other branches have made of their records.

    A sync sees the erased revisions on the other side. After a merge they are gone, and only
    a parent or a stamp that names one of them is left. A revision that has one is an heir.

    For example, Ana purges a.md at version v1. On his branch, Ben edits it (v2, with the parent
    v1), edits it again (v3), and copies the file over b.md by hand (v4, with the stamp v3).
    The merge has her tombstone, which lists v1, and his v2 to v4. It does not have v1.

    1. v2 is an heir, as the tombstone lists its parent.
    2. `purged_versions` follows a child only if it sees that the parent is of the same record,
       and v1 is not there to be seen. But it follows an append by the parent's version alone.
       So v2 is handed to it as an append to the made-up version `_ERASED`, and it finds v3.
    3. No tombstone lists v3, so only now is the stamp of v4 known to be a purged one. That makes
       v4 an heir, and a second pass finds what was built on it.
    """

    def __init__(self, pasts: Pasts) -> None:
        self._pasts = pasts
        self._tombstone_of = {
            version: tombstone
            for tombstone in _tombstones(pasts)
            for version in tombstone.erased or ()
        }
        self._stayed = _places_that_stayed(pasts.scope)

    def versions(self) -> set[str]:
        pasts = list(self._pasts.loaded.values())
        heirs = self._direct_heirs(pasts)
        built_on_heirs = self._with_all_built_on(heirs).difference(self._tombstone_of)
        return self._with_all_built_on(heirs | _stamped_with(built_on_heirs, pasts))

    def _direct_heirs(self, pasts: list[Past]) -> set[str]:
        heirs = set()
        for past in pasts:
            for revision in past.revisions:
                if self._builds_on_erased(revision) or self._has_erased_stamp(past, revision):
                    heirs.add(revision.version)
            if _is_in_conflict_with_purge(past):
                heirs.add(past.revisions[0].version)
        return heirs

    def _with_all_built_on(self, heirs: set[str]) -> set[str]:
        """Return the purged versions, with the heirs and all that was built on them.

        An heir is given as an erased version's child, so that its rollups are followed too.
        """
        written = [revision for revision in self._pasts.revisions() if not revision.erased]
        written = [_as_append(one) if one.version in heirs else one for one in written]
        everything = Revision("", "", 0, op=PURGE, erased=(*self._tombstone_of, _ERASED))
        return purged_versions([everything, *written], self._pasts.loaded.values())

    def _builds_on_erased(self, revision: Revision) -> bool:
        """Tell whether the revision continues a record whose revisions were erased.

        A record that took the path after the purged one had moved away is none of its own.
        """
        tombstone = self._tombstone_of.get(revision.parent or "")
        if tombstone is None or revision.erased:
            return False
        is_new = revision.record == new_identity(revision.path, revision.parent)
        has_arrived = revision.moved is not None and revision.digest is not None
        stayed = revision.place[:SHORT_PLACE] in self._stayed.get(tombstone.version, ())
        return not (is_new or has_arrived or stayed)

    def _has_erased_stamp(self, past: Past, revision: Revision) -> bool:
        """Tell whether the revision is a hand edit with the stamp of an erased version.

        A copy that was there at the time of the purge stays, as the purge's report named it.
        """
        for tombstone in filter(None, map(self._tombstone_of.get, _stamps(past, revision))):
            stayed = self._stayed.get(tombstone.version)
            if tombstone.place == revision.place:
                return True
            if stayed is not None and revision.place[:SHORT_PLACE] not in stayed:
                return True
        return False


def _stamped_with(versions: set[str], pasts: list[Past]) -> set[str]:
    """Return the versions of the hand edits whose text has the stamp of one of these."""
    return {
        revision.version
        for past in pasts
        for revision in past.revisions
        if not versions.isdisjoint(_stamps(past, revision))
    }


def _as_append(revision: Revision) -> Revision:
    """Return the revision as an append to an erased version.

    An append belongs to its parent's record, even where that parent is no longer there.
    """
    return revision._replace(parent=_ERASED, splice=_ANY_SPLICE)


def _places_that_stayed(scope: Scope) -> dict[str, frozenset[str]]:
    """Return, for the version of each tombstone, the places of the records that its purge left."""
    found: dict[str, frozenset[str]] = {}
    for name in scope.storage.notes(sidefiles.PURGES):
        text = scope.storage.note(f"{sidefiles.PURGES}/{name}") or ""
        versions, _, places = text.partition("\n")
        stayed = frozenset(places.split())
        found |= dict.fromkeys(versions.split(), stayed)
    return found


def _is_in_conflict_with_purge(past: Past) -> bool:
    """Tell whether git has put a purged file back in an unfinished merge.

    A file that was written by hand has no stamp. Only git can tell it from a new one.
    """
    storage = past.scope.storage
    if not (_stands_on_a_tombstone(past) and isinstance(storage, FileScope)):
        return False
    with suppress(git.GitUnavailable):
        return git.merge_base_text(os.path.join(storage.folder.top, past.path)) is not None
    return False
