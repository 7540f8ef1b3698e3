"""The copy of the remote's branch that is kept from one sync to the next.

Only git's objects are kept. Each sync makes a new repository around them, so no config or hook
can be planted. A list has each file's checksum, and the note of `in_step` has the list's hash.
"""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple
from zlib import crc32

from memctl.core.scope import Scope
from memctl.history import erasing
from memctl.model.errors import MemctlError
from memctl.model.revision import digest
from memctl.storage.disk import Folder, remove_tree

_KEPT = "kept"
_LIST = "list.json"
_OBJECT_FILE = re.compile(r"pack/pack-[0-9a-f]+\.(pack|idx)|[0-9a-f]{2}/[0-9a-f]{38,62}")
_LARGEST_FILE = 1 << 31
# A copy is packed anew when it has more files than this, or has grown by that much.
_MOST_FILES = 150
_MOST_GROWTH = 3
_SPARE_BYTES = 1 << 20


class Kept(NamedTuple):
    """The state in which the last sync left the remote."""

    tip: str
    time: int  # of the tip
    step: int  # the highest among the branch's revisions
    places: Sequence[str]  # those that the next sync must look at, even if nothing has changed
    names: Sequence[str]  # the same for the remote's files
    packed_bytes: int = 0  # the copy's size when it held only one commit
    checksums: Mapping[str, int] = {}  # of its files
    purpose: str = ""  # a hash of all that must be the same for it to be of use


class KeptCopy:
    def __init__(self, scope: Scope, remote: str) -> None:
        """`remote` names the repository and the branch."""
        self._scope = scope
        self._remote = remote
        derived = scope.caller.storage.derived
        self._folder = Folder(derived.root, f"{derived.base}/{erasing.sync_folder(scope)}/{_KEPT}")

    def load(self, token: str) -> Kept | None:
        """Return the copy's list, if the token is its hash and every file is whole."""
        with suppress(ValueError, TypeError, MemctlError, OSError):
            text = (self._folder.content(_LIST) or b"").decode()
            if digest(text) != token:
                return None
            kept = Kept(**json.loads(text))
            if kept.purpose == self._purpose() and self._is_whole(kept):
                return kept
        return None

    def _purpose(self) -> str:
        """Return a hash of what the copy depends on: the remote, the limits and the generation.

        In a database, the generation changes with a purge on any machine.
        """
        return digest(self._remote, repr(self._scope.limits), str(self._scope.storage.generation()))

    def _is_whole(self, kept: Kept) -> bool:
        files = kept.checksums.items()
        return all(_checksum(self._folder, f"objects/{name}") == crc for name, crc in files)

    def lend(self, kept: Kept, repository: str) -> None:
        """Give a new repository the objects. The copy stays, in case the sync fails."""
        for name in kept.checksums:
            source, target = self._folder.path(f"objects/{name}"), f"{repository}/objects/{name}"
            with suppress(FileExistsError):
                os.mkdir(os.path.dirname(target))
            try:
                os.link(source, target)
            except OSError:  # not every file system has hard links
                shutil.copyfile(source, target)

    def replace(self, kept: Kept, repository: str) -> str:
        """Keep the repository's objects from now on, and return the token.

        If a purge has removed the repository meanwhile, this raises OSError and keeps nothing.
        """
        self.drop()
        os.mkdir(self._folder.path(), 0o700)
        os.rename(f"{repository}/objects", self._folder.path("objects"))
        checksums = {}
        for name in object_files(self._folder.path()):
            checksums[name] = kept.checksums.get(name) or _checksum(self._folder, f"objects/{name}")
        text = json.dumps(kept._replace(checksums=checksums, purpose=self._purpose())._asdict())
        self._folder.write(_LIST, text.encode(), durable=False)
        return digest(text)

    def drop(self) -> None:
        _remove(self._folder.top.rstrip("/"))


def _checksum(folder: Folder, name: str) -> int:
    return crc32(folder.content(name, _LARGEST_FILE) or b"")


def object_files(repository: str) -> dict[str, int]:
    """Return the size of each file with objects, by its name inside `objects`."""
    found = {}
    top = f"{repository}/objects"
    for folder in os.listdir(top):
        for file in os.listdir(f"{top}/{folder}"):
            if _OBJECT_FILE.fullmatch(name := f"{folder}/{file}"):
                found[name] = os.path.getsize(f"{top}/{name}")
    return found


def has_outgrown(repository: str, packed_bytes: int) -> bool:
    """Tell whether so much of earlier commits has piled up that it should be cleared out."""
    sizes = object_files(repository).values()
    return len(sizes) > _MOST_FILES or sum(sizes) > _MOST_GROWTH * packed_bytes + _SPARE_BYTES


@contextmanager
def scratch_folder(scope: Scope) -> Iterator[str]:
    """Make an empty folder for git beside the kept copy. Only one sync of a scope runs at once."""
    derived = scope.caller.storage.derived
    top = erasing.sync_folder(scope)
    own = f"{top}/{os.urandom(4).hex()}"
    with derived.locked(f"{top}.lock", scope.limits.lock_seconds):
        with suppress(OSError):  # a killed sync's git may live on, and write there
            _clear(derived, top)
        derived.make(own)
        try:
            yield derived.path(own)
        finally:
            try:
                _clear(derived, top)
            except OSError as error:
                scope.caller.warn(f"remove {derived.path(top)} by hand: {error.strerror}")


def _clear(derived: Folder, top: str) -> None:
    """Remove all but the kept copy, and a link or a file that stands in the folder's place."""
    parent, _, name = top.rpartition("/")
    path = f"{derived.path(parent)}/{name}"
    if os.path.islink(path) or not os.path.lexists(f"{path}/{_KEPT}"):
        _remove(path)
        return
    for entry in os.listdir(path):
        if entry != _KEPT:
            _remove(f"{path}/{entry}")


def _remove(path: str) -> None:
    if os.path.islink(path) or os.path.isfile(path):
        os.unlink(path)
    else:
        remove_tree(path)
