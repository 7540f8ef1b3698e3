"""Open the index of conversations, and read the notes that it points to."""

from typing import NamedTuple

from memctl.core.conversations import NotesScope
from memctl.index.conversations import ConversationIndex, Effort, Profile
from memctl.model import conversations, times
from memctl.model.conversations import Entry
from memctl.model.record import Record

# A hook must not hold up the agent. What it leaves, the next hook adds.
IN_A_HOOK = Effort(seconds=0.5)


class ShownNotes(NamedTuple):
    """The notes of one conversation, as far as they may be shown."""

    records: list[Record]  # oldest first
    entries: list[list[Entry]]  # of each record

    @property
    def all_entries(self) -> list[Entry]:
        return [entry for entries in self.entries for entry in entries]

    def record_with(self, text: str) -> Record:
        """Return the last record that has an entry with this text."""
        for record, entries in zip(self.records[::-1], self.entries[::-1], strict=True):
            if any(entry.text == text for entry in entries):
                return record
        return self.records[-1]


def index_of(scope: NotesScope, current: str | None, effort: Effort) -> ConversationIndex:
    """Return the index of the notes.

    The current conversation changes at each turn, and never comes back, so it is skipped.
    """
    skipped = ""
    if current:
        skipped = conversations.key_of(current)
    return ConversationIndex(scope, _profiles_of, effort, skipped)


def index_ahead(scope: NotesScope) -> None:
    """Add every conversation to the index, however long that takes."""
    if scope.exists:
        with index_of(scope, None, Effort()) as index:
            index.update()


def _profiles_of(scope: NotesScope, groups: list[list[str]]) -> list[Profile]:
    from memctl.recall.conversations.profiling import profiles_of  # most hooks add nothing

    return profiles_of(scope, groups)


def notes_at(scope: NotesScope, paths: list[str]) -> ShownNotes | None:
    """Read and judge a conversation's records. Return None unless all of them may be shown.

    A record that is withheld may have changed what the others say.
    """
    from memctl.core.state import State

    records = [State.load(scope, path).record for path in paths]
    if any(record.body is None for record in records):
        return None
    now = times.iso(times.now())
    if (records[-1].expires or "~") <= now:
        return None
    return ShownNotes(records, [conversations.entries_in(record.body or "") for record in records])
