"""A scope as JSON objects, and the way back in for the revisions among them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from memctl import guards
from memctl.backend import Clock, Commit
from memctl.core.past import Past, Pasts
from memctl.core.scope import Scope
from memctl.core.write import secret_error, transact
from memctl.errors import InvalidRecord, MemctlError, StorageError, VersionMismatch
from memctl.model import names
from memctl.model.config import FORMAT
from memctl.model.document import Document
from memctl.model.revision import DAMAGED, Revision, path_key

_BATCH = 200  # paths to a commit


def export(scope: Scope, history: bool) -> list[dict[str, Any]]:
    """Held and withheld text is included, so that the copy is whole. Secrets are redacted."""

    def look() -> list[dict[str, Any]]:
        pasts = Pasts.whole(scope)
        rows = [_row("revision", revision.to_json(), "") for revision in pasts.nameless if history]
        for past in sorted(pasts.loaded.values(), key=lambda past: past.path):
            if guards.secrets.find(past.path):
                scope.caller.warn(
                    "a record whose name holds a secret was left out; see `memctl review`"
                )
                continue
            rows += _revisions(past) if history else ()
            if past.now.stored:
                record = past.now.record
                status = record.status if past.now.is_live else "expired"
                text = _clean(past, past.now.stored.text)
                fields = record._replace(status=status).to_json()
                if text != past.now.stored.text:
                    scope.caller.warn(f"a secret in {past.path} was redacted")
                    fields = {
                        key: fields[key]
                        for key in ("scope", "path", "version", "status", "updated")
                    }
                rows.append(_row("record", fields, text))
        return rows

    return scope.backend.view(look)


def _row(kind: str, fields: dict[str, Any], text: str) -> dict[str, Any]:
    return {"memctl": FORMAT, "type": kind, **fields, "text": text}


def _clean(past: Past, text: str) -> str:
    return guards.redact_record(text, past.scope.limits) if _secret_in(past.scope, text) else text


def _secret_in(scope: Scope, text: str) -> str | None:
    """Judged as a record where it is one, so that memctl's own stamps raise no alarm."""
    try:
        verdict = guards.judge_record(
            "", Document(text, scope.limits._replace(record_bytes=1 << 40))
        )
    except MemctlError:
        verdict = guards.judge(("file", text))
    return verdict.reason if verdict and verdict.kind == guards.SECRET else None


def _revisions(past: Past) -> list[dict[str, Any]]:
    revisions = [revision for revision in reversed(past.revisions) if revision.op != DAMAGED]
    saved = set(past.saved)
    parts = [(past.scope.backend.text(r) if r in saved else past.text(r)) or "" for r in revisions]
    if any(_secret_in(past.scope, part) for part in parts):  # redacting would shift the splices
        parts = [_clean(past, past.text(revision) or "") for revision in revisions]
        revisions = [revision._replace(splice=None) for revision in revisions]
    redact = guards.secrets.redact
    said = (
        r._replace(reason=r.reason and redact(r.reason), source=r.source and redact(r.source))
        for r in revisions
    )
    return [
        _row("revision", revision.to_json(), part)
        for revision, part in zip(said, parts, strict=True)
    ]


_Chain = list[tuple[Revision, str]]
_Result = tuple[str, str | MemctlError]  # a path; imported, unchanged, or why not


def adopt(scope: Scope, rows: list[dict[str, Any]], dry_run: bool) -> Iterator[_Result]:
    """Take over exported revisions. Secrets are refused; the other guards act on the way out."""
    chains: dict[str, _Chain] = {}
    faults: dict[str, MemctlError] = {}
    for row in rows:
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
    offset = scope.backend.clock().step
    for start in range(0, len(sound), _BATCH):
        prepare = partial(_prepare, scope, sound[start : start + _BATCH], offset)
        yield from prepare()[1] if dry_run else transact(scope, prepare)


def _checked(scope: Scope, row: dict[str, Any]) -> tuple[Revision, str]:
    try:
        revision, text = Revision.from_json(row), row["text"]
        text.encode(errors="surrogateescape")
    except (ValueError, KeyError, AttributeError):
        raise InvalidRecord("a revision is malformed") from None
    if revision.path and scope.clean(revision.path) != revision.path:
        raise InvalidRecord("a revision's path does not end in .md")
    names.require_portable(revision.path)
    said = guards.judge(
        ("path", revision.path), ("reason", revision.reason), ("source", revision.source)
    )
    if reason := _secret_in(scope, text) or (said and said.kind == guards.SECRET and said.reason):
        raise secret_error(reason)
    return revision, text


def _prepare(
    scope: Scope, chains: list[_Chain], offset: int
) -> tuple[Commit | None, list[_Result]]:
    added: _Chain = []
    expected: dict[str, str | None] = {}
    records: dict[str, str | None] = {}
    results: list[_Result] = []
    for chain in chains:
        path = next((revision.path for revision, _ in reversed(chain) if revision.path), "")
        try:
            past = Past(scope, path) if path else None
            known = {r.version for r in (past.revisions if past else scope.backend.history())}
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
                    raise VersionMismatch(f"{path} has a history of its own here; use --into")
                text = _last_text(chain)
                expected[path] = past.now.digest
                records |= {path: text} if text is not None or past.now.stored else {}
        except StorageError:
            raise
        except MemctlError as error:
            results.append((path, error))
            continue
        added += new
        results += [(path, "imported" if new else "unchanged")] if path else []
    clock = scope.backend.clock()
    turns = [turn for turn in (clock.turn, *(r.turn for r, _ in added)) if turn is not None]
    after = Clock(
        max([clock.step, *(revision.step for revision, _ in added)]), max(turns, default=None)
    )
    return Commit(expected, added, records, clock=after) if added else None, results


def _last_text(chain: _Chain) -> str | None:
    texts: dict[str | None, str] = {}
    parents = {revision.parent for revision, _ in chain if revision.splice}
    text = ""
    for revision, part in chain:
        text = revision.whole_text(part, texts.get(revision.parent, ""))
        texts = {revision.version: text} if revision.version in parents else texts
    if chain[-1][0].digest is None:
        return None
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidRecord("bad encoding: its last text is not Unicode") from None
    return text
