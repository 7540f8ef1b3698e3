"""Cut a Markdown body into sections. A code fence or a comment is never cut."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

# With HTML on, the parser would miss a fence that directly follows a tag.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")


class Heading(NamedTuple):
    level: int
    title: str
    start: int  # the lines of the body that it takes
    end: int


class Section(NamedTuple):
    titles: tuple[str, ...]  # of its heading and those above, less the title of the whole file
    title: str  # of its own heading, if it has one
    part: int  # from 1; a section that is too large has several
    body: str  # the headings above it, its own, and then its text
    text: str


def blocks(text: str) -> list[Token]:
    return _PARSER.parse(text)


def sections(body: str, most_bytes: int, header_lines: int = 0) -> Iterator[Section]:
    """Yield the text under each heading. The first `header_lines` lines are not Markdown."""
    lines = body.split("\n")
    tokens = blocks("\n".join([""] * header_lines + lines[header_lines:]))
    joined = _lines_that_continue(tokens, lines)
    headings = [Heading(0, "", 0, 0), *_headings(tokens, joined)]
    file_title = next((one for one in headings[1:2] if one.level == 1), None)
    chain: list[Heading] = []
    for heading, following in pairwise([*headings, Heading(0, "", len(lines), len(lines))]):
        chain = [*(above for above in chain if 0 < above.level < heading.level), heading]
        span = range(heading.end, following.start)
        is_empty = not any(lines[number].strip() for number in span)
        if is_empty and (following.level > heading.level or not heading.level):
            continue  # the sections below it have its heading
        context = "\n\n".join("\n".join(lines[one.start : one.end]) for one in chain)
        titles = _titles(chain, file_title)
        room = most_bytes - _size(context) - 1
        for part, text in enumerate(_parts(lines, span, joined, room), 1):
            yield Section(titles, heading.title, part, f"{context}\n\n{text}".strip("\n"), text)


def _titles(chain: list[Heading], file_title: Heading | None) -> tuple[str, ...]:
    return tuple(one.title for one in chain if one.level and one != file_title)


def _headings(tokens: list[Token], joined: set[int]) -> Iterator[Heading]:
    for token, content in pairwise(tokens):
        is_heading = token.type == "heading_open" and token.level == 0
        if is_heading and token.map and token.map[0] not in joined:
            yield Heading(int(token.tag[1]), " ".join(content.content.split()), *token.map)


def _lines_that_continue(tokens: list[Token], lines: list[str]) -> set[int]:
    """Return the lines that belong to the same fence or comment as the line before."""
    joined: set[int] = set()
    for token in tokens:
        if token.type == "fence" and token.map:
            joined.update(range(token.map[0] + 1, token.map[1]))
    opened = None
    for number, line in enumerate(lines):
        if opened is None and number not in joined and re.match(" *<!--", line):
            opened = number
        if opened is not None and "-->" in line:
            joined.update(range(opened + 1, number + 1))
            opened = None
    return joined


def _parts(lines: list[str], span: range, joined: set[int], room: int) -> Iterator[str]:
    """Fill each part with as many whole pieces as it has room for."""
    part: list[str] = []
    used = 0
    for piece in _pieces(lines, span, joined, room):
        if used + _size(piece) > room and piece.strip() and any(map(str.strip, part)):
            yield "\n".join(part).strip("\n")
            part, used = [], 0
        part.append(piece)
        used += _size(piece)
    yield "\n".join(part).strip("\n")


def _pieces(lines: list[str], span: range, joined: set[int], room: int) -> Iterator[str]:
    """Yield paragraphs. One that is too large, such as a long list, is yielded line by line."""
    starts = [at for at in span[1:] if at not in joined and not lines[at - 1].strip()]
    for start, end in pairwise([span.start, *starts, span.stop]):
        cuts = []
        if _size("\n".join(lines[start:end])) > room:
            cuts = [at for at in range(start + 1, end) if at not in joined]
        for first, last in pairwise([start, *cuts, end]):
            yield "\n".join(lines[first:last])


def _size(text: str) -> int:
    """Return the bytes of a text with its line end."""
    return len(text.encode(errors="replace")) + 1
