"""What other tools store, read as records. To add a JSON format, add a reader to `READERS`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from memctl.model import times, values, yamltext
from memctl.model.config import Limits
from memctl.model.document import Document
from memctl.model.errors import MemctlError
from memctl.model.names import slug_of

# These mean something else to other tools, or memctl would overwrite them.
_RENAMED = ("version", "updated", "status", "turn", "cites")
_DATE_KEYS = ("updated", "modified", "updated_at", "date", "created", "created_at")


class IncomingRecord(NamedTuple):
    source: str  # a name for people
    path: str  # wished for; it may be taken, or not be a valid path
    document: Document
    time: datetime | None
    scope: str | None = None  # where the source says whose it is
    earlier: tuple[tuple[datetime | None, str], ...] = ()  # former bodies, oldest first
    key: str = ""  # tells it from the other items of its file
    exported_from: str | None = None  # the scope, in memctl's own export
    unfit: str | None = None  # why it is skipped


class Rows(NamedTuple):
    """The objects in one JSON or JSON Lines file."""

    name: str
    rows: list[dict[str, Any]]
    time: datetime
    beside: Callable[[], list[dict[str, Any]]]  # the objects of the other files in its folder


def markdown(name: str, path: str, text: str, modified: datetime, limits: Limits) -> IncomingRecord:
    """Plain Markdown, Claude Code's memory files and basic-memory's notes. Every line is kept."""
    try:
        document = Document(text, limits)
    except MemctlError:  # a header that is not valid YAML stays, as the start of the body
        document = Document("", limits).changed({}, text.removesuffix("\n"))
    own = {key.lower(): item.value for key, item in document.items.items()}
    nested = own.get("metadata")
    own = (nested if isinstance(nested, dict) else {}) | own
    # In someone's notes, a date that has passed is more likely a contract's than the note's.
    over = ["expires"] * (document.meta.get("expires", "never") <= times.iso(times.now()))
    moved = [
        item
        for key, item in document.items.items()
        if key in (*_RENAMED, *over, *document.faults, *document.ignored)
    ]
    if moved:
        renames = {item.key: None for item in moved} | {f"imported_{i.key}": i.value for i in moved}
        header = yamltext.update(document.header, renames, limits.header_depth)
        document = Document(f"---\n{header}---\n{document.body}\n", limits)
    found = {
        "kind": _tried(values.slug, own.get("type")),
        "summary": _tried(values.text, own.get("description")),
        "labels": _tried(values.labels, own.get("tags")),
        "source": name,
    }
    if "permalink" in own:  # basic-memory types a link by the word in front of it
        links: dict[str, list[str]] = {}
        found["links"] = links
        for relation, title in re.findall(r"(?m)^- ([a-z_]+) \[\[([^\[\]|#]+)\]\]", document.body):
            links.setdefault(relation, []).append(f"{title}.md")
    fields = {key: value for key, value in found.items() if value and key not in document.items}
    dated = next(filter(None, (_time(own.get(key)) for key in _DATE_KEYS)), modified)
    return IncomingRecord(name, path, document.changed(fields), dated)


def knowledge_graph(file: Rows, limits: Limits) -> Iterator[IncomingRecord]:
    """The reference MCP memory server: a record for each entity."""
    bodies: dict[str, list[str]] = {}
    fields: dict[str, dict[str, Any]] = {}
    for row in file.rows:
        is_entity = _type_of(row) == "entity"
        name = _text(row, "name" if is_entity else "from")
        body, meta = bodies.setdefault(name, [f"# {name}"]), fields.setdefault(name, {})
        if is_entity:
            body += [f"- {text}" for text in row.get("observations") or ()]
            meta["kind"] = _tried(values.slug, row.get("entityType"))
            if row.get("entityType") and meta["kind"] != row["entityType"]:
                body.append(f"- Type: {row['entityType']}")
        else:
            body.append(f"- {row['relationType']} {row['to']}")
            meta.setdefault("links", {}).setdefault(str(row["relationType"]), []).append(
                f"entities/{row['to']}.md"
            )
    for name, body in bodies.items():
        source = f"{file.name}#{name}"
        document = Document("", limits).changed(fields[name] | {"source": source}, "\n".join(body))
        yield IncomingRecord(source, f"entities/{name}.md", document, file.time, key=name)


def mem0(file: Rows, limits: Limits) -> Iterator[IncomingRecord]:
    """`get_all()`, with what a `history()` file beside it knows of each memory's past."""
    return _mem0_items(file.rows, [row for row in file.beside() if _is_mem0_event(row)], limits)


