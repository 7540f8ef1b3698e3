"""One record, with its history and its links."""

from memctl.api.owner.places import Places


class OneRecord:
    def __init__(self, places: Places) -> None:
        self._places = places
