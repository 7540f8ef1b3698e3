"""Records, listings and hits as plain lines, the same for the command line and for MCP."""

from __future__ import annotations

from memctl.model.lines import (
    INDEX_HEADER,
    LINES_A_HIT,
    NO_MATCH,
    NOTHING,
    NOTICE,
    draft_lines,
    fields,
    held_line,
    hit_lines,
    inert,
    manifest_line,
    one_line,
    word,
)
from memctl.model.record import Listing, Record, default_summary

RECORD_HEADER = f"Memory record ({NOTICE}):"
SEARCH_HEADER = f"Memory search ({NOTICE}):"

_ALWAYS_SHOWN = ("path", "version", "kind", "provenance")
_SHOWN_IF_SET = "personal id problem conflict stale pinned importance expires ttl turn source"


def listing_text(records: Listing) -> str:
    """Return what `list` prints."""
    found = [NOTHING]
    if records:
        found = [INDEX_HEADER, *map(_listed, records)]
    return _with_held_line(found, records.held)


def _listed(record: Record) -> str:
    return "\n".join([manifest_line(record), *draft_lines(record)])


def search_text(hits: Listing) -> str:
    """Return what `search` prints."""
    found = [NO_MATCH]
    if hits:
        found = [SEARCH_HEADER, *(hit_lines(hit, LINES_A_HIT) for hit in hits)]
    return _with_held_line(found, hits.held)


def _with_held_line(found: list[str], held: int) -> str:
    if held:
        found = [*found, held_line(held)]
    return "\n".join(found)


def written_line(record: Record, verb: str = "stored") -> str:
    """Return the line that says what a write did."""
    if record.id and record.status in ("draft", "quarantined"):
        return f"held {fields(path=record.path, status=record.status, id=record.id)}"
    if record.status == "deleted":
        return f"{verb} {fields(path=record.path)}"
    return f"{verb} {fields(path=record.path, version=record.version)}"


def similar_lines(record: Record) -> list[str]:
    """Return the lines about the records that resemble a new fact, if there are any."""
    similar = without_explanations(record).similar
    if not similar:
        return []
    return [f"Similar records ({NOTICE}):", *(hit_lines(other, 1) for other in similar)]


def without_explanations(record: Record) -> Record:
    """Return a new fact as it is printed: its similar records do not say why they were chosen."""
    if not record.similar:
        return record
    return record._replace(similar=[other._replace(explain=None) for other in record.similar])


def space_of(record: Record) -> str | None:
    """Return the name of the record's space, or None for a user's record."""
    group, name = record.owner
    if group == "space":
        return name
    return None


def record_facts(record: Record) -> dict[str, str]:
    """Return what `read` shows above the body: four facts always, and others where set."""
    shown = {}
    for key, value in _all_facts(record).items():
        if value is True:
            shown[key] = "true"
        elif value or key in _ALWAYS_SHOWN:
            shown[key] = one_line(str(value))
    return shown


def _all_facts(record: Record) -> dict[str, object]:
    facts: dict[str, object] = {
        "space": space_of(record),
        "path": record.path,
        "version": record.version or "new",
        "kind": record.kind,
        "provenance": record.provenance,
    }
    if record.status != "active":
        facts["status"] = record.status
    for key in _SHOWN_IF_SET.split():
        facts[key] = getattr(record, key)
    if record.body is not None and record.summary != default_summary(record.body):
        facts["summary"] = record.summary
    facts["quote"] = record.quote
    facts["conversation"] = record.conversation
    facts.update(_listed_facts(record))
    return facts


def _listed_facts(record: Record) -> dict[str, str]:
    """Return the facts that can have several values, each as one line of words."""
    links = []
    for relation, paths in (record.links or {}).items():
        links += [_pair(relation, path) for path in paths]
    return {
        "links": " ".join(links),
        "cites": " ".join(map(word, record.cites or ())),
        "when": " ".join(map(word, record.when or ())),
        "labels": " ".join(_pair(key, value) for key, value in record.labels.items()),
    }


def _pair(key: str, value: str) -> str:
    return f"{word(key)}={word(value)}"


def record_text(record: Record, long_notice: str | None = None) -> str:
    """Return what `read` prints. The notice stands near the top, which every agent tool shows."""
    found = [RECORD_HEADER]
    for key, value in record_facts(record).items():
        found.append(f"{key}: {value}")
        if key == "provenance" and long_notice:
            found.append(f"long: {long_notice}")
    if record.body is not None:
        found += ["body:", inert(record.body)]
    return "\n".join(found)
