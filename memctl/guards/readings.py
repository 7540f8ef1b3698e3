"""Read text as a person would: without invisible characters, colour codes and escapes."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator

from memctl.guards.rules import Finding

# A terminal's control sequence, with its escape character raw, spelled out or lost.
_COLOUR = (
    r"(?:\x1b|\\{1,4}(?:x1[bB]|u001[bB]|0?33|e)|\^\[|%1[bB]|␛)"
    r"(?:(?:\[|%5[bB])[0-9;:?]{0,40}[A-Za-z]|\(B)|\[[0-9]{1,2}(?:;[0-9]{1,3}){0,8}m(?!\])"
)
_ESCAPE = (
    r"""\\{1,8}(?:(?P<letter>[nrt"'/])|(?:u00|x)(?P<code>[0-7][0-9a-fA-F]))"""
    r"|%(?:25){0,2}(?P<percent>[0-7][0-9a-fA-F])|&(?P<entity>quot|amp|lt|gt|apos|#39|#34);"
)
_ESCAPE_SIGNS = ("\\", "%", "&quot;", "&amp;", "&lt;", "&apos;", "&#3")
_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}
_ENTITIES = {"quot": '"', "#34": '"', "apos": "'", "#39": "'", "amp": "&", "lt": "<", "gt": ">"}


class TextReading:
    """A text, which may be a rewritten form of another, with the way back to that one."""

    def __init__(self, text: str, source: TextReading | None = None) -> None:
        self.text, self._source = text, source
        # From each of these positions on, the source's positions are ahead by that shift.
        self._positions, self._shifts = [0], [0]

    def rewritten(self, pattern: str, replace: Callable[[re.Match[str]], str]) -> TextReading:
        """This text with one character, or none, in place of each match."""
        reading = TextReading("", self)

        def record(match: re.Match[str]) -> str:
            new = replace(match)
            if lost := len(match[0]) - len(new):
                shift = reading._shifts[-1] + lost
                reading._positions.append(match.end() - shift)
                reading._shifts.append(shift)
            return new

        reading.text = re.sub(pattern, record, self.text)
        if reading.text == self.text:
            return self
        return reading

    def in_original(self, finding: Finding) -> Finding:
        """The same finding, by its place in the text that was first given."""
        if self._source is None:
            return finding
        start, last = self._in_source(finding.start), self._in_source(finding.end - 1)
        end = last + 1
        if (
            self._source.text[last] != self.text[finding.end - 1]
            or self.text[finding.end - 1] == "%"
        ):
            end = self._in_source(finding.end)  # the last character stands for an escape
        return self._source.in_original(Finding(start, end, finding.rule))

    def _in_source(self, position: int) -> int:
        return position + self._shifts[bisect_right(self._positions, position) - 1]


def visible(text: str) -> TextReading:
    """The text without invisible characters, and with plain forms for ornate ones."""
    reading = TextReading(text)
    if text.isascii():
        return reading
    changes = {char: plain for char in set(text) if (plain := _plain(char)) != char}
    if not changes:
        return reading
    return reading.rewritten(r"[^\x00-\x7f]", lambda match: changes.get(match[0], match[0]))


def _plain(char: str) -> str:
    is_filler = char in "\u034f\u3164" or "\ufe00" <= char <= "\ufe0f"
    if is_filler or unicodedata.category(char) == "Cf":
        return ""
    plain = unicodedata.normalize("NFKC", char)
    if len(plain) > 1:
        return char
    return plain


def readings(text: str) -> Iterator[TextReading]:
    """Each way to read the text. Most text has only one.

    A colour code may stand between two words or inside one, and what looks like an escape may be
    part of a password. So the text is read once as it stands, and once decoded.
    """
    seen = visible(text)
    spaced = joined = seen
    if "\x1b" in seen.text or "%1" in seen.text or re.search(r"\[[\d;?]{0,40}[mK]", seen.text):
        spaced = seen.rewritten(_COLOUR, lambda _: " ")
        joined = seen.rewritten(_COLOUR, lambda _: "")
    yield spaced
    decoded = joined
    if any(sign in joined.text for sign in _ESCAPE_SIGNS):
        decoded = joined.rewritten(_ESCAPE, _unescaped)
    if decoded is not spaced:
        yield decoded


def _unescaped(match: re.Match[str]) -> str:
    if letter := match["letter"]:
        return _LETTERS.get(letter, letter)
    if entity := match["entity"]:
        return _ENTITIES[entity]
    return chr(int(match["code"] or match["percent"], 16))
