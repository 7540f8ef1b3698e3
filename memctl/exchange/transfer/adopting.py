"""Take over the revisions and notes of an export, as they are."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from memctl import guards
from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.write import secret_error, transact
from memctl.exchange import validation
from memctl.exchange.validation import Chain
from memctl.model import names
from memctl.model.errors import InvalidRecord, MemctlError, StorageError, VersionMismatch
from memctl.model.hints import Flag, Message
from memctl.model.revision import Revision, path_key
from memctl.storage import Commit

_BATCH = 200  # paths to a commit
_Result = tuple[str, str | MemctlError]  # a path; imported, unchanged, or why not


def adopt(scope: Scope, rows: list[dict[str, Any]], dry_run: bool) -> Iterator[_Result]:
    """Take over exported revisions. Secrets are refused; the other guards act on the way out."""
    chains: dict[str, Chain] = {}
    faults: dict[str, MemctlError] = {}
    for row in (row for row in rows if row["type"] == "revision"):
        key = str(row.get("key") or path_key(str(row.get("path"))))
        try:
            chains.setdefault(key, []).append(_checked(scope, row))
        except MemctlError as error:
            if faults.setdefault(key, error) is error:
                yield str(row.get("path")), error
    sound = [
        sorted(chain, key=lambda one: one[0].number)
        for key, chain in chains.items()
        if key not in faults
    ]
    offset = scope.storage.clock().step
    for start in range(0, len(sound), _BATCH):
        prepare = partial(_prepare, scope, sound[start : start + _BATCH], offset)
        yield from prepare()[1] if dry_run else transact(scope, prepare)
    noting = partial(_notes, scope, [row for row in rows if row["type"] == "note"])
    yield from noting()[1] if dry_run else transact(scope, noting)


def is_known(scope: Scope, rows: list[dict[str, Any]]) -> bool:
    versions = {str(row.get("version")) for row in rows if row["type"] == "revision"}
    return versions <= {revision.version for revision in scope.storage.history()}


def _notes(scope: Scope, rows: list[dict[str, Any]]) -> tuple[Commit | None, list[_Result]]:
    """Last, as the settings may put the scope under review. What is there already stays."""
    notes: dict[str, str] = {}
    results: list[_Result] = []
    for name, text in ((str(row.get("name")), str(row.get("text"))) for row in rows):
        try:
            validation.require_note(scope, name, text)
        except MemctlError as error:
            results.append((name, error))
            continue
        notes |= {name: text} if scope.storage.note(name) is None else {}
        results.append((name, "imported" if name in notes else "unchanged"))
    return Commit(notes=notes) if notes else None, results


def _checked(scope: Scope, row: dict[str, Any]) -> tuple[Revision, str]:
    try:
        revision, text = Revision.from_json(row), row["text"]
        text.encode(errors="surrogateescape")
    except (ValueError, KeyError, AttributeError):
        raise InvalidRecord("a revision is malformed") from None
    validation.require_sound(scope, revision)
    names.require_portable(revision.path)
    remarks = ((key, getattr(revision, key)) for key in validation.REMARKS)
    said = guards.judge(("path", revision.path), *remarks)
    if reason := validation.secret_in(scope, text) or (
        said and said.kind == guards.SECRET and said.reason
    ):
        raise secret_error(reason)
    return revision, text


def _prepare(scope: Scope, chains: list[Chain], offset: int) -> tuple[Commit | None, list[_Result]]:
    added: Chain = []
    expected: dict[str, str | None] = {}
    records: dict[str, str | None] = {}
    results: list[_Result] = []
    for chain in chains:
        path = next((revision.path for revision, _ in reversed(chain) if revision.path), "")
        try:
            past = Past(scope, path) if path else None
            known = {r.version for r in (past.revisions if past else scope.storage.history())}
            # What was purged here stays purged.
            known |= {version for r in (past.saved if past else ()) for version in r.erased or ()}
            new = [
                (r._replace(step=r.step + offset), text)
                for r, text in chain
                if r.version not in known
            ]
            if new and past:
                if past.now.edited or past.now.version not in (
                    None,
                    *(r.version for r, _ in chain),
                ):
                    raise VersionMismatch(
                        Message(f"{path} has a history of its own here; use ", Flag("into"))
                    )
                text = _last_text(chain)
                expected[path] = past.now.digest
                records |= {path: text} if text is not None or past.now.file else {}
        except StorageError:
            raise
        except MemctlError as error:
            results.append((path, error))
            continue
        added += new
        results += [(path, "imported" if new else "unchanged")] if path else []
    after = scope.storage.clock().including([revision for revision, _ in added])
    return Commit(expected, added, records, clock=after) if added else None, results


def _last_text(chain: Chain) -> str | None:
    texts: dict[str | None, str] = {}
    waiting = Counter(revision.parent for revision, _ in chain if revision.splice)
    text = ""
    for revision, part in chain:
        text = revision.whole_text(part, texts.get(revision.parent, ""))
        waiting[revision.parent] -= bool(revision.splice)
        texts = {v: t for v, t in (texts | {revision.version: text}).items() if waiting[v]}
    if chain[-1][0].digest is None:
        return None
    validation.require_text(text)
    if not chain[-1][0].is_whole(text):
        raise InvalidRecord("its newest revision does not match its digest; export it again")
    return text
