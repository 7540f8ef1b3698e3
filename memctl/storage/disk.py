"""Files under one folder: private, durable, and never reached through a symlink."""

from __future__ import annotations

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from memctl.model.errors import CrossScope, InvalidPath, LockTimeout, TooLarge
from memctl.model.hints import Command, Message
from memctl.model.names import fold

READ_CAP = 32 * 1024 * 1024
_MANY = 300
_RENAME_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)  # seconds
_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF)
_TWIN_SCAN = 1000  # entries; bounded, so that a write costs the same in any folder
_FLAGS = getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class Folder:
    """`root`/`base`. The root is the user's choice; anything below it may come from a clone."""

    def __init__(self, root: str, base: str = "") -> None:
        self.root, self.base = root, base
        self.top = os.path.join(root, base)
        self._checked: set[str] = set()  # folders on the way; an instance serves one operation

    def path(self, name: str = "") -> str:
        """Where `name` is, once no step towards it has proved to be a symlink."""
        steps = [step for step in f"{self.base}/{name}".split("/") if step]
        path = self.root
        for count, step in enumerate(steps, 1):
            path = f"{path}/{step}"
            if path in self._checked:
                continue
            if step == ".." or "\\" in step or (os.name == "nt" and ":" in step):
                raise InvalidPath("a stored name leads out of the store")
            if os.path.islink(path):
                top = os.path.join(os.path.realpath(self.root), self.base, "")
                error = InvalidPath if os.path.realpath(path).startswith(top) else CrossScope
                message = f"{'/'.join(steps[:count])} is a symlink, which memctl never follows"
                raise error(
                    message, Message("replace the link with a copy, then run ", Command("doctor"))
                )
            if count < len(steps):
                self._checked.add(path)
        return path

    def read(self, name: str, most: int = READ_CAP) -> tuple[bytes, os.stat_result] | None:
        try:
            descriptor = os.open(self.path(name), os.O_RDONLY | _FLAGS)
        except (FileNotFoundError, NotADirectoryError):
            return None
        try:
            status = os.fstat(descriptor)
            hint = Message("move it out of the store by hand, then run ", Command("doctor"))
            if not stat.S_ISREG(status.st_mode):
                raise InvalidPath(f"{name} is not a regular file", hint)
            if status.st_size > most:
                raise TooLarge(f"{name} is over {most} bytes, too large to open", hint)
            with open(descriptor, "rb", buffering=0, closefd=False) as file:
                return file.readall(), status
        finally:
            os.close(descriptor)

    def names(self, name: str = "") -> list[str]:
        try:
            return os.listdir(self.path(name))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def twin(self, name: str, seen: dict[str, dict[str, str]]) -> str | None:
        """An existing entry that differs from the last step of `name` only in case or form.

        `seen` keeps each folder's entries between calls: by folded name, and by /exact name.
        """
        parent, _, last = name.rpartition("/")
        if parent not in seen:
            try:
                with os.scandir(self.path(parent)) as entries:
                    names = [entry.name for entry in islice(entries, _TWIN_SCAN)]
            except (FileNotFoundError, NotADirectoryError):
                names = []
            seen[parent] = {fold(other): other for other in names} | {f"/{n}": n for n in names}
        if f"/{last}" in (found := seen[parent]):
            return None
        folded = fold(last)
        if len(found) > _TWIN_SCAN and folded not in found and not os.path.lexists(self.path(name)):
            likely = (folded, folded.capitalize(), folded.upper().removesuffix(".MD") + ".md")
            return next((n for n in likely if os.path.lexists(f"{self.path(parent)}/{n}")), None)
        return found.get(folded)

    def make(self, name: str = "") -> None:
        make_folders(self.path(name))

    def write(self, name: str, data: bytes, *, durable: bool = True, mode: int = 0o600) -> None:
        """Create `name`, readable by its owner alone. Not atomic: rename it into place."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _FLAGS
        with open(os.open(self.path(name), flags, mode), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                _flush(file.fileno())

    def replace(self, name: str, data: bytes, *, durable: bool = True, mode: int = 0o600) -> None:
        """Publish a whole file that is outside any scope's journal."""
        temporary = f"{name}.{os.urandom(4).hex()}.tmp"
        try:
            self.write(temporary, data, durable=durable, mode=mode)
            rename(self.path(temporary), self.path(name))
        finally:
            self.remove(temporary)
        if durable:
            sync_folder(os.path.dirname(self.path(name)))

    @contextmanager
    def locked(self, name: str, seconds: float) -> Iterator[None]:
        """Hold an OS lock on the file `name`. It ends with the process."""
        import locket

        self.make(name.rpartition("/")[0])
        os.close(os.open(path := self.path(name), os.O_CREAT | os.O_RDWR, 0o600))
        lock = locket.lock_file(path, timeout=seconds, retry_period=0.003)
        try:
            lock.acquire()
        except locket.LockError:
            raise LockTimeout(f"another process has held {path} for {seconds} seconds") from None
        try:
            yield
        finally:
            lock.release()

    def remove(self, name: str) -> None:
        parent, _, last = name.rpartition("/")
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(f"{self.path(parent)}/{last}")

    def prune(self, name: str) -> None:
        """Remove the folders above `name` for as long as they are empty."""
        while name := name.rpartition("/")[0]:
            try:
                os.rmdir(self.path(name))
            except FileNotFoundError:
                continue
            except OSError as error:
                if error.errno == errno.ENOSPC:  # worth another try, unlike a folder in use
                    raise
                return


