"""What has been sent and what has been proposed. It has counts and hashes, and no text."""

import json
import os
from contextlib import AbstractContextManager, suppress
from typing import Any

from memctl.core.conversations import NotesScope
from memctl.model.errors import InvalidConfig
from memctl.model.revision import digest

_FOLDER = ".local/distilling"
_SENT, _PROPOSED, _LOCK = f"{_FOLDER}/sent.json", f"{_FOLDER}/proposed.json", f"{_FOLDER}/lock"

Numbers = dict[str, int]  # a number for each record of notes, by its path


def locked(notes: NotesScope, seconds: float) -> AbstractContextManager[None]:
    """Keep other runs out. The hooks use another lock, so they never wait for a model."""
    return notes.folder.locked(_LOCK, seconds)


class SentLedger:
    """How far each record of notes has been sent."""

    def __init__(self, notes: NotesScope) -> None:
        self._notes = notes
        saved = _load(notes, _SENT)
        self._counts: Numbers = saved.get("counts", {})  # of the entries that were sent
        self._sizes: Numbers = saved.get("sizes", {})  # of the file when all was dealt with

    def changed(self) -> dict[str, Numbers]:
        """Return the files' sizes for each conversation that has grown. No file is opened.

        The conversation whose notes were written last comes last.
        """
        top = self._notes.folder.top
        by_key: dict[str, Numbers] = {}
        written: dict[str, int] = {}
        for part in self._notes.storage.parts():
            with suppress(OSError):
                status = os.stat(os.path.join(top, part.path))
                by_key.setdefault(part.key, {})[part.path] = status.st_size
                written[part.key] = status.st_mtime_ns
        known = self._sizes.items()
        grown = [key for key, sizes in by_key.items() if not sizes.items() <= known]
        return {key: by_key[key] for key in sorted(grown, key=written.__getitem__)}

    def counts(self, paths: Numbers) -> Numbers:
        return {path: self._counts.get(path, 0) for path in paths}

    def note(self, counts: Numbers, sizes: Numbers) -> None:
        self._counts |= counts
        self._sizes |= sizes

    def save(self) -> None:
        """What is known of notes that have been erased is dropped."""
        present = {part.path for part in self._notes.storage.parts()}
        counts = {path: count for path, count in self._counts.items() if path in present}
        sizes = {path: size for path, size in self._sizes.items() if path in present}
        _save(self._notes, _SENT, {"counts": counts, "sizes": sizes})


def input_name(counts: Numbers, sizes: Numbers) -> str:
    """Return the hash by which the budget knows the next excerpt of a conversation."""
    return digest(json.dumps([counts, sizes], sort_keys=True))[:12]


def proposed(notes: NotesScope) -> dict[str, Any]:
    """Return the trace of each record that was proposed, by its scope and its path's hash."""
    return _load(notes, _PROPOSED)


def note_proposed(notes: NotesScope, scope: str, place: str, trace: object) -> None:
    saved = proposed(notes)
    saved.setdefault(scope, {})[place] = trace
    _save(notes, _PROPOSED, saved)


def _load(notes: NotesScope, name: str) -> dict[str, Any]:
    """A damaged file is an error, since to ignore it would send everything again."""
    with suppress(ValueError):
        saved = json.loads(notes.folder.content(name) or b"{}")
        if isinstance(saved, dict) and all(isinstance(one, dict) for one in saved.values()):
            return saved
    hint = "remove that file to start afresh, then run the command again"
    raise InvalidConfig(f"{notes.folder.path(name)} is damaged", hint)


def _save(notes: NotesScope, name: str, data: dict[str, Any]) -> None:
    notes.folder.make(_FOLDER)
    notes.folder.replace(name, json.dumps(data).encode())
