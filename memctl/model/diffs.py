"""Compare two lists of lines, or of words, in a time that grows only with their length.

difflib gives the differences that read best, but it takes cubic time where lines repeat. So it
gets a budget. Past that, a longest common subsequence is worked out, one window at a time.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import accumulate

Opcode = tuple[str, int, int, int, int]  # a tag, a range of the old lines and one of the new
_Pair = tuple[int, int]  # the positions of one line among the old lines and among the new

_FREE_COMPARISONS = 20_000
_COMPARISONS_A_LINE = 10
_WINDOW = 4096  # lines


def opcodes(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    """Return the steps that turn the old lines into the new, in the form that difflib has."""
    return list(_Matcher(old, new).get_opcodes())


def opcodes_between_ends(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    """Like `opcodes`, but the first step is the whole common start, and the last the common end."""
    head, tail = _common_ends(old, new)
    old_end, new_end = len(old) - tail, len(new) - tail
    steps: list[Opcode] = [("equal", 0, head, 0, head)]
    for tag, start, end, new_start, new_stop in opcodes(old[head:old_end], new[head:new_end]):
        steps.append((tag, start + head, end + head, new_start + head, new_stop + head))
    steps.append(("equal", old_end, len(old), new_end, len(new)))
    return steps


def unified(
    old: Sequence[str], new: Sequence[str], old_name: str, new_name: str, context: int = 3
) -> list[str]:
    """Return the lines of a unified diff. Equal texts have none."""
    lines = hunks(old, new, context)
    if not lines:
        return []
    return [f"--- {old_name}", f"+++ {new_name}", *lines]


def hunks(old: Sequence[str], new: Sequence[str], context: int) -> list[str]:
    """Return a unified diff without the two lines that name its files."""
    lines = []
    for group in _Matcher(old, new).get_grouped_opcodes(context):
        _, old_from, _, new_from, _ = group[0]
        _, _, old_to, _, new_to = group[-1]
        lines.append(f"@@ -{_range(old_from, old_to)} +{_range(new_from, new_to)} @@")
        for tag, start, end, new_start, new_end in group:
            if tag == "equal":
                lines += [f" {line}" for line in old[start:end]]
            else:
                lines += [f"-{line}" for line in old[start:end]]
                lines += [f"+{line}" for line in new[new_start:new_end]]
    return lines


def _range(start: int, end: int) -> str:
    if end == start:
        return f"{start},0"
    if end == start + 1:
        return str(end)
    return f"{start + 1},{end - start}"


class _OverBudget(Exception):
    """difflib would compare too many lines."""


class _Matcher(SequenceMatcher[str]):
    """difflib's matcher, which knows what each search will cost before it starts it."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new, autojunk=False)
        self._old, self._new = old, new
        self._budget = _FREE_COMPARISONS + _COMPARISONS_A_LINE * (len(old) + len(new))
        counts = Counter(new)
        self._cost_up_to = [0, *accumulate(1 + counts.get(line, 0) for line in old)]

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> Match:
        assert ahi is not None
        self._budget -= self._cost_up_to[ahi] - self._cost_up_to[alo]
        if self._budget < 0:
            raise _OverBudget
        return super().find_longest_match(alo, ahi, blo, bhi)

    def get_matching_blocks(self) -> list[Match]:
        try:
            return super().get_matching_blocks()
        except _OverBudget:
            return _blocks(self._old, self._new)


def _common_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Return the number of lines that both start with, and of the others that both end with."""
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    return head, tail


def _blocks(old: Sequence[str], new: Sequence[str]) -> list[Match]:
    """Return the runs of lines that stay. As in difflib, an empty one marks the end."""
    head, tail = _common_ends(old, new)
    old_end, new_end = len(old) - tail, len(new) - tail
    runs = [[0, 0, head]]
    for at, new_at in _kept_lines(old[head:old_end], new[head:new_end]):
        start, new_start, size = runs[-1]
        if (start + size, new_start + size) == (at + head, new_at + head):
            runs[-1] = [start, new_start, size + 1]
        else:
            runs.append([at + head, new_at + head, 1])
    runs.append([old_end, new_end, tail])
    kept = [Match(start, new_start, size) for start, new_start, size in runs if size]
    return [*kept, Match(len(old), len(new), 0)]


def _kept_lines(old: Sequence[str], new: Sequence[str]) -> list[_Pair]:
    """Lines that only one side has are set aside first, so that they fill no window."""
    shared = set(old).intersection(new)
    old_places = [at for at, line in enumerate(old) if line in shared]
    new_places = [at for at, line in enumerate(new) if line in shared]
    found = _by_windows([old[at] for at in old_places], [new[at] for at in new_places])
    pairs = [(old_places[at], new_places[new_at]) for at, new_at in found]
    return max(_kept_in_place(old, new), pairs, key=len)


def _kept_in_place(old: Sequence[str], new: Sequence[str]) -> list[_Pair]:
    """Among equal lines many pairings are as long. The one that shifts no line is the likeliest."""
    if len(old) != len(new):
        return []
    return [(at, at) for at, line in enumerate(old) if line == new[at]]


def _by_windows(old: list[str], new: list[str]) -> Iterator[_Pair]:
    """Only a window's first half is used, as its end was matched without seeing what follows."""
    start = new_start = 0
    while start < len(old) and new_start < len(new):
        is_last = max(len(old) - start, len(new) - new_start) <= _WINDOW
        window = old[start : start + _WINDOW], new[new_start : new_start + _WINDOW]
        at = new_at = 0
        for at, new_at, is_kept in _walk(*window):
            if not is_last and max(at, new_at) >= _WINDOW // 2:
                break
            if is_kept:
                yield start + at, new_start + new_at
        start, new_start = start + at, new_start + new_at


def _walk(old: list[str], new: list[str]) -> Iterator[tuple[int, int, bool]]:
    """Follow a longest common subsequence. Yield each pair of positions, and whether it stays."""
    rows = _spare_lines(reversed(old), new[::-1])
    at = new_at = 0
    while at < len(old) and new_at < len(new):
        is_kept = old[at] == new[new_at]
        yield at, new_at, is_kept
        if is_kept:
            at, new_at = at + 1, new_at + 1
        elif rows[len(old) - at] >> (len(new) - new_at - 1) & 1:
            new_at += 1
        else:
            at += 1
    yield at, new_at, False


def _spare_lines(old: Iterable[str], new: list[str]) -> list[int]:
    """Return the table of common subsequences, with each row as the bits of one number.

    Bit j of row i is set if new[j] adds nothing to what old[:i] and new[:j] have in common.
    This is the bit-vector method of Crochemore, Iliopoulos, Pinzon and Reid.
    """
    places: dict[str, int] = {}
    for at, line in enumerate(new):
        places[line] = places.get(line, 0) | 1 << at
    every_bit = (1 << len(new)) - 1
    rows = [every_bit]
    for line in old:
        row = rows[-1]
        matches = row & places.get(line, 0)
        rows.append(((row + matches) | (row - matches)) & every_bit)
    return rows
