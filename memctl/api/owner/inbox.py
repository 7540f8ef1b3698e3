"""What waits for a decision."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from memctl.api.owner.places import Places
from memctl.core.conversations import notes_scope
from memctl.curation.inbox import kinds, loading, neighbours, settling
from memctl.curation.inbox.items import InboxItem
from memctl.curation.inbox.kinds import Held
from memctl.learning.dialogues import Dialogues
from memctl.learning.distilling.rejections import note_rejected
from memctl.model.errors import NotFound
from memctl.model.record import WAITING, Record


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
        self._term_counts: dict[str, dict[str, int]] = {}  # for each place
        self.settle = settling.Settler(note_rejected)

    def waiting(self) -> list[Waiting]:
        """Return all that waits in the places that the person may write to, newest first."""
        found = []
        for place in self._places:
            if place.is_writable:
                files = self._places.index(place.key).unserved()
                held: list[Held] = [*loading.load_all(self._places.scope(place.key))]
                held += [file for file in files if file.status in WAITING]
                found += [Waiting(place.key, one) for one in held]
        return sorted(found, key=lambda one: (kinds.raw_time_of(one.held), one.id), reverse=True)

    def first(self, limit: int) -> list[Headline]:
        """Describe the items at the top of the inbox."""
        return [self.headline(one) for one in self.waiting()[:limit]]

    def headline(self, one: Waiting) -> Headline:
        text = kinds.headline(self._places.scope(one.place), one.held)
        return Headline(one.id, text, one.place, kinds.time_of(one.held))

    def item(self, one: Waiting) -> InboxItem:
        return InboxItem(self._places.scope(one.place), one.place, one.held)

    def find(self, place: str, id: str) -> InboxItem:
        scope = self._places.scope(place)
        scope.require("write")
        return InboxItem.load(scope, place, id, self._places.index(place).unserved())

    def seen(self, item: InboxItem) -> str:
        """Return a text that changes with the item, or with the record that it is compared with."""
        other = self.counterpart(item)
        return item.seen + (other.version or "" if other else "")

    def as_shown(self, place: str, id: str, seen: str) -> InboxItem:
        item = self.find(place, id)
        if self.seen(item) != seen:
            raise settling.changed_since_shown()
        return item

    def counterpart(self, item: InboxItem) -> Record | None:
        return neighbours.counterpart(item, self._places.index(item.place))

    def rest_of_other(self, item: InboxItem) -> str | None:
        return neighbours.rest_of_other(item, self.counterpart(item))

    def similar(self, item: InboxItem) -> list[Record]:
        counts = self._term_counts.setdefault(item.place, {})
        return neighbours.similar(item, self._places.index(item.place), counts)

    def is_quote_checked(self, item: InboxItem) -> bool:
        """Tell whether the notes have the quotation that a draft gives.

        A draft may come from a clone, so its own claim to a quotation is checked again.
        """
        quote, conversation = item.newly_set("quote"), item.newly_set("conversation")
        return bool(quote and conversation and self._dialogues.has_said(conversation, quote))

    def text_to_edit(self, item: InboxItem) -> str:
        return settling.text_to_edit(item)

    def merge_target(self, items: Sequence[InboxItem], path: str) -> Record | None:
        """Return the record at `path`, if one is given. Refuse drafts that cannot be merged."""
        into = None
        if path and items:
            into = next(iter(self._places.index(items[0].place).active_at([path])), None)
            if into is None:
                raise NotFound("the memory to merge into is no longer in use", "")
        settling.require_mergeable(items, into)
        return into

    @cached_property
    def _dialogues(self) -> Dialogues:
        return Dialogues(notes_scope(self._places.caller))
