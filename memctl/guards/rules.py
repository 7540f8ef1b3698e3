"""The shape of a guard rule, and the scan that applies a table of them."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

_RAREST_FIRST = "_zqjx(/:kv-bywgpfm.ucdlhrsnioate "  # in notes; any other character is rarer still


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


class Rules:
    """A table of rules, with their triggers gathered so that plain text is passed over quickly."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = [(rule, frozenset(rule.triggers.split("|"))) for rule in rules]

    @cached_property
    def _by_rarest(self) -> dict[str, list[str]]:
        """The triggers by their rarest character, which is sought much faster than a word is."""
        groups: dict[str, list[str]] = {}
        for trigger in {trigger for _, triggers in self._rules for trigger in triggers}:
            groups.setdefault(min(trigger, key=_RAREST_FIRST.find, default=""), []).append(trigger)
        return groups

    def scan(self, text: str, excerpt: str | None = None) -> list[Finding]:
        """Every confirmed match. Triggers are sought in `excerpt`, if there is one."""
        lowered = (excerpt or text).lower()
        present = {
            trigger
            for character, triggers in self._by_rarest.items()
            if character in lowered
            for trigger in triggers
            if trigger in lowered
        }
        if not present:
            return []
        found: list[Finding] = []
        for rule, triggers in self._rules:
            if not triggers.isdisjoint(present):
                found += _matches(rule, text)
        return found


def _matches(rule: Rule, text: str) -> Iterator[Finding]:
    for match in re.finditer(rule.pattern, text):
        if rule.confirm(match):
            start, end = match.span(match.re.groupindex.get("value", 0))
            yield Finding(start, end, rule.name)


def line_before(text: str, position: int, most: int = 80) -> str:
    """Up to `most` characters of the line that leads to the position."""
    return text[max(0, position - most) : position].rpartition("\n")[2]


def line_after(text: str, position: int, most: int = 80) -> str:
    """Up to `most` characters of the line that follows the position."""
    return text[position : position + most].partition("\n")[0]


def word_set(words: str) -> frozenset[str]:
    """The words of a text, as a set."""
    return frozenset(words.split())
