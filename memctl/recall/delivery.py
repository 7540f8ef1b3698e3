"""Choose and word what a hook hands to the agent for a prompt or a tool call."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from memctl.core.cites import Project
from memctl.core.scope import Caller
from memctl.index.index import Index, OpenIndex, QuickIndex
from memctl.model import briefs, lines
from memctl.model.config import CONTEXT_CEILING, Limits
from memctl.model.errors import InvalidArgument, MemctlError
from memctl.model.events import ToolEvent, plain_words
from memctl.model.hints import see_help
from memctl.model.record import Record
from memctl.recall.choices import ChosenRecord, Claim, Delivery, EarlierConversations, Room
from memctl.recall.surroundings import with_surroundings

if TYPE_CHECKING:
    from memctl.recall.triggers.table import Trigger

__all__ = ["ChosenRecord", "Claim", "Delivery", "for_prompt", "for_tool_event", "preview"]

TOOL_RECORDS, TOOL_BYTES = 2, 600
PROMPT_RECORDS = 3
_WITH_CONVERSATIONS = 2400  # bytes for a prompt in all, since spoken words are long
_TOOL_HEADER = f"Memory for this step ({lines.NOTICE}):"
_PROMPT_HEADER = f"Memory that may bear on this prompt ({lines.NOTICE}):"
_MORE = "  (read it for the rest)"
_SHORTEST_EXCERPT = 80  # bytes
_LONG_LINE = 400  # characters
_MOST_LINES = 20
_MOST_NEAR = 5


class _Offer(NamedTuple):
    choice: ChosenRecord
    best_lines: Callable[[], list[str]]  # most offers are never asked for them
    wants_whole: bool  # if so, the best lines are shown only if the body does not fit


def preview(
    caller: Caller,
    prompt: str | None,
    file: str | os.PathLike[str] | None,
    command: str | None,
    error: str | None,
    folder: str | None = None,
    *,
    with_notes: bool = True,
    open_index: OpenIndex = Index,
) -> Delivery:
    """Return what a conversation that has had nothing yet would get for the event.

    A tool call takes place in `folder`, or else in the working folder.
    """
    is_tool_event = (file, command, error) != (None, None, None)
    if (prompt is not None) == is_tool_event:
        message = "name one event: a prompt, or a tool call by its file, command or error"
        raise InvalidArgument(message, see_help("recall"))
    earlier = None
    if with_notes:
        earlier = EarlierConversations(caller.conversation)
    if prompt is not None:
        return for_prompt(caller, prompt, None, lambda _: True, earlier, open_index)
    files = []
    if file is not None:
        files.append(os.fspath(file))
    event = ToolEvent(folder or os.getcwd(), files, command or "", error or "")
    triggers = _triggers_for(caller, event)
    delivery = for_tool_event(caller, event, triggers, lambda _: True, earlier)
    delivery.near += _near_misses(event, triggers, [*delivery.delivered, *delivery.near])
    return delivery


def possible_triggers(caller: Caller, event: ToolEvent) -> "list[Trigger]":
    """Return the triggers that a hook needs in order to answer an event."""
    from memctl.recall.triggers.firing import ReadEvent
    from memctl.recall.triggers.table import triggers_with

    return triggers_with(caller, ReadEvent(event, tops=[]).clues())


def _triggers_for(caller: Caller, event: ToolEvent) -> "list[Trigger]":
    """A path that a text names fires only if it starts as a path of the event does."""
    from memctl.recall.triggers.firing import ReadEvent
    from memctl.recall.triggers.table import triggers_about

    paths = ReadEvent(event, Project(caller).tops).project_paths
    starts = [path.partition("/")[0] for path in paths]
    return triggers_about(caller, [*starts, *plain_words(" ".join([*event.files, event.command]))])


def for_prompt(
    caller: Caller,
    prompt: str,
    budget: int | None,
    claim: Claim,
    earlier: EarlierConversations | None = None,
    open_index: OpenIndex = Index,
    *,
    as_hook: bool = False,
) -> Delivery:
    """Return the lines of memory that bear on a prompt.

    A hook need not look at every file of a large scope, nor find what nearly qualified.
    """
    from memctl.recall.relevance import relevant

    if as_hook:
        open_index = QuickIndex
    found = relevant(caller, prompt, open_index, with_near=not as_hook)
    offers = [
        _Offer(ChosenRecord(one.record, "prompt", one.why), one.lines.copy, wants_whole=False)
        for one in found.chosen
    ]
    room = min(budget or caller.limits.prompt_bytes, CONTEXT_CEILING)
    delivery = _pack(caller, offers, _PROMPT_HEADER, room, PROMPT_RECORDS, claim)
    delivery.near += [ChosenRecord(one.record, "prompt", one.why) for one in found.near]
    if not budget and room >= Limits().prompt_bytes:
        room = max(room, _WITH_CONVERSATIONS)
    return _with_conversations(caller, earlier, prompt, Room(delivery, _PROMPT_HEADER, room, claim))


def for_tool_event(
    caller: Caller,
    event: ToolEvent,
    triggers: "list[Trigger]",
    claim: Claim,
    earlier: EarlierConversations | None = None,
) -> Delivery:
    from memctl.recall.triggers.firing import fired_by

    offers = []
    for trigger, _ in fired_by(event, triggers, Project(caller).tops):
        choice = ChosenRecord(trigger.record, trigger.kind, _named(trigger))
        offers.append(_Offer(choice, partial(_lines_about, trigger), wants_whole=True))
    delivery = _pack(caller, offers, _TOOL_HEADER, TOOL_BYTES, TOOL_RECORDS, claim)
    room = Room(delivery, _TOOL_HEADER, TOOL_BYTES, claim)
    return _with_conversations(caller, earlier, event, room)


def _with_conversations(
    caller: Caller, earlier: EarlierConversations | None, event: str | ToolEvent, room: Room
) -> Delivery:
    """The records have been claimed by now, so trouble with the notes must not lose them."""
    if earlier is None:
        return room.delivery
    from memctl.core.conversations import notes_scope

    try:
        notes = notes_scope(caller)
        if not os.path.isdir(notes.folder.path("conversations")):
            return room.delivery
        from memctl.recall.conversations import adding

        if isinstance(event, str):
            return adding.for_prompt(notes, earlier.current, event, room)
        return adding.for_tool_event(notes, earlier.current, event, room)
    except (MemctlError, OSError) as error:
        caller.warn(f"earlier conversations are left out: {error}")
        return room.delivery


def _named(trigger: "Trigger") -> str:
    return f"{trigger.kind}:{trigger.text} (from its {trigger.origin})"


def _lines_about(trigger: "Trigger") -> list[str]:
    """Return the lines that name the trigger's subject, or else all from the remedy on."""
    from memctl.index.chunks import chunks_of, lead_of

    body = trigger.record.body or ""
    prose = _prose_of(body)
    if trigger.kind != "error":  # a line that names an error is its symptom, not its remedy
        clues = set(trigger.clues)
        if about := [one for one in _short_pieces(prose) if clues <= set(plain_words(one))]:
            return about
    stripped = [line.strip() for line in prose]
    lead = lead_of(chunks_of(body))
    if lead in stripped:
        return prose[stripped.index(lead) :]
    return prose or [trigger.record.summary]


