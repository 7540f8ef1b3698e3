"""Choose the places that a sync has to plan, and read them on both sides.

With a kept copy, those are the places that changed on either side since the last sync, those that
it left open, and all that are tied to them by moves. Without one, it is every place.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from memctl.core import proposals
from memctl.core.scope import Scope
from memctl.exchange.sync.holdings import Holdings, load_pasts
from memctl.exchange.sync.in_step import InStep, MarkedScope, is_long
from memctl.exchange.sync.snapshot import Snapshot, place_of
from memctl.exchange.sync.watching import Watch
from memctl.model.revision import path_key


class Gathering:
    """What a sync has read of both sides.

    `gather` can be repeated after a write here, and then reads only what that write has changed.
    """

    survey: MarkedScope
    watch: Watch

    def __init__(self, scope: Scope, note: InStep, remote: Snapshot) -> None:
        self.scope = scope
        self.remote = remote
        self.here = Holdings(scope)
        self.there = Holdings(Scope(scope.caller, scope.name, remote))
        self.notices: set[str] = set()  # of the purged passages that both sides have dealt with
        self.put_off: set[str] = set()  # the places that are left for a further round
        self._note = note
        self._is_whole = remote.changed is None
        self._places = set(remote.open_places)
        self._remote_names: dict[str, set[str]] = defaultdict(set)
        for name in remote.changed or ():
            if place := place_of(name):
                self._places.add(place)
                self._remote_names[place].add(name)

    def widen(self) -> bool:
        """Take in every place from now on. Returns False if that was so already."""
        was_whole = self._is_whole
        self._is_whole = True
        return not was_whole

    def gather(self) -> None:
        """Read this side as it is between two commits."""
        self.scope.storage.view(self._gather)

    def _gather(self) -> None:
        survey = MarkedScope(self.scope, self._note)
        if self.here.saved:
            self.here.forget(survey.differences(self.survey))
            # The note may not know yet that these have to be marked in another way.
            self.here.forget([place for place, saved in self.here.saved.items() if is_long(saved)])
        self.survey = survey
        self.watch = Watch(self.scope, self._note, survey.history, self.here.saved)
        if self._is_whole:
            self.remote.load_all()
            self._places |= survey.places() | self.remote.places()
        else:
            self._places |= survey.suspects() | self._places_of_new_proposals()
        while self._read_missing():
            pass
        load_pasts(self.here, self.there)

    def _read_missing(self) -> bool:
        """Read the places that a side lacks. Returns whether they led to further ones."""
        new_here = self._places - self.here.saved.keys()
        self.here.add(new_here, self.survey.revisions_at(new_here), self.survey.files_at(new_here))
        new_there = self._places - self.there.saved.keys()
        names = self._names_at(new_there)
        if not self._is_whole:
            self.remote.load(new_there, names)
        saved_there = self.remote.revisions_at(new_there)
        # Where the history here has vanished, only the remote's own knows the file's name.
        spelled = {one.path for saved in saved_there.values() for one in saved if one.path}
        self.remote.load((), spelled - names)
        self.there.add(new_there, saved_there, self.remote.files)
        tied = self.here.tied_to(new_here) | self.there.tied_to(new_there)
        further = tied - self._places
        self._places |= further
        return bool(further)

    def _names_at(self, places: Iterable[str]) -> set[str]:
        """Return the names that the remote's files may have. Where it was in step, it has ours."""
        names: set[str] = set()
        for place in places:
            names.update(self._remote_names.get(place, ()), self.here.files[place])
            names.update(revision.path for revision in self.here.saved[place] if revision.path)
        return names

    def _places_of_new_proposals(self) -> set[str]:
        """Return the places that the proposals of only one side would change.

        Such a proposal may build on a version that was purged.
        """
        found = set()
        ours, theirs = set(proposals.ids(self.scope)), set(proposals.ids(self.there.scope))
        for scope, ids in ((self.scope, ours - theirs), (self.there.scope, theirs - ours)):
            for proposal_id in ids:
                changes = proposals.load(scope, proposal_id).changes
                found |= {path_key(change.path) for change in changes}
        return found

    def put_off_written(self, places: set[str]) -> None:
        """Leave out those of the places that were written to since they were read."""
        further = self.watch.touched(places) - self.put_off
        while further:
            self.put_off |= further
            further = self._tied_to(further) - self.put_off

    def _tied_to(self, places: set[str]) -> set[str]:
        """Return the places that a move on either side connects with these."""
        return self.here.tied_to(places) | self.there.tied_to(places)

    def other_paths(self) -> set[str]:
        """Return the records that were not read, which are the same on both sides."""
        read = (path for paths in self.here.files.values() for path in paths)
        return self.survey.files.keys() - read
