"""What waits for a decision."""

from typing import NamedTuple

from memctl.api.owner.places import Places
from memctl.core import proposals
from memctl.curation.inbox import kinds
from memctl.curation.inbox.kinds import Held
from memctl.model.record import WAITING


class Headline(NamedTuple):
    id: str  # the inbox has it at `#item-ID`
    text: str  # one line, which is safe on any page
    place: str
    time: str


class Waiting(NamedTuple):
    place: str
    held: Held

    @property
    def id(self) -> str:
        return kinds.id_of(self.held)


class Inbox:
    def __init__(self, places: Places) -> None:
        self._places = places

    def waiting(self) -> list[Waiting]:
        """Return all that waits in the places that the person may write to, newest first."""
        found = []
        for place in self._places:
            if place.is_writable:
                files = self._places.index(place.key).unserved()
                held: list[Held] = [*proposals.load_all(self._places.scope(place.key))]
                held += [file for file in files if file.status in WAITING]
                found += [Waiting(place.key, one) for one in held]
        return sorted(found, key=lambda one: (kinds.raw_time_of(one.held), one.id), reverse=True)

    def first(self, limit: int) -> list[Headline]:
        """Describe the items at the top of the inbox."""
        return [self.headline(one) for one in self.waiting()[:limit]]

    def headline(self, one: Waiting) -> Headline:
        text = kinds.headline(self._places.scope(one.place), one.held)
        return Headline(one.id, text, one.place, kinds.time_of(one.held))
