"""The notes of conversations, with what each was given and saved."""

from memctl.api.owner.places import Places


class Conversations:
    def __init__(self, places: Places) -> None:
        self._places = places
