"""What a hook hands to the agent, with an account of how it was chosen."""

from collections.abc import Callable
from typing import NamedTuple

from memctl.model.record import Record

# Asked just before a record is delivered. It says no if the conversation has had the record.
Claim = Callable[[Record], bool]


class ChosenRecord(NamedTuple):
    record: Record
    trigger: str  # prompt, file, command or error
    why: str


class EarlierConversations(NamedTuple):
    """Asks that earlier conversations may come back too."""

    current: str | None  # the id of the one that is going on, which never does


class Delivery(str):
    """The text, with an account of why it holds what it does."""

    delivered: list[ChosenRecord]
    near: list[ChosenRecord]  # records that nearly qualified
    quotes: list[str]  # the user's words that the agent has from records, now or from before
    has_more = False  # a conversation found no room

    def with_text(self, text: str) -> "Delivery":
        changed = Delivery(text)
        vars(changed).update(vars(self))
        return changed


class Room(NamedTuple):
    """What the records have been given, and the terms on which more may be added."""

    delivery: Delivery
    header: str
    bytes: int  # in all
    claim: Claim
