"""Tell which parts of a scope's history may have changed, without opening a file.

A revision's file is never changed in place, by memctl or by git. So each change to history
renews the time of the folder that it happens in.
"""

from __future__ import annotations

import os
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter

from memctl.model.sidefiles import CLOCK
from memctl.storage.disk import Folder
from memctl.storage.files import journal, revisions
from memctl.storage.files.revisions import HISTORY

_SECOND = 10**9
_UNSURE = 0
_FINE_TICK = _SECOND // 20  # as in `scan`
_COARSE_TICK = 2 * _SECOND
# Git writes the clock before the revisions, and takes no lock. It gets this long to finish.
_SETTLING = 3 * _SECOND
# On Windows, st_ctime is the time of creation.
_changed_at = attrgetter("st_mtime_ns" if os.name == "nt" else "st_ctime_ns")


def of_whole(folder: Folder) -> str:
    """Return a text that changes with history, or "" while that may still be changing."""
    changed = []
    for name in (CLOCK, HISTORY):
        with suppress(FileNotFoundError, NotADirectoryError):
            changed.append(_changed_at(os.stat(folder.path(name))))
    is_recent = any(abs(time.time_ns() - moment) < _SETTLING for moment in changed)
    if is_recent or journal.is_unfinished(folder):
        return ""
    return ascii((sorted(folder.names(CLOCK)), changed))


def of_places(folder: Folder, long: Container[str]) -> dict[str, int]:
    """Return a mark for each folder in `.history`. Most have one subfolder, and cost one call.

    The loop runs once for each path, so for those it calls no function of its own.
    """
    marks = {}
    places = revisions.places(folder)
    if not places:
        return {}
    settled = time.time_ns() - _COARSE_TICK
    with _opened(folder.path(HISTORY)) as (descriptor, prefix):
        for place in filter(str.isascii, places):
            try:
                changed = _changed_at(os.stat(f"{prefix}{place}/0", dir_fd=descriptor))
            except OSError:  # a purge has left only a later revision
                changed = None
            if changed is None or place in long:
                marks[place] = _mark_of_all(os.path.join(folder.top, HISTORY, place))
            elif changed < settled:
                marks[place] = changed
            else:
                marks[place] = _mark(changed)
    return marks


def _mark_of_all(top: str) -> int:
    try:
        marks = [_mark(_changed_at(os.stat(f"{top}/{name}"))) for name in sorted(os.listdir(top))]
    except OSError:
        return _UNSURE
    if _UNSURE in marks:
        return _UNSURE
    return hash(tuple(marks))


def _mark(changed: int) -> int:
    """A second change within the same tick of the clock would leave the same time."""
    tick = _FINE_TICK if changed % _SECOND else _COARSE_TICK
    if time.time_ns() - changed <= tick:
        return _UNSURE
    return changed


@contextmanager
def _opened(path: str) -> Iterator[tuple[int | None, str]]:
    """Yield a folder's descriptor, so that no stat walks the whole path, or else a prefix."""
    if os.stat not in os.supports_dir_fd:
        yield None, f"{path}/"
        return
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield descriptor, ""
    finally:
        os.close(descriptor)
