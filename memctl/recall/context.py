"""The text that a conversation starts with, within a budget of bytes."""

from __future__ import annotations

from memctl.core.cites import Project
from memctl.core.scope import Caller, recalled
from memctl.errors import InvalidArgument
from memctl.index.entries import Entry, entries
from memctl.model import lines
from memctl.model.config import CONTEXT_CEILING
from memctl.recall.listing import count_held, warn_about

SMALLEST = 250  # bytes: the header and the closing lines


def context(caller: Caller, budget: int | None = None) -> str:
    budget = min(caller.limits.context_bytes if budget is None else budget, CONTEXT_CEILING)
    if budget < SMALLEST:
        hint = f"run `memctl context --budget {SMALLEST}` or more"
        raise InvalidArgument(f"a budget under {SMALLEST} bytes cannot hold the header", hint)
    active: list[Entry] = []
    held = 0
    for scope in recalled(caller):
        found = entries(scope)
        held += count_held(scope, found)
        warn_about(scope, (entry.record for entry in found if entry.status == "broken"))
        active += [entry for entry in found if entry.status == "active"]
    active.sort(key=lambda entry: (entry.pinned, entry.time, entry.step), reverse=True)
    closing = [lines.held_line(held)] if held else []
    if not active:
        return "\n".join([lines.NOTHING, *closing]) + "\n"
    shown, project = [lines.INDEX_HEADER], Project(caller)
    room = budget - _size(*shown, *closing)
    for number, entry in enumerate(active, 1):
        line = lines.manifest_line(project.marked(entry.record))
        reserve = _size(_left_out(len(active))) if number < len(active) else 0
        if _size(line) + reserve > room:
            closing.append(_left_out(len(active) - number + 1))
            break
        shown.append(line)
        room -= _size(line)
    return "\n".join([*shown, *closing]) + "\n"


def _left_out(number: int) -> str:
    return f"{lines.count(number, 'more record')} not shown. Run `memctl list` to see all."


def _size(*texts: str) -> int:
    return sum(len(text.encode()) + 1 for text in texts)
