"""Spaces and labels."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from memctl import guards
from memctl.api.owner.places import Place, Places
from memctl.core.scope import Scope, is_accepted
from memctl.curation import program, spaces, user_config
from memctl.model.errors import MemctlError

_COMMON_VALUES = 8


class LabelUse(NamedTuple):
    label: spaces.Label
    values: list[tuple[str, int]]  # the commonest, each with its number of active records
    other_values: int


class Reviewer(NamedTuple):
    """At most one field is set. With none, the user has named no reviewer."""

    program: str = ""  # its name alone, as the rest of a command line may hold a key
    is_rules: bool = False
    is_unreadable: bool = False  # the user's settings have a mistake


class SpaceCard(NamedTuple):
    place: Place
    space: spaces.Space  # its names are screened
    statuses: Counter[str]
    is_open: bool  # it has no grants, so every user may write
    is_empty: bool  # of records, drafts and history, so it can be removed
    unaccepted: list[str]  # bound agents whose binding this user has yet to accept
    reviewer: Reviewer


class Spaces:
    def __init__(self, places: Places) -> None:
        self._places = places

    # Spaces

    def cards(self) -> list[SpaceCard]:
        return [self._card(place) for place in self.existing()]

    def existing(self) -> list[Place]:
        """Return the spaces that the user may read."""
        return [place for place in self._places if place.space]

    def config_path(self) -> str:
        """Return the file in which the user names reviewers."""
        return user_config.path()

    def stored_name(self, place: str, shown: str) -> str:
        """Return the user or agent of a space that a page shows as `shown`."""
        settings = self._places.scope(place).settings
        return _stored(shown, [*(settings.grants or ()), *settings.agents])

    def _card(self, place: Place) -> SpaceCard:
        scope = self._places.scope(place.key)
        statuses = self._places.index(place.key).status_counts()
        unaccepted = [agent for agent in scope.settings.agents if not is_accepted(scope, agent)]
        return SpaceCard(
            place=place,
            space=spaces.summary_from(scope, statuses),
            statuses=statuses,
            is_open=scope.settings.grants is None,
            is_empty=not statuses and not spaces.has_text(scope),
            unaccepted=[guards.screened(agent) or "" for agent in unaccepted],
            reviewer=_reviewer_of(scope),
        )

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


def _reviewer_of(scope: Scope) -> Reviewer:
    try:
        if command := program.configured(scope, None):
            return Reviewer(program=command.name)
        return Reviewer(is_rules=bool(user_config.reviewer_for(scope.name)))
    except (MemctlError, OSError):  # the message may quote the file, and so a key
        return Reviewer(is_unreadable=True)


def _stored(shown: str, names: Iterable[str]) -> str:
    """A name that came in a clone may be shown redacted. It can be removed all the same."""
    return next((name for name in names if guards.screened(name) == shown), shown)
