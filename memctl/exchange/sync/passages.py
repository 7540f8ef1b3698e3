"""Carry out, on each side of a sync, the purges of passages that only the other side knows of."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from memctl.core import proposals
from memctl.core.past import Past, Pasts
from memctl.core.scope import Scope
from memctl.core.transactions import transact, transact_prepared
from memctl.exchange.sync.report import ALSO, Transfer, transfer
from memctl.exchange.sync.watching import Watch
from memctl.history import erasing, passages
from memctl.history.passage_eraser import Eraser
from memctl.history.passages import PurgeNotice
from memctl.history.survey import places_of
from memctl.model.errors import InvalidRecord
from memctl.model.hints import Message
from memctl.model.revision import Revision
from memctl.storage import Commit


def catch_up(here: Scope, there: Scope, is_dry_run: bool) -> list[Transfer]:
    """Erase on each side the passages that only the other has purged.

    This runs before any text is exchanged, so that neither side is sent the passage again.
    """
    transfers = []
    for notice in _new_notices(source=there, target=here):
        if is_dry_run:
            _, paths = here.storage.view(partial(_plan, here, there, notice))
        else:
            paths = _erase_here(here, there, notice)
        transfers += _reported(notice, paths, "received")
    for notice in _new_notices(source=here, target=there):
        paths = transact(there, partial(_plan, there, here, notice), access=None)
        transfers += _reported(notice, paths, "sent")
    return transfers


def _reported(notice: PurgeNotice, paths: list[str], action: str) -> list[Transfer]:
    if not paths:
        return [transfer(ALSO[action], notice.note, reason="the notice of a purged passage")]
    return [transfer("purged-text", path, reason="a passage was erased") for path in paths]


def known_to(scope: Scope) -> set[str]:
    """Return the names of the notices that a side has."""
    return passages.notes(scope)


def _new_notices(source: Scope, target: Scope) -> list[PurgeNotice]:
    """Return the notices that `target` has not had, oldest first."""
    found = []
    for name in passages.notes(source) - passages.notes(target):
        try:
            found.append(passages.load(source, name))
        except InvalidRecord as error:
            source.caller.warn(Message(f"{name} was left out: ", error.message))
    return sorted(found, key=lambda notice: notice.time)


def _erase_here(here: Scope, there: Scope, notice: PurgeNotice) -> list[str]:
    watches: list[Watch] = []

    def prepare() -> tuple[Commit, list[str]]:
        watches.append(here.storage.view(partial(Watch.of_whole, here)))
        return _plan(here, there, notice)

    def still_holds(commit: Commit) -> bool:
        return watches[-1].still_holds(commit, places_of(commit))

    with erasing.clearing(here, is_sync=True) as clear:
        return transact_prepared(here, prepare, still_holds, access=None, before_commit=clear)


def _plan(scope: Scope, informed: Scope, notice: PurgeNotice) -> tuple[Commit, list[str]]:
    """Return the commit that erases the passage and saves the notice, and the paths it changes.

    `informed` is the side that has carried out the purge already.
    """
    only_the_notice = Commit(notes={notice.note: notice.serialise()})
    passage = notice.recover(_texts_that_may_hold_it(scope, informed))
    if passage is None:
        return only_the_notice, []
    outdated = {revision.version for revision in informed.storage.history()}
    commit, report = Eraser(scope, passage, notice, outdated).plan()
    if not commit.clock:
        return only_the_notice, []
    return commit, report.paths


def _texts_that_may_hold_it(scope: Scope, informed: Scope) -> Iterator[str]:
    """Yield the texts to search. A revision that the informed side has too is clean already."""
    clean = {revision._replace(step=0) for revision in informed.storage.history()}
    for past in Pasts.whole(scope).loaded.values():
        differing = [one for one in reversed(past.revisions) if one._replace(step=0) not in clean]
        if differing:
            yield from filter(None, _texts_of(past, differing))
    for proposal in proposals.load_all(scope):
        yield from filter(None, (proposal.problem, proposal.author.reason, proposal.author.source))
        yield from (change.text for change in proposal.changes if change.text)


def _texts_of(past: Past, revisions: list[Revision]) -> Iterator[str | None]:
    """An append is searched in the part that it added, and the newest text as a whole."""
    yield re.sub(r"[_-]", " ", past.path)
    yield past.path
    for revision in revisions:
        if revision.splice:
            yield past.scope.storage.text(revision)
        else:
            yield past.text(revision)
        yield from (revision.reason, revision.source, revision.parent_text)
    yield past.text(revisions[-1])
