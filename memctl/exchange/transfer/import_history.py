"""Import the revisions and notes of memctl's own export, as they are.

A secret is refused here. The other guards act later, when a record is read.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from memctl import guards
from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.write import transact
from memctl.core.write_checks import secret_error
from memctl.exchange import notes, validation
from memctl.exchange.redaction import Chain
from memctl.exchange.transfer.formats import Row
from memctl.model import names
from memctl.model.errors import InvalidRecord, MemctlError, Refusal, VersionMismatch
from memctl.model.hints import Flag, Message
from memctl.model.revision import Revision, path_key
from memctl.storage import Commit

_BATCH = 200  # paths to a commit


class PathResult(NamedTuple):
    """What became of the history of one path, or of one note."""

    path: str
    action: str  # imported, unchanged or refused
    error: MemctlError | None = None


class _Addition(NamedTuple):
    """What one path's history adds to a commit."""

    revisions: Chain
    expected: dict[str, str | None]
    records: dict[str, str | None]


_Prepared = tuple[Commit | None, list[PathResult]]


def has_every_revision(scope: Scope, rows: list[Row]) -> bool:
    versions = {str(row.get("version")) for row in rows if row["type"] == "revision"}
    return versions <= {revision.version for revision in scope.storage.history()}


def run(scope: Scope, rows: list[Row], dry_run: bool) -> Iterator[PathResult]:
    """Import the rows of one scope. Notes come last, as the settings may start a review."""
    chains, refusals = _chains(scope, [row for row in rows if row["type"] == "revision"])
    yield from refusals
    offset = scope.storage.clock().step  # the imported operations come after those here
    for start in range(0, len(chains), _BATCH):
        batch = chains[start : start + _BATCH]
        yield from _commit(scope, partial(_prepare_chains, scope, batch, offset), dry_run)
    note_rows = [row for row in rows if row["type"] == "note"]
    yield from _commit(scope, partial(_prepare_notes, scope, note_rows), dry_run)


def _commit(scope: Scope, prepare: Callable[[], _Prepared], dry_run: bool) -> list[PathResult]:
    if dry_run:
        _, results = prepare()
        return results
    return transact(scope, prepare)


def _chains(scope: Scope, rows: list[Row]) -> tuple[list[Chain], list[PathResult]]:
    """Group the revisions by path, oldest first. One bad revision refuses its whole path."""
    chains: dict[str, Chain] = {}
    refusals: dict[str, PathResult] = {}
    for row in rows:
        path = str(row.get("path"))
        place = str(row.get("key") or path_key(path))
        try:
            chains.setdefault(place, []).append(_checked(scope, row))
        except MemctlError as error:
            refusals.setdefault(place, PathResult(path, "refused", error))
    sound = [chain for place, chain in chains.items() if place not in refusals]
    for chain in sound:
        chain.sort(key=lambda link: link[0].number)
    return sound, list(refusals.values())


def _checked(scope: Scope, row: Row) -> tuple[Revision, str]:
    """Return the revision in a row and its text, unless it is malformed or holds a secret."""
    try:
        revision, text = Revision.from_json(row), row["text"]
        text.encode(errors="surrogateescape")
    except (ValueError, KeyError, AttributeError):
        raise InvalidRecord("a revision is malformed") from None
    validation.require_sound(scope, revision)
    names.require_portable(revision.path)
    for record_text in filter(None, (text, revision.parent_text)):
        if reason := validation.secret_in(scope, record_text):
            raise secret_error(reason)
    remarks = [(key, getattr(revision, key)) for key in validation.REMARKS]
    verdict = guards.judge(("path", revision.path), *remarks)
    if verdict and verdict.kind == guards.SECRET:
        raise secret_error(verdict.reason)
    return revision, text


def _prepare_chains(scope: Scope, chains: list[Chain], offset: int) -> _Prepared:
    added: Chain = []
    expected: dict[str, str | None] = {}
    records: dict[str, str | None] = {}
    results = []
    for chain in chains:
        path = _newest_path(chain)
        if not path:
            added += _missing(chain, {one.version for one in scope.storage.history()})
            continue
        try:
            addition = _addition(Past(scope, path), chain)
        except Refusal as error:
            results.append(PathResult(path, "refused", error))
            continue
        added += addition.revisions
        expected |= addition.expected
        records |= addition.records
        results.append(PathResult(path, "imported" if addition.revisions else "unchanged"))
    if not added:
        return None, results
    added = [(revision._replace(step=revision.step + offset), text) for revision, text in added]
    clock = scope.storage.clock().including([revision for revision, _ in added])
    return Commit(expected, added, records, clock=clock), results


def _newest_path(chain: Chain) -> str:
    """Return the path as it was last spelled. It is empty if a purge erased the path itself."""
    return next((revision.path for revision, _ in reversed(chain) if revision.path), "")


def _missing(chain: Chain, known: set[str]) -> Chain:
    return [(revision, text) for revision, text in chain if revision.version not in known]


def _addition(past: Past, chain: Chain) -> _Addition:
    """Continue a path's history with the chain. Refuses a path that has gone its own way here."""
    known = {revision.version for revision in past.revisions}
    for revision in past.saved:
        known.update(revision.erased or ())  # what was purged here stays purged
    new = _missing(chain, known)
    if not new:
        return _Addition([], {}, {})
    exported = {revision.version for revision, _ in chain}
    if past.now.edited or (past.now.version is not None and past.now.version not in exported):
        message = Message(f"{past.path} has a history of its own here; use ", Flag("into"))
        raise VersionMismatch(message)
    text = _newest_text(chain)
    records = {}
    if text is not None or past.now.file:
        records[past.path] = text
    return _Addition(new, {past.path: past.now.digest}, records)


def _newest_text(chain: Chain) -> str | None:
    """Return the text of the chain's last revision, or None if that is a deletion."""
    newest, _ = chain[-1]
    if newest.digest is None:
        return None
    # An append needs its parent's text. Each text is kept only until its last append has used it.
    appends_left = Counter(revision.parent for revision, _ in chain if revision.splice)
    texts: dict[str | None, str] = {}
    text = ""
    for revision, part in chain:
        text = revision.whole_text(part, texts.get(revision.parent, ""))
        if revision.splice:
            appends_left[revision.parent] -= 1
        texts[revision.version] = text
        texts = {version: kept for version, kept in texts.items() if appends_left[version]}
    validation.require_text(text)
    if not newest.is_whole(text):
        raise InvalidRecord("its newest revision does not match its digest; export it again")
    return text


def _prepare_notes(scope: Scope, rows: list[Row]) -> _Prepared:
    """A note that the scope has already stays as it is."""
    new: dict[str, str] = {}
    results = []
    for row in rows:
        name, text = str(row.get("name")), str(row.get("text"))
        try:
            notes.require_sound(scope, name, text)
        except MemctlError as error:
            results.append(PathResult(name, "refused", error))
            continue
        if scope.storage.note(name) is None:
            new[name] = text
            results.append(PathResult(name, "imported"))
        else:
            results.append(PathResult(name, "unchanged"))
    if not new:
        return None, results
    return Commit(notes=new), results
