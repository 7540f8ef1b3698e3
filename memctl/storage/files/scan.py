"""Tell which of a scope's files may have changed, without opening any. Every recall runs this."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from zlib import crc32

from memctl.model.errors import MemctlError
from memctl.storage.disk import Folder

_SECOND = 10**9
_UNSURE = 0  # the mark of a file that has to be read to know
# The most that one tick of a file system's clock lasts: if it keeps fractions of a second, and
# if it keeps only whole seconds.
_FINE_TICK = _SECOND // 20
_COARSE_TICK = 2 * _SECOND
_IS_WINDOWS = os.name == "nt"  # where st_ctime is the time of creation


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


def change_marks_at(folder: Folder, paths: Iterable[str]) -> dict[str, int]:
    """Return what `change_marks` has for these paths, without listing any folder."""
    marks = {}
    now = time.time_ns()
    for path in filter(_is_record_path, paths):
        parent, _, name = path.rpartition("/")
        try:
            status = os.lstat(f"{folder.path(parent)}/{name}")
            if not stat.S_ISDIR(status.st_mode):
                marks[path] = _mark_of(path, status, now)
        except (FileNotFoundError, NotADirectoryError, ValueError, MemctlError):
            continue  # it is gone, or behind a symlink
        except OSError:
            marks[path] = _UNSURE
    return marks


def _is_record_path(path: str) -> bool:
    return path[-3:].lower() == ".md" and "/." not in f"/{path}"


def all_names(top: str, leaving_out: str | None) -> list[str]:
    """Return the name of every file and symlink below a folder, but for one of its subfolders."""
    found = []
    pending = [""]
    while pending:
        prefix = pending.pop()
        with suppress(OSError), os.scandir(f"{top}/{prefix}") as entries:
            for entry in entries:
                name = prefix + entry.name
                if not entry.is_dir(follow_symlinks=False):
                    found.append(name)
                elif name != leaving_out:
                    pending.append(f"{name}/")
    return found


def _scan_folder(folder: str, prefix: str, marks: dict[str, int]) -> list[tuple[str, str]]:
    """Add the records in one folder to `marks`, and return its subfolders with their prefixes."""
    subfolders = []
    now = time.time_ns()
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
            elif name.endswith((".md", ".MD", ".Md", ".mD")):
                try:
                    marks[path] = _mark_of(path, entry.stat(follow_symlinks=False), now)
                except OSError:
                    marks[path] = _UNSURE
    return subfolders


def _mark_of(path: str, status: os.stat_result, now: int) -> int:
    """A second change within one tick would leave the same times, so a fresh file is unsure.

    The path is part of the mark, so that the sum of all marks changes with a folder's name too.
    """
    modified = status.st_mtime_ns
    changed = modified if _IS_WINDOWS else status.st_ctime_ns
    age = now - changed
    if age > _COARSE_TICK or (age > _FINE_TICK and changed % _SECOND):
        return hash((modified, changed, status.st_size, status.st_ino, crc32(path.encode())))
    return _UNSURE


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
