"""Tell what has vanished from a scope's folder from what someone has removed on purpose.

`git clean`, `git stash` and a switch of branches take a space's files, but leave the note of its
last sync. Measured against that note, each missing file would pass for a removal to send.
"""

from __future__ import annotations

from memctl.core.scope import Scope
from memctl.exchange.notes import Notes
from memctl.exchange.sync.in_step import MarkedScope
from memctl.model.sidefiles import REMOVED, SETTINGS
from memctl.storage.disk import READ_CAP


def has_lost_files(marked: MarkedScope, seen: Notes) -> bool:
    """Tell whether the settings or a part of the history have vanished since the last sync."""
    storage = marked.scope.storage
    if SETTINGS in seen and storage.blob(SETTINGS, READ_CAP) is None and not storage.note(REMOVED):
        return True
    return marked.has_lost_history()


def still_seen(seen: Notes, ours: Notes) -> Notes:
    """Return what to merge against after a loss.

    Each missing note then counts as new on the remote. So do its settings, as those that are here
    may be an older state.
    """
    return {name: text for name, text in seen.items() if name in ours and name != SETTINGS}


def spent_mark(scope: Scope, theirs: Notes, wanted: Notes) -> dict[str, None]:
    """Return the mark of `space remove` for removal, unless that is still to be sent."""
    is_unsent = SETTINGS in theirs and SETTINGS not in wanted
    if is_unsent or not scope.storage.note(REMOVED):
        return {}
    return {REMOVED: None}
