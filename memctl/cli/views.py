"""Records as plain text, as JSON, and on a terminal."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

from memctl.cli.output import Screen
from memctl.model import lines
from memctl.model.hints import Command
from memctl.model.record import Listing, Record
from memctl.render import paging
from memctl.render.records import (
    RECORD_HEADER,
    SEARCH_HEADER,
    listing_text,
    record_facts,
    record_text,
    search_text,
    space_of,
)

if TYPE_CHECKING:
    from memctl.api import Link

Brief = Annotated[bool, Option("--brief", help="Text first, dated, and little else.")]


def show_record(screen: Screen, record: Record, span: str | None = None) -> None:
    """Print a record. `span` is the range of its lines that was asked for."""
    if screen.rich and record.kind != "offload" and record.matches is None:
        from memctl.cli import terminal

        facts = record_facts(record) | {"updated": record.updated}
        terminal.page(RECORD_HEADER, facts, record.body)
        return
    data, long_notice = _record_data(screen, record, span)
    screen.show(data, record_text(record, long_notice))


def _record_data(
    screen: Screen, record: Record, span: str | None
) -> tuple[dict[str, object], str | None]:
    """Return a record's JSON, and the notice that it is long if it needs one."""
    data = record.to_json() | {"notice": lines.NOTICE}
    long_notice = None
    if not screen.rich:
        long_notice = paging.long_notice(
            record, span, paging="--lines", editing=str(Command("edit"))
        )
    if long_notice:
        data = {"long": long_notice} | data
    return data, long_notice


def show_records(screen: Screen, records: list[Record], span: str | None) -> None:
    """Print several records, each as `show_record` does."""
    if screen.json:
        found = [_record_data(screen, record, span)[0] for record in records]
        screen.show({"notice": lines.NOTICE, "records": found})
        return
    for number, record in enumerate(records):
        if number:
            print()
        show_record(screen, _unmistakable(record), span)


def _unmistakable(record: Record) -> Record:
    """Put a body behind a margin if a part of it could pass for the start of the next record."""
    if record.body and re.search(r"(?im)^\W*(memory\s+record\b|body:\s*$)", record.body):
        return record._replace(body=lines.quoted(record.body))
    return record


def show_listing(screen: Screen, records: Listing) -> None:
    """Print the result of `list`."""
    if screen.json:
        screen.show(_as_json(records))
    elif records and screen.rich:
        from memctl.cli import terminal

        rows = [
            (one.draft_summary or one.summary, one.path, _kind_cell(one), one.version or "new")
            for one in records
        ]
        terminal.table(lines.INDEX_HEADER, ("summary", "path", "kind", "version"), rows)
        _show_held_count(records)
    else:
        print(listing_text(records))


def show_hits(screen: Screen, hits: Listing) -> None:
    """Print the result of `search`."""
    if screen.json:
        screen.show(_as_json(hits))
    elif hits and screen.rich:
        from memctl.cli import terminal

        terminal.hits(SEARCH_HEADER, [(hit, _kind_cell(hit)) for hit in hits])
        _show_held_count(hits)
    else:
        print(search_text(hits))


def show_brief(screen: Screen, records: Listing) -> None:
    """Print the result of a brief `list` or `search`, which is the same on a terminal."""
    from memctl.model import briefs

    found = [briefs.to_json(record) for record in records]
    screen.show({"notice": lines.NOTICE, "records": found, "held": records.held}, str(records))


def _as_json(records: Listing) -> dict[str, object]:
    found = [record.to_json() for record in records]
    return {"notice": lines.NOTICE, "records": found, "held": records.held}


def _show_held_count(records: Listing) -> None:
    if records.held:
        print(lines.held_line(records.held))


def _kind_cell(record: Record) -> str:
    """Return a record's kind, followed by whatever is unusual about it."""
    notes = [record.kind]
    if space := space_of(record):
        notes.append(f"in {space}")
    if record.status != "active":
        notes.append(record.status)
    if record.provenance != "stated":
        notes.append(record.provenance)
    notes += [mark for mark in ("personal", "pinned", "stale") if getattr(record, mark)]
    if record.conflict:
        notes.append(record.conflict)
    return ", ".join(filter(None, notes))


def with_reason(line: str, reason: str | None) -> str:
    """Add the reason to a line of fields, if there is one. It goes last, as it is not quoted."""
    if not reason:
        return line
    return f"{line} reason={lines.one_line(reason)}"


def mermaid(links: Sequence["Link"]) -> list[str]:
    """Return the links as the lines of a Mermaid graph. A dangling link is dotted."""
    nodes: dict[str, str] = {}
    edges = []
    for source, target, kind, status, _ in links:
        for path in (source, target):
            nodes.setdefault(path, f"n{len(nodes)}")
        arrow = "-->"
        if status == "dangling":
            arrow = "-.->"
        if kind not in ("wiki", "markdown"):
            arrow += f'|"{_mermaid_label(kind)}"|'
        edges.append(f"  {nodes[source]} {arrow} {nodes[target]}")
    boxes = [f'  {node}["{_mermaid_label(path)}"]' for path, node in nodes.items()]
    return ["graph LR", *boxes, *dict.fromkeys(edges)]


def _mermaid_label(text: str) -> str:
    """Put an entity in the place of whatever Mermaid could read as syntax."""
    return re.sub(r"[^\w ./-]", lambda found: f"#{ord(found[0])};", text)
