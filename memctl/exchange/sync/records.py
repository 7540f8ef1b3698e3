"""Work out the commits after which both sides of a sync have the same records and history."""

from __future__ import annotations

from collections.abc import Container, Iterable

from memctl.core import proposals
from memctl.core.state import State
from memctl.core.write_checks import secret_error
from memctl.exchange import validation
from memctl.exchange.sync import joining, moves
from memctl.exchange.sync.merging import Merged, Merger
from memctl.exchange.sync.moves import Pair
from memctl.exchange.sync.report import ALSO, Transfer, transfer
from memctl.exchange.sync.sides import PathHistory, SyncSide
from memctl.history import purge_plan
from memctl.history.log import UNNAMED
from memctl.history.purge_reach import purged_versions
from memctl.model import times
from memctl.model.errors import MemctlError, Refusal
from memctl.model.revision import Revision, path_key


class RecordExchange:
    """Reads both sides. `erase_purged` and then `merge` add to the commit of each."""

    def __init__(self, here: SyncSide, there: SyncSide, taken: Container[str]) -> None:
        """`taken` has the places of the records that the sync does not look at."""
        self.here = here
        self.there = there
        self.transfers: list[Transfer] = []
        self._sides = (here, there)
        paths = there.paths | here.paths  # by place
        self._paths = {place: paths[place] for place in sorted(paths, key=paths.__getitem__)}
        self._places = here.saved.keys()
        self._taken = taken
        self.refused_places: set[str] = set()
        self.vanished: Container[str] = ()  # the places whose history has vanished here

        revisions = []
        for side in self._sides:
            for place in self._places:
                revisions += side.revisions(place)
        pasts = [*here.pasts.values(), *there.pasts.values()]
        drafted_on: set[str | None] = set()
        if any(revision.erased for revision in revisions):
            drafted_on = proposals.bases(here.scope) | proposals.bases(there.scope)
        self.purged = purged_versions(revisions, pasts, drafted_on)
        clock = here.scope.storage.clock().joined(there.scope.storage.clock())
        self._next_step = clock.including(revisions).step + 1

    def report(
        self, action: str, path: str, id: str | None = None, reason: str | None = None
    ) -> None:
        self.transfers.append(transfer(action, path, id, reason))

    def erase_purged(self) -> None:
        """Erase on both sides what either one has purged, with the files that it offloaded."""
        for place in self._places:
            tombstones = self._tombstones(place)
            path = next((one.path for one in tombstones if one.path), UNNAMED)
            counts = self._added_counts()
            erased_here = self.here.erase(place, self.purged, tombstones)
            erased_there = self.there.erase(place, self.purged, tombstones)
            if erased_here or erased_there:
                self.report("purged", path)
            else:
                self._report_history(path, counts, "the notice of its purge")
        pasts = [past for past in self.here.pasts.values() if past.now.version in self.purged]
        self.here.notes |= dict.fromkeys(purge_plan.offload_files(self.here.scope, pasts))

    def _added_counts(self) -> dict[str, int]:
        """Return how many revisions are planned so far in each direction."""
        return {"received": len(self.here.added), "sent": len(self.there.added)}

    def _report_history(self, path: str, before: dict[str, int], reason: str) -> None:
        """Report the revisions that a side has got since the counts, though its text stays."""
        for action, count in self._added_counts().items():
            if count > before[action]:
                self.report(ALSO[action], path, reason=reason)

    def revived_places(self) -> set[str]:
        """Return the places that keep revisions although a tombstone names them.

        The sweep's erasure has given way there. A later sync may still carry it out.
        """
        found = set()
        for place in self._places:
            erased = {version for one in self._tombstones(place) for version in one.erased or ()}
            saved = self.here.saved[place] + self.there.saved[place]
            if erased and any(one.version in erased - self.purged for one in saved):
                found.add(place)
        return found

    def _tombstones(self, place: str) -> list[Revision]:
        saved = self.here.saved[place] + self.there.saved[place]
        by_version = {one.version: one for one in saved if one.erased}
        return list(by_version.values())

    def merge(
        self, under_review: bool, refused_files: Iterable[str] = (), put_off: Container[str] = ()
    ) -> None:
        """Give each path the same text and history on both sides.

        A path at or below one of the `refused_files` is left alone, lest it pass for deleted.
        So are the places that are `put_off`.
        """
        merger = Merger(self._next_step, times.now(), under_review, self._is_free)
        left_alone = tuple(f"{name}/" for name in refused_files)
        pairs: dict[str, Pair] = {}
        results: dict[str, Merged] = {}
        for place, path in self._paths.items():
            if place in put_off:
                continue
            if f"{path}/".startswith(left_alone):
                self.refused_places.add(place)
                continue
            try:
                pair = self._pair(place)
                results[place] = self._checked_merge(merger, pair)
                pairs[place] = pair
            except Refusal as error:
                self.refused_places.add(place)
                self.report("refused", path, reason=error.message)

        results |= self._joined_moves(merger, pairs, results)
        for place, merged in results.items():
            self._stage(place, pairs[place], merged)

    def _pair(self, place: str) -> Pair:
        """Return the history of a place here and on the remote.

        A file whose history has vanished here looks like a hand edit. If the remote's history has
        its text, it is none, and this side counts as having nothing.
        """
        ours, theirs = self.here.history(place, self.purged), self.there.history(place, self.purged)
        is_bare_file = place in self.vanished and ours.revisions
        if is_bare_file and any(one.digest == ours.head.digest for one in theirs.revisions):
            ours = ours._replace(revisions=[], state=None)
        return ours, theirs

    def _joined_moves(
        self, merger: Merger, pairs: dict[str, Pair], results: dict[str, Merged]
    ) -> dict[str, Merged]:
        """Return new results for the records that the two sides have moved to different paths."""
        splits = [split for split in moves.find(pairs) if self._has_room(split.staying.own)]
        if not splits:
            return {}
        return joining.joined(merger, self._sides, splits, pairs, results)

    def _has_room(self, record: PathHistory) -> bool:
        """Tell whether both sides can have the record at its path."""
        try:
            for side in self._sides:
                side.require_room(side.pasts[path_key(record.path)], record.path)
        except Refusal:
            return False
        return True

    def _is_free(self, path: str) -> bool:
        """Tell whether the path is valid, and has had no record on either side."""
        try:
            place = path_key(self.here.scope.clean(path))
        except MemctlError:
            return False
        is_used = place in self._paths or any(side.saved.get(place) for side in self._sides)
        return not is_used and place not in self._taken

    def _checked_merge(self, merger: Merger, pair: Pair) -> Merged:
        ours, theirs = pair
        self._require_fit_to_cross(ours, theirs, "here")
        self._require_fit_to_cross(theirs, ours, "on the remote")
        merged = merger.merge(ours, theirs)
        if merged.text is not None:
            self.here.require_room(ours.past, merged.path)
            self.there.require_room(theirs.past, merged.path)
        return merged

    def _require_fit_to_cross(self, source: PathHistory, target: PathHistory, where: str) -> None:
        """Refuse to copy a present text that has a secret. Earlier texts are copied redacted."""
        if not source.revisions or source.head.version in target.versions:
            return
        for text in (source.path, source.text or ""):
            validation.require_text(text)
            if reason := validation.secret_in(self.here.scope, text):
                raise secret_error(f"{where}, {reason}")

    def _stage(self, place: str, pair: Pair, merged: Merged) -> None:
        """Add a merged path to both commits, and report it."""
        ours, theirs = pair
        counts = self._added_counts()
        changed_here = _stage_on(self.here, ours, place, pair, merged)
        changed_there = _stage_on(self.there, theirs, place, pair, merged)
        if not merged.held:  # a clash is reported with the proposal that holds it
            self._report_change(merged, changed_here, changed_there, counts)
        if changed_here and merged.text and theirs.state:
            arrived = State(self.here.scope, merged.path, theirs.state.file, None)
            if arrived.verdict:
                self.report("withheld", merged.path, reason=arrived.verdict.reason)
        if merged.second_fact:
            self._stage_second_fact(*merged.second_fact)

    def _report_change(
        self, merged: Merged, changed_here: bool, changed_there: bool, counts: dict[str, int]
    ) -> None:
        if merged.revision:
            action = "merged"
        elif changed_here:
            action = "received"
        elif changed_there:
            action = "sent"
        else:
            self._report_history(merged.path, counts, "only its history")
            return
        if merged.text is None:
            self.report(action, merged.path, reason="it is deleted or moved")
        else:
            self.report(action, merged.path)

    def _stage_second_fact(self, revision: Revision, text: str) -> None:
        for side in self._sides:
            side.add_record(revision, text)
        self.report("merged", revision.path, reason="another fact had the same path")


def _stage_on(side: SyncSide, own: PathHistory, place: str, pair: Pair, merged: Merged) -> bool:
    """Add a merged path to one side's commit. Returns whether the side gets another text."""
    side.add_missing_revisions(place, list(pair))
    if merged.revision:
        side.added.append((merged.revision, merged.text or ""))
    if merged.held:
        side.notes[merged.held.note] = merged.held.serialise()
    is_written = side.write(own.past, merged.path, merged.text)
    return is_written and merged.text != own.text
