"""Erase records from everything that memctl keeps, and check that they are gone."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from memctl import guards
from memctl.backend import Clock, Commit
from memctl.core import proposals
from memctl.core.past import Past, Pasts
from memctl.core.read import missing
from memctl.core.scope import Scope
from memctl.core.write import author_of, secret_error, transact
from memctl.errors import MemctlError, StorageError
from memctl.history import checkpoints
from memctl.index import database, manifest
from memctl.index.vectors import Vectors
from memctl.model import times
from memctl.model.config import SCOPE_FILE
from memctl.model.names import fold, slug_of
from memctl.model.options import Audit
from memctl.model.record import OFFLOAD, OFFLOADS, offload_note
from memctl.model.revision import PURGE, Revision, fresh_version, path_key

SYNC_NOTE = ".local/sync.json"
# They hold no text of a record.
_KEPT = (SCOPE_FILE, f"{checkpoints.FOLDER}/", ".clock/", ".local/lock", SYNC_NOTE)
_SELF_NAMED = ("remember", "digest", "reflection")
_NEEDLES, _NEEDLE_CHARS = 200, 8


class Purge(NamedTuple):
    paths: list[str]
    former: list[str]  # paths that it once had, where another record now stands
    revisions: int
    proposals: int
    derived: list[str]  # records that were made from it, and may repeat it in other words
    copies: list[str]  # other records and files that have one of its lines
    in_git: bool


def purge(scope: Scope, paths: Sequence[str] | None, dry_run: bool, options: Audit) -> Purge:
    """`paths` of None is the whole scope."""
    clean = None if paths is None else list(map(scope.clean, paths))
    if dry_run:
        return scope.backend.view(lambda: _prepare(scope, clean, options))[1]
    commits: list[Commit] = []

    def prepare() -> tuple[Commit | None, Purge]:
        commit, report = _prepare(scope, clean, options)
        commits.append(commit)
        drop_derived(scope, commit)  # also beforehand, in case this process dies after the commit
        return commit if commit.clock else None, report

    report = transact(scope, prepare)
    with scope.backend.lock():
        drop_derived(scope, commits[-1])
        with suppress(MemctlError):
            if clean is None:
                Vectors(scope).discard()
            if os.path.isdir(scratch := scope.caller.storage.derived.path(sync_folder(scope))):
                shutil.rmtree(scratch)  # a sync that is under way fails, so it sends nothing old
        _verify(scope, commits[-1])
    manifest.refresh(scope.caller, {})
    return report


def sync_folder(scope: Scope) -> str:
    """Where, among the derived data, a sync keeps its copy of the remote while it runs."""
    return f"{scope.name}.sync"


def _prepare(scope: Scope, paths: list[str] | None, options: Audit) -> tuple[Commit, Purge]:
    pasts, clock = Pasts.whole(scope), scope.backend.clock()
    doomed = set(
        pasts.revisions() if paths is None else (r for p in paths for r in pasts.lineage(p))
    )
    doomed = {revision for revision in doomed if not revision.erased}
    places = [past for past in pasts.loaded.values() if doomed.intersection(past.revisions)]
    current = [past for past in places if past.revisions[0] in doomed]
    names = {fold(past.path) for past in current} | set(map(fold, paths or ()))
    held = [
        proposal
        for proposal in proposals.load_all(scope)
        if paths is None
        or any(fold(change.path) in names for change in proposal.changes)
        or any(name in fold(proposal.problem) for name in names)
    ]
    if paths and not (held or pasts.at(paths[0]).revisions):
        raise missing(pasts.at(paths[0]).now)
    tombstones = [_tombstone(past, doomed, clock, options) for past in places]
    erase = [revision for past in places for revision in past.saved if revision in doomed]
    records = dict.fromkeys(past.path for past in current if past.now.stored)
    notes = dict.fromkeys(proposal.note for proposal in held)
    notes |= dict.fromkeys(offloaded(scope, current, names))
    staying = [name for name in scope.backend.names() if name not in records and name not in notes]
    if paths is None:  # editors' backups, files that cannot be opened, approvals
        erase = [revision for revision in scope.backend.history() if not revision.erased]
        notes |= dict.fromkeys(name for name in staying if not name.startswith(_KEPT))
    versions = {revision.version for revision in doomed}
    survivors = [revision for revision in pasts.revisions() if revision not in doomed]
    heirs = {r.record for r in survivors if versions.intersection(r.inputs or ())}
    heirs |= {
        p.revisions[0].record
        for p in pasts.loaded.values()
        if p not in current and _is_made_from(p, names)
    }
    derived = [
        p.path
        for p in pasts.loaded.values()
        if p.revisions and p.revisions[0].record in heirs and not p.revisions[0].is_departure
    ]
    copies = [] if paths is None else _copies(scope, _needles(places, doomed), staying, survivors)
    report = Purge(
        sorted(past.path for past in current) or paths or [],
        sorted(past.path for past in places if past not in current),
        len(doomed),
        len(held),
        sorted(derived),
        copies,
        scope.backend.is_in_git(paths and [*(past.path for past in places), *paths, *notes]),
    )
    changed = Clock(clock.step + bool(tombstones), clock.turn) if tombstones or notes else None
    expected = {past.path: past.now.digest for past in current}
    return Commit(
        expected, [(one, "") for one in tombstones], records, notes, erase, changed
    ), report


def offloaded(scope: Scope, pasts: Iterable[Past], names: Container[str] = ()) -> list[str]:
    """The files behind these pointer records, and behind those that once had such a path."""
    pointers = (past.now.record for past in pasts if past.now.record.kind == OFFLOAD)
    files = (name for name in scope.backend.notes(OFFLOADS) if f"offloads/{name}.md" in names)
    named = filter(None, (offload_note(record.labels) for record in pointers))
    return [*named, *(f"{OFFLOADS}/{name}" for name in files)]


def _is_made_from(past: Past, names: set[str]) -> bool:
    links = past.now.document.meta.get("links", {}) if past.now.document else {}
    return any(
        fold(path) in names
        for relation in ("evidence", "rollup")
        for path in links.get(relation, ())
    )


def _tombstone(past: Past, doomed: set[Revision], clock: Clock, options: Audit) -> Revision:
    """Stands where the erased revisions stood, and so is the head only if one of them was."""
    erased = [revision for revision in past.revisions if revision in doomed]
    author = author_of(past.scope, options, clock)
    if (verdict := guards.judge(("reason", author.reason))) and verdict.kind == guards.SECRET:
        raise secret_error(verdict.reason)
    # Where the path was made from the text, as by `remember`, it has to go as well.
    first, name = past.state(erased[-1]).document, past.path.rpartition("/")[2]
    telling = bool(first and "-" in (slug := slug_of(first.body)) and name.startswith(slug))
    telling |= any(r.op in _SELF_NAMED for r in erased) or bool(guards.judge(("path", past.path)))
    return Revision(
        "" if telling else past.path,
        fresh_version(),
        erased[0].number + (erased[0] == past.revisions[0]),
        step=clock.step + 1,
        op=PURGE,
        time=times.stamp(times.now(), exact=True),
        user=author.user,
        agent=author.agent,
        reason=author.reason,
        turn=clock.turn,
        erased=tuple(revision.version for revision in erased),
        key=path_key(past.path) if telling else None,
    )


def _needles(places: list[Past], doomed: set[Revision]) -> list[str]:
    lines: set[str] = set()
    for past in places:
        for state in (past.state(r) for r in reversed(past.revisions) if r in doomed):
            lines.update(state.document.body.split("\n") if state.document else ())
    bare = {re.sub(r"^\W+", "", line).strip() for line in lines if not line.startswith("#")}
    return sorted((line for line in bare if len(line) >= _NEEDLE_CHARS), key=len)[-_NEEDLES:]


def _copies(
    scope: Scope, needles: list[str], names: list[str], survivors: list[Revision]
) -> list[str]:
    def text_of(name: str) -> str:
        stored = scope.backend.get(name)
        return stored.text if stored else scope.backend.note(name) or ""

    texts: list[tuple[str, Callable[[], str | None]]]
    texts = [(name, partial(text_of, name)) for name in names]
    texts += [(revision.path, partial(scope.backend.text, revision)) for revision in survivors]
    found = set()
    for name, read in texts if needles else ():
        with suppress(MemctlError, OSError):
            if name not in found and any(map((read() or "").__contains__, needles)):
                found.add(name)
    return sorted(found)


def drop_derived(scope: Scope, commit: Commit) -> None:
    """Removing the files takes SQLite's free pages and its journal with them."""
    with suppress(MemctlError):  # behind a symlink, memctl has written nothing
        database.discard(scope)
        manifest.discard(scope.caller.storage.derived)
        Vectors(scope).forget(revision.place for revision, _ in commit.revisions)


def _verify(scope: Scope, commit: Commit) -> None:
    left = commit.notes.keys() & scope.backend.names()
    left |= {revision.version for revision in {*commit.erase} & {*scope.backend.history()}}
    left |= {
        p for p in commit.records if (s := scope.backend.get(p)) and s.digest == commit.expected[p]
    }
    if left:
        raise StorageError(f"{min(left)} could not be erased", "run the purge again")
