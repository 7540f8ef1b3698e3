"""What this machine had when it last synced, so that its changes since are found quickly.

The note has marks, versions and hashes of paths. It has no text and no path, so it outlasts a
purge. Without it, everything counts as changed.

A mark is a number that the storage gives without opening anything, and that changes with a file or
a history. Where a mark differs, the place is read, and its signature tells whether it has changed.
"""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from memctl.core.scope import Scope
from memctl.model.errors import MemctlError
from memctl.model.revision import DAMAGED, Revision, digest, path_key
from memctl.storage import LONG_HISTORY, MarkedHistory
from memctl.storage.disk import remove_tree

NOT_IN_STEP = ""  # a signature that nothing matches

_LAYOUT = 1
_LARGEST_NOTE = 1 << 28
_UNSURE = 0  # the mark of something that changed too lately for its mark to be trusted


class InStep(NamedTuple):
    """The note. A place is the hash of a path."""

    time: str = ""  # of the sync
    token: str = ""  # the hash of the list of the kept copy
    files: Mapping[str, str] = {}  # the place of each file, by its name's checksum and its mark
    history: Mapping[str, int] = {}  # the mark of each place's revisions
    signatures: Mapping[str, str] = {}  # of what each place had when the remote had the same
    doubtful: Sequence[str] = ()  # the places whose marks prove nothing
    long: Sequence[str] = ()  # the places with a long history
    refused: Sequence[str] = ()  # the places that the sync had to leave as they were
    notices: Sequence[str] = ()  # the notices of purged passages that the remote has
    newest: Sequence[str] = ()  # the place and the version of the latest revision


class MarkedScope:
    """The marks of a scope's files and history at one moment, set against the note."""

    def __init__(self, scope: Scope, note: InStep) -> None:
        assert isinstance(scope.storage, MarkedHistory)
        self.scope = scope
        self.note = note
        self._storage = scope.storage
        self.files = scope.storage.scan()
        self.history = self._storage.place_marks(set(note.long))
        # A key stands for a file with one mark. It is how the note names the file without its path.
        self._paths_by_key = {
            f"{crc32(path.encode())} {mark}": path for path, mark in self.files.items()
        }
        self._new_keys = self._paths_by_key.keys() - note.files.keys()
        self._lost_keys = note.files.keys() - self._paths_by_key.keys()
        self._places_by_key = dict(note.files)
        for key in self._lost_keys:
            del self._places_by_key[key]
        for key in self._new_keys:
            self._places_by_key[key] = path_key(self._paths_by_key[key])

    def suspects(self) -> set[str]:
        """Return the places that may have changed. Nothing is opened for this."""
        found = {*self.note.doubtful, *self.unsure()}
        found.update(self._places_by_key[key] for key in self._new_keys)
        found.update(self.note.files[key] for key in self._lost_keys)
        if self.history != self.note.history:
            found.update(place for place, _ in self.history.items() ^ self.note.history.items())
        return found

    def differences(self, earlier: MarkedScope) -> set[str]:
        """Return the places that may have changed since the earlier marks were taken."""
        since = earlier.noted(doubtful=earlier.unsure())
        keys = self._paths_by_key.keys() ^ since.files.keys()
        places = {**since.files, **self._places_by_key}
        found = {*since.doubtful, *self.unsure(), *(places[key] for key in keys)}
        return found | {place for place, _ in self.history.items() ^ since.history.items()}

    def places(self) -> set[str]:
        """Return every place that has a file or a history."""
        return {*self.history, *self._places_by_key.values()}

    def unsure(self) -> set[str]:
        """Return the places that changed so lately that a second change would not show."""
        found = {path_key(path) for path, mark in self.files.items() if mark == _UNSURE}
        return found | {place for place, mark in self.history.items() if mark == _UNSURE}

    def changed(self) -> dict[str, str]:
        """Return the places that have changed, each with its path, or "" if that is purged."""
        suspects = self.suspects()
        saved = self.revisions_at(suspects)
        files = self.files_at(suspects)
        found = {}
        for place in suspects:
            if self._signature(saved[place], files[place]) != self.note.signatures.get(place):
                names = [*files[place], *(revision.path for revision in saved[place])]
                found[place] = next(filter(None, names), "")
        return found

    def vanished(self) -> set[str]:
        """Return the places that were in step, and now have no history. Even a purge leaves one."""
        lacking = self.note.signatures.keys() - self.history.keys()
        return {place for place in lacking if self.note.signatures[place] != NOT_IN_STEP}

    def has_lost_history(self) -> bool:
        """Tell whether revisions have gone without a purge, as when git restores an older state."""
        if self.vanished():
            return True
        if not self.note.newest:
            return False
        place, version = self.note.newest
        if place not in self.suspects():
            return False
        saved = self.revisions_at([place])[place]
        return not any(one.version == version or one.erased for one in saved)

    def _signature(self, saved: list[Revision], paths: list[str]) -> str | None:
        digests = {}
        for path in paths:
            try:
                file = self.scope.storage.get(path)
            except (MemctlError, OSError):
                return "unreadable"
            if file:
                digests[path] = file.digest
        return signature(saved, digests)

    def revisions_at(self, places: Collection[str]) -> dict[str, list[Revision]]:
        """Return the saved revisions of each place, newest first."""
        found: dict[str, list[Revision]] = defaultdict(list)
        for revision in self._storage.history_at(sorted(self.history.keys() & places)):
            found[revision.place].append(revision)
        return found

    def files_at(self, places: Collection[str]) -> dict[str, list[str]]:
        """Return the paths of the files at each place. Only twins make that more than one."""
        found: dict[str, list[str]] = defaultdict(list)
        if places:
            for key, place in self._places_by_key.items():
                if place in places:
                    found[place].append(self._paths_by_key[key])
        return found

    def noted(self, doubtful: Iterable[str]) -> InStep:
        """Return the note with these marks."""
        return self.note._replace(
            files=self._places_by_key, history=self.history, doubtful=sorted(doubtful)
        )


