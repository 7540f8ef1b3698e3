"""`Store.for_adapters`: what memctl's own adapters need beyond the public methods.

Nothing here is promised to other programs. Like `Store`, each method imports what does its work.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar, Unpack

from memctl import locate
from memctl.core.scope import Caller, bound, home, recalled, spaces_of
from memctl.index import usage
from memctl.model.errors import MemctlError, from_os_error

if TYPE_CHECKING:
    from memctl.api.notes import NotesForHooks
    from memctl.api.runs import Runs
    from memctl.api.syncing import Syncing
    from memctl.curation.run import Reviewed
    from memctl.exchange.team.founding import Team
    from memctl.history.log import LogEntry
    from memctl.history.patches import Patch
    from memctl.model.check import Check
    from memctl.model.errors import TooLarge
    from memctl.model.events import ToolEvent
    from memctl.model.happenings import Transcript
    from memctl.model.options import Audit
    from memctl.model.record import Record
    from memctl.recall.choices import Claim, Delivery, EarlierConversations
    from memctl.recall.conversations.cues import Cues
    from memctl.recall.opening import Context

StoreT = TypeVar("StoreT")  # stands for Store, whose module imports this one
Warn = Callable[[str], None]


class ForAdapters(Generic[StoreT]):
    """Unlike Store's methods, these let an OSError through and count no refusals."""

    def __init__(
        self,
        caller: Caller,
        root_reason: str,
        user_origin: str,
        reopen: Callable[[Warn, bool, str | None], StoreT],
    ) -> None:
        self._caller = caller
        self._reopen = reopen
        self.root_reason = root_reason  # why this store was chosen, as a phrase
        self.user_origin = user_origin  # flag, environment, config or login
        self.limits = caller.limits
        self.folder = caller.storage.folder  # None for a database

    # The store and the caller

    @property
    def user_is_default(self) -> bool:
        """Tell whether the user's name was taken from the config or the login."""
        return self.user_origin in ("config", "login")

    def reopen(self, warn: Warn, *, personal: bool = False, space: str | None = None) -> StoreT:
        """Return a new Store for the same person: here, in a space, or in the personal store."""
        return self._reopen(warn, personal, space)

    def store_exists(self) -> bool:
        """Tell whether the store was made. On a branch from before `init` it has no config."""
        if self._caller.storage.exists():
            return True
        return self.folder is not None and locate.is_store(locate.private_root(self.folder))

    def scope_exists(self) -> bool:
        """Tell whether the scope that the caller addresses has been written to."""
        return self._caller.storage.exists(self._caller.scope_name)

    def semantic_model(self) -> str | None:
        """Return the name of the model that search uses, if one is set up."""
        from memctl.recall.semantic.settings import chosen

        model = chosen(self._caller.storage.identity)
        if model is None:
            return None
        return model.name

    def checks(self, progress: Callable[[int, int], None] | None = None) -> Iterator[Check]:
        """Check the store's settings, records, links and indexes, and change nothing."""
        from memctl.checks.store import check_store

        return check_store(self._caller, progress)

    @property
    def notes(self) -> NotesForHooks:
        """The notes of the user's conversations."""
        from memctl.api.notes import NotesForHooks

        return NotesForHooks(self._caller)

    @property
    def runs(self) -> Runs:
        """What hooks tell the store about conversations, and the upkeep that they start."""
        from memctl.api.runs import Runs

        return Runs(self._caller)

    @property
    def syncing(self) -> Syncing:
        """Automatic sync, and what the user is told about it."""
        from memctl.api.syncing import Syncing

        return Syncing(self._caller)

    # Spaces

    def set_up_team(self, name: str, dry_run: bool) -> Team:
        """Make a space that every user recalls and writes, ready to be committed."""
        from memctl.exchange.team import founding

        return founding.set_up(self._caller, name, dry_run)

    def readable_spaces(self) -> list[str]:
        """Return the names of the spaces that the user may read."""
        return [scope.name.removeprefix("shared/") for scope in spaces_of(self._caller)]

    def recalls_space(self, name: str) -> bool:
        """Tell whether the caller's listings and searches draw on this space."""
        return any(scope.name == f"shared/{name}" for scope in recalled(self._caller))

    def bound_space_with(self, path: str) -> str | None:
        """Return the agent's space if it has a record at `path` and the user's scope has none."""
        space = bound(self._caller)
        if space is None:
            return None
        own = home(self._caller)
        path = own.clean(path)
        if own.storage.get(path) or not space.storage.get(path):
            return None
        return space.name.removeprefix("shared/")

    # Reading

    def active_paths(self) -> list[str]:
        """Return the paths of the scope's active records, pinned and newest first."""
        from memctl.index.index import Index

        entries = Index(home(self._caller)).outline(most=0, bulk=())
        return [one.path for one in entries if one.status == "active"]

    def active_records(self, prefix: str) -> list[Record]:
        """Return the scope's active records whose paths start with `prefix`, without bodies."""
        from memctl.index.index import Index

        active = (one for one in Index(home(self._caller)).entries() if one.status == "active")
        return [one.record for one in active if one.path.startswith(prefix)]

    def paths_with(self, part: str, *, gone_too: bool) -> list[str]:
        """Return the scope's paths that have `part` in them, if it is no path itself."""
        from memctl.records.part_names import paths_with

        quiet = self._caller._replace(warn=lambda _: None)
        return paths_with(home(quiet), part, gone_too)

    def patches(self, entries: Sequence[LogEntry]) -> list[Patch]:
        """Return what each entry of the scope's log changed."""
        from memctl.history.patches import patches

        return patches(home(self._caller), entries)

    def outlines(self, entries: Sequence[LogEntry]) -> list[Patch]:
        """Like `patches`, but quicker, and only the gist of each is sure to be there."""
        from memctl.history.patches import outlines

        return outlines(home(self._caller), entries)

    def recall_for_prompt(self, prompt: str, budget: int | None) -> str:
        """Return the few lines that clearly bear on a prompt. Most prompts get none."""
        from memctl.recall.prompt import reminder

        return reminder(self._caller, prompt, budget)

    # Deliveries

    def clues_of_triggers(self) -> list[dict[str, str]]:
        """Return checksums by which to tell that an event fires none of the caller's triggers."""
        from memctl.recall.triggers.table import clues_of_triggers

        return clues_of_triggers(self._caller)

    def expect_hand_edits(self) -> None:
        """Have the next hook look at every file, even in a large scope."""
        from memctl.index.following import expect_hand_edits

        with suppress(MemctlError, OSError):  # the command reports that in its own way
            for scope in recalled(self._caller._replace(warn=lambda _: None)):
                expect_hand_edits(scope)

    def watched_paths(self) -> list[str] | None:
        """Return the files and folders that the triggers depend on, or None for a database."""
        paths = [os.path.join(locate.personal_root(), locate.CONFIG)]
        for caller in filter(None, [self._caller, self._caller.beside()]):
            if caller.storage.folder is None:
                return None
            for root in (caller.storage.folder, locate.private_root(caller.storage.folder)):
                names = (locate.CONFIG, "shared", f"{locate.USERS}/{caller.user}")
                paths += [os.path.join(root, name) for name in names]
        return list(dict.fromkeys(paths))

    def cues_of_notes(self) -> Cues:
        """Return every file and error that can bring back an earlier conversation."""
        from memctl.recall.conversations.cues import cues_of

        return cues_of(self._caller)

    def key_of_notes(self, conversation: str) -> str:
        """Return the part of a file's name that says which conversation's notes it has."""
        from memctl.model.conversations import key_of

        return key_of(conversation)

    def deliver_for_tool(
        self,
        event: ToolEvent,
        claim: Claim,
        conversation: str | None,
        *,
        with_notes: bool = False,
    ) -> Delivery:
        """Return what a tool call brings back, and log the delivery."""
        from memctl.recall import delivery

        earlier = _earlier_than(conversation, with_notes)
        triggers = delivery.possible_triggers(self._caller, event)
        found = delivery.for_tool_event(self._caller, event, triggers, claim, earlier)
        return self._logged(found, conversation)

    def deliver_for_prompt(
        self,
        prompt: str,
        budget: int | None,
        claim: Claim,
        conversation: str | None,
        *,
        with_notes: bool = False,
    ) -> Delivery:
        """Return what a prompt brings back, and log the delivery."""
        from memctl.recall import delivery

        earlier = _earlier_than(conversation, with_notes)
        found = delivery.for_prompt(self._caller, prompt, budget, claim, earlier, as_hook=True)
        return self._logged(found, conversation)

    def briefing(
        self,
        budget: int | None,
        conversation: str | None,
        *,
        after_compaction: bool,
        with_notes: bool,
    ) -> Context:
        """Return the briefing for a conversation that starts, or goes on after a compaction."""
        from memctl.recall.briefing import briefing

        caller = self._caller._replace(conversation=conversation)
        resume = None
        if after_compaction:
            from memctl.tasks import todo

            resume = partial(todo.resume_if_any, home(caller))
        try:
            return briefing(caller, None, budget, resume, with_notes=with_notes)
        except OSError as error:  # the hook tells the model the error's code
            raise from_os_error(error) from error

    def note_briefing(self, whole: list[Record], conversation: str | None) -> None:
        """Log the records that a briefing showed whole."""
        usage.note_deliveries(self._caller, [(one, "briefing") for one in whole], conversation)

    def _logged(self, delivery: Delivery, conversation: str | None) -> Delivery:
        delivered = [(choice.record, choice.trigger) for choice in delivery.delivered]
        usage.note_deliveries(self._caller, delivered, conversation)
        return delivery

    # Writing

    def text_too_large(self) -> TooLarge:
        """Return the error for an input that is too long to be read to its end."""
        from memctl.core.metadata import too_large

        return too_large(f"the text is over record_bytes ({self.limits.record_bytes})")

    def file_to_edit(self, path: str, if_version: str | None = None) -> tuple[str, str]:
        """Return a record's whole file and its version, for a caller who may change it.

        A free path gives no text and the version "new". A stale `if_version` is refused.
        """
        from memctl.core.state import State
        from memctl.core.tokens import expect

        scope = home(self._caller)
        scope.require("write")
        state = scope.storage.view(lambda: State.load(scope, scope.clean(path)))
        if if_version:
            expect(state, if_version)
        if state.file and state.is_live:
            return state.file.text, state.version or "new"
        return "", "new"

    def record_to_change(self, path: str, *, expired_too: bool = False) -> Record:
        """Return a record for a caller who may change it. This does not count as a read."""
        from memctl.core.explain import missing
        from memctl.core.state import State

        scope = home(self._caller)
        scope.require("write")
        state = scope.storage.view(lambda: State.load(scope, scope.clean(path)))
        if state.is_live or (expired_too and state.file):
            return state.record
        raise missing(state)

    def as_next_item(self, path: str, text: str) -> str:
        """Return the text as a bullet if the record ends in a list of them, or else as it is."""
        from memctl.records.append import as_next_item

        return as_next_item(home(self._caller), path, text)

    def rewrite(
        self, path: str, text: str, *, if_version: str, merge: bool, **audit: Unpack[Audit]
    ) -> Record:
        """Replace a whole file, front matter and all, as a person does in an editor."""
        from memctl.records.put import rewrite

        return rewrite(home(self._caller), path, text, if_version, merge, audit)

    def delete_many(self, versions: dict[str, str]) -> list[Record]:
        """Delete several records in one step. `versions` has the version of each path."""
        from memctl.core.tokens import existing
        from memctl.core.write import Change, Plan, write

        scope = home(self._caller)

        def plan() -> Plan:
            states = [existing(scope, path, version) for path, version in versions.items()]
            return Plan([Change(state, None, "delete") for state in states])

        return write(scope, plan, {})

    def move_many(self, moves: Sequence[tuple[str, str, str]]) -> list[Record]:
        """Move several records in one step. Each move is a path, its new path and its version."""
        from memctl.records.move import move_all

        return move_all(home(self._caller), moves, {})

    def review_drafts(
        self, transcript: Transcript, *, only_if_named: bool
    ) -> Iterator[tuple[str, Reviewed]]:
        """Review the drafts of the user's scopes, and yield each scope's name and outcome."""
        from memctl.learning.reviewing import review_at_stop

        return review_at_stop(self._caller, transcript, only_if_named)


def _earlier_than(conversation: str | None, with_notes: bool) -> EarlierConversations | None:
    from memctl.recall.choices import EarlierConversations

    if not with_notes:
        return None
    return EarlierConversations(conversation)
