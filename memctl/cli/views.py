"""Records as plain text, as JSON, and on a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memctl.cli.output import Screen
from memctl.model import lines
from memctl.model.record import Listing, Record, default_summary

if TYPE_CHECKING:
    from memctl.recall.graph import Link

RECORD_HEADER = f"Memory record ({lines.NOTICE}):"
_SHOWN = (
    "id",
    "problem",
    "conflict",
    "stale",
    "pinned",
    "importance",
    "expires",
    "ttl",
    "turn",
    "source",
)


def show_record(screen: Screen, record: Record) -> None:
    facts = {"path": record.path, "version": record.version or "new"}
    if record.owner[0] == "space":
        facts = {"space": record.owner[1]} | facts
    facts |= {"kind": record.kind, "provenance": record.provenance}
    more: dict[str, object] = {"status": None if record.status == "active" else record.status}
    more |= {key: getattr(record, key) for key in _SHOWN}
    if record.body is not None and record.summary != default_summary(record.body):
        more["summary"] = record.summary
    typed = ((relation, path) for relation, paths in (record.links or {}).items() for path in paths)
    more["links"] = " ".join(
        f"{lines.word(relation)}={lines.word(path)}" for relation, path in typed
    )
    more["cites"] = " ".join(map(lines.word, record.cites or ()))
    more["labels"] = " ".join(f"{lines.word(k)}={lines.word(v)}" for k, v in record.labels.items())
    facts |= {key: "true" if value is True else str(value) for key, value in more.items() if value}
    facts = {key: lines.one_line(value) for key, value in facts.items()}
    if screen.rich:
        from memctl.cli import terminal

        terminal.page(RECORD_HEADER, facts | {"updated": record.updated}, record.body)
        return
    body = [] if record.body is None else ["body:", lines.inert(record.body)]
    text = [RECORD_HEADER, *(f"{key}: {value}" for key, value in facts.items()), *body]
    screen.show(record.to_json() | {"notice": lines.NOTICE}, *text)


def show_listing(screen: Screen, records: Listing) -> None:
    if screen.json:
        found = [record.to_json() for record in records]
        screen.show({"notice": lines.NOTICE, "records": found, "held": records.held})
        return
    if not records:
        print(lines.NOTHING)
    elif screen.rich:
        record_table(lines.INDEX_HEADER, records)
    else:
        print("\n".join([lines.INDEX_HEADER, *map(lines.manifest_line, records)]))
    if records.held:
        print(lines.held_line(records.held))


def record_table(title: str, records: Sequence[Record]) -> None:
    from memctl.cli import terminal

    rows = []
    for record in records:
        group, name = record.owner
        notes = [
            f"in {name}" if group == "space" else "",
            "" if record.status == "active" else record.status,
            "" if record.provenance == "stated" else record.provenance,
            "pinned" if record.pinned else "",
            "stale" if record.stale else "",
            record.conflict or "",
        ]
        kind = ", ".join(filter(None, [record.kind, *notes]))
        rows.append((record.path, record.version or "new", kind, record.summary))
    terminal.table(title, ("path", "version", "kind", "summary"), rows)


def mermaid(links: Sequence["Link"]) -> list[str]:
    def label(text: str) -> str:  # an entity stands for whatever Mermaid could read as syntax
        return "".join(c if c.isalnum() or c in " ./_-" else f"#{ord(c)};" for c in text)

    paths = dict.fromkeys(path for link in links for path in link[:2])
    nodes = {path: f"n{number}" for number, path in enumerate(paths)}
    found = ["graph LR", *(f'  {node}["{label(path)}"]' for path, node in nodes.items())]
    for source, target, kind, status, _ in links:
        arrow = "-.->" if status == "dangling" else "-->"
        named = "" if kind in ("wiki", "markdown") else f'|"{label(kind)}"|'
        found.append(f"  {nodes[source]} {arrow}{named} {nodes[target]}")
    return found
