"""Find the task to go on with."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from memctl.index.index import IndexEntry

if TYPE_CHECKING:
    from memctl.model.logs import Item


def open_task(entries: Iterable[IndexEntry]) -> tuple[IndexEntry, Item] | None:
    """Return the task that was last worked on and is not finished, with its next item."""
    tasks = [entry for entry in entries if entry.kind == "task" and entry.status == "active"]
    if not tasks:
        return None
    from memctl.model.logs import next_item  # the start-up hook loads it only if there is a task

    for task in sorted(tasks, key=lambda entry: (entry.time, entry.step), reverse=True):
        if item := next_item(task.body or ""):
            return task, item
    return None
