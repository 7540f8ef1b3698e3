"""`memctl hook merge BASE OURS THEIRS PATH`, which git runs as the merge driver of records."""

from __future__ import annotations

from memctl.api import merge_files
from memctl.hooks.wire import say

_CLASH = (
    "memctl: both branches changed the same text of a record. Edit the file, or run "
    "`memctl doctor --fix`, which keeps the later side and holds the other for review."
)


def run(arguments: list[str]) -> int:
    if len(arguments) != 4:
        say(2, "`memctl hook merge` is for git to run; see `memctl hook --help`")
        return 1
    status = merge_files(*arguments)
    if status:
        say(1, _CLASH)
    return status
