"""Merge the texts that two branches have of one record."""

from __future__ import annotations

import re
from typing import Any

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
    """The result keeps a version that history knows, and counts as a hand edit on top of it."""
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
    our_start, our_end = _split_at_appended(base, ours)
    their_start, their_end = _split_at_appended(base, theirs)
    start = merge(base, our_start, their_start, "")
    end = _joined_ends(our_end, their_end)
    if not start:
        return "\n".join(end)
    return "\n".join([start, *end])


def _split_at_appended(base: str, side: str) -> tuple[str, list[str]]:
    """Return the side's counterpart of the base, and the lines that follow that."""
    lines = side.split("\n")
    if not base:
        return "", lines if side else []
    old = base.split("\n")
    steps = [
        step for step in opcodes_between_ends(old, lines) if step[1] < step[2] or step[3] < step[4]
    ]
    _, start, end, new_start, _ = steps[-1]
    cut = new_start + (end - start)
    return "\n".join(lines[:cut]), lines[cut:]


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
    """An item of a checklist that both sides added is ticked if either has ticked it."""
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
