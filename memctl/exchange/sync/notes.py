"""Settings, proposals and checkpoints have no history, so they merge against the last sync."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from memctl.core.scope import Scope
from memctl.history.erasing import SYNC_NOTE
from memctl.model import yamltext
from memctl.model.config import SCOPE_FILE
from memctl.model.errors import InvalidRecord
from memctl.model.revision import digest
from memctl.storage.disk import READ_CAP

Notes = dict[str, str]


def last_seen(scope: Scope, remote: str | None) -> Notes:
    """What `remembered` saved, if it was of this very branch."""
    with suppress(ValueError, TypeError, KeyError, AttributeError, RecursionError, InvalidRecord):
        found = json.loads(scope.storage.note(SYNC_NOTE) or "")
        if remote is not None and found["remote"] == remote:
            return {name: str(text) for name, text in found["notes"].items()}
    return {}


def last_remote(scope: Scope) -> str | None:
    """The identity of the branch with which the scope was last synced."""
    with suppress(ValueError, TypeError, KeyError, RecursionError, InvalidRecord):
        return str(json.loads(scope.storage.note(SYNC_NOTE) or "")["remote"])
    return None


def remembered(scope: Scope, remote: str | None, notes: Notes) -> Notes:
    """The note to commit, unless it says so already."""
    text = json.dumps({"remote": remote, "notes": _marks(notes)}, sort_keys=True)
    is_current = scope.storage.blob(SYNC_NOTE, READ_CAP) == text.encode()
    return {} if is_current or remote is None else {SYNC_NOTE: text}


def merged(base: Notes, ours: Notes, theirs: Notes, warn: Callable[[str], None]) -> Notes:
    """Where both sides changed one note, the remote's stands."""
    mine, others, result = _marks(ours), _marks(theirs), Notes()
    for name in ours.keys() | theirs.keys():
        kept = ours if others.get(name) == base.get(name) else theirs
        result |= {name: kept[name]} if name in kept else {}
    if len({notes.get(SCOPE_FILE) for notes in (base, mine, others)}) == 3:
        with suppress(KeyError, yamltext.YamlError):  # a first sync takes the remote's
            values = [yamltext.load(notes[SCOPE_FILE]) for notes in (base, ours, theirs)]
            wanted = dict.fromkeys(values[2]) | _settings(*values)
            result[SCOPE_FILE] = yamltext.update(theirs[SCOPE_FILE], wanted)
        if SCOPE_FILE in ours:
            warn("both sides changed the settings; where they differ, the remote's stand")
    return result


def _marks(notes: Notes) -> Notes:
    """No text of a proposal is kept, as a purge would have to find it."""
    return {name: text if name == SCOPE_FILE else digest(text) for name, text in notes.items()}


def _settings(base: Any, ours: Any, theirs: Any) -> Any:
    if theirs == base:
        return ours
    if not (isinstance(ours, Mapping) and isinstance(theirs, Mapping)):
        return theirs
    old = base if isinstance(base, Mapping) else {}
    values = {k: _settings(old.get(k), ours.get(k), theirs.get(k)) for k in {**theirs, **ours}}
    return {key: value for key, value in values.items() if value is not None}
