"""What has changed here since the last sync. No git is run to find that out."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from memctl import guards
from memctl.core.scope import Scope
from memctl.exchange import notes
from memctl.exchange.sync import in_step, last_sync, losses
from memctl.history import passages
from memctl.model.errors import MemctlError
from memctl.model.sidefiles import SETTINGS


class Unsent(NamedTuple):
    paths: list[str]  # of the records that were changed, deleted or purged; fit to show
    notes: bool  # whether proposals, checkpoints or notices of purged passages have changed
    settings: bool
    refused: list[str]  # the paths that the last sync refused, and that have not changed since
    has_lost_files: bool  # whether files have vanished, which a sync fetches again

    @property
    def is_empty(self) -> bool:
        """Tell whether a sync would have nothing new to send."""
        return not (self.paths or self.notes or self.settings)


def unsent(scope: Scope) -> Unsent:
    """Compare the scope with the note of the last sync. A hand edit counts as a change."""
    note = in_step.load(scope)
    survey = in_step.MarkedScope(scope, note)
    changed = survey.changed()
    refused = survey.files_at(set(note.refused) - changed.keys())
    seen = last_sync.seen_notes(scope, last_sync.remote_identity(scope))
    has_lost_files = losses.has_lost_files(survey, seen)
    changed_notes = _changed_notes(scope, seen)
    if has_lost_files:
        changed = _without_vanished(survey, changed)
        changed_notes = {name for name in changed_notes if name not in seen}
    has_new_notice = bool(passages.notes(scope).difference(note.notices))
    return Unsent(
        paths=sorted(_shown(path) for path in changed.values()),
        notes=has_new_notice or bool(changed_notes - {SETTINGS}),
        settings=SETTINGS in changed_notes,
        refused=sorted(_shown(paths[0]) for paths in refused.values()),
        has_lost_files=has_lost_files,
    )


def _without_vanished(survey: in_step.MarkedScope, changed: dict[str, str]) -> dict[str, str]:
    """A place that has nothing left has nothing to send."""
    return {place: path for place, path in changed.items() if path or place in survey.history}


def _shown(path: str) -> str:
    return guards.screened(path) or "a purged record"


def _changed_notes(scope: Scope, seen: notes.Notes) -> set[str]:
    """Return the notes that differ from the remote's, apart from those that may not be sent."""
    found = set()
    for name in filter(notes.is_copied, {*seen, *notes.names(scope)}):
        with suppress(MemctlError):
            text = scope.storage.note(name)
            if text is None:
                found |= {name} & seen.keys()
            elif not last_sync.is_seen(seen, name, text):
                notes.require_sound(scope, name, text)
                found.add(name)
    return found
