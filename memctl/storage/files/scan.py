"""Tell which of a scope's files may have changed, without opening any. Every recall runs this."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SECOND = 10**9
_UNSURE = 0  # the mark of a file that has to be read to know
# The most that one tick of a file system's clock lasts: if it keeps fractions of a second, and
# if it keeps only whole seconds.
_FINE_TICK = _SECOND // 20
_COARSE_TICK = 2 * _SECOND


def change_marks(top: str) -> dict[str, int]:
    """Return each record's path, with a number that changes when its file does."""
    marks: dict[str, int] = {}
    pending = [(top, "")]
    while pending:
        folder, prefix = pending.pop()
        try:
            pending += _scan_folder(folder, prefix, marks)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            if not prefix:
                raise
            marks[f"{prefix}*.md"] = _UNSURE  # stands for the records that cannot be listed
    return marks


def _scan_folder(folder: str, prefix: str, marks: dict[str, int]) -> list[tuple[str, str]]:
    """Add the records in one folder to `marks`, and return its subfolders with their prefixes.

    The loop runs once for each record, so it calls no function of its own.
    """
    subfolders = []
    now = time.time_ns()
    is_windows = os.name == "nt"  # where st_ctime is the time of creation
    with _entries(folder) as entries:
        for entry in entries:
            name = entry.name
            if name[0] == ".":
                continue
            path = prefix + name
            if not name.isascii():  # a name in no encoding is listed, as a broken record
                path = prefix + name.encode(errors="backslashreplace").decode()
            if entry.is_dir(follow_symlinks=False):
                subfolders.append((os.path.join(folder, name), f"{path}/"))
                continue
            if name[-3:].lower() != ".md":
                continue
            try:
                status = entry.stat(follow_symlinks=False)
            except OSError:
                marks[path] = _UNSURE
                continue
            modified = status.st_mtime_ns
            changed = modified if is_windows else status.st_ctime_ns
            tick = _FINE_TICK if changed % _SECOND else _COARSE_TICK
            if now - changed > tick:
                marks[path] = hash((modified, changed, status.st_size, status.st_ino))
            else:  # a second change within the same tick would leave the same times
                marks[path] = _UNSURE
    return subfolders


@contextmanager
def _entries(folder: str) -> Iterator[Iterator[os.DirEntry[str]]]:
    """List a folder by its descriptor if possible, so that no stat walks the whole path again."""
    if os.scandir not in os.supports_fd:
        with os.scandir(folder) as entries:
            yield entries
        return
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        with os.scandir(descriptor) as entries:
            yield entries
    finally:
        os.close(descriptor)
