"""A scope as JSON objects."""

from __future__ import annotations

from typing import Any

from memctl import guards
from memctl.core.past import Past, Pasts
from memctl.core.scope import Scope
from memctl.exchange import validation
from memctl.model.config import FORMAT
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message
from memctl.model.revision import DAMAGED

Row = dict[str, Any]


def export(scope: Scope, history: bool) -> list[Row]:
    """Held and withheld text is included, so that the copy is whole. Secrets are redacted."""

    def row(kind: str, fields: dict[str, Any], text: str) -> Row:
        return {"memctl": FORMAT, "type": kind, "scope": scope.name, **fields, "text": text}

    def leave_out(name: str, error: MemctlError) -> None:
        scope.caller.warn(f"{name} was left out: {error.message}")

    def look() -> list[Row]:
        pasts = Pasts.whole(scope)
        rows = [row("revision", revision.to_json(), "") for revision in pasts.nameless if history]
        for past in sorted(pasts.loaded.values(), key=lambda past: past.path):
            if guards.secrets.find(past.path):
                scope.caller.warn(
                    Message("a name that holds a secret was left out; see ", Command("review"))
                )
                continue
            revisions = [r for r in reversed(past.revisions) if history and r.op != DAMAGED]
            chain = validation.without_secrets(past, revisions)
            rows += (row("revision", revision.to_json(), text) for revision, text in chain)
            rows += [row("record", *_record(past, past.now.file.text))] if past.now.file else ()
        notes = validation.notes(scope, leave_out) if history else {}
        return rows + [row("note", {"name": name}, text) for name, text in notes.items()]

    return scope.storage.view(look)


def _record(past: Past, text: str) -> tuple[dict[str, Any], str]:
    record = past.now.record
    fields = record._replace(status=record.status if past.now.is_live else "expired").to_json()
    if (clean := validation.redacted(past.scope, text)) != text:
        past.scope.caller.warn(f"a secret in {past.path} was redacted")
        fields = {key: fields[key] for key in ("path", "version", "status", "updated")}
    return fields, clean
