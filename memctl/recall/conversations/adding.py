"""Add earlier conversations to a delivery. They get the room that the records have left."""

from memctl.core.cites import Project
from memctl.core.conversations import NotesScope
from memctl.index.conversations import ERROR, ConversationIndex
from memctl.model import lines
from memctl.model.events import ToolEvent
from memctl.model.record import Record
from memctl.recall.choices import ChosenRecord, Delivery, Room
from memctl.recall.conversations import matching
from memctl.recall.conversations.matching import ConversationMatch
from memctl.recall.conversations.opening import IN_A_HOOK, index_of
from memctl.recall.prompt_terms import terms_of


def for_prompt(scope: NotesScope, current: str | None, prompt: str, room: Room) -> Delivery:
    asked = terms_of(prompt, for_talk=True)
    if not asked.telling:
        return room.delivery
    with index_of(scope, current, IN_A_HOOK) as index:
        matches, near = matching.for_prompt(index, asked)
    delivery = _with(scope, matches, room)
    delivery.near += [_choice(scope, match, match.why) for match in near]
    return delivery


def for_tool_event(
    scope: NotesScope, current: str | None, event: ToolEvent, room: Room
) -> Delivery:
    """Add the earlier conversations that met this error or changed this file.

    An error says more than a file does, so it comes first.
    """
    from memctl.recall.triggers.firing import ReadEvent

    happening = ReadEvent(event, Project(scope.caller).tops)
    if not event.failure and not happening.project_paths:
        return room.delivery
    with index_of(scope, current, IN_A_HOOK) as index:
        matches = []
        if event.failure:
            same = [one for one in index.cues(ERROR) if f" {one} " in happening.output.lasting]
            matches = _for_errors(scope, index, same)
        keys = {match.found.key for match in matches}
        by_file = matching.for_files(index, happening.project_paths)
    return _with(scope, matches + [one for one in by_file if one.found.key not in keys], room)


def _for_errors(
    scope: NotesScope, index: ConversationIndex, signatures: list[str]
) -> list[ConversationMatch]:
    matches = matching.for_errors(index, signatures)
    if not matches:
        return []
    from memctl.recall.conversations.offers import offers_of

    for offer in offers_of(scope, matches, quotes=()):
        if offer.failure and offer.failure.worked:
            return matching.with_later_rule(index, offer.match, offer.failure)
    return matches


def _with(scope: NotesScope, matches: list[ConversationMatch], room: Room) -> Delivery:
    if not matches:
        return room.delivery
    from memctl.recall.conversations.offers import offers_of, pack  # most events match none

    before = room.delivery
    start = before.removesuffix("\n") or room.header
    offers = offers_of(scope, matches, before.quotes)
    blocks = pack(offers, room.bytes - lines.size(start), room.claim)
    delivery = before
    if any(blocks):
        delivery = before.with_text("\n".join([start, *filter(None, blocks)]) + "\n")
    for (match, record, *_), block in zip(offers, blocks, strict=True):
        if block:
            delivery.delivered.append(ChosenRecord(record, match.trigger, match.why))
        elif block is None:
            delivery.near.append(_choice(scope, match, f"{match.why}, but there was no room"))
            delivery.has_more = True
    return delivery


def _choice(scope: NotesScope, match: ConversationMatch, why: str) -> ChosenRecord:
    record = Record(scope.name, match.found.paths.split()[-1], version=None)
    return ChosenRecord(record, match.trigger, why)
