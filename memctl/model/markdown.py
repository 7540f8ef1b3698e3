"""The little of a body's Markdown structure that search and links need."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_WINDOW = 1000  # characters; a longer line is searched in parts


class Passage(NamedTuple):
    line: int  # in the body, from 1
    text: str
    under: tuple[int, ...]  # the passages that head it: headings, and a table's first row


def fenced_lines(body: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a code fence."""
    fence = ""
    for line in body.split("\n"):
        bare = line.strip()
        inside = bool(fence)
        if fence and bare.startswith(fence) and not bare.strip(fence[0]):
            fence = ""
        elif not fence and bare[:1] in "`~" and (opening := re.match(r"`{3,}(?!.*`)|~{3,}", bare)):
            fence = opening[0]
        yield line, inside or bool(fence)


def passages(body: str) -> list[Passage]:
    """Return the lines that have words, each with the headings and table header above it."""
    found: list[Passage] = []
    headings: dict[int, int] = {}  # level -> passage
    table: tuple[int, ...] = ()
    for number, (line, is_code) in enumerate(fenced_lines(body), 1):
        bare = line.strip()
        if not bare.startswith("|"):
            table = ()
        if _is_only_markup(bare, is_code):
            continue
        level = _heading_level(bare, is_code)
        if level:
            headings = _higher_than(level, headings)
        first, under = len(found), (*headings.values(), *table)
        found += [Passage(number, part, under) for part in _windows(line)]
        if level:
            headings[level] = first
        elif bare[0] == "|" and not (table or is_code):
            table = (first,)
    return found


def _higher_than(level: int, headings: dict[int, int]) -> dict[int, int]:
    """Return the headings that a new one of this level still stands under."""
    return {above: passage for above, passage in headings.items() if above < level}


def _is_only_markup(line: str, is_code: bool) -> bool:
    """Whether the line is empty, a rule, a table's separator or the edge of a fence."""
    if not line.strip("-=*_|:`~ "):
        return True
    return is_code and re.fullmatch(r"(```|~~~)+\w*", line) is not None


def _heading_level(line: str, is_code: bool) -> int:
    """Return 0 for a line that is no heading."""
    if is_code or line[0] != "#":
        return 0
    marks = re.match("#{1,6}(?= )", line)
    return len(marks[0]) if marks else 0


def _windows(line: str) -> list[str]:
    if len(line) <= _WINDOW:
        return [line]
    return re.findall(rf".{{1,{_WINDOW}}}(?: |$)|.{{{_WINDOW}}}", line)
