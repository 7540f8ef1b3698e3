"""Cut a Markdown body into sections. A code fence or a comment is never cut."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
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
    headings: tuple[tuple[Heading, str], ...]  # those that its body starts with, and their lines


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
        written = _with_lines(chain, lines)
        context = "\n\n".join(dict(written).values())
        titles = _titles(chain, file_title)
        room = most_bytes - _size(context) - 1
        for part, text in enumerate(_parts(lines, span, joined, room), 1):
            whole = f"{context}\n\n{text}".strip("\n")
            yield Section(titles, heading.title, part, whole, text, written)


def _with_lines(chain: list[Heading], lines: list[str]) -> tuple[tuple[Heading, str], ...]:
    return tuple((one, "\n".join(lines[one.start : one.end])) for one in chain)


def without_idle_ones(
    found: list[Section], is_idle: Callable[[Section], bool], most_bytes: int
) -> list[Section]:
    """Give the lines of each idle section to the one before it, or at the start to the next.

    An idle section stays by itself only if its neighbour has no room.
    """
    kept: list[Section] = []
    last_is_idle = False
    for number, section in enumerate(found):
        idle = is_idle(section)
        if kept and (idle or last_is_idle):
            body = _continued(kept[-1].body, found[number - 1], section)
            if _size(body) <= most_bytes:
                taker = kept[-1] if idle else section
                kept[-1] = taker._replace(body=body)
                last_is_idle = last_is_idle and idle
                continue
        kept.append(section)
        last_is_idle = idle
    return kept


def _continued(body: str, before: Section, section: Section) -> str:
    """Add a section to a body that ends with the one before it. No heading is repeated."""
    headings = [lines for one, lines in section.headings if (one, lines) not in before.headings]
    return "\n\n".join(filter(None, [body, *headings, section.text]))


def distinct_names(found: list[Section]) -> list[tuple[str, ...]]:
    """Return each section's title, with as many of those above as tell it from the others."""
    tops = {one for section in found for one, _ in section.headings if one.level == 1}
    chains = [section.titles for section in found]
    if len(tops) > 1:  # the first of them is then no title of the whole file
        chains = [_all_titles(section) for section in found]
    endings = Counter(
        _folded(chain[start:]) for chain in set(chains) for start in range(len(chain))
    )
    return [_shortest_ending(chain, endings) for chain in chains]


def _all_titles(section: Section) -> tuple[str, ...]:
    return tuple(one.title for one, _ in section.headings if one.level)


def _shortest_ending(chain: tuple[str, ...], endings: Counter[str]) -> tuple[str, ...]:
    for length in range(1, len(chain)):
        if endings[_folded(chain[-length:])] == 1:
            return chain[-length:]
    return chain


def _folded(titles: tuple[str, ...]) -> str:
    return "\n".join(titles).casefold()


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
