"""Read the knowledge graph of the MCP memory server, and of the servers that follow it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from memctl import guards
from memctl.exchange.transfer.incoming import IncomingRecord, JsonFile, Row, if_valid
from memctl.model import values
from memctl.model.config import Limits
from memctl.model.document import Document
from memctl.model.record import default_summary

# The spellings of each key, in lower case and without underscores.
_NAME = ("name", "entityname")
_ENTITY_TYPE = ("entitytype", "nodetype")
_OBSERVATIONS = ("observations", "observation", "facts", "contents")
_FROM = ("from", "source", "fromentity", "sourceentity")
_TO = ("to", "target", "toentity", "targetentity")
_RELATION_TYPE = ("relationtype", "relationshiptype", "edgetype", "relation", "relationship")
_TEXT = ("text", "content", "observation", "value", "fact")
_ROW_TYPES = {"entity": "entity", "node": "entity", "relation": "relation", "edge": "relation"}
_LISTS = {
    "entities": "entity",
    "nodes": "entity",
    "relations": "relation",
    "relationships": "relation",
    "edges": "relation",
}


class _Entity:
    """An entity, with its observations and the relations that start at it."""

    def __init__(self, name: str, file: JsonFile, limits: Limits) -> None:
        self._name, self._file, self._limits = name, file, limits
        self._header: dict[str, Any] = {}
        self._facts: list[str] = []
        self._verbatim_facts: list[object] = []

    def add_entity(self, row: Row) -> None:
        observations = _first(row, _OBSERVATIONS) or []
        if not isinstance(observations, list):
            observations = [observations]
        self._facts += map(_observation_text, observations)
        self._verbatim_facts += row.get("observations") or ()
        entity_type = _first(row, _ENTITY_TYPE) or _own_type(row)
        self._header["kind"] = if_valid(values.slug, entity_type)
        if entity_type and self._header["kind"] != entity_type:
            self._add_fact(f"Type: {entity_type}")

    def add_relation(self, row: Row) -> None:
        relation = str(_first(row, _RELATION_TYPE) or _own_type(row) or "link")
        target = _required(row, _TO)
        self._add_fact(f"{relation} {target}")
        links = self._header.setdefault("links", {})
        links.setdefault(relation, []).append(f"entities/{target}.md")

    def record(self) -> IncomingRecord:
        source = f"{self._file.name}#{self._name}"
        summary = f"{self._name}: {'; '.join(self._facts[:20])}".removesuffix(": ")
        # A secret that is cut short would no longer be recognised.
        summary = default_summary(guards.secrets.redact(summary))
        return IncomingRecord(
            source=source,
            path=f"entities/{self._name}.md",
            document=self._document(self._facts, {"source": source, "summary": summary}),
            time=self._file.time,
            key=self._name,
            other_reading=lambda: self._document(self._verbatim_facts, {}),
        )

    def _add_fact(self, fact: str) -> None:
        self._facts.append(fact)
        self._verbatim_facts.append(fact)

    def _document(self, facts: list[Any], fields: dict[str, str]) -> Document:
        body = "\n".join([f"# {self._name}", *(f"- {fact}" for fact in facts)])
        return Document("", self._limits).changed(self._header | fields, body)


def knowledge_graph(file: JsonFile, limits: Limits) -> Iterator[IncomingRecord]:
    """Make a record of each entity."""
    entities: dict[str, _Entity] = {}
    for row_type, row in _typed_rows(file.rows):
        if row_type == "relation":
            name, add = _required(row, _FROM), _Entity.add_relation
        else:
            name, add = _required(row, _NAME), _Entity.add_entity
        add(entities.setdefault(name, _Entity(name, file, limits)), row)
    for entity in entities.values():
        yield entity.record()


def is_graph_row(row: Row) -> bool:
    row = _respelled(row)
    if isinstance(row.get("entities"), list) and "relations" in row:
        return True
    return any(map(_type_of, [row, *(member for _, member in _members(row))]))


def _typed_rows(rows: list[Row]) -> Iterator[tuple[str | None, Row]]:
    for row in map(_respelled, rows):
        row_type = _type_of(row)
        if row_type or not _LISTS.keys() & row.keys():
            yield row_type, row
        else:
            yield from _members(row)


def _members(row: Row) -> Iterator[tuple[str, Row]]:
    """Yield the entities and relations of an object that holds a whole graph."""
    for key, row_type in _LISTS.items():
        members = row.get(key)
        if isinstance(members, dict):  # by name
            members = [
                {"name": name, **one} for name, one in members.items() if isinstance(one, dict)
            ]
        if isinstance(members, list):
            yield from ((row_type, _respelled(one)) for one in members if isinstance(one, dict))


def _type_of(row: Row) -> str | None:
    """Return entity or relation. Without a `type` that says so, the other keys tell."""
    written = str(row.get("type")).strip().lower()
    if written in ("entity", "relation"):
        return written
    if _has(row, _NAME) and _has(row, _OBSERVATIONS + _ENTITY_TYPE):
        return "entity"
    if _has(row, _FROM) and _has(row, _TO) and _has(row, (*_RELATION_TYPE, "type")):
        return "relation"
    return None


def _own_type(row: Row) -> object:
    """Some servers put the type of the entity or of the relation under `type`."""
    if str(row.get("type")).strip().lower() in _ROW_TYPES:
        return None
    return row.get("type")


def _observation_text(observation: object) -> str:
    """Return the text of an observation. What else an object says follows in brackets."""
    if not isinstance(observation, dict):
        return _plain(observation)
    rest = dict(observation)
    text = next((rest.pop(key) for key in observation if key.lower() in _TEXT), None)
    details = ", ".join(f"{key}: {_plain(value)}" for key, value in rest.items())
    if text is None:
        return details
    if details:
        return f"{_plain(text)} ({details})"
    return _plain(text)


def _plain(value: object) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False)


def _respelled(row: Row) -> Row:
    return {key.lower().replace("_", "").replace("-", ""): value for key, value in row.items()}


def _has(row: Row, spellings: tuple[str, ...]) -> bool:
    return any(key in row for key in spellings)


def _first(row: Row, spellings: tuple[str, ...]) -> Any:
    return next((row[key] for key in spellings if row.get(key) is not None), None)


def _required(row: Row, spellings: tuple[str, ...]) -> str:
    value = _first(row, spellings)
    if value is None or not str(value).strip():
        raise ValueError(f"{spellings[0]} is empty")
    return str(value)
