"""The shape of a guard rule, and the scan that applies a table of them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Rule(NamedTuple):
    """A pattern is compiled and run only if the lower-cased text has one of its `triggers`.

    Patterns bound or anchor every repeat, so that matching time is linear in the input.
    The group `value`, if there is one, is the part to redact.
    """

    name: str
    triggers: str  # separated by |
    pattern: str
    confirm: Callable[[re.Match[str]], object] = bool


class Finding(NamedTuple):
    start: int
    end: int
    rule: str


def scan(text: str, rules: Iterable[Rule]) -> list[Finding]:
    """Every match, in order of position in `text`."""
    visible = text if text.isascii() else "".join(map(_Visible().__getitem__, text))
    lowered = visible.lower()
    found = []
    for rule in rules:
        if not any(map(lowered.__contains__, rule.triggers.split("|"))):
            continue
        for match in re.finditer(rule.pattern, visible):
            if rule.confirm(match):
                start, end = match.span(match.re.groupindex.get("value", 0))
                found.append(Finding(start, end, rule.name))
    if found and len(visible) != len(text):
        table = _Visible()
        origin = [position for position, char in enumerate(text) if table[char]]
        found = [Finding(origin[start], origin[end - 1] + 1, name) for start, end, name in found]
    return sorted(found, key=lambda finding: finding.start)


class _Visible(dict[str, str]):
    """Maps a character to what a reader takes it for: nothing, or one plain character."""

    def __missing__(self, char: str) -> str:
        plain = unicodedata.normalize("NFKC", char)
        if unicodedata.category(char) == "Cf" or re.match("[\u034f\u3164\ufe00-\ufe0f]", char):
            plain = ""
        self[char] = plain = plain if len(plain) <= 1 else char
        return plain
