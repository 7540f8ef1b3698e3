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
    found: list[Passage] = []
    headings: dict[int, int] = {}  # level -> passage
    table: tuple[int, ...] = ()
    for number, (line, is_code) in enumerate(fenced_lines(body), 1):
        bare = line.strip()
        table = table if bare.startswith("|") else ()
        if not bare.strip("-=*_|:`~ ") or (is_code and re.fullmatch(r"(```|~~~)+\w*", bare)):
            continue
        marks = None if is_code or bare[0] != "#" else re.match("#{1,6}(?= )", bare)
        if marks:
            headings = {level: at for level, at in headings.items() if level < len(marks[0])}
        first, under = len(found), (*headings.values(), *table)
        parts = (
            [line]
            if len(line) <= _WINDOW
            else re.findall(rf".{{1,{_WINDOW}}}(?: |$)|.{{{_WINDOW}}}", line)
        )
        found += [Passage(number, part, under) for part in parts]
        if marks:
            headings[len(marks[0])] = first
        elif bare[0] == "|" and not (table or is_code):
            table = (first,)
    return found
