"""Label a new task with the branch on which it is written."""

from __future__ import annotations

from memctl.core.scope import Scope
from memctl.model.options import WriteOptions
from memctl.storage.branch import current_branch


def with_branch(scope: Scope, path: str, options: WriteOptions) -> WriteOptions:
    """Add the branch to the options of a task that is new, unless the caller has named one."""
    if scope.storage.get(scope.clean(path)):
        return options
    from memctl.recall.open_task import BRANCH  # which loads the index

    return options | {"labels": {BRANCH: current_branch(), **(options.get("labels") or {})}}