def _prose_of(body: str) -> list[str]:
    return [line for line in body.split("\n") if line.strip() and line[0] != "#"]


def _short_pieces(prose: list[str]) -> Iterator[str]:
    """Yield the lines, and the sentences of each line that is too long to be shown."""
    for line in prose:
        if len(line) > _LONG_LINE:
            yield from re.split(r"(?<=[.!?]) +", line)
        else:
            yield line


def _near_misses(
    event: ToolEvent, triggers: "list[Trigger]", known: list[ChosenRecord]
) -> list[ChosenRecord]:
    """Return records with a trigger that shares at least half of its words with the event."""
    texts = {
        "file": " ".join([*event.files, event.command]),
        "command": event.command,
        "error": event.failure,
    }
    words = {kind: set(plain_words(text)) for kind, text in texts.items()}
    places = {choice.record.place for choice in known}
    near: list[ChosenRecord] = []
    for trigger in triggers:
        shared = words[trigger.kind].intersection(trigger.clues)
        is_close = len(shared) >= max(1, len(set(trigger.clues)) / 2)
        if is_close and trigger.record.place not in places:
            places.add(trigger.record.place)
            near.append(
                ChosenRecord(trigger.record, trigger.kind, f"{_named(trigger)} does not match")
            )
    return near[:_MOST_NEAR]


def _pack(
    caller: Caller, offers: Iterable[_Offer], header: str, room: int, most: int, claim: Claim
) -> Delivery:
    """Take the offers in their order while there is room. The first has the first pick."""
    project = Project(caller)
    room -= lines.size(header)
    blocks: list[str] = []
    delivered, near, known = [], [], []
    for offer in offers:
        choice, block = offer.choice, None
        if len(blocks) < most:
            block = _block(project.marked(choice.record), offer, room)
        if block is None:
            near.append(choice._replace(why=f"{choice.why}, but there was no room"))
            continue
        known.append(choice.record.quote)
        if claim(choice.record):
            blocks.append(block)
            delivered.append(choice)
            room -= lines.size(block)
    delivery = Delivery()
    if blocks:
        delivery = Delivery("\n".join([header, *blocks]) + "\n")
    delivery.delivered, delivery.near = delivered, near[:_MOST_NEAR]
    delivery.quotes = list(filter(None, known))
    return delivery


def _block(record: Record, offer: _Offer, room: int) -> str | None:
    """Return the record whole if that is wanted and fits, or else an excerpt, or None."""
    whole = briefs.whole(record)
    if offer.wants_whole and lines.size(whole) <= room:
        return whole
    best_lines = offer.best_lines()
    is_all = " ".join(best_lines).split() == (record.body or "").split()
    if is_all and lines.size(whole) <= room:
        return whole
    heading = f"- {briefs.heading(record)}"
    passages = with_surroundings(record.body or "", best_lines[:_MOST_LINES])
    shown = _excerpt(passages, room - lines.size(heading, _MORE))
    if not shown:
        return None
    return "\n".join([heading, *shown, _MORE])


def _excerpt(passages: list[str], room: int) -> list[str]:
    """Return as many passages as fit. If the first does not, return its start."""
    shown: list[str] = []
    for passage in map(lines.quoted, passages):
        if lines.size(*shown, passage) > room:
            break
        shown.append(passage)
    if shown or not passages or room < _SHORTEST_EXCERPT:
        return shown
    start = lines.quoted(passages[0]).encode()[: room - lines.size("...")]
    return [start.decode(errors="ignore").rstrip("\n |") + "..."]
