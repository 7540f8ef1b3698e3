"""What logs and tasks keep in a body: dated entries, their summaries, and checkboxes."""

import re
from datetime import datetime
from typing import NamedTuple

from memctl.model import times
from memctl.model.markdown import fenced_lines

_PINNED = "[pinned] "
_LABEL = r"(?P<label>(?:stated|observed|derived): )?"
_ENTRY = rf"- {_LABEL}(?P<date>\d{{4}}-\d\d-\d\d)T[\d:]{{8}}Z (?P<pin>\[pinned\] )?"
_SUMMARY = r"- (?:derived: )?Summary of \S+ to \S+ \("
_CHECKBOX = r"\s*[-*+] \[(?P<tick>[ xX])\] +(?P<text>.*\S)"
_IDENTIFIER = r"(?<![\w/.#:-])[#~./]{0,3}\w(?:[\w./:#@-]{0,200}\w)?"
_TELLING = r"\d|\w[/_]\w|\w\w\.[a-z]|[a-z][A-Z]|^[A-Z]{5}|^[~.]*/"


class Block(NamedTuple):
    """A line, with the indented ones that follow it."""

    kind: str  # entry, pinned, summary, bullet or other
    text: str
    date: str = "undated"
    said: str = ""  # without the date


class Item(NamedTuple):
    number: int
    done: bool
    text: str
    line: int
    path: str = ""  # of its task, where that is known


def entry(text: str, time: datetime, *, pinned: bool) -> str:
    """Further lines are indented, so that they stay part of the entry."""
    opening = re.match(rf"(?:[-*+] +)?{_LABEL}", text)
    assert opening
    said = text[opening.end() :].strip("\n").replace("\n", "\n  ")
    if pinned:
        said = _PINNED + said
    return f"- {opening['label'] or ''}{times.iso(time)} {said}"


def blocks(body: str) -> list[Block]:
    found = []
    for text in re.split(r"\n(?!  )", body):
        if dated := re.match(_ENTRY, text):
            said = (dated["label"] or "") + text[dated.end() :]
            stays = dated["pin"] or items(text)  # a checkbox keeps its place, and so its number
            found.append(Block("pinned" if stays else "entry", text, dated["date"], said))
        elif re.match(_SUMMARY, text):
            found.append(Block("summary", text))
        else:
            plain = text.startswith("- ") and not items(text)
            found.append(Block("bullet" if plain else "other", text, said=text[2:]))
    return found


def items(body: str) -> list[Item]:
    """Return the checkboxes that are outside code fences."""
    if "] " not in body:
        return []
    found: list[Item] = []
    for line_number, (line, is_code) in enumerate(fenced_lines(body), 1):
        if not is_code and (box := re.match(_CHECKBOX, line)):
            found.append(Item(len(found) + 1, box["tick"] != " ", box["text"], line_number))
    return found


def next_item(body: str) -> Item | None:
    return next((item for item in items(body) if not item.done), None)


def identifiers(text: str) -> list[str]:
    """Order numbers, paths, error codes and the like: what cannot be put in other words."""
    words = dict.fromkeys(re.findall(_IDENTIFIER, text))
    return [word for word in words if len(word) > 2 and re.search(_TELLING, word)]
