"""Read what mem0's `get_all()` and `history()` return."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from memctl.exchange.transfer.incoming import (
    EarlierBody,
    IncomingRecord,
    JsonFile,
    Row,
    if_valid,
    required_text,
    time_of,
)
from memctl.model import values
from memctl.model.config import Limits
from memctl.model.document import Document
from memctl.model.names import slug_of

_SPEAKER_KEYS = ("attributed_to", "role", "actor_id")
_PROVENANCE_BY_SPEAKER = {
    "assistant": "derived",
    "agent": "derived",
    "ai": "derived",
    "model": "derived",
    "system": "derived",
    "tool": "observed",
}


def mem0(file: JsonFile, limits: Limits) -> Iterator[IncomingRecord]:
    """Read the result of `get_all()`. A `history()` file beside it gives each memory its past."""
    events = [row for row in file.neighbouring_rows() if is_event(row)]
    return _mem0_records(file.rows, events, limits)


def mem0_history(file: JsonFile, limits: Limits) -> Iterator[IncomingRecord]:
    """Read the result of `history()`.

    It names no user. Without a `get_all()` file beside it, its memories go to the caller.
    """
    ids = {row["memory_id"] for row in file.rows}
    neighbours = [row for row in file.neighbouring_rows() if is_memory(row)]
    if neighbours:
        memories = [row for row in neighbours if row["id"] in ids]
    else:
        memories = _memories_after(file.rows)
    return _mem0_records(memories, file.rows, limits)


def _memories_after(events: list[Row]) -> list[Row]:
    """Return the memories that stand after these events, as `get_all()` would."""
    last_events = {event["memory_id"]: event for event in sorted(events, key=_event_time)}
    memories = []
    for memory_id, event in last_events.items():
        text = event["new_memory"]
        if text and not event.get("is_deleted"):
            memories.append(
                {"id": memory_id, "memory": text, "updated_at": event.get("updated_at")}
            )
    return memories


def _mem0_records(
    memories: list[Row], events: list[Row], limits: Limits
) -> Iterator[IncomingRecord]:
    bodies: dict[str, list[EarlierBody]] = {}
    for event in sorted(events, key=_event_time):
        if event["new_memory"]:
            body = (time_of(_event_time(event)), str(event["new_memory"]))
            bodies.setdefault(event["memory_id"], []).append(body)
    for memory in memories:
        yield _mem0_record(memory, bodies, limits)


def _mem0_record(
    memory: Row, bodies: dict[str, list[EarlierBody]], limits: Limits
) -> IncomingRecord:
    text = required_text(memory, "memory")
    source = f"mem0:{memory['id']}"
    kind, labels = _mem0_kind_and_labels(memory)
    fields = {
        "kind": kind,
        "labels": labels or None,
        "source": source,
        "expires": if_valid(values.time, memory.get("expiration_date")),
    }
    unattributed = Document("", limits).changed(fields, text)
    earlier = bodies.get(memory["id"], [])
    if earlier and earlier[-1][1] == text:
        earlier = earlier[:-1]
    scope = None
    if memory.get("user_id") is not None:
        scope = f"users/{str(memory['user_id']).strip()}"
    return IncomingRecord(
        source=source,
        path=f"topics/{slug_of(text)}.md",
        document=_with_speaker(unattributed, memory),
        time=time_of(memory.get("updated_at")) or time_of(memory.get("created_at")),
        scope=scope,
        earlier=tuple(earlier),
        key=source,
        other_reading=lambda: unattributed,
    )


def _with_speaker(document: Document, memory: Row) -> Document:
    """Keep who said it. Only the words of the user count as stated."""
    given = {**(memory.get("metadata") or {}), **{k: v for k, v in memory.items() if v}}
    labels = dict(document.meta.get("labels", {}))
    fields: dict[str, Any] = {}
    for key in _SPEAKER_KEYS:
        speaker = str(given.get(key) or "user").strip()
        if speaker.lower() != "user":
            labels[key] = speaker
    speaker = str(given.get("attributed_to") or given.get("role")).strip().lower()
    if speaker in _PROVENANCE_BY_SPEAKER:
        fields["provenance"] = _PROVENANCE_BY_SPEAKER[speaker]
    return document.changed(fields | {"labels": labels or None})


def _mem0_kind_and_labels(memory: Row) -> tuple[str | None, dict[str, str]]:
    """All of a memory's metadata becomes labels, apart from a valid `kind`."""
    metadata = dict(memory.get("metadata") or {})
    for key in ("agent_id", "run_id", "categories"):
        if memory.get(key):
            metadata[key] = memory[key]
    kind = if_valid(values.slug, metadata.get("kind"))
    if kind:
        del metadata["kind"]
    labels = {}
    for key, value in metadata.items():
        if not isinstance(value, str):
            value = json.dumps(value, ensure_ascii=False)
        labels[key] = value
    return kind, labels


def is_memory(row: Row) -> bool:
    return {"id", "memory"} <= row.keys()


def is_event(row: Row) -> bool:
    return {"memory_id", "new_memory"} <= row.keys()


def _event_time(event: Row) -> str:
    return str(event.get("updated_at") or event.get("created_at") or "")