def make_folders(path: str, unsynced: set[str] | None = None) -> None:
    """Like `mkdir -p`, but private. Each new folder's parent is synced, or left in `unsynced`."""
    if os.path.isdir(path):
        return
    parent = os.path.dirname(path)
    if parent != path:
        make_folders(parent, unsynced)
    try:
        os.mkdir(path, 0o700)
    except FileExistsError:
        if not os.path.isdir(path):
            raise
    if unsynced is None:
        sync_folder(parent)
    else:
        unsynced.add(parent)


def sync_all(files: Collection[str], folders: Collection[str]) -> None:
    """They share one file system. For very many, syncing all of that at once is much faster."""
    if sys.platform == "linux" and len(files) + len(folders) > _MANY:
        import ctypes

        descriptor = os.open(next(iter(folders or files)), os.O_RDONLY)
        try:
            if ctypes.CDLL(None).syncfs(descriptor) == 0:
                return
        finally:
            os.close(descriptor)
    for path in files:
        _sync(path, os.O_WRONLY)
    for path in folders:
        sync_folder(path)


def _sync(path: str, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        _flush(descriptor)
    finally:
        os.close(descriptor)


def _flush(descriptor: int) -> None:
    """Wait until the drive has the data. On macOS, `fsync` only hands it to the drive's cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # not every file system offers it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def sync_folder(path: str) -> None:
    if os.name == "nt":  # Windows cannot open a folder; NTFS journals renames itself
        return
    try:
        _sync(path, os.O_RDONLY)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:  # some shared folders cannot sync a folder at all
            raise


def rename(source: str, target: str, still_wanted: Callable[[], bool] = lambda: True) -> bool:
    """Put `source` in the place of `target`. False if it was no longer wanted.

    Windows refuses while a reader or a virus scanner has either file open, so this tries again.
    """
    for pause in (*_RENAME_PAUSES, None):
        if not still_wanted():
            return False
        try:
            os.replace(source, target)
            break
        except PermissionError:
            if pause is None:
                raise
            time.sleep(pause)
    return True


def remove_tree(path: str) -> None:
    """Remove a folder, if it exists. Git's files are read-only, which stops Windows."""
    import shutil

    shutil.rmtree(path, ignore_errors=True)
    if not os.path.isdir(path) or os.path.islink(path):
        return
    for folder, _, files in os.walk(path):
        for entry in (folder, *(os.path.join(folder, name) for name in files)):
            if not os.path.islink(entry):
                os.chmod(entry, stat.S_IRWXU)
    shutil.rmtree(path)
