"""Records as plain text, as JSON, and on a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memctl.cli.output import Screen
from memctl.model import lines, paging
from memctl.model.hints import Command, Message
from memctl.model.record import Listing, Record

if TYPE_CHECKING:
    from memctl.recall.graph import Link


def show_record(screen: Screen, record: Record, span: str | None = None) -> None:
    """Print a record. `span` is the range of its lines that was asked for."""
    if screen.rich and record.kind != "offload" and record.matches is None:
        from memctl.cli import terminal

        facts = lines.record_facts(record) | {"updated": record.updated}
        terminal.page(lines.RECORD_HEADER, facts, record.body)
        return
    data = record.to_json() | {"notice": lines.NOTICE}
    long_notice = None
    if not screen.rich:
        long_notice = paging.long_notice(
            record, span, paging="--lines", editing=Message(Command("edit"))
        )
    if long_notice:
        data = {"long": long_notice} | data
    screen.show(data, lines.record_text(record, long_notice))


def show_listing(screen: Screen, records: Listing, *, hits: bool = False) -> None:
    if screen.json:
        found = [record.to_json() for record in records]
        screen.show({"notice": lines.NOTICE, "records": found, "held": records.held})
    elif records and screen.rich:
        from memctl.cli import terminal

        if hits:
            terminal.hits(
                lines.SEARCH_HEADER, [lines.hit_lines(hit, lines.LINES_A_HIT) for hit in records]
            )
        else:
            record_table(lines.INDEX_HEADER, records)
        if records.held:
            print(lines.held_line(records.held))
    else:
        print(lines.search_text(records) if hits else lines.listing_text(records))


def record_table(title: str, records: Sequence[Record]) -> None:
    from memctl.cli import terminal

    rows = []
    for record in records:
        group, name = record.owner
        notes = [
            f"in {name}" if group == "space" else "",
            "" if record.status == "active" else record.status,
            "" if record.provenance == "stated" else record.provenance,
            "personal" if record.personal else "",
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
    return list(dict.fromkeys(found))
