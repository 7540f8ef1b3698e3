"""Read what other tools store as records. To add a JSON format, add a reader to `READERS`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from memctl.model import times, values, yamltext
from memctl.model.config import Limits
from memctl.model.document import Document
from memctl.model.errors import MemctlError
from memctl.model.names import slug_of

T = TypeVar("T")
Row = dict[str, Any]  # one JSON object
EarlierBody = tuple[datetime | None, str]

# These mean something else to other tools, or memctl would overwrite them.
_RENAMED_KEYS = ("version", "updated", "status", "turn", "cites")
_DATE_KEYS = ("updated", "modified", "updated_at", "date", "created", "created_at")
_TYPED_LINK = r"(?m)^- ([a-z_]+) \[\[([^\[\]|#]+)\]\]"
_ROWS_TO_RECOGNISE = 20


class IncomingRecord(NamedTuple):
    """A record as it was read from a source, before it has a place in a scope."""

    source: str  # a name for people
    path: str  # wished for; it may be taken, or not be a valid path
    document: Document
    time: datetime | None
    scope: str | None = None  # where the source says whose it is
    earlier: tuple[EarlierBody, ...] = ()  # oldest first
    key: str = ""  # tells it from the other records of its file
    exported_from: str | None = None  # the scope, in memctl's own export
    unfit: str | None = None  # why it is skipped
    warnings: tuple[str, ...] = ()  # what could not be read as it was meant


class JsonFile(NamedTuple):
    """The objects in one JSON or JSON Lines file."""

    name: str
    rows: list[Row]
    time: datetime
    neighbouring_rows: Callable[[], list[Row]]  # reads the other files in its folder


JsonReader = Callable[[JsonFile, Limits], Iterator[IncomingRecord]]


# Markdown


def markdown_records(
    name: str, path: str, text: str, modified: datetime, limits: Limits, split: bool = False
) -> list[IncomingRecord]:
    """Return the records of one Markdown file."""
    return [markdown(name, path, text, modified, limits)]


def markdown(name: str, path: str, text: str, modified: datetime, limits: Limits) -> IncomingRecord:
    """Read plain Markdown, a memory file of Claude Code or a basic-memory note. No line is lost."""
    try:
        document = Document(text, limits)
    except MemctlError:  # a header that is not valid YAML stays, as the start of the body
        document = Document("", limits).changed({}, text.removesuffix("\n"))
    header = _header_values(document)
    document = _with_foreign_keys_renamed(document, limits)
    found: dict[str, Any] = {
        "kind": _if_valid(values.slug, header.get("type")),
        "summary": _if_valid(values.text, header.get("description")),
        "labels": _if_valid(values.labels, header.get("tags")),
        "source": name,
    }
    if "permalink" in header:
        found["links"] = _basic_memory_links(document.body)
    fields = {key: value for key, value in found.items() if value and key not in document.items}
    return IncomingRecord(name, path, document.changed(fields), _date_in(header) or modified)


def _header_values(document: Document) -> dict[str, Any]:
    """Return the front matter by lower-case key. Keys under `metadata` count as well."""
    header: dict[str, Any] = {key.lower(): item.value for key, item in document.items.items()}
    nested = header.get("metadata")
    if isinstance(nested, dict):
        return nested | header
    return header


def _with_foreign_keys_renamed(document: Document, limits: Limits) -> Document:
    """Put `imported_` in front of each key that memctl would misread, refuse or overwrite."""
    foreign = {*_RENAMED_KEYS, *document.faults, *document.ignored}
    # In someone's notes, a date that has passed is more likely a contract's than the note's.
    if document.meta.get("expires", "never") <= times.iso(times.now()):
        foreign.add("expires")
    items = [item for key, item in document.items.items() if key in foreign]
    if not items:
        return document
    removed = {item.key: None for item in items}
    added = {f"imported_{item.key}": item.value for item in items}
    header = yamltext.update(document.header, removed | added, limits.header_depth)
    return Document(f"---\n{header}---\n{document.body}\n", limits)


def _basic_memory_links(body: str) -> dict[str, list[str]]:
    """basic-memory gives a link its type by the word in front of it."""
    links: dict[str, list[str]] = {}
    for relation, title in re.findall(_TYPED_LINK, body):
        links.setdefault(relation, []).append(f"{title}.md")
    return links


def _date_in(header: dict[str, Any]) -> datetime | None:
    for key in _DATE_KEYS:
        if time := _time(header.get(key)):
            return time
    return None


# The reference MCP memory server


def knowledge_graph(file: JsonFile, limits: Limits) -> Iterator[IncomingRecord]:
    """Make a record of each entity, with its observations and the relations that start at it."""
    bodies: dict[str, list[str]] = {}
    headers: dict[str, dict[str, Any]] = {}
    for row in file.rows:
        if _type_of(row) == "entity":
            name, add = _required_text(row, "name"), _add_entity
        else:
            name, add = _required_text(row, "from"), _add_relation
        add(row, bodies.setdefault(name, [f"# {name}"]), headers.setdefault(name, {}))
    for name, body in bodies.items():
        source = f"{file.name}#{name}"
        document = Document("", limits).changed(headers[name] | {"source": source}, "\n".join(body))
        yield IncomingRecord(source, f"entities/{name}.md", document, file.time, key=name)


def _add_entity(row: Row, body: list[str], header: dict[str, Any]) -> None:
    body += [f"- {text}" for text in row.get("observations") or ()]
    entity_type = row.get("entityType")
    header["kind"] = _if_valid(values.slug, entity_type)
    if entity_type and header["kind"] != entity_type:
        body.append(f"- Type: {entity_type}")


def _add_relation(row: Row, body: list[str], header: dict[str, Any]) -> None:
    relation, target = row["relationType"], row["to"]
    body.append(f"- {relation} {target}")
    links = header.setdefault("links", {})
    links.setdefault(str(relation), []).append(f"entities/{target}.md")


def _is_entity_or_relation(row: Row) -> bool:
    return _type_of(row) in ("entity", "relation")


def _type_of(row: Row) -> str:
    return str(row.get("type")).strip().lower()


# mem0


def mem0(file: JsonFile, limits: Limits) -> Iterator[IncomingRecord]:
    """Read the result of `get_all()`. A `history()` file beside it gives each memory its past."""
    events = [row for row in file.neighbouring_rows() if _is_mem0_event(row)]
    return _mem0_records(file.rows, events, limits)


def mem0_history(file: JsonFile, limits: Limits) -> Iterator[IncomingRecord]:
    """Read the result of `history()`.

    It names no user. Without a `get_all()` file beside it, its memories go to the caller.
    """
    ids = {row["memory_id"] for row in file.rows}
    neighbours = [row for row in file.neighbouring_rows() if _is_mem0_memory(row)]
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
            body = (_time(_event_time(event)), str(event["new_memory"]))
            bodies.setdefault(event["memory_id"], []).append(body)
    for memory in memories:
        yield _mem0_record(memory, bodies, limits)


def _mem0_record(
    memory: Row, bodies: dict[str, list[EarlierBody]], limits: Limits
) -> IncomingRecord:
    text = _required_text(memory, "memory")
    source = f"mem0:{memory['id']}"
    kind, labels = _mem0_kind_and_labels(memory)
    fields = {
        "kind": kind,
        "labels": labels or None,
        "source": source,
        "expires": _if_valid(values.time, memory.get("expiration_date")),
    }
    earlier = bodies.get(memory["id"], [])
    if earlier and earlier[-1][1] == text:
        earlier = earlier[:-1]
    scope = None
    if memory.get("user_id") is not None:
        scope = f"users/{str(memory['user_id']).strip()}"
    return IncomingRecord(
        source=source,
        path=f"topics/{slug_of(text)}.md",
        document=Document("", limits).changed(fields, text),
        time=_time(memory.get("updated_at")) or _time(memory.get("created_at")),
        scope=scope,
        earlier=tuple(earlier),
        key=source,
    )


def _mem0_kind_and_labels(memory: Row) -> tuple[str | None, dict[str, str]]:
    """All of a memory's metadata becomes labels, apart from a valid `kind`."""
    metadata = dict(memory.get("metadata") or {})
    for key in ("agent_id", "run_id", "categories"):
        if memory.get(key):
            metadata[key] = memory[key]
    kind = _if_valid(values.slug, metadata.get("kind"))
    if kind:
        del metadata["kind"]
    labels = {}
    for key, value in metadata.items():
        if not isinstance(value, str):
            value = json.dumps(value, ensure_ascii=False)
        labels[key] = value
    return kind, labels


