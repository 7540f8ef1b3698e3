"""Find the task to go on with. A task belongs to the branch on which it was written."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from memctl.index.index import IndexEntry
from memctl.storage.branch import current_branch

if TYPE_CHECKING:
    from memctl.model.logs import Item

BRANCH = "git-branch"  # the label that names a task's branch


def on_this_branch(entries: Iterable[IndexEntry]) -> list[IndexEntry]:
    """Return the tasks of this branch and those of none. Off any branch, that is all tasks."""
    tasks = [entry for entry in entries if entry.kind == "task"]
    if not tasks or not (branch := current_branch()):
        return tasks
    return [task for task in tasks if task.record.labels.get(BRANCH, branch) == branch]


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
