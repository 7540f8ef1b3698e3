"""Recognise a file such as MEMORY.md that only lists the files beside it."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import unquote

_NAMES = ("memory.md", "index.md", "readme.md")
_BULLET = r"(?:[-*+]|\d+\.) +\**"
_TARGETS = (r"\[[^\]]*\]\(<?([^)>#]+)[^)]*\)", r"\[\[([^\]|#]+)[^\]]*\]\]", r"`?([\w./-]+\.md)\b")


def may_be_index(file: Path) -> bool:
    return file.name.lower() in _NAMES


def is_index(file: Path, text: str) -> bool:
    """An index has only headings and pointers. A file with any other line has facts of its own."""
    if not may_be_index(file):
        return False
    lines = [line.strip() for line in text.split("\n")]
    said = [line for line in lines if line and not re.match("#{1,6} ", line)]
    return all(_points_to_a_file(line, file.parent) for line in said)


def _points_to_a_file(line: str, folder: Path) -> bool:
    """A pointer is a list item that starts with a link. If its file is gone, it is all there is."""
    for target in _TARGETS:
        if found := re.match(_BULLET + target, line):
            name = unquote(found[1]).strip().removesuffix(".md")
            is_below = not os.path.isabs(name) and ".." not in name.split("/")
            return is_below and os.path.isfile(folder / f"{name}.md")
    return False
