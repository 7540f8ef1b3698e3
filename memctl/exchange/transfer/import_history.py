"""Import the revisions and notes of memctl's own export, as they are.

A secret is refused here. The other guards act later, when a record is read.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from memctl import guards
from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.transactions import transact_prepared
from memctl.core.write_checks import secret_error
from memctl.exchange import notes, validation
from memctl.exchange.redaction import Chain
from memctl.exchange.transfer.formats import Row
from memctl.model import names, sidefiles
from memctl.model.errors import InvalidRecord, MemctlError, Refusal, VersionMismatch
from memctl.model.hints import Flag, Message
from memctl.model.revision import Revision, digest, path_key
from memctl.storage import Clock, Commit

_BATCH = 500  # revisions to a commit; those of one path are never parted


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


class _Steps(NamedTuple):
    """The steps that an import takes for itself, so that no write between its batches has one."""

    offset: int  # is added to each exported step
    last: int
    note: str  # keeps the offset from the first batch to the last, for a run that resumes


_Prepared = tuple[Commit | None, list[PathResult]]


def has_every_revision(scope: Scope, rows: list[Row]) -> bool:
    versions = {str(row.get("version")) for row in rows if row["type"] == "revision"}
    return versions <= _versions_in(scope)


def _versions_in(scope: Scope) -> set[str]:
    scope.storage.view(scope.storage.clock)  # finishes an interrupted commit
    return {revision.version for revision in scope.storage.history()}


def run(
    scope: Scope,
    rows: list[Row],
    dry_run: bool,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[PathResult]:
    """Import the rows of one scope. Notes come last, as the settings may start a review."""
    revision_rows = [row for row in rows if row["type"] == "revision"]
    known = _versions_in(scope)
    chains, refusals = _chains(scope, revision_rows, known, progress)
    yield from refusals
    batches = list(_batches(chains))
    steps = _steps_for(scope, chains, known)
    done = len(revision_rows)
    for batch in batches:
        is_last = batch is batches[-1]
        prepare = partial(_prepare_batch, scope, batch, known, steps, is_last)
        yield from _commit(scope, prepare, dry_run)
        done += sum(map(len, batch))
        if progress:
            progress(done, 2 * len(revision_rows))
    note_rows = [row for row in rows if row["type"] == "note"]
    yield from _commit(scope, partial(_prepare_notes, scope, note_rows), dry_run)


def _commit(scope: Scope, prepare: Callable[[], _Prepared], dry_run: bool) -> list[PathResult]:
    if dry_run:
        _, results = prepare()
        return results
    return transact_prepared(scope, prepare)


def _chains(
    scope: Scope, rows: list[Row], known: set[str], progress: Callable[[int, int], None] | None
) -> tuple[list[Chain], list[PathResult]]:
    """Group the revisions by path, oldest first. One bad revision refuses its whole path.

    A path whose revisions are all `known` here adds nothing, so its texts are not judged.
    """
    with_news = {_place(row) for row in rows if str(row.get("version")) not in known}
    chains: dict[str, Chain] = {}
    refusals: dict[str, PathResult] = {}
    for done, row in enumerate(rows, 1):
        place = _place(row)
        try:
            revision, text = _well_formed(row)
            if place in with_news:
                _require_fit(scope, revision, text)
            chains.setdefault(place, []).append((revision, text))
        except MemctlError as error:
            refusals.setdefault(place, PathResult(str(row.get("path")), "refused", error))
        if progress:
            progress(done, 2 * len(rows))  # writing them is the other half
    sound = [chain for place, chain in chains.items() if place not in refusals]
    for chain in sound:
        chain.sort(key=lambda link: link[0].number)
    return sound, list(refusals.values())


def _place(row: Row) -> str:
    return str(row.get("key") or path_key(str(row.get("path"))))


def _well_formed(row: Row) -> tuple[Revision, str]:
    """Return the revision in a row and its text."""
    try:
        revision, text = Revision.from_json(row), row["text"]
        text.encode(errors="surrogateescape")
    except (ValueError, KeyError, AttributeError):
        raise InvalidRecord("a revision is malformed") from None
    return revision, text


def _require_fit(scope: Scope, revision: Revision, text: str) -> None:
    """Refuse a revision that could not be stored, or that holds a secret."""
    validation.require_sound(scope, revision)
    names.require_portable(revision.path)
    for record_text in filter(None, (text, revision.parent_text)):
        if reason := validation.secret_in(scope, record_text):
            raise secret_error(reason)
    parts = [
        ("path", revision.path),
        *((key, getattr(revision, key)) for key in validation.REMARKS),
    ]
    if guards.has_secret(text for _, text in parts):
        verdict = guards.judge(*parts)
        if verdict and verdict.kind == guards.SECRET:
            raise secret_error(verdict.reason)


def _batches(chains: list[Chain]) -> Iterator[list[Chain]]:
    batch: list[Chain] = []
    revisions = 0
    for chain in chains:
        batch.append(chain)
        revisions += len(chain)
        if revisions >= _BATCH:
            yield batch
            batch, revisions = [], 0
    if batch:
        yield batch


def _steps_for(scope: Scope, chains: list[Chain], known: set[str]) -> _Steps:
    """The imported operations come after those here, or where an interrupted run began them."""
    revisions = [revision for chain in chains for revision, _ in chain]
    note = f"{sidefiles.UNFINISHED_IMPORTS}/{digest(*(one.version for one in revisions))}"
    offset = scope.storage.clock().step
    begun_at = scope.storage.note(note) or ""
    if re.fullmatch("[0-9]{1,12}", begun_at):
        offset = min(int(begun_at), offset)
    last = max((one.step for one in revisions if one.version not in known), default=0)
    return _Steps(offset, offset + last, note)


def _prepare_batch(
    scope: Scope, chains: list[Chain], known: set[str], steps: _Steps, is_last: bool
) -> _Prepared:
    addition, results = _additions(scope, chains, known)
    added = [(one._replace(step=one.step + steps.offset), text) for one, text in addition.revisions]
    marks: dict[str, str | None] = {}
    if is_last and scope.storage.note(steps.note) is not None:
        marks[steps.note] = None
    if not added:
        return (Commit(notes=marks) if marks else None), results
    clock = scope.storage.clock().including([revision for revision, _ in added])
    if not is_last:
        marks[steps.note] = str(steps.offset)
        clock = clock.joined(Clock(steps.last))
    return Commit(addition.expected, added, addition.records, marks, clock=clock), results


def _additions(
    scope: Scope, chains: list[Chain], known: set[str]
) -> tuple[_Addition, list[PathResult]]:
    """Return what the chains add together, and what becomes of each that has a path."""
    whole = _Addition(_missing_tombstones(scope, chains, known), {}, {})
    results = []
    for chain in filter(_newest_path, chains):
        path = _newest_path(chain)
        addition = _Addition([], {}, {})
        try:
            if _missing(chain, known):
                addition = _addition(Past(scope, path), chain)
        except Refusal as error:
            results.append(PathResult(path, "refused", error))
            continue
        whole.revisions.extend(addition.revisions)
        whole.expected.update(addition.expected)
        whole.records.update(addition.records)
        results.append(PathResult(path, "imported" if addition.revisions else "unchanged"))
    return whole, results


def _missing_tombstones(scope: Scope, chains: list[Chain], known: set[str]) -> Chain:
    """Return the new revisions of the records whose very path was purged."""
    nameless = [link for chain in chains if not _newest_path(chain) for link in chain]
    if not _missing(nameless, known):
        return []
    present = {revision.version for revision in scope.storage.history()}
    return _missing(nameless, known | present)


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