def _is_mem0_memory(row: Row) -> bool:
    return {"id", "memory"} <= row.keys()


def _is_mem0_event(row: Row) -> bool:
    return {"memory_id", "new_memory"} <= row.keys()


def _event_time(event: Row) -> str:
    return str(event.get("updated_at") or event.get("created_at") or "")


# memctl's own export


def own_records(file: JsonFile, limits: Limits) -> Iterator[IncomingRecord]:
    """Read the records of an export. Its revisions and notes are for `import_history`."""
    for row in file.rows:
        if row["type"] != "record":
            continue
        path = str(row["path"])
        unfit = None
        if row["status"] in ("expired", "broken"):
            text, unfit = "", f"it is {row['status']}"
        else:
            text = row["text"]
        yield IncomingRecord(
            source=f"{file.name}#{path}",
            path=path,
            document=Document(text, limits),
            time=_time(row["updated"]),
            key=path,
            exported_from=str(row.get("scope")),
            unfit=unfit,
        )


def _is_own_row(row: Row) -> bool:
    return "memctl" in row


# Shared by all formats


def _required_text(row: Row, key: str) -> str:
    if row[key] is None or not str(row[key]).strip():
        raise ValueError(f"{key} is empty")
    return str(row[key])


def _if_valid(read: Callable[[Any], T], value: Any) -> T | None:
    """Return the value as `read` takes it, or None if it is empty or not valid."""
    if not value:
        return None
    try:
        return read(value)
    except ValueError:
        return None


def _time(value: Any) -> datetime | None:
    return _if_valid(lambda given: times.parse_time(values.text(given)), value)


# For each JSON format: how to recognise one of its objects, and its reader.
READERS: list[tuple[Callable[[Row], bool], JsonReader]] = [
    (_is_own_row, own_records),
    (_is_entity_or_relation, knowledge_graph),
    (_is_mem0_memory, mem0),
    (_is_mem0_event, mem0_history),
]


def reader_for(rows: list[Row]) -> JsonReader | None:
    """Return the reader for the first object that any format recognises."""
    for row in rows[:_ROWS_TO_RECOGNISE]:
        for recognises, reader in READERS:
            if recognises(row):
                return reader
    return None
