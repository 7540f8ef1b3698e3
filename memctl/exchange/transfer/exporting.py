"""Export a scope as rows, each of which is one JSON object: a record, a revision or a note."""

from __future__ import annotations

from functools import partial
from typing import Any

from memctl import guards
from memctl.core.past import Past, Pasts
from memctl.core.scope import Scope
from memctl.exchange import notes, redaction
from memctl.exchange.transfer.formats import Row
from memctl.model.config import FORMAT
from memctl.model.hints import Command, Message
from memctl.model.revision import DAMAGED


def export(scope: Scope, history: bool) -> list[Row]:
    """Held and withheld text is included, so that the copy is whole. Secrets are redacted."""
    return scope.storage.view(partial(_rows, scope, history))


def _rows(scope: Scope, history: bool) -> list[Row]:
    pasts = Pasts.whole(scope)
    rows = []
    if history:
        rows += [_row(scope, "revision", revision.to_json(), "") for revision in pasts.nameless]
    for past in sorted(pasts.loaded.values(), key=lambda past: past.path):
        if guards.secrets.find(past.path):
            warning = Message("a name that holds a secret was left out; see ", Command("review"))
            scope.caller.warn(warning)
            continue
        if history:
            rows += _revision_rows(past)
        if past.now.file:
            rows.append(_record_row(past, past.now.file.text))
    if history:
        rows += _note_rows(scope)
    return rows


def _revision_rows(past: Past) -> list[Row]:
    oldest_first = [revision for revision in reversed(past.revisions) if revision.op != DAMAGED]
    chain = redaction.without_secrets(past, oldest_first)
    return [_row(past.scope, "revision", revision.to_json(), text) for revision, text in chain]


def _record_row(past: Past, text: str) -> Row:
    record = past.now.record
    if not past.now.is_live:
        record = record._replace(status="expired")
    fields = record.to_json()
    clean = redaction.redacted(past.scope, text)
    if clean != text:
        past.scope.caller.warn(f"a secret in {past.path} was redacted")
        # The other fields come from the text, so they may repeat the secret.
        fields = {key: fields[key] for key in ("path", "version", "status", "updated")}
    return _row(past.scope, "record", fields, clean)


def _note_rows(scope: Scope) -> list[Row]:
    found, refused = notes.load(scope)
    for name, error in refused.items():
        scope.caller.warn(Message(f"{name} was left out: ", error.message))
    return [_row(scope, "note", {"name": name}, text) for name, text in found.items()]


def _row(scope: Scope, kind: str, fields: dict[str, Any], text: str) -> Row:
    return {"memctl": FORMAT, "type": kind, "scope": scope.name, **fields, "text": text}
