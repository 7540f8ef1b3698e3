"""Merge the texts that two branches have of one record."""

from __future__ import annotations

import re
from functools import cache
from typing import Any, NamedTuple

from memctl.exchange.sync import settings
from memctl.model import logs
from memctl.model.config import Limits
from memctl.model.diffs import opcodes_between_ends
from memctl.model.document import STAMPS, Document
from memctl.model.errors import MergeConflict
from memctl.model.merge import merge, merge_documents

_BULLET = r"[-*+] "
_TICKED = r"^([-*+]) \[[xX]\] "
# A heading, a fence, a table, a quotation, a gap or an indent gives meaning to the lines around it.
_STRUCTURE = r"[#`~|>=\s]|---|$"
_DATED = r"- (?:\w+: )?(\d{4}-\d\d-\d\dT[\d:]{8}Z) "


class _Step(NamedTuple):
    """One step of a diff, with its range of the base's lines and of the side's."""

    tag: str
    base_start: int
    base_end: int
    side_start: int
    side_end: int

    @property
    def is_empty(self) -> bool:
        return self.base_start == self.base_end and self.side_start == self.side_end


class _BranchBody(NamedTuple):
    """One branch's body, split where its appended lines begin."""

    start: str  # its counterpart of the base
    appended: list[str]
    rewritten: list[str]  # the last lines of `start`, if they replace the last lines of the base


def joined(base: str, ours: str, theirs: str, began_by_appending: bool) -> str:
    """Return the text with the changes of both sides. Raises MergeConflict on a clash.

    An empty base means that each side made the record. Its lines are then joined only if
    neither can have been meant as the whole text.
    """
    old, mine, other = (Document(text, Limits()) for text in (base, ours, theirs))
    if not base:
        if not (began_by_appending or _are_lists(mine, other) or mine.body == other.body):
            raise MergeConflict("both sides made the record, with different texts", "")
        old = _common_start(mine, other)
    body = _joined_bodies(old.body, mine.body, other.body)
    if not (mine.header or other.header):
        return f"{body}\n"
    collections = _joined_collections(old.meta, mine.meta, other.meta)
    old, ours_alone, theirs_alone = (side.changed(collections, "") for side in (old, mine, other))
    merged = merge_documents(old, ours_alone, theirs_alone, "")
    return merged.changed(_latest_stamps(mine, other), body).text


def _are_lists(*documents: Document) -> bool:
    blocks = [block for document in documents for block in logs.blocks(document.body)]
    return all(re.match(_BULLET, block.text) for block in blocks)


def _common_start(mine: Document, other: Document) -> Document:
    """Return a record without a body, which has the front matter on which both sides agree."""
    differing = {key: None for key, value in mine.meta.items() if other.meta.get(key) != value}
    return mine.changed(differing, "")


def _latest_stamps(mine: Document, other: Document) -> dict[str, Any]:
    """Return the stamps of the later side, and the higher turn.

    The result keeps a version that history knows, and counts as a hand edit on top of it.
    """
    later = max(mine, other, key=lambda side: [side.meta.get(key, "") for key in STAMPS[::-1]])
    turns = [side.meta["turn"] for side in (mine, other) if "turn" in side.meta]
    return {key: later.meta.get(key) for key in STAMPS} | {"turn": max(turns, default=None)}


def _joined_collections(
    old: dict[str, Any], mine: dict[str, Any], other: dict[str, Any]
) -> dict[str, Any]:
    """Merge the lists and mappings of the front matter by entry, as they may stand on one line."""
    found: dict[str, Any] = {}
    for key in ("labels", "cites"):
        before, first, second = (side.get(key, {}) for side in (old, mine, other))
        if first != second and not settings.clashing_keys(before, first, second):
            found[key] = settings.merged(before, first, second) or None
    before, first, second = (side.get("when", []) for side in (old, mine, other))
    if first != second:
        removed = set(before) - (set(first) & set(second))
        found["when"] = [one for one in dict.fromkeys(first + second) if one not in removed] or None
    return found


def _joined_bodies(base: str, ours: str, theirs: str) -> str:
    """Merge what each side appended apart from its other changes, so that the two never clash."""
    _refuse_rival_changes(base, ours, theirs)
    mine, other = _split_at_appended(base, ours), _split_at_appended(base, theirs)
    start = merge(base, mine.start, other.start, "")
    end = _joined_ends(_appended_beyond(mine, other), _appended_beyond(other, mine))
    if not start:
        return "\n".join(end)
    return "\n".join([start, *end])


