"""The command that exchanges memory with a git remote."""

from typing import Annotated

from memctl.cli.opening import Reader
from memctl.cli.options import Str, flag
from memctl.cli.views import with_reason
from memctl.model import lines

# The actions that the last line counts.
_TOTALS = ("sent", "received", "merged", "clash", "purged", "withheld", "refused")
_LISTED = 50  # of the changes that need no attention


def sync_command(
    *,
    remote: Annotated[Str, flag("--remote", "URL", "A git remote; it is remembered.")] = None,
    opened: Reader,
) -> None:
    """Exchange your memory, or one space, with a git remote.

    Edits to different lines merge. After a clash one text is active, and the other is in `review`.
    Each scope has its own branch, under memctl/. Its old commits keep purged text: to drop them,
    sync every machine, delete the branch on the remote, and sync again.

    Example: memctl sync --remote git@example.com:ana/memory.git
    """
    store, screen = opened
    result = store.sync(remote=remote)
    actions = [one.action for one in result.changes]
    counts = {action: actions.count(action) for action in _TOTALS}
    routine, notable = [], []
    for action, path, id, reason in result.changes:
        line = with_reason(f"{action} {lines.fields(path=path, id=id)}", reason)
        if reason:
            notable.append(line)
        else:
            routine.append(line)
    where = {"remote": result.remote, "branch": result.branch}
    data = {**where, **counts, "changes": [one._asdict() for one in result.changes]}
    screen.show(data, *routine[:_LISTED], *notable, f"synced {lines.fields(**where, **counts)}")
