"""What one side of a sync has at the places that the sync looks at.

Records are looked up by their place, which is the hash of their path. A purge can erase the path
itself, but it leaves the place.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.exchange import validation
from memctl.model.errors import MemctlError, Refusal
from memctl.model.revision import Revision, path_key
from memctl.storage import twin_error


class Holdings:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.saved: dict[str, list[Revision]] = {}  # has each place that was added
        self.files: dict[str, list[str]] = {}
        self.paths: dict[str, str] = {}
        self.pasts: dict[str, Past] = {}
        self.faults: dict[str, MemctlError] = {}  # why a place cannot be synced
        self._loaded_as: dict[str, str] = {}

    def add(
        self,
        places: Iterable[str],
        saved: Mapping[str, list[Revision]],
        files: Mapping[str, list[str]],
    ) -> None:
        """Take in the revisions and the files of these places.

        A file gives its path the present spelling. Two files at one place are a fault.
        """
        for place in places:
            self.saved[place] = saved.get(place, [])
            self.files[place] = sorted(files.get(place, ()))
            spellings = [*reversed(self.files[place]), *(one.path for one in self.saved[place])]
            if path := next(filter(None, spellings), None):
                self.paths[place] = path
            if len(self.files[place]) > 1:
                self.faults[place] = twin_error(self.files[place][-2])

    def forget(self, places: Iterable[str]) -> None:
        tables = (self.saved, self.files, self.paths, self.pasts, self.faults, self._loaded_as)
        for place in places:
            for table in tables:
                table.pop(place, None)

    def load(self, place: str, path: str) -> None:
        """Read the past at a place. `path` is used if this side has no spelling of its own."""
        path = self.paths.get(place, path)
        if self._loaded_as.get(place) == path:
            return
        self._loaded_as[place] = path
        try:
            for revision in self.saved[place]:
                validation.require_sound(self.scope, revision)
            self.pasts[place] = Past(self.scope, self.scope.clean(path), self.saved[place])
        except Refusal as error:
            self.faults[place] = error

    def tied_to(self, places: Iterable[str]) -> set[str]:
        """Return the places to or from which a record at one of these has moved."""
        return {path_key(one.moved) for place in places for one in self.saved[place] if one.moved}


def load_pasts(here: Holdings, there: Holdings) -> None:
    """Read each path that either side knows, on both."""
    for place, path in (there.paths | here.paths).items():
        here.load(place, path)
        there.load(place, path)