def _refuse_rival_changes(base: str, ours: str, theirs: str) -> None:
    """Raise MergeConflict if the two sides changed one line in different ways.

    A diff can take a changed line for a removed one and an unrelated new one.
    Two removals agree and two new lines are both kept, so a clash would then pass unseen.
    """
    old, mine, other = (_unticked_lines(text) for text in (base, ours, theirs))
    known = set(old)
    my_new, other_new = ([line for line in side if line not in known] for side in (mine, other))
    for line in known.difference(mine, other):
        first, second = _successor(line, my_new), _successor(line, other_new)
        if first and second and first != second:
            raise MergeConflict("both sides changed one line", "")


def _successor(line: str, new_lines: list[str]) -> str | None:
    """Return the new line that has the most words of the line, if it has at least half."""
    words = set(_words(line))
    best = max(new_lines, key=lambda new: len(words.intersection(_words(new))), default="")
    if words and 2 * len(words.intersection(_words(best))) >= len(words):
        return best
    return None


@cache
def _words(line: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", line.lower()))


def _split_at_appended(base: str, side: str) -> _BranchBody:
    """Split a side's body into its counterpart of the base and the lines that it appended.

    Lines count as appended only if they follow the base's last line, unchanged or ticked.
    Where that line was changed, nothing tells which of the new lines stands for it.
    """
    lines = side.split("\n")
    if not side:
        return _BranchBody("", [], [])
    if not base:
        return _BranchBody("", lines, [])
    steps = map(_Step._make, opcodes_between_ends(_unticked_lines(base), _unticked_lines(side)))
    last = [step for step in steps if not step.is_empty][-1]
    if last.tag == "insert":
        return _BranchBody("\n".join(lines[: last.side_start]), lines[last.side_start :], [])
    if last.tag == "replace":
        return _BranchBody(side, [], lines[last.side_start :])
    return _BranchBody(side, [], [])


def _unticked_lines(text: str) -> list[str]:
    return [_unticked(line) for line in text.split("\n")]


def _appended_beyond(side: _BranchBody, other: _BranchBody) -> list[str]:
    """Leave out the first appended lines if the other side ends with them, as after a squash."""
    for count in range(min(len(side.appended), len(other.rewritten)), 0, -1):
        shared = side.appended[:count]
        has_text = not all(re.match(_STRUCTURE, line) for line in shared)
        if has_text and shared == other.rewritten[-count:]:
            return side.appended[count:]
    return side.appended


def _joined_ends(ours: list[str], theirs: list[str]) -> list[str]:
    """An entry that both sides added, as after a squash, comes once. Log entries go by time."""
    if not ours or not theirs or ours == theirs:
        return ours or theirs
    mine, other = ([one.text for one in logs.blocks("\n".join(end))] for end in (ours, theirs))
    if any(re.match(_STRUCTURE, entry) for entry in mine + other):
        return _one_after_the_other(ours, theirs)
    return _in_order_of_time(_without_shared(mine, other))


def _one_after_the_other(ours: list[str], theirs: list[str]) -> list[str]:
    shorter, longer = sorted((ours, theirs), key=len)
    if longer[: len(shorter)] == shorter:
        return longer
    return ours + theirs


def _without_shared(mine: list[str], other: list[str]) -> list[str]:
    """Return the entries of both sides, and those that both have only once.

    An item of a checklist that both sides added is ticked if either has ticked it.
    """
    entries = list(mine)
    positions = {_unticked(entry): at for at, entry in enumerate(mine)}
    for entry in other:
        at = positions.pop(_unticked(entry), None)
        if at is None:
            entries.append(entry)
        elif re.match(_TICKED, entry):
            entries[at] = entry
    return entries


def _unticked(entry: str) -> str:
    return re.sub(_TICKED, r"\1 [ ] ", entry)


def _in_order_of_time(entries: list[str]) -> list[str]:
    times = {entry: found[1] for entry in entries if (found := re.match(_DATED, entry))}
    if times.keys() != set(entries):
        return entries
    return sorted(entries, key=times.__getitem__)
