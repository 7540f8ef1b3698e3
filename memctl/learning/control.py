"""List the conversations that have notes, forget one, or pause them."""

from typing import NamedTuple

from memctl.core.conversations import NotesScope
from memctl.index.index import Index
from memctl.learning import expiry, following, pauses, progress
from memctl.learning.progress import Progress
from memctl.model import conversations
from memctl.model.conversations import BRANCH_LABEL, ID_LABEL, TOOL_LABEL, USER
from memctl.model.errors import InvalidArgument, NotFound
from memctl.model.hints import Command, Message
from memctl.model.record import Record

_SHORTEST_PREFIX = 4


class ConversationSummary(NamedTuple):
    id: str  # as its agent tool calls it; `rewind` takes it as the run
    tool: str
    branch: str | None
    updated: str
    turns: int
    summary: str  # the user's first words
    paths: list[str]  # of its records, oldest first


def listing(scope: NotesScope) -> list[ConversationSummary]:
    """Return the conversations, newest first."""
    found = [_described(key, records) for key, records in records_by_key(scope).items()]
    return sorted(found, key=lambda one: one.updated, reverse=True)


def records_by_key(scope: NotesScope) -> dict[str, list[Record]]:
    """Return the records of each conversation, with their bodies, oldest first."""
    if not scope.exists:
        return {}
    expiry.erase_expired(scope.storage)
    index = Index(scope)
    by_path = {record.path: record for record in index.unserved()}
    by_path |= {record.path: record for record, _ in index.served_with_facts()}
    grouped: dict[str, list[Record]] = {}
    for part in scope.storage.parts():
        record = by_path.get(part.path)
        if record and record.status != "expired":
            grouped.setdefault(part.key, []).append(record)
    return grouped


def _described(key: str, records: list[Record]) -> ConversationSummary:
    """A record that the guards withhold has no labels, so its conversation goes by its key."""
    labels = {name: value for record in records for name, value in record.labels.items()}
    entries = [entry for one in records for entry in conversations.entries_in(one.body or "")]
    return ConversationSummary(
        id=labels.get(ID_LABEL, key),
        tool=labels.get(TOOL_LABEL, ""),
        branch=labels.get(BRANCH_LABEL),
        updated=max(record.updated for record in records),
        turns=sum(entry.kind == USER for entry in entries),
        summary=records[0].summary or records[0].problem or "",
        paths=[record.path for record in records],
    )


def named(scope: NotesScope, name: str) -> ConversationSummary:
    """Find a conversation by its id, by a unique start of that, or by the path of its notes."""
    known = listing(scope)
    found = [one for one in known if name == one.id or name in one.paths]
    if not found and len(name) >= _SHORTEST_PREFIX:
        found = [one for one in known if one.id.startswith(name)]
    hint = Message("take an id from ", Command("learn", list=True))
    if not found:
        raise NotFound("no conversation with that id has notes", hint)
    if len(found) > 1:
        raise InvalidArgument(f"the ids of {len(found)} conversations start so", hint)
    return found[0]


def pause(scope: NotesScope) -> bool:
    """What was said until now is taken in first, since nothing is noted during a pause."""
    following.catch_up(scope)
    return pauses.switch(scope, paused=True)


def forget(scope: NotesScope, name: str, dry_run: bool) -> ConversationSummary:
    """Erase a conversation's notes. Nothing more of it is taken in, even if it goes on."""
    conversation = named(scope, name)
    first = conversations.part_at(conversation.paths[0])
    assert first
    if not dry_run:
        with scope.storage.lock():
            erase(scope, {first.key})
    return conversation


def forget_all(scope: NotesScope, dry_run: bool) -> list[ConversationSummary]:
    """Erase all notes. A conversation that is under way is forgotten too, even if it has none."""
    if dry_run or not scope.exists:
        return listing(scope)
    with scope.storage.lock():
        known = listing(scope)
        noted = {part.key for part in scope.storage.parts()}
        erase(scope, noted | following.keys(scope))
    return known


def erase(scope: NotesScope, keys: set[str]) -> None:
    """Erase the notes of some conversations, and leave a mark for each. Hold the lock."""
    records = {part.path: None for part in scope.storage.parts() if part.key in keys}
    mark = Progress("")
    mark.is_forgotten = True
    scope.storage.rewrite(records, {progress.note_of(key): mark.serialise() for key in keys})
