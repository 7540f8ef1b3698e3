"""What waits for a decision."""

from memctl.api.owner.places import Places


class Inbox:
    def __init__(self, places: Places) -> None:
        self._places = places
