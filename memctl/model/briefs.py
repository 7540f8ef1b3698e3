"""The brief forms of a record: its text under a short heading, and little else."""

from collections.abc import Sequence

from memctl.model import lines
from memctl.model.record import Listing, Record

HEADER = f"Memory ({lines.NOTICE}):"

_JSON_FIELDS = (
    "path",
    "updated",
    "summary",
    "provenance",
    "stale",
    "conflict",
    "status",
    "personal",
    "explain",
)
_DEFAULTS = (("provenance", "stated"), ("status", "active"))


def heading(record: Record, *, with_version: bool = False, unseen: Sequence[str] = ()) -> str:
    """Return the path and the date, and then only what is not the default.

    `unseen` has facts about the parts of the record that are not shown with the heading.
    """
    facts = [record.updated[:10]]
    if record.provenance != "stated":
        facts.append(record.provenance)
    facts += unseen
    if record.stale:
        facts.append("stale")
    if record.conflict:
        facts.append("merge conflict")
    if record.status != "active":
        facts.append(record.status)
    group, name = record.owner
    if group == "space":
        facts.append(lines.fields(space=name))
    if record.personal:
        facts.append("personal")
    if with_version:
        facts.append(lines.fields(version=record.version))
    return lines.confined(f"{lines.word(record.path)} ({', '.join(filter(None, facts))})")


def whole(record: Record) -> str:
    """Return the heading with all of the body: in the same line, or quoted below it."""
    body = (record.body or "").strip("\n") or record.summary
    if "\n" in body:
        return f"- {heading(record)}\n{lines.quoted(body)}"
    return f"- {heading(record)}: {lines.confined(lines.inert(body))}"


def line(record: Record, *, with_version: bool = False) -> str:
    """Return the heading with the summary."""
    summary = lines.confined(lines.short_summary(record))
    unseen = [f"partly {label}" for label in _bullet_labels(record) if f"{label}: " not in summary]
    return f"- {heading(record, with_version=with_version, unseen=unseen)}: {summary}"


def _bullet_labels(record: Record) -> list[str]:
    """Return the labels by which single bullets say that the user did not state them."""
    body = (record.body or "").lower()
    labels = [label for label in ("observed", "derived") if label != record.provenance]
    return [label for label in labels if any(f"{mark} {label}: " in body for mark in "-*+")]


def hit(record: Record, most: int, *, with_version: bool = False) -> str:
    """Return the heading with the lines that match best. Each keeps a label that it has."""
    best = [lines.one_line(match.text) for match in lines.best_lines(record, most)]
    if not best:
        return line(record, with_version=with_version)
    opening = f"- {heading(record, with_version=with_version)}"
    if len(best) == 1:
        return f"{opening}: {lines.confined(best[0])}"
    return opening + "\n" + lines.quoted("\n".join(best))


class BriefListing(Listing):
    """The result of a brief `list` or `search`. As a string, it is what the command prints."""

    def __init__(self, records: Listing, rows: list[str], if_empty: str) -> None:
        super().__init__(records)
        self.held = records.held
        found = [if_empty]
        if records:
            found = [HEADER, *rows]
        if records.held:
            found.append(lines.held_line(records.held))
        self.text = "\n".join(found)

    def __str__(self) -> str:
        return self.text


def listing(records: Listing) -> BriefListing:
    return BriefListing(records, [line(record) for record in records], lines.NOTHING)


def hits(records: Listing) -> BriefListing:
    """Return the hits of a search in their brief form.

    Each hit keeps its version, since a correction needs it.
    """
    rows = []
    for record in records:
        rows += [hit(record, lines.LINES_A_HIT, with_version=True), *lines.why_lines(record)]
    return BriefListing(records, rows, lines.NO_MATCH)


def to_json(record: Record) -> dict[str, object]:
    """Return the fields that a brief listing or search has as JSON. Defaults are left out."""
    is_hit = record.score is not None
    found = record.to_json()
    kept = {key: found[key] for key in _JSON_FIELDS if found.get(key)}
    kept = {key: value for key, value in kept.items() if (key, value) not in _DEFAULTS}
    group, name = record.owner
    if group == "space":
        kept["space"] = name
    if is_hit:
        kept["version"] = record.version
        kept["lines"] = [match.text for match in lines.best_lines(record, lines.LINES_A_HIT)]
    return kept