def signature(saved: Iterable[Revision], digests: Mapping[str, str]) -> str | None:
    """Sum up a place, from its revisions and its file's digest by path. None if it has nothing.

    A version stands for the file's text, as a hash of that would have to be purged.
    """
    sound = [revision for revision in saved if revision.op != DAMAGED]
    parts = sorted({revision.version for revision in sound})
    for path, text_digest in sorted(digests.items()):
        matching = [revision.version for revision in sound if revision.digest == text_digest]
        parts += [str(crc32(path.encode())), max(matching, default="edited")]
    if not parts:
        return None
    return digest(*parts)[:16]


def is_long(saved: Iterable[Revision]) -> bool:
    return any(revision.number >= LONG_HISTORY for revision in saved)


def load(scope: Scope) -> InStep:
    """Return the note, or an empty one if it is missing, damaged or from another machine."""
    with suppress(ValueError, TypeError, RecursionError, MemctlError, OSError):
        data = scope.caller.storage.derived.content(_name(scope), _LARGEST_NOTE) or b""
        proof, _, body = data.partition(b"\n")
        if proof == _proof(scope, body):
            return InStep(**json.loads(body))
    return InStep()


def save(scope: Scope, note: InStep) -> None:
    derived = scope.caller.storage.derived
    seal = _seal_name(scope)
    for name in (seal, _name(scope)):  # a clone may have put something else in their place
        path = os.path.join(derived.top, name)
        if os.path.islink(path):
            derived.remove(name)
        elif os.path.isdir(path):
            remove_tree(derived.path(name))
    if not os.path.exists(derived.path(seal)):
        derived.write(seal, b"", durable=False)
    body = json.dumps(note._asdict(), separators=(",", ":")).encode()
    derived.replace(_name(scope), _proof(scope, body) + b"\n" + body, durable=False)


def _proof(scope: Scope, body: bytes) -> bytes:
    """Return the note's first line. No clone can foresee the seal's inode and time of change."""
    seal = os.stat(scope.caller.storage.derived.path(_seal_name(scope)))
    return f"{_LAYOUT} {seal.st_ino} {seal.st_ctime_ns} {crc32(body)}".encode()


def _name(scope: Scope) -> str:
    return f"{scope.name}.sync.note"


def _seal_name(scope: Scope) -> str:
    return f"{scope.name}.sync.seal"
