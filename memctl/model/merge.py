"""Three-way merge by lines. Unlike diff3, it lets changes to neighbouring lines both survive."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from memctl.model.diffs import opcodes_between_ends
from memctl.model.document import Document
from memctl.model.errors import InvalidRecord, MemctlError, MergeConflict

_SHOWN_LINES = 8
_COMPARED_LINES = 50  # among which the counterpart of a changed line is looked for


class _Edit(NamedTuple):
    start: int  # replaces base[start:end]
    end: int
    lines: tuple[str, ...]


def merge_documents(base: Document, ours: Document, theirs: Document, hint: str | None) -> Document:
    """Merge front matter and body apart, so that a clash is reported by its line in the body."""
    body = merge(base.body, ours.body, theirs.body, hint)
    stamps = {"version": "0", "updated": "2000-01-01T00:00:00Z", "turn": theirs.meta.get("turn")}
    old, mine, other = (side.changed(stamps).header for side in (base, ours, theirs))
    try:
        return Document(f"---\n{merge(old, mine, other, hint)}---\n{body}\n", base.limits)
    except InvalidRecord:
        raise MergeConflict("both sides set the same key in the front matter", hint or "") from None


def both_ways(
    base: Document | None, later: Document, earlier: Document
) -> tuple[Document, Document | None]:
    """Return the merge and None.

    After a clash, return the merge in which `later` wins, and the one in which it loses.
    """
    if later.content == earlier.content:
        return later, None
    if base:
        with suppress(MemctlError):
            return merge_documents(base, later, earlier, ""), None
        with suppress(MemctlError):
            winning = merge_documents(base, later, earlier, None)
            return winning, merge_documents(base, earlier, later, None)
    return later, earlier


def merge(base: str, ours: str, theirs: str, hint: str | None) -> str:
    """Apply both sides' changes to `base`.

    Where they touch one line, raise MergeConflict with `hint`; without a hint, ours stands.
    """
    if ours == base:
        return theirs
    if theirs in (base, ours):
        return ours
    lines = base.split("\n")
    others = _edits(lines, theirs.split("\n"))
    theirs_too = set(others)
    mine = [edit for edit in _edits(lines, ours.split("\n")) if edit not in theirs_too]
    overruled: set[_Edit] = set()
    for edit in mine:
        clashing = _overlapping(edit, others)
        if clashing and hint is not None:
            raise MergeConflict(_describe(lines, edit, clashing[0]), hint)
        overruled.update(clashing)
    kept = [other for other in others if other not in overruled]
    # Where both sides added lines at one place, those that were stored first come first.
    return "\n".join(_applied(lines, kept + mine))


def _overlapping(edit: _Edit, others: list[_Edit]) -> list[_Edit]:
    """The other edits are in the order of their lines, and none of them overlaps the next."""
    first = last = bisect_right(others, edit.start, key=lambda other: other.end)
    while last < len(others) and others[last].start < edit.end:
        last += 1
    return others[first:last]


def merge_favouring_ours(base: str, ours: str, theirs: str) -> str:
    """Apply both sides' changes. Ours stands in each single line that both have changed.

    Unlike `merge`, it keeps what the other side did right beside such a line.
    """
    lines = base.split("\n")
    mine, others = _line_edits(lines, ours), _line_edits(lines, theirs)
    changed = {edit.start for edit in mine if edit.start < edit.end}
    added = {(edit.start, *edit.lines) for edit in mine if edit.start == edit.end}

    def is_kept(edit: _Edit) -> bool:
        if edit.start < edit.end:
            return edit.start not in changed
        return (edit.start, *edit.lines) not in added

    return "\n".join(_applied(lines, [*filter(is_kept, others), *mine]))


def _line_edits(base: list[str], side: str) -> list[_Edit]:
    return [piece for edit in _edits(base, side.split("\n")) for piece in _in_lines(base, edit)]


def _in_lines(base: list[str], edit: _Edit) -> list[_Edit]:
    """Split an edit into ones that each add, replace or remove one line."""
    pieces = []
    used = 0  # of the edit's lines
    for at in range(edit.start, edit.end):
        upcoming = edit.lines[used : used + _COMPARED_LINES]
        surplus = len(edit.lines) - used - (edit.end - at)
        if surplus < 0 and _is_removed(base, at, -surplus, upcoming):
            pieces.append(_Edit(at, at + 1, ()))
            continue
        found = _most_alike(base[at], upcoming[: max(surplus, 0) + 1])
        pieces += [_Edit(at, at, (line,)) for line in upcoming[:found]]
        pieces.append(_Edit(at, at + 1, (upcoming[found],)))
        used += found + 1
    return pieces + [_Edit(edit.end, edit.end, (line,)) for line in edit.lines[used:]]


def _is_removed(base: list[str], at: int, removals: int, upcoming: Sequence[str]) -> bool:
    """Tell whether a line is among the removed ones, as the next new line is more like a later."""
    if not upcoming:
        return True
    candidates = base[at : at + min(removals + 1, _COMPARED_LINES)]
    return _most_alike(upcoming[0], candidates) > 0


def _most_alike(line: str, candidates: Sequence[str]) -> int:
    """Return the position of the first candidate that shares the most words with the line."""
    words = set(line.lower().split())
    shared = [len(words.intersection(one.lower().split())) for one in candidates]
    return shared.index(max(shared))


def _applied(lines: list[str], edits: list[_Edit]) -> list[str]:
    merged, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        merged += lines[position : edit.start]
        merged += edit.lines
        position = edit.end
    return merged + lines[position:]


def _edits(base: list[str], side: list[str]) -> list[_Edit]:
    edits = []
    for tag, start, end, new_start, new_end in opcodes_between_ends(base, side):
        new = tuple(side[new_start:new_end])
        if tag == "replace" and len(new) == end - start:
            edits += [_Edit(at, at + 1, (line,)) for at, line in enumerate(new, start)]
        elif tag != "equal":
            edits.append(_Edit(start, end, new))
    return edits


def _describe(base: list[str], ours: _Edit, theirs: _Edit) -> str:
    def shown(lines: Sequence[str]) -> str:
        return " / ".join(f'"{line[:200]}"' for line in lines[:_SHOWN_LINES]) or "nothing"

    start, end = min(ours.start, theirs.start), max(ours.end, theirs.end)
    return (
        f"both sides changed line {start + 1}: it was {shown(base[start:end])}, "
        f"the store now has {shown(theirs.lines)}, and this change has {shown(ours.lines)}"
    )
