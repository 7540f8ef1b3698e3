"""Spaces and labels."""

from memctl.api.owner.places import Places


class Spaces:
    def __init__(self, places: Places) -> None:
        self._places = places
