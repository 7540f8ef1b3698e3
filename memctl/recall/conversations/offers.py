"""Turn the conversations that match into the text that follows the records."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memctl.core.conversations import NotesScope
from memctl.index.conversations import ERROR
from memctl.model import conversations, deciding, lines
from memctl.model.conversations import FAILED, Entry, FailedCommand
from memctl.model.record import Record
from memctl.recall.conversations import wording
from memctl.recall.conversations.matching import ConversationMatch
from memctl.recall.conversations.opening import notes_at
from memctl.recall.conversations.threads import Thread, Turn, roots_of, threads_of
from memctl.recall.triggers import errors


class Offer(NamedTuple):
    match: ConversationMatch
    record: Record  # the part that has the words
    turns: list[Turn]
    failure: FailedCommand | None

    def block(self, room: int) -> str:
        """Return the heading with what fits below it, or nothing."""
        heading = wording.heading(self.record, is_overtaken=self.match.is_overtaken)
        room -= lines.size(heading)
        shown = []
        if self.failure:
            shown = wording.commands(self.failure, room)
        shown += wording.words(self.turns, room - lines.size(*shown))
        if not shown:
            return ""
        return "\n".join([heading, *shown])


def offers_of(
    scope: NotesScope, matches: list[ConversationMatch], quotes: Sequence[str]
) -> list[Offer]:
    """Read each conversation, and keep those that have something to add to the records.

    If the later of two decisions is known from a record, the earlier is only misleading.
    """
    offers: list[Offer] = []
    for match in matches:
        if match.is_overtaken and not offers:
            continue
        if offer := _offer_of(scope, match, quotes):
            offers.append(offer)
    return offers


def pack(offers: list[Offer], room: int, claim: Callable[[Record], bool]) -> list[str | None]:
    """Return a block for each offer: empty if it came before, and None if there is no room."""
    blocks: list[str | None] = []
    for number, offer in enumerate(offers, 1):
        for_the_rest = lines.size(*(later.block(room) for later in offers[number:]))
        block = offer.block(room - min(for_the_rest, room // 3))
        if not block or None in blocks:  # an earlier decision never comes before the later
            blocks.append(None)
        elif claim(_whole_conversation(offer)):
            blocks.append(block)
            room -= lines.size(block)
        else:
            blocks.append("")
    return blocks


def _whole_conversation(offer: Offer) -> Record:
    """Return what stands for the conversation, whichever part is shown and however it grows."""
    return Record(offer.record.scope, f"{conversations.FOLDER}/{offer.match.found.key}", None)


def _offer_of(scope: NotesScope, match: ConversationMatch, quotes: Sequence[str]) -> Offer | None:
    notes = notes_at(scope, match.found.paths.split())
    if notes is None:
        return None
    threads = threads_of(notes.all_entries)
    if match.found.thread >= len(threads):  # it has changed since it was matched
        return None
    thread = threads[match.found.thread]
    turns = wording.deciding_turns(thread, quotes)
    if failure := _failure_in(thread, match):
        turns = [turn for turn in turns if _bears_on(failure, turn, thread)]
        if not turns and not failure.worked:
            return None
        return Offer(match, notes.record_with(failure.command), turns, failure)
    if not turns:
        return None
    return Offer(match, notes.record_with(turns[0].said), turns, None)


def _bears_on(failure: FailedCommand, turn: Turn, thread: Thread) -> bool:
    """Tell whether a turn has a word of the failure, or is the user's ruling right after it."""
    if not roots_of(turn.said).isdisjoint(roots_of(" ".join(failure))):
        return True
    number = thread.index(turn)
    if number == 0 or Entry(FAILED, failure.command) not in thread[number - 1].entries:
        return False
    return turn.force == deciding.RULES or thread[number - 1].answer.endswith("?")


def _failure_in(thread: Thread, match: ConversationMatch) -> FailedCommand | None:
    """Return the failure that matched, and of several the last that was mended."""
    if match.trigger != ERROR:
        return None
    failures = conversations.failures_in(entry for turn in thread for entry in turn.entries)
    same = [one for one in failures if errors.signature(one.error) == match.found.text]
    return max(reversed(same), key=lambda one: bool(one.worked), default=None)
