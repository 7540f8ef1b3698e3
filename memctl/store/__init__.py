"""The public interface: one caller's view of a store.

Each method imports the module that does its work, since start-up is most of a call's time.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Unpack

from memctl import locate
from memctl.backend.address import storage_at
from memctl.backend.files import FileStorage
from memctl.core.scope import Caller, home, recalled
from memctl.errors import InvalidArgument, InvalidUser, NoStore
from memctl.guards.names import refuse_secret_name
from memctl.index import usage
from memctl.model.names import clean_name
from memctl.store.base import Time, public
from memctl.store.curation import Curation
from memctl.store.exchange import Exchange
from memctl.store.history import History
from memctl.store.tasks import Tasks

if TYPE_CHECKING:
    from memctl.model.options import Audit, Filters, WriteOptions
    from memctl.model.record import Listing, Record
    from memctl.recall.context import Context
    from memctl.recall.graph import Link


def _log(message: str) -> None:
    import logging

    logging.getLogger("memctl").warning(message)


class Store(History, Curation, Tasks, Exchange):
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
        if personal and root is not None:
            raise InvalidArgument("--personal and --root name two stores", "leave one of them out")
        if personal and not locate.is_store(locate.personal_root()):
            raise NoStore("there is no personal store", "run `memctl init --personal`")
        given = None if root is None else os.fspath(root)
        found = (
            (locate.personal_root(), "given with --personal")
            if personal
            else locate.find_root(given)
        )
        if found is None:
            hint = "run `memctl init` in your project, or name a store with --root"
            raise NoStore("there is no memory store at or above this folder", hint)
        self._address, self._root_reason = found  # with its password, if it has one
        if self._root_reason == locate.IN_MAIN_CHECKOUT:
            self._address = locate.in_this_worktree(self._address)  # for its committed spaces
        storage = storage_at(self._address)
        self.root, config = storage.name, storage.config()
        user, self._user_origin = locate.find_user(user, config.user)
        self.user = _checked_name(user, "user")
        self.space, self.agent = _named(space, "space"), _named(agent, "agent")
        who = self.user, self.space, self.agent, _named(run, "run")
        self._caller = Caller(
            storage,
            config.limits,
            config,
            *who,
            warn,
            locate.is_personal(self.root),
            self._beside,
        )
        if isinstance(storage, FileStorage) and storage.left_in_worktree():
            from memctl.sync import worktrees

            worktrees.rescue(self._caller, storage)

    def _sibling(
        self, warn: Callable[[str], None], personal: bool = False, space: str | None = None
    ) -> Store:
        """The same caller again. A user that one store's config chose does not carry to another."""
        user = None if personal and self._user_origin in ("config", "login") else self.user
        root, run = None if personal else self._address, self._caller.run
        return Store(
            root,
            user=user,
            space=space or self.space,
            agent=self.agent,
            run=run,
            personal=personal,
            warn=warn,
        )

    def _beside(self) -> Caller | None:
        if self._caller.personal or not locate.is_store(locate.personal_root()):
            return None
        return self._sibling(self._caller.warn, personal=True)._caller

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
        from memctl.core import records

        return records.put(home(self._caller), path, body, if_version, merge, supersedes, options)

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
        """The record. Its body is None if it is broken or withheld; `problem` says why."""
        scope = home(self._caller)
        if version is None and as_of is None and turn is None:
            from memctl.core import read

            usage.note_reads(self._caller, [record := read.read(scope, path)])
        else:
            from memctl.history import moments

            record = moments.read(scope, path, version, as_of, turn)
        if lines is None and grep is None:
            return record
        from memctl.tasks import offload

        return offload.part(scope, record, lines, grep)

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
        from memctl.core import records

        return records.edit(home(self._caller), path, if_version, old, new, confirm, options)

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
        from memctl.tasks import rollup

        return rollup.append(home(self._caller), path, body, if_version, log, options)

    @public
    def remember(
        self, text: str, *, supersedes: Sequence[str] = (), **options: Unpack[WriteOptions]
    ) -> Record:
        """Store `text` at a path made from it, unless a record says the same already."""
        from memctl.curation import remember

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
        """Within a scope, links to the record and from it are mended in the same step."""
        from memctl.curation import move, spaces

        if to_space is not None:
            return spaces.promote(home(self._caller), path, to, to_space, if_version, options)
        return move.move(home(self._caller), path, to or path, if_version, options)

    @public
    def delete(self, path: str, *, if_version: str, **options: Unpack[Audit]) -> Record:
        from memctl.core import records

        return records.delete(home(self._caller), path, if_version, options)

    @public
    def archive(self, path: str, *, if_version: str, **options: Unpack[Audit]) -> Record:
        from memctl.core import records

        return records.archive(home(self._caller), path, if_version, options)

    @public
    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        mode: str | None = None,
        as_of: Time = None,
        explain: bool = False,
        **filters: Unpack[Filters],
    ) -> Listing:
        """Records with `score` and `matches`, best first."""
        from memctl.recall import search

        request = search.Request(query, limit, mode, as_of, filters)
        hits = search.search(self._caller, recalled(self._caller), request)
        hits[:] = hits if explain else [hit._replace(explain=None) for hit in hits]
        usage.note_reads(self._caller, hits[:3])  # the ones that a caller is likely to have read
        return hits

    @public
    def context(self, *, query: str | None = None, budget: int | None = None) -> Context:
        """The text that a conversation starts with: a str, whose `parts` say what it holds."""
        from memctl.recall import context

        return context.context(self._caller, query, budget)

    @public
    def links(self, path: str, *, incoming: bool = False, transitive: bool = False) -> list[Link]:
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
        self, *, as_of: Time = None, turn: int | None = None, **filters: Unpack[Filters]
    ) -> Listing:
        """Records without their bodies, in order of path. `.held` counts what waits in review."""
        from memctl.recall import listing

        return listing.listing(self._caller, filters, as_of, turn)


def _named(given: str | None, what: str) -> str | None:
    name = given or os.environ.get(f"MEMCTL_{what.upper()}")
    return _checked_name(name, what) if name else None


def _checked_name(name: str, what: str) -> str:
    """These names are stored in each revision, so they are guarded like any other text."""
    refuse_secret_name(name, what)
    return clean_name(name, what, InvalidUser)
