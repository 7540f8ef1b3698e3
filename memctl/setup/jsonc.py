"""Read JSON that has comments, and change its values without losing one."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = r"//[^\n]*+|/\*.*?\*/"
_STRING_OR_COMMENT = re.compile(f"{_STRING}|({_COMMENT})", re.DOTALL)
_BETWEEN_ITEMS = re.compile(r"[\s,:]*")


class _Item(NamedTuple):
    """A member of an object or an element of a list, by its offsets in the text."""

    key: str | None
    value: Any
    start: int
    value_start: int
    end: int


def loads(text: str) -> Any:
    return json.loads(_blanked(text).rstrip() or "{}")


def comments(text: str) -> list[str]:
    return [comment for comment in _STRING_OR_COMMENT.findall(text) if comment]


def updated(text: str, value: Any, indent: str) -> str:
    """Return `text` changed to hold `value`. What is the same in both stays as it is written."""
    if not _blanked(text).strip():
        text = text.rstrip() + "\n{}\n"
    document = _Document(text, indent)
    start = len(document.plain) - len(document.plain.lstrip())
    old, end = document.read(start)
    return text[:start] + document.rewrite(_Item(None, old, start, start, end), value) + text[end:]


def _blanked(text: str) -> str:
    """Replace each comment with spaces, so that offsets and line numbers stay."""

    def blank(found: re.Match[str]) -> str:
        if found[1]:
            return re.sub(r"[^\n]", " ", found[1])
        return found[0]

    return _STRING_OR_COMMENT.sub(blank, text)


class _Document:
    def __init__(self, text: str, indent: str) -> None:
        self.text = text
        self.plain = _blanked(text)
        self.indent = indent

    def read(self, at: int) -> tuple[Any, int]:
        return json.JSONDecoder().raw_decode(self.plain, at)

    def rewrite(self, item: _Item, value: Any) -> str:
        """Return the text for `value` in the place of the item's value."""
        if item.value == value:
            return self.text[item.value_start : item.end]
        if isinstance(value, dict | list) and type(value) is type(item.value):
            return self._rewrite_container(item, value)
        margin = self._margin(item.start)
        return self._comments_in(item.value_start, item.end, margin) + self._dump(value, margin)

    def _rewrite_container(self, container: _Item, value: dict[str, Any] | list[Any]) -> str:
        items = self._items(container)
        kept, added = _matched(items, value)
        margin = self._margin(container.start)
        inner = margin + self.indent
        entries = []  # what comes before each entry, and its text
        before, at = "", container.value_start + 1
        for number, item in enumerate(items):
            before = _joined(before, self._gap(at, item.start), inner)
            if number in kept:
                name = self.text[item.start : item.value_start]
                entries.append((before, name + self.rewrite(item, kept[number])))
                before = ""
            else:
                before += self._comments_in(item.start, item.end, inner)
            at = item.end
        before = _joined(before, self._gap(at, container.end - 1), margin)
        for key, new in added:
            entries.append((f"{before.rstrip()}\n{inner}", self._entry(key, new, inner)))
            before = f"\n{margin}"
        body = ",".join(space + entry for space, entry in entries)
        return self.text[container.value_start] + body + before + self.text[container.end - 1]

    def _items(self, container: _Item) -> list[_Item]:
        items = []
        at = self._skip(container.value_start + 1)
        while at < container.end - 1:
            key, value_start = None, at
            if isinstance(container.value, dict):
                key, key_end = self.read(at)
                value_start = self._skip(key_end)
            value, end = self.read(value_start)
            items.append(_Item(key, value, at, value_start, end))
            at = self._skip(end)
        return items

    def _skip(self, at: int) -> int:
        found = _BETWEEN_ITEMS.match(self.plain, at)
        assert found
        return found.end()

    def _gap(self, start: int, end: int) -> str:
        """Return the spaces and comments between two items, without the comma."""
        comma = self.plain.find(",", start, end)
        if comma < 0:
            return self.text[start:end]
        return self.text[start:comma] + self.text[comma + 1 : end]

    def _margin(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip())]

    def _comments_in(self, start: int, end: int, margin: str) -> str:
        return "".join(f"{comment}\n{margin}" for comment in comments(self.text[start:end]))

    def _entry(self, key: str | None, value: Any, margin: str) -> str:
        if key is None:
            return self._dump(value, margin)
        return f"{self._dump(key, margin)}: {self._dump(value, margin)}"

    def _dump(self, value: Any, margin: str) -> str:
        text = json.dumps(value, indent=self.indent, ensure_ascii=False)
        return text.replace("\n", f"\n{margin}")


def _joined(first: str, second: str, margin: str) -> str:
    """Join two runs of spaces and comments. A comment at the end of the first keeps its line."""
    first = first.rstrip()
    if first and not second.startswith("\n"):
        return f"{first}\n{margin}{second.lstrip()}"
    return first + second


def _matched(
    items: list[_Item], value: dict[str, Any] | list[Any]
) -> tuple[dict[int, Any], list[tuple[str | None, Any]]]:
    """Return the new value of each item that stays, by its number, and the entries to add."""
    kept: dict[int, Any] = {}
    if isinstance(value, dict):
        for number, item in enumerate(items):
            if item.key in value:
                kept[number] = value[str(item.key)]
        known = {item.key for item in items}
        return kept, [(key, new) for key, new in value.items() if key not in known]
    for number, item in enumerate(items):
        if value[len(kept) : len(kept) + 1] == [item.value]:
            kept[number] = item.value
    return kept, [(None, new) for new in value[len(kept) :]]
