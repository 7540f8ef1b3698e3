"""What has changed lately, and how the store is used."""

from memctl.api.owner.places import Places


class Past:
    def __init__(self, places: Places) -> None:
        self._places = places
