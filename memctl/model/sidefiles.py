"""The files that a scope keeps beside its records and their revisions.

This table is the one place that says which of them travel to other machines, and which can hold
the text of a record. Sync, export, purge and `doctor` all read it.
"""

from typing import NamedTuple

SETTINGS = ".scope.yaml"
PROPOSALS = ".proposals"
CHECKPOINTS = ".checkpoints"
PURGED_PASSAGES = ".passages"
PURGES = ".purges"
CLOCK = ".clock"
LOCK = ".local/lock"
APPROVALS = ".local/approved"
BINDINGS = ".local/bindings"
OFFLOADS = ".local/offloads"
LAST_SWEEP = ".local/sweep.json"
LAST_UNATTENDED_SWEEP = ".local/unattended-sweep.json"
COUNTDOWNS = ".local/countdowns"
GIT_SEEN = ".local/git-seen"
PURGES_CHECKED = ".local/purges-checked.json"
LAST_SYNC = ".local/sync.json"
REMOVED = ".local/removed"  # tells the next sync that the settings went on purpose
UNFINISHED_IMPORTS = ".local/importing"


class SideFile(NamedTuple):
    name: str  # of a file, or of a folder of them
    travels: bool  # a sync carries it
    holds_text: bool  # it has a record's text, or hashes of it, so a purge of the scope erases it


TABLE = (
    SideFile(SETTINGS, travels=True, holds_text=False),
    SideFile(PROPOSALS, travels=True, holds_text=True),
    SideFile(CHECKPOINTS, travels=True, holds_text=False),
    # A notice has a hash, but it has to outlast every purge in order to reach other machines.
    SideFile(PURGED_PASSAGES, travels=True, holds_text=False),
    SideFile(PURGES, travels=False, holds_text=False),
    SideFile(GIT_SEEN, travels=False, holds_text=False),
    SideFile(PURGES_CHECKED, travels=False, holds_text=False),
    SideFile(CLOCK, travels=False, holds_text=False),
    SideFile(LOCK, travels=False, holds_text=False),
    SideFile(APPROVALS, travels=False, holds_text=True),
    SideFile(BINDINGS, travels=False, holds_text=False),
    SideFile(OFFLOADS, travels=False, holds_text=True),
    SideFile(LAST_SWEEP, travels=False, holds_text=True),
    SideFile(LAST_UNATTENDED_SWEEP, travels=False, holds_text=True),
    SideFile(COUNTDOWNS, travels=False, holds_text=True),
    SideFile(LAST_SYNC, travels=False, holds_text=False),
    SideFile(REMOVED, travels=False, holds_text=False),
    SideFile(UNFINISHED_IMPORTS, travels=False, holds_text=False),
)


def kind_of(name: str) -> SideFile | None:
    """The row of the table for a file, by its path in the scope."""
    for kind in TABLE:
        if name == kind.name or name.startswith(f"{kind.name}/"):
            return kind
    return None


def travels(name: str) -> bool:
    kind = kind_of(name)
    return kind is not None and kind.travels


def may_hold_text(name: str) -> bool:
    """Tell whether a side file may have text of a record.

    A file that is not in the table, such as an editor's backup, may hold anything.
    """
    kind = kind_of(name)
    return kind is None or kind.holds_text
