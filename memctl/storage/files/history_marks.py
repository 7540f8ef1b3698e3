"""Tell which parts of a scope's history may have changed, without opening a file.

A revision's file is never changed in place, by memctl or by git. So each change to history
renews the time of the folder that it happens in.
"""

from __future__ import annotations

import os
import time
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress

from memctl.model.sidefiles import CLOCK
from memctl.storage.disk import Folder
from memctl.storage.files import journal
from memctl.storage.files.revisions import HISTORY

_SECOND = 10**9
_UNSURE = 0
_FINE_TICK = _SECOND // 20  # as in `scan`
_COARSE_TICK = 2 * _SECOND
# Git writes the clock before the revisions, and takes no lock. It gets this long to finish.
_SETTLING = 3 * _SECOND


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
    """Return a mark for each folder in `.history`. Most have one subfolder, and cost one call."""
    marks = {}
    now = time.time_ns()
    places = folder.names(HISTORY)
    if not places:
        return {}
    with _opened(folder.path(HISTORY)) as (descriptor, prefix):
        for place in filter(str.isascii, places):
            if place not in long:
                try:
                    marks[place] = _mark(os.stat(f"{prefix}{place}/0", dir_fd=descriptor), now)
                    continue
                except OSError:
                    pass  # a purge has left only a later revision
            marks[place] = _mark_of_all(os.path.join(folder.top, HISTORY, place), now)
    return marks


def _mark_of_all(top: str, now: int) -> int:
    try:
        marks = [_mark(os.stat(f"{top}/{name}"), now) for name in sorted(os.listdir(top))]
    except OSError:
        return _UNSURE
    if _UNSURE in marks:
        return _UNSURE
    return hash(tuple(marks))


def _mark(status: os.stat_result, now: int) -> int:
    changed = _changed_at(status)
    tick = _FINE_TICK if changed % _SECOND else _COARSE_TICK
    if now - changed <= tick:  # a second change within the same tick would leave the same time
        return _UNSURE
    return changed


def _changed_at(status: os.stat_result) -> int:
    if os.name == "nt":  # where st_ctime is the time of creation
        return status.st_mtime_ns
    return status.st_ctime_ns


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
