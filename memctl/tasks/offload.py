"""Bulky output as a local file behind a small pointer record, and getting parts of it back."""

from __future__ import annotations

import hashlib

from memctl import guards
from memctl.core import proposals
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Plan, write
from memctl.guards.bulk import redact_bulk
from memctl.index.index import Index
from memctl.model import lines
from memctl.model.errors import InvalidArgument, TooLarge
from memctl.model.hints import Flag, Message
from memctl.model.options import WriteOptions
from memctl.model.record import OFFLOAD, OFFLOADS, Record, offload_note
from memctl.records.changes import replaceable, revised

_TTL = "7d"
_OPENING_CHARS = 100


def offload(scope: Scope, content: str | bytes, options: WriteOptions) -> Record:
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    if len(data) > (limit := scope.limits.offload_bytes):
        raise TooLarge(
            f"the text is over offload_bytes ({limit})",
            "offload it in parts, or raise the limit in config.yaml",
        )
    if not data.strip():
        raise InvalidArgument(
            "there is no text to offload", Message("pipe it in, or use ", Flag("file"))
        )
    text, found = redact_bulk(data.decode(errors="surrogateescape"))
    for rule, number in found.items():
        scope.caller.warn(f"redacted {lines.count(number, 'secret')} (rule {rule})")
    data = text.encode(errors="surrogateescape")
    name = hashlib.sha256(data).hexdigest()[:20]
    path = scope.clean(f"offloads/{name}.md")

    def plan() -> Plan:
        state = State.load(scope, path)
        given = options | {
            "kind": OFFLOAD,
            "labels": {**(options.get("labels") or {}), "file": name},
        }
        given["ttl"] = options.get("ttl") or (
            None if options.get("expires") or state.is_live else _TTL
        )
        if state.is_live and not (given["ttl"] or options.get("expires")):
            given["ttl"] = state.record.ttl  # named again, so that it starts again
        given["provenance"] = options.get("provenance") or "observed"
        change = revised(state, "offload", replaceable(state), _precis(text, len(data)), given)
        notes: dict[str, str | bytes | None] = dict.fromkeys(unused(scope))
        if f"{OFFLOADS}/{name}" in notes or name not in scope.storage.notes(OFFLOADS):
            notes[f"{OFFLOADS}/{name}"] = data
        return Plan([change], notes)

    return write(scope, plan, options)[0]


def unused(scope: Scope) -> list[str]:
    """The files whose pointer has expired or is gone."""
    if not (names := scope.storage.notes(OFFLOADS)):
        return []
    used = {
        offload_note(e.record.labels)
        for e in Index(scope).entries()
        if e.kind == OFFLOAD and e.status != "expired"
    }
    held = "".join(
        change.path for proposal in proposals.load_all(scope) for change in proposal.changes
    )
    return [
        f"{OFFLOADS}/{name}"
        for name in names
        if f"{OFFLOADS}/{name}" not in used and name not in held
    ]


def _precis(text: str, size: int) -> str:
    opening = " ".join(text.lstrip()[: 4 * _OPENING_CHARS].partition("\n")[0].split())
    opening = "".join(char if char.isprintable() else "?" for char in opening[:_OPENING_CHARS])
    counted = (
        f"{lines.count(text.count(chr(10)) + (not text.endswith(chr(10))), 'line')}, {size} bytes"
    )
    return counted if guards.judge(("text", opening)) else f"{counted}, starting: {opening}"
