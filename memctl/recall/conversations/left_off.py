"""The briefing's lines on where the last conversation on this branch left off."""

import os

from memctl import locate
from memctl.core.conversations import NotesScope
from memctl.index.conversations import Effort
from memctl.model import conversations, deciding, lines
from memctl.model.conversations import AGENT, CHANGED, USER, Entry
from memctl.model.hints import Command
from memctl.recall.conversations import wording
from memctl.recall.conversations.opening import ShownNotes, index_of, notes_at
from memctl.storage.branch import current_branch

_EFFORT = Effort(conversations=100)
_MOST_FILES = 6
_SHORT_ANSWER = 8  # words


def last_notes(
    scope: NotesScope, current: str | None, *, after_compaction: bool
) -> ShownNotes | None:
    """Return the notes of the conversation that left off last.

    After a compaction, the conversation that left off last is the current one itself.
    """
    if current and after_compaction:
        key = conversations.key_of(current)
        if paths := [part.path for part in scope.storage.parts() if part.key == key]:
            return notes_at(scope, paths[-2:])
    with index_of(scope, current, _EFFORT) as index:
        newest = index.newest(_branch())
    readable = (notes_at(scope, found.paths.split()[-2:]) for found in newest)
    return next(filter(None, readable), None)


def text_of(notes: ShownNotes, room: int) -> list[str]:
    """Return a heading and up to three quoted lines, or nothing if too little fits."""
    last = notes.records[-1]
    read = Command("read", last.path)
    heading = f"The last conversation here ({wording.when_and_where(last)}; {read}) ended:"
    room -= lines.size(heading)
    shown: list[str] = []
    ending = _ending(notes.all_entries)
    for number, (speaker, text) in enumerate(ending):
        share = (room - lines.size(*shown)) // (len(ending) - number)
        shown += filter(None, [wording.quoted(speaker, text, share)])
    if not shown:
        return []
    return [heading, *shown]


def _branch() -> str | None:
    """Return None outside git, where any conversation will do."""
    if locate.checkout_of(os.getcwd()) is None:
        return None
    return current_branch() or ""


def _turns(entries: list[Entry]) -> list[dict[str, str]]:
    """Return the user's words of each turn, with the agent's last answer to them."""
    turns: list[dict[str, str]] = [{}]
    for kind, text in entries:
        if kind == USER:
            turns.append({USER: text})
        elif kind == AGENT:
            turns[-1][AGENT] = text
    return turns


def _has_substance(turn: dict[str, str]) -> bool:
    """A mere "go ahead" has some if the agent then reports on its work."""
    if USER not in turn or not deciding.is_small_talk(turn[USER]):
        return True
    if deciding.is_farewell(turn[USER]):
        return False
    return len(turn.get(AGENT, "").split()) > _SHORT_ANSWER


def _ending(entries: list[Entry]) -> list[Entry]:
    """Return the last turn with substance, its answer, and the files that were changed last."""
    ending = next(filter(_has_substance, reversed(_turns(entries))), {})
    files = list(dict.fromkeys(text for kind, text in reversed(entries) if kind == CHANGED))
    if files:
        ending[CHANGED] = ", ".join(files[:_MOST_FILES])
    if len(files) > _MOST_FILES:
        ending[CHANGED] += f" and {len(files) - _MOST_FILES} more"
    return [Entry(kind, text) for kind, text in ending.items()]
