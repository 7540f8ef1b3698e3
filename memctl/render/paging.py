"""Tell an agent that its tool may cut a long record, and how to read the record in parts."""

from __future__ import annotations

import re

from memctl.model import lines
from memctl.model.record import OFFLOAD, Record
from memctl.render.records import record_text

# Just under the smallest limits of the agent tools, which docs/mcp.md lists.
MOST_BYTES = 8000
MOST_LINES = 250
_SMALLEST_PAGE_BYTES = 2000
_NAMED_PAGES = 10


def long_notice(record: Record, span: str | None, *, paging: str, editing: str) -> str | None:
    """Return the notice for a record whose text an agent tool may cut, or None if it is short.

    `span` is the range of lines that was asked for. `paging` names the argument that takes such a
    range, and `editing` the command that changes part of a record.
    """
    if not record.body:
        return None
    text = record_text(record)
    if lines.size(text) <= MOST_BYTES and text.count("\n") < MOST_LINES:
        return None
    rows = lines.inert(record.body).removesuffix("\n").split("\n")
    heading = record_text(record._replace(body=""))
    pages = _pages(rows, _line_numbers(record, span, len(rows)), heading)
    named = ", ".join(pages[:_NAMED_PAGES])
    if len(pages) > _NAMED_PAGES:
        named += " and so on"
    notice = (
        f"{lines.count(len(rows), 'line')}, {lines.size(*rows) - 1} bytes. Your tool may cut this "
        f"output. To see all of it, ask again with {paging} set to each of {named}."
    )
    if any(lines.size(heading, row) > MOST_BYTES for row in rows):
        notice += " One line is too long for a page; grep shows the text around a word in it."
    if record.kind != OFFLOAD:
        notice += f" Change it with {editing}: a put after a cut view drops what you did not see."
    return notice


def _line_numbers(record: Record, span: str | None, count: int) -> list[int]:
    """Return the number that each shown line has in the whole text."""
    if record.matches:
        return [match.line for match in record.matches]
    first = 1
    if start := re.match(r"\s*([0-9]+)", span or ""):
        first = int(start[1])
    return list(range(first, first + count))


def _pages(rows: list[str], numbers: list[int], heading: str) -> list[str]:
    """Split the rows into ranges, each of which fits below the heading."""
    most_bytes = max(MOST_BYTES - lines.size(heading), _SMALLEST_PAGE_BYTES)
    most_rows = MOST_LINES - heading.count("\n") - 1
    pages: list[list[int]] = [[]]
    used = 0
    for number, row in zip(numbers, rows, strict=False):
        is_full = used + lines.size(row) > most_bytes or len(pages[-1]) == most_rows
        if is_full and pages[-1]:
            pages.append([])
            used = 0
        pages[-1].append(number)
        used += lines.size(row)
    return [f"{page[0]}:{page[-1]}" for page in pages]
