"""Fingerprint a part of a file, and find it again after the file has changed.

A fingerprint has only hashes. That of a symbol has one, of its text. That of lines also has what
is needed to search for them, and to tell where they are once they have been edited.
"""

import re
from binascii import crc32
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from memctl.model.citations import PART, line_range
from memctl.model.revision import digest

_MOST_COPIES = 20  # places that are compared in full
_NEAR = 5  # lines, within which a neighbour is looked for
_GROWTH = 30  # lines by which an edited part may have grown, beyond twice its length
_MASK = 0xFFFFFF


class CitedPart(NamedTuple):
    """A cited part as it is now."""

    place: str  # what follows the file in the key: #SYMBOL, :LINE or :FROM-TO
    fingerprint: str
    is_same: bool


class _Marks(NamedTuple):
    """The fingerprint of lines. The neighbours and the edges are the nearest lines with text."""

    text: int
    total: int  # the sum of the lines' checksums, which is quick to search for
    copies: int  # how often the file had these lines
    above: int
    first: int
    last: int
    below: int

    def __str__(self) -> str:
        return PART + "_".join(f"{number:x}" for number in self)


class CitedFile:
    """The lines of one file."""

    def __init__(self, name: str, data: bytes) -> None:
        self._name = name
        text = data.decode("utf-8-sig", errors="backslashreplace")
        self.lines = [line.rstrip() for line in text.removesuffix("\n").split("\n")]

    def find(self, place: str, fingerprint: str = "") -> CitedPart | None:
        """Return the part that was at `place`, or with no fingerprint the one that is there."""
        if place.startswith("#"):
            return self._symbol(place, fingerprint)
        first, last = line_range(place[1:]) or (0, 0)
        if not 1 <= first <= last:
            return None
        span = range(first - 1, last)
        marks = _marks_in(fingerprint)
        if marks is None:
            return self._found(span, is_same=False)
        if same := self._unchanged(span, marks):
            return self._found(same, is_same=True)
        return self._found(self._edited(span, marks), is_same=False)

    def has_in_place(self, place: str, fingerprint: str) -> bool:
        """Tell, without a search, whether cited lines are still where they were."""
        numbers, marks = line_range(place[1:]), _marks_in(fingerprint)
        if numbers is None or marks is None:
            return False
        return self._text(range(numbers[0] - 1, numbers[1])) == marks.text

    def _symbol(self, place: str, fingerprint: str) -> CitedPart | None:
        from memctl.model import symbols

        texts = symbols.texts_of(place[1:], self._name, self.lines)
        if not texts:
            return None
        hashed = digest(*sorted(_plain(lines).strip("\n") for lines in texts))
        present = f"{PART}{hashed[:12]}"
        return CitedPart(place, present, present == fingerprint)

    def _found(self, span: range, is_same: bool) -> CitedPart | None:
        filled = [at for at in range(len(self.lines))[span.start : span.stop] if self.lines[at]]
        if not filled or span.stop > len(self.lines):
            return None
        text, total = self._text(span), self._total(span.start, len(span))
        marks = _Marks(
            text=text,
            total=total,
            copies=len(self._copies(self._starts(len(span), total), len(span), text)),
            above=self._above(span.start),
            first=self._sums[filled[0]],
            last=self._sums[filled[-1]],
            below=self._below(span.stop - 1),
        )
        place = f":{span.stop}"
        if len(span) > 1:
            place = f":{span.start + 1}-{span.stop}"
        return CitedPart(place, str(marks), is_same)

    def _unchanged(self, span: range, marks: _Marks) -> range | None:
        """Find the same lines. Where the file had them twice, the other copy must not pass."""
        length = len(span)

        def strangers(start: int) -> int:
            above, below = self._above(start), self._below(start + length - 1)
            return (above != marks.above) + (below != marks.below)

        starts = self._starts(length, marks.total)
        starts.sort(key=lambda start: (strangers(start), abs(start - span.start)))
        copies = self._copies(starts, length, marks.text)
        if not copies:
            return None
        has_every_copy = marks.copies <= len(copies) and marks.copies < _MOST_COPIES
        if has_every_copy or span.start in copies or not strangers(copies[0]):
            return range(copies[0], copies[0] + length)
        return None

    def _edited(self, span: range, marks: _Marks) -> range:
        """Find edited lines by their edges and neighbours. The range is empty if they are gone."""
        filled = [at for at, line in enumerate(self.lines) if line]
        starts = {
            at: (self._sums[at] == marks.first) + 2 * (self._above(at) == marks.above)
            for at in filled
        }
        ends = {
            at: (self._sums[at] == marks.last) + 2 * (self._below(at) == marks.below)
            for at in filled
        }
        start = _likeliest(starts, span.start)
        if start is None:
            end = _likeliest(ends, span.stop - 1)
            if end is None:
                return span
            return range(max(end + 1 - len(span), 0), end + 1)
        return self._from(start, len(span), ends, marks)

    def _from(self, start: int, length: int, ends: dict[int, int], marks: _Marks) -> range:
        if self._sums[start] == marks.below != marks.first:  # its neighbours have met
            return range(0)
        reach = range(start, start + 2 * length + _GROWTH)
        end = _likeliest({at: ends[at] for at in ends if at in reach}, start + length - 1)
        if end is None:
            return range(start, min(start + length, len(self.lines)))
        return range(start, end + 1)

    @cached_property
    def _sums(self) -> list[int]:
        """A checksum of each line."""
        return [crc32(line.lstrip().encode()) & _MASK for line in self.lines]

    @cached_property
    def _running(self) -> list[int]:
        return list(accumulate(self._sums, initial=0))

    def _total(self, start: int, length: int) -> int:
        return (self._running[start + length] - self._running[start]) & _MASK

    def _text(self, span: range) -> int:
        return int(digest(_plain(self.lines[span.start : span.stop]))[:12], 16)

    def _starts(self, length: int, total: int) -> list[int]:
        starts = range(len(self.lines) - length + 1)
        return [start for start in starts if self._total(start, length) == total]

    def _copies(self, starts: list[int], length: int, text: int) -> list[int]:
        return [at for at in starts[:_MOST_COPIES] if self._text(range(at, at + length)) == text]

    def _above(self, at: int) -> int:
        return next(filter(None, reversed(self._sums[max(at - _NEAR, 0) : at])), 0)

    def _below(self, at: int) -> int:
        return next(filter(None, self._sums[at + 1 : at + 1 + _NEAR]), 0)


def _likeliest(scores: dict[int, int], expected: int) -> int | None:
    """Return the line with the best score above zero, and of several the nearest."""
    scored = [at for at, score in scores.items() if score]
    return min(scored, key=lambda at: (-scores[at], abs(at - expected)), default=None)


def _plain(lines: list[str]) -> str:
    """Join lines without the indentation that they share, which a move may change."""
    indent = min((len(line) - len(line.lstrip()) for line in lines if line), default=0)
    return "\n".join(line[indent:] for line in lines)


def _marks_in(fingerprint: str) -> _Marks | None:
    numbers = fingerprint.removeprefix(PART).split("_")
    if len(numbers) != len(_Marks._fields):
        return None
    if not all(re.fullmatch("[0-9a-f]{1,12}", number) for number in numbers):
        return None
    return _Marks(*(int(number, 16) for number in numbers))
