"""Pages of the records in all places."""

from memctl.api.owner.places import Places


class Memories:
    def __init__(self, places: Places) -> None:
        self._places = places
