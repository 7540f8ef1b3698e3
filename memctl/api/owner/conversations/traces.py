"""What conversations have left in the store: deliveries, writes and drafts, in all places."""

from functools import cached_property, lru_cache
from typing import NamedTuple

from memctl import guards
from memctl.api.owner.inbox import Headline, Inbox, Waiting
from memctl.api.owner.past import Changes, Written
from memctl.api.owner.places import Places
from memctl.core.conversations import notes_scope
from memctl.core.proposals import Proposal
from memctl.history import rewind
from memctl.history.rewind import Rewind
from memctl.index import overview, usage
from memctl.index.revisions import RunCount
from memctl.index.usage import LoggedDelivery
from memctl.model.errors import VersionMismatch
from memctl.model.record import Record
from memctl.model.revision import path_key

# The log of deliveries has only the hash of each path, and a server is asked again and again.
_key_of_path = lru_cache(maxsize=1 << 15)(path_key)


class ConversationDelivery(NamedTuple):
    time: str
    trigger: str
    record: Record | None  # None if it is gone, or if it was part of an earlier conversation
    earlier: str | None  # the key of that conversation


class Saved(NamedTuple):
    written: Written  # its last write to that path
    record: Record | None  # as it is now


class Undoing(NamedTuple):
    """What undoing a conversation would do in one place."""

    place: str
    preview: Rewind
    obstacle: str | None = None
    is_under_review: bool = False


class Traces:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._past = Changes(places)
        self._inbox = Inbox(places)

    @cached_property
    def times(self) -> dict[str, str]:
        """When each conversation last left something, by its id. Neither is screened."""
        found = [(one.time, one.conversation or "") for _, one in self._deliveries]
        found += [(count.last, run) for run, count in self._runs.items()]
        found += [(draft.time, draft.author.run or "") for _, draft in self._drafts]
        return {id: time for time, id in sorted(found) if id}

    def count_writes(self, id: str) -> int:
        return self._runs[id].writes if id in self._runs else 0

    def count_drafts(self, id: str) -> int:
        return sum(draft.author.run == id for _, draft in self._drafts)

    def tool_of(self, id: str) -> str:
        tools = [one.tool for _, one in self._deliveries if one.conversation == id]
        tools += [draft.author.tool for _, draft in self._drafts if draft.author.run == id]
        if not any(tools):
            tools = [written.tool for written in self._past.of_run(id)]
        return guards.screened(next(filter(None, tools), None)) or ""

    @cached_property
    def _runs(self) -> dict[str, RunCount]:
        return self._past.runs()

    def given(self, id: str) -> list[ConversationDelivery]:
        """Return what the hooks handed over, oldest first, each record once for each trigger."""
        own = [(place, one) for place, one in self._deliveries if one.conversation == id]
        if not own:
            return []
        parts = notes_scope(self._places.caller).storage.parts()
        earlier = {_key_of_path(part.path): part.key for part in parts}
        records: dict[str, dict[str, Record]] = {}
        for place in {place for place, _ in own}:
            records[place] = self._records_by_key(place, {one.key for _, one in own})
        found: dict[tuple[str, str, str], ConversationDelivery] = {}
        for place, one in own:
            time = guards.screened(one.time) or ""
            given = ConversationDelivery(
                time, one.trigger, records[place].get(one.key), earlier.get(one.key)
            )
            found.setdefault((place, one.key, one.trigger), given)
        return sorted(found.values(), key=lambda given: given.time)

    def saved(self, id: str) -> list[Saved]:
        last: dict[tuple[str, str], Written] = {}
        for written in self._past.of_run(id):
            last.setdefault((written.place, written.path), written)
        records = {}
        for place in {place for place, _ in last}:
            for record in self._places.index(place).records_at([path for _, path in last]):
                records[place, record.path] = record
        return [Saved(written, records.get(key)) for key, written in last.items()]

    def drafts(self, id: str) -> list[Headline]:
        own = (one for one, draft in self._drafts if draft.author.run == id)
        return list(map(self._inbox.headline, own))

    def undoings(self, id: str) -> list[Undoing]:
        """Preview a rewind of the conversation in each place where that would do something."""
        drafted = {one.place for one, draft in self._drafts if _goes_with_a_rewind(draft, id)}
        found = []
        for place in self._places:
            revisions = self._places.revisions(place.key).of_run(id)
            paths = [one.path for one in revisions if one.path]
            if paths or place.key in drafted:
                found.append(self._undoing(place.key, id, paths))
        return [one for one in found if one.obstacle or one.preview.effects]

    def records_at(self, place: str, paths: list[str]) -> dict[str, Record]:
        return {record.path: record for record in self._places.index(place).records_at(paths)}

    def _undoing(self, place: str, id: str, paths: list[str]) -> Undoing:
        scope = self._places.scope(place)
        if not scope.is_writable:
            return Undoing(place, Rewind([]), "You may only read this place.")
        try:
            preview = rewind.preview_of_run(scope, id, paths)
        except VersionMismatch as error:
            path = guards.screened(error.changed_path)
            advice = "Put its memories right one by one."
            return Undoing(place, Rewind([]), f"{path} has been changed again since. {advice}")
        return Undoing(place, preview, None, scope.settings.review)

    def _records_by_key(self, place: str, keys: set[str]) -> dict[str, Record]:
        index = self._places.index(place)
        paths = [path for path in overview.all_paths(index) if _key_of_path(path) in keys]
        return {path_key(record.path): record for record in index.records_at(paths)}

    @cached_property
    def _deliveries(self) -> list[tuple[str, LoggedDelivery]]:
        found = []
        for place in self._places:
            scope = self._places.scope(place.key)
            logged = usage.deliveries(usage.events(scope.caller.storage, scope.name))
            found += [(place.key, one) for one in logged if one.conversation]
        return found

    @cached_property
    def _drafts(self) -> list[tuple[Waiting, Proposal]]:
        waiting = self._inbox.waiting()
        return [(one, one.held) for one in waiting if isinstance(one.held, Proposal)]


def _goes_with_a_rewind(draft: Proposal, id: str) -> bool:
    author = draft.author
    return author.run == id and bool(author.tool) and draft.changes[0].op != "rewind"
