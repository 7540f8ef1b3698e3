"""The note that a move into a space keeps while it runs, so that the next command can finish it.

It lies in the user's own state folder. A store may come from a clone, so no note is kept there.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from memctl import locate
from memctl.core.scope import Caller
from memctl.model.errors import MemctlError
from memctl.model.revision import digest
from memctl.storage.disk import Folder

_LOCK = "moves.lock"


class Move(NamedTuple):
    is_from_personal: bool  # the source is in the personal store, and the space is not
    source: str  # the name of a scope
    path: str
    version: str
    target: str  # the name of the space's scope
    to: str
    copy: str  # the version that the copy has, or is to get


def _folder() -> Folder:
    return Folder(locate.state_folder())


def _prefix(caller: Caller) -> str:
    """Each worktree has its own spaces, so a folder is known by its own root."""
    place = getattr(caller.storage, "root", None) or caller.storage.identity
    if caller.storage.folder:
        place = os.path.realpath(place)
    return digest(place, caller.user)


def _name(caller: Caller, move: Move) -> str:
    return f"{locate.MOVES}/{_prefix(caller)}-{digest(move.source, move.path)}.json"


@contextmanager
def alone(seconds: float) -> Iterator[bool]:
    """Keep other processes from the notes. Yields False if the lock is not to be had."""
    with ExitStack() as held:
        is_alone = False
        with suppress(MemctlError, OSError):
            held.enter_context(_folder().locked(_LOCK, seconds))
            is_alone = True
        yield is_alone


def save(caller: Caller, move: Move) -> None:
    """Where a sandbox forbids the note, the move goes ahead without one."""
    with suppress(MemctlError, OSError):
        folder = _folder()
        folder.make(locate.MOVES)
        folder.replace(_name(caller, move), json.dumps(move).encode())


def forget(caller: Caller, move: Move) -> None:
    with suppress(MemctlError, OSError):
        _remove(_name(caller, move))


def _remove(name: str) -> None:
    """The folder goes with its last note, as every command asks whether it is there."""
    folder = _folder()
    folder.remove(name)
    folder.prune(name)


def load_all(caller: Caller) -> list[Move]:
    """Return the caller's moves into this store, and remove the notes that were cut short."""
    folder, prefix = _folder(), _prefix(caller)
    found = []
    for name in folder.names(locate.MOVES):
        if not name.startswith(prefix):
            continue
        move = _parsed(folder.content(f"{locate.MOVES}/{name}") or b"")
        if move and _name(caller, move).endswith(name):
            found.append(move)
        else:
            folder.remove(f"{locate.MOVES}/{name}")
    folder.prune(f"{locate.MOVES}/")
    return found


def _parsed(data: bytes) -> Move | None:
    with suppress(ValueError, TypeError):
        is_from_personal, *texts = json.loads(data)
        return Move(bool(is_from_personal), *map(str, texts))
    return None
