"""Spaces and labels."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from memctl import guards
from memctl.api.owner.places import Places
from memctl.curation import spaces

_COMMON_VALUES = 8


class LabelUse(NamedTuple):
    label: spaces.Label
    values: list[tuple[str, int]]  # the commonest, each with its number of active records
    other_values: int


class Spaces:
    def __init__(self, places: Places) -> None:
        self._places = places

    # Labels

    def labels(self, place: str) -> list[LabelUse]:
        """Return the declared keys of a place, and then the invented ones, most used first."""
        values = self._places.index(place).label_values("active")
        used = Counter({key: counts.total() for key, counts in values.items()})
        found = []
        for label in spaces.labels_from(self._places.scope(place), used):
            counts = values.get(label.key, Counter())
            common = counts.most_common(_COMMON_VALUES)
            found.append(LabelUse(label, common, len(counts) - len(common)))
        return found

    def stored_key(self, place: str, shown: str) -> str:
        """Return the declared key that a page shows as `shown`."""
        return _stored(shown, self._places.scope(place).settings.labels)


def _stored(shown: str, names: Iterable[str]) -> str:
    """A name that came in a clone may be shown redacted. It can be removed all the same."""
    return next((name for name in names if guards.screened(name) == shown), shown)
