"""Carry out, on each side of a sync, the purges of passages that only the other side knows of."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from memctl import guards
from memctl.core import proposals
from memctl.core.past import Pasts
from memctl.core.scope import Scope
from memctl.core.write import transact
from memctl.exchange.sync.records import Transfer
from memctl.exchange.sync.snapshot import Snapshot
from memctl.history import erasing, passages
from memctl.history.passages import Notice
from memctl.history.purge_text import Eraser
from memctl.model.errors import InvalidRecord
from memctl.storage import Commit

_REASON = "a passage was erased"


def catch_up(here: Scope, there: Scope, remote: Snapshot) -> list[Transfer]:
    """This runs before any text is exchanged, so that neither side is sent the passage again."""
    paths: list[str] = []
    for notice in _news(there, here):
        commit, changed = transact(here, partial(_prepare_here, here, there, notice), access=None)
        erasing.drop_derived(here, commit)
        paths += changed
    for notice in _news(here, there):
        commit, changed = _plan(there, here, notice)
        remote.apply(commit)
        paths += changed
    return [Transfer("purged", guards.screened(path) or "", reason=_REASON) for path in paths]


def _news(source: Scope, target: Scope) -> list[Notice]:
    """The notices that `target` has not had, oldest first."""
    found = []
    for name in passages.notes(source) - passages.notes(target):
        try:
            found.append(passages.load(source, name))
        except InvalidRecord as error:
            source.caller.warn(f"{name} was left out: {error.message}")
    return sorted(found, key=lambda notice: notice.time)


def _prepare_here(
    here: Scope, there: Scope, notice: Notice
) -> tuple[Commit, tuple[Commit, list[str]]]:
    commit, paths = _plan(here, there, notice)
    erasing.drop_derived(here, commit)  # also beforehand, in case this process dies
    return commit, (commit, paths)


def _plan(scope: Scope, informed: Scope, notice: Notice) -> tuple[Commit, list[str]]:
    """The commit that erases the passage from `scope` and notes that this was done."""
    only_the_note = Commit(notes={notice.note: notice.serialise()})
    passage = notice.recover(_texts_that_differ(scope, informed))
    if passage is None:
        return only_the_note, []
    outdated = {revision.version for revision in informed.storage.history()}
    commit, report = Eraser(scope, passage, notice, outdated).plan()
    if not commit.clock:
        return only_the_note, []
    return commit, report.paths


def _texts_that_differ(scope: Scope, informed: Scope) -> Iterator[str]:
    """Where the passage can be: what the informed side has too is clean already."""
    clean = {revision._replace(step=0) for revision in informed.storage.history()}
    for past in Pasts.whole(scope).loaded.values():
        differing = [one for one in reversed(past.revisions) if one._replace(step=0) not in clean]
        if differing:
            yield re.sub(r"[_-]", " ", past.path)
            yield past.path
        for revision in differing:
            # An append is searched in the part that it added, and the newest text as a whole.
            text = scope.storage.text(revision) if revision.splice else past.text(revision)
            yield from filter(None, (text, revision.reason, revision.source))
        if differing:
            yield past.text(differing[-1]) or ""
    for proposal in proposals.load_all(scope):
        yield from filter(None, (proposal.problem, proposal.author.reason, proposal.author.source))
        yield from (change.text for change in proposal.changes if change.text)
