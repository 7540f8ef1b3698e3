"""The public interface: one caller's view of a store.

Each method imports the module that does its work, since start-up is most of a call's time.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from memctl import locate
from memctl.api import arrears
from memctl.api.calls import Time, public
from memctl.core.scope import Caller, Scope, bound, every_scope, home, overseen, recalled
from memctl.index import usage
from memctl.model.errors import InvalidArgument, InvalidUser, NoStore
from memctl.model.hints import Command, Flag, Message, see_help
from memctl.model.names import clean_name
from memctl.storage.address import storage_at
from memctl.storage.files import FileStorage

if TYPE_CHECKING:
    from memctl.api.adapters import ForAdapters
    from memctl.api.owner import Owner
    from memctl.core.conversations import NotesScope
    from memctl.curation.reviewers import Reviewer
    from memctl.curation.run import Reviewed
    from memctl.curation.spaces import Label, Space
    from memctl.curation.sweep import Swept
    from memctl.exchange.sync.run import Synced
    from memctl.exchange.sync.several import ScopeOutcome
    from memctl.exchange.sync.status import SyncStatus
    from memctl.exchange.transfer.importing import Outcomes
    from memctl.history.changes import Diff, Origin
    from memctl.history.checkpoints import Checkpoint
    from memctl.history.erasing import Purge
    from memctl.history.log import LogEntry
    from memctl.history.rewind import Rewind
    from memctl.learning.backfill import Learnt
    from memctl.learning.control import ConversationSummary
    from memctl.learning.distilling.run import Distilled
    from memctl.model.logs import Item
    from memctl.model.options import Audit, Filters, WriteOptions
    from memctl.model.record import Listing, Record
    from memctl.recall.delivery import Delivery
    from memctl.recall.graph import Link
    from memctl.recall.opening import Context


def _log(message: str) -> None:
    import logging

    logging.getLogger("memctl").warning(message)


class Store:
    """Methods and arguments mirror the commands and flags. Safe to share between threads.

    What is not given is found as the command line finds it. `warn` receives the notes that
    the command line prints on stderr; by default they go to the `memctl` logger.
    """

    @public
    def __init__(
        self,
        root: str | os.PathLike[str] | None = None,
        *,
        user: str | None = None,
        space: str | None = None,
        agent: str | None = None,
        run: str | None = None,
        personal: bool = False,
        warn: Callable[[str], None] = _log,
    ) -> None:
        # The address keeps a database's password. `root` leaves it out.
        self._address, self._root_reason = _find_store(root, personal)
        storage = storage_at(self._address)
        config = storage.config()
        self.root = storage.name
        user, self._user_origin = locate.find_user(user, config.user)
        self.user = clean_name(user, "user", InvalidUser)
        self.space = _optional_name(space, "space")
        self.agent = _optional_name(agent, "agent")
        self._caller = Caller(
            storage=storage,
            limits=config.limits,
            config=config,
            user=self.user,
            space=self.space,
            agent=self.agent,
            run=_optional_name(run, "run"),
            warn=warn,
            personal=locate.is_personal(self.root),
            beside=self._in_personal_store,
            become=self._become,
        )
        if isinstance(storage, FileStorage) and storage.left_in_worktree():
            from memctl.exchange.sync import worktrees

            worktrees.rescue(self._caller, storage)
        arrears.at_opening(self._caller)

    @property
    def for_adapters(self) -> ForAdapters[Store]:
        """What memctl's own command line, hooks and servers need beyond the methods below.

        This attribute is not promised. It may change or go in any release.
        """
        from memctl.api.adapters import ForAdapters

        return ForAdapters(self._caller, self._root_reason, self._user_origin, self._reopen)

    @property
    def for_owner(self) -> Owner[Store]:
        """What the browser view needs. Like `for_adapters`, it is not promised."""
        from memctl.api.owner import Owner

        return Owner(self._caller, self._as)

    def _as(self, caller: Caller) -> Store:
        """Return a copy of this Store that acts as another caller of the same person."""
        from copy import copy

        store = copy(self)
        store._caller = caller
        store.root, store.user = caller.storage.name, caller.user
        store.space, store.agent = caller.space, caller.agent
        return store

    def _reopen(self, warn: Callable[[str], None], personal: bool, space: str | None) -> Store:
        """Open this store or the personal one again, for the same person."""
        root: str | None = self._address
        user: str | None = self.user
        if personal:
            root = None
        if personal and self.for_adapters.user_is_default:
            user = None  # the personal store has a default of its own
        store = Store(
            root,
            user=user,
            space=space or self.space,
            agent=self.agent,
            run=self._caller.run,
            personal=personal,
            warn=warn,
        )
        known = self._caller
        store._caller = store._caller._replace(conversation=known.conversation, tool=known.tool)
        return store

    def _become(self, caller: Caller) -> None:
        self._caller = caller

    def _in_personal_store(self) -> Caller | None:
        """Return the same person in the personal store, if there is one beside this store."""
        if self._caller.personal or not locate.is_store(locate.personal_root()):
            return None
        return self._reopen(self._caller.warn, personal=True, space=None)._caller

    def _default_scope(self) -> Scope:
        """Return where a new fact goes: the named space, the agent's, or the user's scope."""
        if self._caller.space:
            return home(self._caller)
        return bound(self._caller) or home(self._caller)

    def _notes(self) -> NotesScope:
        """Return the scope that has the notes of the user's conversations."""
        from memctl.core.conversations import notes_scope

        return notes_scope(self._caller)

    def _overseen(self) -> list[Scope]:
        """Return the scopes whose held changes this caller reviews."""
        return overseen(self._caller, recalled(self._caller))

    # Records

    @public
    def put(
        self,
        path: str,
        body: str,
        *,
        if_version: str,
        merge: bool = False,
        supersedes: Sequence[str] = (),
        **options: Unpack[WriteOptions],
    ) -> Record:
        """Create a record (`if_version="new"`), or replace its body."""
        from memctl.records import put

        scope = home(self._caller)
        if options.get("kind") == "task":
            from memctl.tasks.branches import with_branch

            options = with_branch(scope, path, options)
        return put.put(scope, path, body, if_version, merge, supersedes, options)

    @public
    def read(
        self,
        path: str,
        *,
        version: str | None = None,
        as_of: Time = None,
        turn: int | None = None,
        lines: str | None = None,
        grep: str | None = None,
    ) -> Record:
        """Return a record. Its body is None if it is broken or withheld; `problem` says why."""
        scope = home(self._caller)
        if version is None and as_of is None and turn is None:
            from memctl.records import read

            record = read.read(scope, path)
            usage.note_reads(self._caller, [record])
        else:
            from memctl.history import moments

            record = moments.read(scope, path, version, as_of, turn)
        if lines is None and grep is None:
            return record
        from memctl.records import partial

        return partial.part(scope, record, lines, grep)

    @public
    def edit(
        self,
        path: str,
        *,
        if_version: str,
        old: str | None = None,
        new: str | None = None,
        confirm: bool = False,
        **options: Unpack[WriteOptions],
    ) -> Record:
        """Replace the one occurrence of `old`, change metadata, or both."""
        from memctl.records import edit

        return edit.edit(home(self._caller), path, if_version, old, new, confirm, options)

    @public
    def append(
        self,
        path: str,
        body: str,
        *,
        if_version: str | None = None,
        log: bool = False,
        **options: Unpack[WriteOptions],
    ) -> Record:
        """Add lines to a record, which is created if need be."""
        from memctl.records import append

        scope = home(self._caller)
        if options.get("kind") == "task":
            from memctl.tasks.branches import with_branch

            options = with_branch(scope, path, options)
        return append.append(scope, path, body, if_version, log, options)

    @public
    def remember(
        self,
        text: str,
        *,
        supersedes: Sequence[str] = (),
        quote: str | None = None,
        **options: Unpack[WriteOptions],
    ) -> Record:
        """Store `text` at a path made from it, unless a record says the same already.

        `quote` has the user's words that support it. If the user did not say them, it is a draft.
        """
        if quote is not None:
            from memctl.learning import quotes

            return quotes.remember(self._default_scope(), text, quote, supersedes, options)
        from memctl.records import remember

        return remember.remember(self._default_scope(), text, supersedes, options)

    @public
    def move(
        self,
        path: str,
        to: str | None = None,
        *,
        if_version: str,
        to_space: str | None = None,
        **options: Unpack[Audit],
    ) -> Record:
        """Give a record a new path. Within a scope, its links are mended in the same step."""
        from memctl.records import move, move_to_space

        if to_space is not None:
            return move_to_space.promote(
                home(self._caller), path, to, to_space, if_version, options
            )
        return move.move(home(self._caller), path, to or path, if_version, options)

    @public
    def delete(self, path: str, *, if_version: str, **options: Unpack[Audit]) -> Record:
        """Delete a record. Its text stays in history."""
        from memctl.records import delete

        return delete.delete(home(self._caller), path, if_version, options)

    @public
    def archive(self, path: str, *, if_version: str, **options: Unpack[Audit]) -> Record:
        """Retire a record. It is kept, but no longer recalled."""
        from memctl.records import delete

        return delete.archive(home(self._caller), path, if_version, options)

    # History

    @public
    def log(
        self, path: str | None = None, *, since: Time = None, limit: int | None = None
    ) -> list[LogEntry]:
        """Return the revisions of one record or of the scope, newest first."""
        from memctl.history import log

        return log.log(home(self._caller), path, since, limit)

    @public
    def diff(self, path: str, *, old: str | None = None, new: str | None = None) -> Diff:
        """Compare two versions of a record. By default this shows its last change."""
        from memctl.history import changes

        return changes.diff(home(self._caller), path, old, new)

    @public
    def blame(self, path: str) -> list[Origin]:
        """Return each line of a record with the revision that wrote it."""
        from memctl.history import changes

        return changes.blame(home(self._caller), path)

    @public
    def restore(
        self,
        path: str,
        *,
        version: str | None = None,
        if_version: str = "new",
        **options: Unpack[Audit],
    ) -> Record:
        """Bring back an old version, or a record that is deleted, expired or retired."""
        from memctl.history import restore

        return restore.restore(home(self._caller), path, version, if_version, options)

    @public
    def checkpoint(self, name: str, *, replace: bool = False) -> Checkpoint:
        """Name the present state of the scope, so that `rewind` can return to it."""
        from memctl.history import checkpoints

        return checkpoints.create(home(self._caller), name, replace)

    @public
    def checkpoints(self) -> list[Checkpoint]:
        """Return the scope's checkpoints."""
        from memctl.history import checkpoints

        return checkpoints.load_all(home(self._caller))

    @public
    def rewind(
        self,
        name: str | None = None,
        *,
        steps: int | None = None,
        run: str | None = None,
        dry_run: bool = False,
        previewed: Rewind | None = None,
        reason: str | None = None,
    ) -> Rewind:
        """Go back to a checkpoint, by a number of steps, or to before one run.

        `previewed` takes the result of a dry run. The rewind then does exactly that, or nothing.
        """
        from memctl.history import rewind

        target = rewind.Target(name, steps, run)
        return rewind.rewind(home(self._caller), target, dry_run, previewed, {"reason": reason})

    @public
    def purge(
        self,
        path: str | None = None,
        *,
        all: bool = False,
        text: str | None = None,
        dry_run: bool = False,
        reason: str | None = None,
    ) -> Purge:
        """Erase a record, a passage of text or the whole scope, for good."""
        from memctl.learning import purging

        if [path is not None, text is not None, bool(all)].count(True) != 1:
            message = Message("a purge takes a path or ", Flag("all"), ", or else ", Flag("text"))
            raise InvalidArgument(message, see_help("purge"))
        scope = home(self._caller)
        if path is not None:
            return purging.purge_record(scope, path, dry_run, {"reason": reason})
        if text is not None:
            return purging.purge_passage(scope, text, dry_run, {"reason": reason})
        return purging.purge_scope(scope, dry_run, {"reason": reason})

    # Review

    @public
    def review(self) -> list[Record]:
        """Return what is held or withheld, without its text."""
        from memctl.curation import review

        return [record for scope in self._overseen() for record in review.waiting(scope)]

    @public
    def review_show(self, id: str) -> Record:
        """Return one held item. Its body is the difference that approving it would make."""
        from memctl.curation import review

        return review.show(review.holder(self._overseen(), id), id)

    @public
    def review_approve(self, id: str) -> Record:
        """Carry out a held change, or release a withheld file."""
        from memctl.curation import review

        return review.approve(review.holder(self._overseen(), id), id, {})

    @public
    def review_reject(self, id: str, *, reason: str | None = None) -> Record:
        """Drop a held change, or put a withheld file back as it was."""
        from memctl.curation import review
        from memctl.learning.distilling.rejections import note_rejected

        scope = review.holder(self._overseen(), id)
        return review.reject(scope, id, {"reason": reason}, note_rejected)

    @public
    def review_run(
        self,
        *,
        reviewer: str | Reviewer | None = None,
        timeout: float | None = None,
        transcript: str | os.PathLike[str] | None = None,
    ) -> Reviewed:
        """Decide on all drafts, by the given command, the configured one, or the built-in rules."""
        from memctl.curation import run
        from memctl.learning import excerpts
        from memctl.learning.distilling.rejections import note_rejected

        first, *others = self._overseen()
        scopes = [scope for scope in others if scope.settings.review and scope.is_writable]
        results = [
            run.run_configured(
                scope, reviewer, timeout, transcript, excerpts.of_file, note_rejected
            )
            for scope in (first, *scopes)
        ]
        return run.Reviewed(*map(sum, zip(*results, strict=True)))

    @public
    def review_digest(
        self,
        transcript: str | os.PathLike[str],
        *,
        reviewer: str | None = None,
        timeout: float | None = None,
    ) -> list[Record]:
        """Have a command read a conversation, and hold what it proposes as drafts."""
        from memctl.curation import run
        from memctl.learning import excerpts

        return run.digest(self._default_scope(), reviewer, timeout, transcript, excerpts.of_file)

    @public
    def sweep(
        self,
        *,
        if_due: bool = False,
        dry_run: bool = False,
        reviewer: str | None = None,
        timeout: float | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> Swept:
        """Merge exact repeats, and propose cures for contradictions and stale records."""
        from memctl.curation import program, sweep

        scope = home(self._caller)
        command = program.configured(scope, reviewer, timeout)
        return sweep.sweep(scope, command, if_due, dry_run, progress)

    @public
    def activity(self, *, days: int = 14) -> dict[str, Any]:
        """Report the last days' writes, reads, conversations, reviews and calls to models."""
        from memctl.learning import activity

        return activity.report(home(self._caller), days)

    # Conversations

    @public
    def learn(
        self, *, dry_run: bool = False, progress: Callable[[int, int], None] | None = None
    ) -> list[Learnt]:
        """Take notes from the transcripts that the agent tools have for this project."""
        from memctl.learning import backfill

        return backfill.learn(self._notes(), dry_run, progress)

    @public
    def learn_with(
        self,
        tool: str,
        *,
        dry_run: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Distilled:
        """Have an agent tool, or the configured "reviewer", turn finished notes into records."""
        from memctl.learning.distilling import run

        return run.distil(self._default_scope(), tool, dry_run, progress)

    @public
    def learn_list(self) -> list[ConversationSummary]:
        """Return the conversations that have notes, newest first."""
        from memctl.learning import control

        return control.listing(self._notes())

    @public
    def learn_forget(self, id: str, *, dry_run: bool = False) -> ConversationSummary:
        """Erase the notes of one conversation for good."""
        from memctl.learning import control

        return control.forget(self._notes(), id, dry_run)

    @public
    def learn_forget_all(self, *, dry_run: bool = False) -> list[ConversationSummary]:
        """Erase the notes of all this user's conversations for good. The records stay."""
        from memctl.learning import control

        return control.forget_all(self._notes(), dry_run)

    @public
    def learn_pause(self) -> bool:
        """Take no notes for this user until `learn_resume`. Returns False if that was so."""
        from memctl.learning import control

        return control.pause(self._notes())

    @public
    def learn_resume(self) -> bool:
        """Take notes again, of what is said from now on. Returns False if there was no pause."""
        from memctl.learning import pauses

        return pauses.switch(self._notes(), paused=False)

    # Spaces and labels

    @public
    def spaces(self) -> list[Space]:
        """Return the shared spaces that the user may read."""
        from memctl.curation import spaces

        return spaces.listing(self._caller)

    @public
    def space_create(self, name: str, *, review: bool = False, everyone: bool = False) -> Space:
        """Create a shared space."""
        from memctl.curation import spaces

        return spaces.create(self._caller, name, review, everyone)

    @public
    def space_set(
        self, name: str, *, review: bool | None = None, everyone: bool | None = None
    ) -> Space:
        """Change whether a space holds writes as drafts, or is recalled by everyone."""
        from memctl.curation import spaces

        return spaces.configure(self._caller, name, review, everyone)

    @public
    def space_remove(self, name: str) -> None:
        """Remove a space that has no records."""
        from memctl.curation import spaces

        spaces.remove(self._caller, name)

    @public
    def space_grant(self, name: str, user: str, *, access: str = "read") -> Space:
        """Let a user read a space, or with `access="write"` also change it."""
        from memctl.curation import spaces

        return spaces.grant(self._caller, name, user, access)

    @public
    def space_revoke(self, name: str, user: str) -> Space:
        """Take away a user's access to a space."""
        from memctl.curation import spaces

        return spaces.grant(self._caller, name, user, None)

    @public
    def space_bind(self, name: str, agent: str) -> Space:
        """Have an agent recall a space, and put what it remembers there."""
        from memctl.curation import spaces

        return spaces.bind(self._caller, name, agent)

    @public
    def space_unbind(self, name: str, agent: str) -> Space:
        """End an agent's binding to a space."""
        from memctl.curation import spaces

        return spaces.unbind(self._caller, name, agent)

    @public
    def labels(self) -> list[Label]:
        """Return the label keys that are declared or in use."""
        from memctl.curation import spaces

        return spaces.labels(home(self._caller))

    @public
    def labels_declare(self, key: str, *, description: str = "") -> None:
        """Declare a label key for agents to use."""
        from memctl.curation import spaces

        spaces.declare(home(self._caller), key, description)

    @public
    def labels_forget(self, key: str) -> None:
        """Take back a key's declaration. Records keep their labels."""
        from memctl.curation import spaces

        spaces.declare(home(self._caller), key, None)

    # Long tasks

    @public
    def todo_add(self, text: str, *, path: str | None = None) -> Record:
        """Add an item to a task's checklist."""
        from memctl.tasks import todo

        return todo.add(home(self._caller), path, text)

    @public
    def todo_done(self, item: int | str, *, path: str | None = None) -> Record:
        """Tick an item, named by its number, its text, or a part that only it has."""
        from memctl.tasks import todo

        return todo.done(home(self._caller), path, item)

    @public
    def todo_list(self, *, path: str | None = None) -> list[Item]:
        """Return the items of a task's checklist."""
        from memctl.tasks import todo

        return todo.listing(home(self._caller), path)

    @public
    def resume(self, path: str | None = None, *, budget: int = 3000) -> str:
        """Return a briefing on a task: recent progress, open items and the next step."""
        from memctl.tasks import todo

        return todo.resume(home(self._caller), path, budget)

    @public
    def rollup(self, path: str, *, keep: int = 10, summarizer: str | None = None) -> Record:
        """Roll a log's older entries into a summary, and archive the originals."""
        from memctl.curation.program import Program
        from memctl.records import rollup

        summarize = None
        if summarizer:
            summarize = Program(summarizer).run
        return rollup.rollup(home(self._caller), path, keep, summarize)

    @public
    def offload(self, content: str | bytes, **options: Unpack[WriteOptions]) -> Record:
        """Store bulky text and return a pointer to it. `read(path, lines=":")` has the text."""
        from memctl.tasks import offload

        return offload.offload(home(self._caller), content, options)

    # Exchange

    @public
    def import_(
        self,
        path: str | os.PathLike[str],
        *,
        into: str | None = None,
        dry_run: bool = False,
        redact: bool = False,
        all_users: bool = False,
        progress: Callable[[int, int], None] | None = None,
        split: bool = False,
    ) -> Outcomes:
        """Import a file or folder, and say what became of each item, refusals included.

        The list's `left_out` has each file or folder that was not taken, with the reason.
        """
        from memctl.exchange.transfer import importing

        options = importing.Options(into, dry_run, redact, progress, all_users, split)
        return importing.import_path(self._caller, path, options)

    @public
    def import_found(
        self,
        *paths: str | os.PathLike[str],
        only: bool = False,
        into: str | None = None,
        dry_run: bool = False,
        redact: bool = False,
        split: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Outcomes:
        """Import what other tools keep for the project in the working folder, and `paths`.

        A file that a tool loads by itself, such as CLAUDE.md, is taken only if it is in `paths`.
        With `only`, nothing else is taken. The list's `found` has all that was found.
        """
        from memctl.exchange.transfer import importing

        options = importing.Options(into, dry_run, redact, progress, split=split)
        return importing.import_found(self._caller, paths, options, only=only)

    @public
    def export_markdown(self) -> str:
        """Return the scope's active records as one readable text, fit to be an AGENTS.md."""
        from memctl.exchange.transfer import markdown_export

        return markdown_export.as_markdown(markdown_export.active_records(home(self._caller)))

    @public
    def export(
        self,
        *,
        history: bool = False,
        all_users: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> list[dict[str, Any]]:
        """Return the objects that the export command prints, one a line."""
        from memctl.exchange.transfer import exporting

        scopes = every_scope(self._caller) if all_users else [home(self._caller)]
        return [row for scope in scopes for row in exporting.export(scope, history, progress)]

    @public
    def sync(
        self, *, remote: str | None = None, dry_run: bool = False, yes: bool = False
    ) -> Synced:
        """Exchange the scope with a git remote, which is remembered for the next time.

        `remote` is a URL, a path, or the name of one of the project's remotes. Personal memory goes
        to one of those only with `yes`. An empty `remote` forgets the present one instead.
        """
        from memctl.exchange.sync import several
        from memctl.exchange.sync.run import SyncOptions

        return several.sync_one(self._caller, remote, SyncOptions(dry_run=dry_run, agreed=yes))

    @public
    def sync_all(self, *, dry_run: bool = False) -> list[ScopeOutcome]:
        """Sync each scope that has a remote: the user's, the spaces and the personal store's.

        A scope that fails raises nothing. Its outcome has the `error`.
        """
        from memctl.exchange.sync import several

        return several.sync_all(self._caller, dry_run)

    @public
    def sync_auto(self, on: bool = True) -> None:
        """Have the hooks sync every scope that has a remote, in all of the user's projects."""
        from memctl.exchange.sync import status

        status.set_automatic(on)

    @public
    def sync_status(self) -> list[SyncStatus]:
        """Return what is unsent and how the last sync went, for each scope that has a remote.

        No remote is called.
        """
        from memctl.exchange.sync import automatic, status

        return [status.of(scope) for scope in automatic.covered(self._caller)]

    # Recall. `list` comes last, as it hides the built-in name from the annotations after it.

    @public
    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        mode: str | None = None,
        as_of: Time = None,
        explain: bool = False,
        brief: bool = False,
        **filters: Unpack[Filters],
    ) -> Listing:
        """Return the records that match, best first, with their `score` and `matches`.

        With `brief`, `str()` of the result is the text that the command prints.
        """
        from memctl.recall import search

        request = search.SearchRequest(query, limit, mode, as_of, filters)
        hits = search.search(self._caller, recalled(self._caller), request)
        if not explain:
            hits[:] = [hit._replace(explain=None) for hit in hits]
        usage.note_reads(self._caller, hits[:3])  # the ones that a caller is likely to have read
        if brief:
            from memctl.model import briefs

            return briefs.hits(hits)
        return hits

    @public
    def context(
        self,
        *,
        query: str | None = None,
        budget: int | None = None,
        brief: bool = False,
        after_compaction: bool = False,
    ) -> Context:
        """Return the text that a conversation starts with. Its `parts` say what it holds.

        With `brief` it is the briefing, and `whole` lists the records that it shows in full.
        A briefing `after_compaction` also has what `resume` prints.
        """
        if not brief:
            from memctl.recall import context

            return context.context(self._caller, query, budget)
        from memctl.recall.briefing import briefing

        if not after_compaction:
            return briefing(self._caller, query, budget)
        from memctl.tasks import todo

        scope = home(self._caller)
        return briefing(self._caller, query, budget, lambda room: todo.resume_if_any(scope, room))

    @public
    def recall(
        self,
        *,
        prompt: str | None = None,
        file: str | os.PathLike[str] | None = None,
        command: str | None = None,
        error: str | None = None,
    ) -> Delivery:
        """Return what a hook would deliver for that event. It counts as no read."""
        from memctl.recall import delivery

        return delivery.preview(self._caller, prompt, file, command, error)

    @public
    def links(self, path: str, *, incoming: bool = False, transitive: bool = False) -> list[Link]:
        """Return the links from a record, or with `incoming` those that point to it."""
        from memctl.recall import graph

        return graph.links(home(self._caller), path, incoming, transitive)

    @public
    def index(
        self,
        *,
        semantic: bool | None = None,
        model: str | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> int:
        """Rebuild the index of the caller's scopes. Returns the number of active records.

        `semantic=True` also fetches a model and embeds; `False` goes back to keywords alone.
        """
        from memctl.recall import rebuild

        rebuild.rebuild(recalled(self._caller), semantic, model, progress)
        return len(self.list())

    @public
    def list(
        self,
        *,
        as_of: Time = None,
        turn: int | None = None,
        brief: bool = False,
        **filters: Unpack[Filters],
    ) -> Listing:
        """List records by path, without bodies. `.held` counts what waits in review.

        With `brief`, `str()` of the result is the text that the command prints.
        """
        from memctl.recall import listing

        records = listing.listing(self._caller, filters, as_of, turn)
        if brief:
            from memctl.model import briefs

            return briefs.listing(records)
        return records


def _find_store(root: str | os.PathLike[str] | None, personal: bool) -> tuple[str, str]:
    """Return the store's folder or URL, and the reason for choosing it."""
    if personal and root is not None:
        message = Message(Flag("personal"), " and ", Flag("root"), " name two stores")
        raise InvalidArgument(message, "leave one of them out")
    if personal:
        if not locate.is_store(locate.personal_root()):
            hint = Message("run ", Command("init", personal=True))
            raise NoStore("there is no personal store", hint)
        return locate.personal_root(), Message("given with ", Flag("personal"))
    if root is not None:
        root = os.fspath(root)
    found = locate.find_root(root)
    if found is None:
        hint = Message(
            "run ", Command("init"), " in your project, or name a store with ", Flag("root")
        )
        raise NoStore("there is no memory store at or above this folder", hint)
    address, reason = found
    if reason == locate.IN_MAIN_CHECKOUT:
        address = locate.in_this_worktree(address)  # which has its own committed spaces
    return address, reason


def _optional_name(given: str | None, what: str) -> str | None:
    """Return the space, agent or run that is given or set in the environment, if any."""
    name = given or os.environ.get(f"MEMCTL_{what.upper()}")
    if not name:
        return None
    return clean_name(name, what, InvalidUser)
