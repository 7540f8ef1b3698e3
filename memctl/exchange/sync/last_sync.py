"""Notes have no history, so a sync merges them against what the remote had at the last sync."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress

from memctl.core.scope import Scope
from memctl.exchange.notes import Notes
from memctl.exchange.sync import settings
from memctl.model import yamltext
from memctl.model.errors import InvalidRecord
from memctl.model.revision import digest
from memctl.model.sidefiles import LAST_SYNC, SETTINGS
from memctl.storage.disk import READ_CAP

_UNREADABLE = (ValueError, TypeError, KeyError, AttributeError, RecursionError, InvalidRecord)


def remote_identity(scope: Scope) -> str | None:
    """Return the identity of the branch with which the scope was last synced."""
    with suppress(*_UNREADABLE):
        return str(json.loads(scope.storage.note(LAST_SYNC) or "")["remote"])
    return None


def seen_notes(scope: Scope, identity: str | None) -> Notes:
    """Return the summary of the remote's notes at the last sync, if that was with this branch."""
    with suppress(*_UNREADABLE):
        found = json.loads(scope.storage.note(LAST_SYNC) or "")
        if identity is not None and found["remote"] == identity:
            return {name: str(text) for name, text in found["notes"].items()}
    return {}


def is_seen(seen: Notes, name: str, text: str) -> bool:
    """Tell whether the remote had this very note at the last sync."""
    return summary({name: text})[name] == seen.get(name)


def update(scope: Scope, identity: str | None, remote_notes: Notes) -> Notes:
    """Return the note that remembers this sync, or nothing if the scope has it already."""
    text = json.dumps({"remote": identity, "notes": summary(remote_notes)}, sort_keys=True)
    is_current = scope.storage.blob(LAST_SYNC, READ_CAP) == text.encode()
    if is_current or identity is None:
        return {}
    return {LAST_SYNC: text}


def merge_notes(seen: Notes, ours: Notes, theirs: Notes, warn: Callable[[str], None]) -> Notes:
    """Return the notes that both sides should have. If both changed one, the remote's stands."""
    their_summary = summary(theirs)
    merged = {}
    for name in ours.keys() | theirs.keys():
        kept = theirs
        if their_summary.get(name) == seen.get(name):
            kept = ours
        if name in kept:
            merged[name] = kept[name]
    both_changed_settings = len({notes.get(SETTINGS) for notes in (seen, ours, theirs)}) == 3
    if both_changed_settings:
        merged |= _merged_settings(seen, ours, theirs)
        if SETTINGS in ours:
            warn("both sides changed the settings; where they differ, the remote's stand")
    return merged


def _merged_settings(seen: Notes, ours: Notes, theirs: Notes) -> Notes:
    """Merge by key. Without all three texts, as on a first sync, there is nothing to merge."""
    with suppress(KeyError, yamltext.YamlError):
        values = settings.merged(
            base=yamltext.load(seen[SETTINGS]),
            preferred=yamltext.load(theirs[SETTINGS]),
            other=yamltext.load(ours[SETTINGS]),
        )
        return {SETTINGS: settings.rewritten(theirs[SETTINGS], values)}
    return {}


def summary(notes: Notes) -> Notes:
    """Keep the settings whole, and only a hash of the others: a purge would have to find those."""
    short = {name: digest(text) for name, text in notes.items()}
    if SETTINGS in notes:
        short[SETTINGS] = notes[SETTINGS]
    return short
