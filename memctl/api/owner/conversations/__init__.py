"""The notes of conversations, with what each was given and saved."""

from functools import cached_property
from typing import NamedTuple

from memctl import guards, harnesses
from memctl.api.owner.conversations.traces import Traces
from memctl.api.owner.places import Places
from memctl.core.conversations import NotesScope, notes_scope
from memctl.learning import control, pauses
from memctl.learning.dialogues import Day, DialogueHeading, Dialogues
from memctl.learning.intake import BARREN
from memctl.model import times
from memctl.model.conversations import Entry, key_of
from memctl.model.errors import NotFound
from memctl.model.options import QuotedOptions
from memctl.model.record import Record
from memctl.records import remember


class ConversationRow(NamedTuple):
    heading: DialogueHeading
    writes: int
    drafts: int


class Conversations:
    def __init__(self, places: Places) -> None:
        self._places = places
        self.traces = Traces(places)

    @cached_property
    def _notes(self) -> NotesScope:
        return notes_scope(self._places.caller)

    @cached_property
    def _dialogues(self) -> Dialogues:
        return Dialogues(self._notes)

    @property
    def is_paused(self) -> bool:
        return pauses.is_paused(self._notes)

    @property
    def has_notes(self) -> bool:
        return bool(self._dialogues.parts)

    def unread_tools(self) -> list[str]:
        """Return the agent tools whose last transcript yielded none of the user's words."""
        return [tool for tool in self._notes.storage.notes(BARREN) if tool in harnesses.NAMES]

    def page(self, words: list[str], start: int, size: int) -> tuple[int, list[ConversationRow]]:
        """Return how many conversations have the words, and some of them, newest first."""
        keys = self._dialogues.having(words) if words else self._dialogues.parts.keys()
        ages = {key: self._dialogues.age_of(key) for key in keys}
        ids = {}  # of those without notes, by key
        if not words:
            ids = {key: id for id in self.traces.times if (key := key_of(id)) not in ages}
        ages |= {key: _age_at(self.traces.times[id]) for key, id in ids.items()}
        chosen = sorted(ages, key=ages.__getitem__, reverse=True)[start : start + size]
        rows = [self._row(self._heading(ids.get(key, key))) for key in chosen]
        return len(ages), sorted(rows, key=lambda row: row.heading.time, reverse=True)

    def row(self, id: str) -> ConversationRow:
        if not self._dialogues.key_for(id) and id not in self.traces.times:
            raise NotFound("nothing is known of that conversation", "")
        return self._row(self._heading(id))

    def _heading(self, id: str) -> DialogueHeading:
        if key := self._dialogues.key_for(id):
            return self._dialogues.heading(key)
        time = guards.screened(self.traces.times[id]) or ""
        return DialogueHeading(guards.screened(id) or "", time, self.traces.tool_of(id))

    def _row(self, heading: DialogueHeading) -> ConversationRow:
        traces = self.traces
        return ConversationRow(
            heading, traces.count_writes(heading.id), traces.count_drafts(heading.id)
        )

    def days(self, id: str) -> list[Day]:
        return self._dialogues.days(id)

    def quotation(self, id: str, entry: Entry) -> str | None:
        return self._dialogues.quotation(id, entry)

    def remember(self, place: str, text: str, id: str, entry: Entry) -> Record:
        """Save a fact with a quotation from an entry of the notes.

        The quotation is checked against this conversation, however old that is.
        """
        options: QuotedOptions = {"conversation": id}
        if quote := self.quotation(id, entry):
            options["quote"] = quote
        return remember.store(self._places.scope(place), text, (), options)

    def forget(self, id: str) -> None:
        key = self._dialogues.key_for(id)
        if key is None:
            raise NotFound("that conversation has no notes", "")
        with self._notes.storage.lock():
            control.erase(self._notes, {key})


def _age_at(time: str) -> tuple[str, float]:
    try:
        return time[:10], times.parse_time(time).timestamp()
    except ValueError:
        return "", 0
