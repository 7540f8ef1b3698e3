"""Tell which of a scope's files may have changed, without opening any. Every recall runs this."""

from __future__ import annotations

import os
import time
from contextlib import ExitStack

_SECOND = 10**9


def change_marks(top: str) -> dict[str, int]:
    found: dict[str, int] = {}
    pending = [(top, "")]
    while pending:
        place, prefix = pending.pop()
        try:
            pending += _scan(place, prefix, found)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            if not prefix:
                raise
            found[f"{prefix}*.md"] = 0  # stands for the records that cannot be listed
    return found


def _scan(place: str, prefix: str, found: dict[str, int]) -> list[tuple[str, str]]:
    """Stamp the records in one folder, and return its subfolders."""
    folders = []
    now = time.time_ns()
    with ExitStack() as stack:
        if os.scandir in os.supports_fd:  # then no stat has to walk the whole path again
            stack.callback(os.close, descriptor := os.open(place, os.O_RDONLY | os.O_DIRECTORY))
            listing = os.scandir(descriptor)
        else:
            listing = os.scandir(place)
        for entry in stack.enter_context(listing):
            name = entry.name
            if name[0] == ".":
                continue
            # A name in no encoding is listed, as a broken record.
            path = prefix + (
                name if name.isascii() else name.encode(errors="backslashreplace").decode()
            )
            if entry.is_dir(follow_symlinks=False):
                folders.append((os.path.join(place, name), f"{path}/"))
            elif name[-3:].lower() == ".md":
                try:
                    status = entry.stat(follow_symlinks=False)
                except OSError:
                    found[path] = 0
                    continue
                modified = status.st_mtime_ns
                changed = modified if os.name == "nt" else status.st_ctime_ns
                # A second change within one tick of the file system's clock leaves the same times.
                sure = now - changed > (_SECOND // 20 if changed % _SECOND else 2 * _SECOND)
                found[path] = sure and hash((modified, changed, status.st_size, status.st_ino))
    return folders
