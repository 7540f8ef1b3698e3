"""Erase records from everything that memctl keeps, and check that they are gone."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from memctl import guards, locate
from memctl.backend import Clock, Commit
from memctl.backend.revisions import HISTORY, file_name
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

_KEPT = (SCOPE_FILE, f"{checkpoints.FOLDER}/", ".clock/", ".local/lock")  # they hold no text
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
        _drop_index(scope)  # also beforehand, in case this process dies after the commit
        return commit if commit.clock else None, report

    report = transact(scope, prepare)
    with scope.backend.lock():
        _drop_index(scope)
        with suppress(MemctlError):
            keys = [
                revision.key or path_key(revision.path) for revision, _ in commits[-1].revisions
            ]
            Vectors(scope).discard() if clean is None else Vectors(scope).forget(keys)
        _verify(scope, commits[-1])
    manifest.refresh(scope.caller, {})
    return report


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
    pointers = (past.now.record for past in current if past.now.record.kind == OFFLOAD)
    notes |= dict.fromkeys(filter(None, (offload_note(record.labels) for record in pointers)))
    notes |= dict.fromkeys(
        f"{OFFLOADS}/{name}"
        for name in scope.backend.notes(OFFLOADS)
        if f"offloads/{name}.md" in names
    )
    going = {*map(file_name, erase), *records, *notes}
    staying = [name for name in scope.backend.names() if name not in going]
    if paths is None:  # editors' backups, files that cannot be opened, approvals
        kept = {file_name(r) for r in pasts.revisions() + pasts.nameless if r.erased}
        notes |= dict.fromkeys(n for n in staying if n not in kept and not n.startswith(_KEPT))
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
        _is_in_git(
            scope, [""] if paths is None else [*(past.path for past in places), *paths, *going]
        ),
    )
    changed = Clock(clock.step + bool(tombstones), clock.turn) if tombstones or notes else None
    expected = {past.path: past.now.digest for past in current}
    return Commit(
        expected, [(one, "") for one in tombstones], records, notes, erase, changed
    ), report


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
    owners = {file_name(revision): revision.path for revision in survivors}
    found = set()
    for name in names if needles else ():
        with suppress(MemctlError, OSError):
            if (stored := scope.backend.get(name)) and any(line in stored.text for line in needles):
                found.add(owners.get(name) or name)
    return sorted(found)


def _drop_index(scope: Scope) -> None:
    """Removing the files takes SQLite's free pages and its journal with them."""
    with suppress(MemctlError):  # behind a symlink, memctl has written nothing
        database.discard(scope)
        manifest.discard(scope.caller.root)


def _verify(scope: Scope, commit: Commit) -> None:
    gone = {*map(file_name, commit.erase), *commit.notes}
    left = gone.intersection(scope.backend.names())
    left |= {
        p for p in commit.records if (s := scope.backend.get(p)) and s.digest == commit.expected[p]
    }
    if left:
        raise StorageError(f"{min(left)} could not be erased", "run the purge again")


def _is_in_git(scope: Scope, names: list[str]) -> bool:
    top = os.path.join(scope.caller.root, scope.name)
    if not os.path.isdir(top) or not locate.checkout_of(top):
        return False
    folders = {"/".join(n.split("/")[:2]) if n.startswith(HISTORY) else n or "." for n in names}
    for command in (["ls-files"], ["log", "--all", "--reflog", "-1", "--format=%h"]):
        git = ["git", "-c", "core.fsmonitor=", "--literal-pathspecs", *command, "--", *folders]
        with suppress(OSError):
            if subprocess.run(git, cwd=top, capture_output=True).stdout:
                return True
    return False