def mem0_history(file: Rows, limits: Limits) -> Iterator[IncomingRecord]:
    """`history()` names no user: without a `get_all()` file beside it, it goes to the caller."""
    ids = {row["memory_id"] for row in file.rows}
    if known := [row for row in file.beside() if _is_mem0_memory(row)]:
        return _mem0_items([row for row in known if row["id"] in ids], file.rows, limits)
    last = {row["memory_id"]: row for row in sorted(file.rows, key=_event_order)}.values()
    present = (row for row in last if row["new_memory"] and not row.get("is_deleted"))
    memories = [
        {"id": r["memory_id"], "memory": r["new_memory"], "updated_at": r.get("updated_at")}
        for r in present
    ]
    return _mem0_items(memories, file.rows, limits)


def _mem0_items(
    memories: list[dict[str, Any]], events: list[dict[str, Any]], limits: Limits
) -> Iterator[IncomingRecord]:
    pasts: dict[str, list[tuple[datetime | None, str]]] = {}
    for event in sorted(events, key=_event_order):
        if event["new_memory"]:
            pasts.setdefault(event["memory_id"], []).append(
                (_time(_event_order(event)), str(event["new_memory"]))
            )
    for row in memories:
        text, source = _text(row, "memory"), f"mem0:{row['id']}"
        extra = dict(row.get("metadata") or {})
        extra |= {key: row[key] for key in ("agent_id", "run_id", "categories") if row.get(key)}
        kind = _tried(values.slug, extra.get("kind"))
        labels = {
            k: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)
            for k, v in extra.items()
            if not (k == "kind" and kind)
        }
        fields = {"kind": kind, "labels": labels or None, "source": source}
        fields["expires"] = _tried(values.time, row.get("expiration_date"))
        earlier = pasts.get(row["id"], [])
        yield IncomingRecord(
            source,
            f"topics/{slug_of(text)}.md",
            Document("", limits).changed(fields, text),
            _time(row.get("updated_at")) or _time(row.get("created_at")),
            None if row.get("user_id") is None else f"users/{str(row['user_id']).strip()}",
            tuple(earlier[:-1] if earlier and earlier[-1][1] == text else earlier),
            key=source,
        )


def own_records(file: Rows, limits: Limits) -> Iterator[IncomingRecord]:
    """memctl's export. Its revisions, if it has them, are not records and go in another way."""
    for row in file.rows:
        if row["type"] == "record":
            unfit = f"it is {row['status']}" if row["status"] in ("expired", "broken") else None
            yield IncomingRecord(
                f"{file.name}#{row['path']}",
                str(row["path"]),
                Document("" if unfit else row["text"], limits),
                _time(row["updated"]),
                key=str(row["path"]),
                exported_from=str(row.get("scope")),
                unfit=unfit,
            )


def _type_of(row: dict[str, Any]) -> str:
    return str(row.get("type")).strip().lower()


def _text(row: dict[str, Any], key: str) -> str:
    if row[key] is None or not str(row[key]).strip():
        raise ValueError(f"{key} is empty")
    return str(row[key])


def _is_mem0_memory(row: dict[str, Any]) -> bool:
    return {"id", "memory"} <= row.keys()


def _is_mem0_event(row: dict[str, Any]) -> bool:
    return {"memory_id", "new_memory"} <= row.keys()


def _event_order(row: dict[str, Any]) -> str:
    return str(row.get("updated_at") or row.get("created_at") or "")


def _tried(read: Callable[[Any], Any], value: Any) -> Any:
    with suppress(ValueError):
        return read(value) if value else None
    return None


def _time(value: Any) -> datetime | None:
    time: datetime | None = _tried(lambda text: times.parse_time(values.text(text)), value)
    return time


# What a file's first object looks like, and its reader.
READERS: list[
    tuple[Callable[[dict[str, Any]], bool], Callable[[Rows, Limits], Iterator[IncomingRecord]]]
] = [
    (lambda row: "memctl" in row, own_records),
    (lambda row: _type_of(row) in ("entity", "relation"), knowledge_graph),
    (_is_mem0_memory, mem0),
    (_is_mem0_event, mem0_history),
]
