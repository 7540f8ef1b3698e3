"""Find the task to go on with. A task belongs to the branch on which it was written."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from memctl import locate
from memctl.index.index import IndexEntry

if TYPE_CHECKING:
    from memctl.model.logs import Item

BRANCH = "git-branch"  # the label that names a task's branch
_HEADS = ("HEAD", "rebase-merge/head-name", "rebase-apply/head-name")
_NO_BRANCH = ".invalid"  # what HEAD names in a repository that keeps its refs in a reftable


def current_branch() -> str | None:
    """Return the branch of the working folder's checkout, or the one that is being rebased."""
    try:
        checkout = locate.checkout_of(os.getcwd())
    except OSError:
        return None
    if checkout is None:
        return None
    folder = os.path.join(checkout, ".git")
    if pointer := _first_line(folder):  # a linked worktree or a submodule
        folder = os.path.join(checkout, pointer.removeprefix("gitdir: "))
    for name in _HEADS:
        branch = _first_line(os.path.join(folder, name)).partition("refs/heads/")[2]
        if branch and branch != _NO_BRANCH:
            return branch
    return None


def _first_line(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline(4096).strip()
    except OSError:
        return ""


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
