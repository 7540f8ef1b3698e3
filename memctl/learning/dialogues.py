"""Look at the notes of conversations without changing them. Only those asked for are opened."""

import os
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from memctl import guards
from memctl.core.conversations import NotesScope
from memctl.core.state import State
from memctl.learning import cleaning, quotes
from memctl.model import conversations, times
from memctl.model.conversations import BRANCH_LABEL, ID_LABEL, TOOL_LABEL, USER, Entry, NotesPart
from memctl.model.document import Document
from memctl.model.errors import MemctlError
from memctl.model.record import default_summary


class DialogueHeading(NamedTuple):
    """What a list says of one conversation."""

    id: str
    time: str
    tool: str = ""
    branch: str = ""
    turns: int = 0
    first_words: str = ""
    has_notes: bool = False


class Day(NamedTuple):
    """One record of a conversation's notes."""

    day: str
    entries: list[Entry]
    is_withheld: bool  # the guards object to it, or it cannot be read


class Dialogues:
    def __init__(self, scope: NotesScope) -> None:
        self._scope = scope

    @cached_property
    def parts(self) -> dict[str, list[NotesPart]]:
        """The parts of each conversation by its key, oldest first. Expired ones are left out."""
        first_day = times.iso(times.now() - timedelta(conversations.KEPT_DAYS))[:10]
        grouped: dict[str, list[NotesPart]] = {}
        for part in self._scope.storage.parts():
            if part.day >= first_day:
                grouped.setdefault(part.key, []).append(part)
        return grouped

    def age_of(self, key: str) -> tuple[str, float]:
        """Return the last day of a conversation, and when its notes were last written."""
        last = self.parts[key][-1]
        with suppress(OSError):
            return last.day, os.stat(f"{self._top}/{last.path}").st_mtime
        return last.day, 0

    def having(self, words: list[str]) -> set[str]:
        """Return the keys of the conversations whose notes have all the words, in any case."""
        wanted = [word.casefold() for word in words]
        found = set()
        for key, parts in self.parts.items():
            text = "\n".join(map(self._raw_body, parts)).casefold()
            if all(word in text for word in wanted):
                found.add(key)
        return found

    def heading(self, key: str) -> DialogueHeading:
        """Notes that cannot be read have no labels, so their conversation goes by its key."""
        documents = list(filter(None, map(self._document, self.parts[key])))
        labels: dict[str, str] = {}
        said: list[str] = []
        time = f"{self.parts[key][-1].day}T12:00:00Z"
        for document in documents:
            labels |= document.meta.get("labels") or {}
            time = document.meta.get("updated") or time
            entries = conversations.entries_in(document.body)
            said += [entry.text for entry in entries if entry.kind == USER]
        return DialogueHeading(
            id=guards.screened(labels.get(ID_LABEL)) or key,
            time=time,
            tool=guards.screened(labels.get(TOOL_LABEL)) or "",
            branch=guards.screened(labels.get(BRANCH_LABEL)) or "",
            turns=len(said),
            first_words=default_summary(guards.screened(next(iter(said), "")) or ""),
            has_notes=True,
        )

    def key_for(self, id: str) -> str | None:
        """Return the key of a conversation that has notes."""
        return next((key for key in (conversations.key_of(id), id) if key in self.parts), None)

    def days(self, id: str) -> list[Day]:
        found = []
        for part in self.parts.get(self.key_for(id) or "", ()):
            body = None
            with suppress(MemctlError, OSError):
                body = State.load(self._scope, part.path).record.body
            found.append(Day(part.day, conversations.entries_in(body or ""), body is None))
        return found

    def has_said(self, id: str, quote: str) -> bool:
        """Tell whether the user said these words in that conversation."""
        documents = filter(None, map(self._document, self.parts.get(self.key_for(id) or "", ())))
        return any(quotes.is_said(quote, conversations.entries_in(one.body)) for one in documents)

    def quotation(self, id: str, entry: Entry) -> str | None:
        """Return as much of a passage as can be quoted, if the user said it and it says enough."""
        quote = " ".join(entry.text.removesuffix(cleaning.CUT).split())
        if len(quote) > quotes.MOST_CHARS:
            quote = quote[: quotes.MOST_CHARS].rpartition(" ")[0] or quote[: quotes.MOST_CHARS]
        if entry.kind == USER and self.has_said(id, quote):
            return quote
        return None

    @cached_property
    def _top(self) -> str:
        return self._scope.folder.top

    def _document(self, part: NotesPart) -> Document | None:
        with suppress(MemctlError, OSError):
            if file := self._scope.storage.get(part.path):
                return Document(file.text, self._scope.limits)
        return None

    def _raw_body(self, part: NotesPart) -> str:
        with suppress(OSError), open(f"{self._top}/{part.path}", "rb") as file:
            text = file.read(2 * self._scope.limits.record_bytes).decode(errors="replace")
            return text.partition("\n---\n")[2]
        return ""
