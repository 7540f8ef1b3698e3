"""What an agent would be given."""

from memctl.api.owner.places import Places


class Briefing:
    def __init__(self, places: Places) -> None:
        self._places = places
