"""What an agent would be given. None of it counts as a read or a delivery."""

from contextlib import nullcontext
from typing import NamedTuple

from memctl import guards
from memctl.api.owner.places import Places
from memctl.core.cites import Project
from memctl.core.conversations import notes_scope
from memctl.core.scope import Caller, Scope
from memctl.core.state import State
from memctl.index.briefing import BriefingIndex
from memctl.model import conversations
from memctl.model.errors import NotFound
from memctl.model.record import Record
from memctl.recall import briefing, context, delivery
from memctl.recall.choices import Delivery
from memctl.recall.opening import Context


class LeftOutRecords(NamedTuple):
    total: int
    records: list[Record]  # one page of them


class Briefing:
    def __init__(self, places: Places) -> None:
        self._places = places

    @property
    def project(self) -> str:
        """The folder in which the agent works."""
        return Project(self._places.caller).tops[0]

    def agents(self) -> list[str]:
        """Return the agents that a space binds, apart from names that may not be shown."""
        scopes = (self._places.scope(place.key) for place in self._places if place.space)
        names = {agent for scope in scopes for agent in scope.settings.agents}
        return sorted(name for name in names if guards.screened(name) == name)

    def at_start(
        self, agent: str = "", budget: int | None = None, *, with_notes: bool = True
    ) -> Context:
        """Return the briefing that the start hook gives to a new conversation."""
        caller = self._as(agent)
        return briefing.briefing(caller, None, budget, with_notes=with_notes, open_index=self._open)

    def at_start_of_first_wiring(self, agent: str, budget: int | None) -> Context:
        """Hooks that an early `init` wrote give the manifest instead."""
        return context.context(self._as(agent), None, budget)

    def left_out(self, given: Context, skip: int, most: int) -> LeftOutRecords:
        shown = {record.place for record in (*given.whole, *given.in_part)}
        total, records = 0, []
        for scope, candidates in given.candidates.items():
            paths = [path for path in candidates if (scope, path) not in shown]
            wanted = paths[max(skip - total, 0) : max(skip + most - total, 0)]
            found = self._places.index(self._key_of(scope)).active_at(wanted)
            records += sorted(found, key=lambda record: wanted.index(record.path))
            total += len(paths)
        return LeftOutRecords(total, records)

    def for_prompt(self, prompt: str, agent: str = "", *, with_notes: bool = True) -> Delivery:
        return delivery.preview(
            self._as(agent), prompt, None, None, None, with_notes=with_notes, open_index=self._open
        )

    def for_tool(
        self, file: str, command: str, error: str, agent: str = "", *, with_notes: bool = True
    ) -> Delivery:
        """Return what a tool call would be handed.

        The call takes place at the project's top, wherever this program was started.
        """
        event = (file or None, command, error, self.project)
        return delivery.preview(self._as(agent), None, *event, with_notes=with_notes)

    def conversation_of(self, record: Record) -> str | None:
        """Return the id of the conversation whose notes these are, if they are any."""
        notes = notes_scope(self._places.caller)
        if record.scope != notes.name or conversations.part_at(record.path) is None:
            return None
        if not record.labels:
            record = State.load(notes, record.path).record
        return record.labels.get(conversations.ID_LABEL, "")

    def _as(self, agent: str) -> Caller:
        if agent and agent not in self.agents():
            raise NotFound("no space binds an agent of that name", "")
        return self._places.caller._replace(agent=agent or None)

    def _key_of(self, scope_key: str) -> str:
        keys = {self._places.scope(place.key).key: place.key for place in self._places}
        return keys[scope_key]

    def _open(self, scope: Scope) -> nullcontext[BriefingIndex]:
        index = self._places.index(self._key_of(scope.key))
        index.active_at([])  # opens it, and brings it up to date
        return nullcontext(BriefingIndex.through(index))
