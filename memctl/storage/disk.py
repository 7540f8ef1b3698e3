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
_MANY = 300  # files and folders; above this, one sync of the whole file system is faster
_RENAME_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)  # seconds
_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF)
_TWIN_SCAN = 1000  # entries; bounded, so that a write costs the same in any folder
_FLAGS = getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
_REFUSES_SYMLINKS = hasattr(os, "O_NOFOLLOW")
_MOVE_IT_OUT = Message("move it out of the store by hand, then run ", Command("doctor"))


class Folder:
    """The folder `base` inside `root`. An instance serves one operation.

    The root is the user's choice. Anything below it may come from a clone, and is not trusted.
    """

    def __init__(self, root: str, base: str = "") -> None:
        self.root = root
        self.base = base
        self.top = os.path.join(root, base)
        self._checked: dict[str, str] = {}  # where the folders are that proved not to be symlinks

    def path(self, name: str = "") -> str:
        """Return where `name` is. Refuses it if any step towards it is a symlink."""
        return self._checked_path(f"{self.base}/{name}".strip("/"))

    def _checked_path(self, inside_root: str) -> str:
        if not inside_root:
            return self.root
        path = self._checked.get(inside_root)
        if path is None:
            path = self._in_checked_folder(inside_root)
            if os.path.islink(path):
                raise self._symlink_error(path, inside_root)
        return path

    def _in_checked_folder(self, inside_root: str) -> str:
        """Return where a file is. The last step may still be a symlink, but none above it."""
        parent, _, last = inside_root.rpartition("/")
        folder = self._checked.get(parent)
        if folder is None:
            folder = self._checked[parent] = self._checked_path(parent.rstrip("/"))
        if last == ".." or "\\" in last or (os.name == "nt" and ":" in last):
            raise InvalidPath("a stored name leads out of the store")
        return f"{folder}/{last}"

    def _open(self, name: str, flags: int, mode: int = 0o600) -> tuple[int, str]:
        """Return a file's descriptor and its path. Most systems refuse a symlink by themselves."""
        if not _REFUSES_SYMLINKS:
            self.path(name)
        path = self._in_checked_folder(f"{self.base}/{name}".strip("/"))
        try:
            return os.open(path, flags | _FLAGS, mode), path
        except (FileNotFoundError, NotADirectoryError):
            raise
        except OSError:
            self.path(name)  # if the cause is a symlink, this says so
            raise

    def _symlink_error(self, path: str, name: str) -> InvalidPath | CrossScope:
        message = f"{name} is a symlink, which memctl never follows"
        hint = Message("replace the link with a copy, then run ", Command("doctor"))
        top = os.path.join(os.path.realpath(self.root), self.base, "")
        if os.path.realpath(path).startswith(top):
            return InvalidPath(message, hint)
        return CrossScope(message, hint)

    def content(self, name: str, most: int = READ_CAP) -> bytes | None:
        """Return a file's bytes, or None if it is missing."""
        found = self.read(name, most)
        if found is None:
            return None
        return found[0]

    def read(self, name: str, most: int = READ_CAP) -> tuple[bytes, os.stat_result] | None:
        """Return a file's bytes and its status, or None if it is missing."""
        try:
            descriptor, _ = self._open(name, os.O_RDONLY)
        except (FileNotFoundError, NotADirectoryError):
            return None
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise InvalidPath(f"{name} is not a regular file", _MOVE_IT_OUT)
            if status.st_size > most:
                raise TooLarge(f"{name} is over {most} bytes, too large to open", _MOVE_IT_OUT)
            return _read_all(descriptor, status.st_size), status
        finally:
            os.close(descriptor)

    def names(self, name: str = "") -> list[str]:
        try:
            return os.listdir(self.path(name))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def make(self, name: str = "") -> None:
        make_folders(self.path(name))

    def write(self, name: str, data: bytes, *, durable: bool = True, mode: int = 0o600) -> str:
        """Create `name`, readable by its owner alone, and return where it is.

        This is not atomic, so rename the file into place.
        """
        descriptor, path = self._open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        try:
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(descriptor, rest) :]
            if durable:
                _flush(descriptor)
        finally:
            os.close(descriptor)
        return path

    def replace(self, name: str, data: bytes, *, durable: bool = True, mode: int = 0o600) -> None:
        """Replace a file in one step. A scope's files change through its journal instead."""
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
        path = self.path(name)
        os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        lock = locket.lock_file(path, timeout=seconds, retry_period=0.003)
        try:
            lock.acquire()
        except locket.LockError:
            raise LockTimeout(f"another process has held {path} for {seconds} seconds") from None
        try:
            yield
        finally:
            lock.release()

    def remove(self, name: str, into: str | None = None) -> None:
        """Remove a file if it exists, or move it to the path `into`. A symlink is not followed."""
        parent, _, last = name.rpartition("/")
        with suppress(FileNotFoundError, NotADirectoryError):
            path = f"{self.path(parent)}/{last}"
            if into and os.path.isfile(path) and os.path.isdir(os.path.dirname(into)):
                os.rename(path, into)
            else:
                os.unlink(path)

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


class TwinFinder:
    """Finds the entry whose name differs from a given one only in case or Unicode form.

    It lists each folder once, however many names are asked about.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._exact: dict[str, set[str]] = {}  # a folder -> the names in it
        self._folded: dict[str, dict[str, str]] = {}  # a folder -> its names, by their folded form

    def find(self, name: str) -> str | None:
        """Return the other spelling of the last part of `name`, if there is one."""
        parent, _, last = name.rpartition("/")
        if parent not in self._exact:
            self._list(parent)
        if last in self._exact[parent]:
            return None
        if twin := self._folded[parent].get(fold(last)):
            return twin
        is_large = len(self._exact[parent]) > _TWIN_SCAN // 2
        if is_large and not os.path.lexists(self._folder.path(name)):
            return self._likely_spelling(parent, fold(last))
        return None

    def _list(self, parent: str) -> None:
        try:
            with os.scandir(self._folder.path(parent)) as entries:
                names = [entry.name for entry in islice(entries, _TWIN_SCAN)]
        except (FileNotFoundError, NotADirectoryError):
            names = []
        self._exact[parent] = set(names)
        self._folded[parent] = {fold(name): name for name in names}

    def _likely_spelling(self, parent: str, folded: str) -> str | None:
        """A large folder may not have been listed to its end, so the usual spellings are tried."""
        capitals = folded.upper().removesuffix(".MD") + ".md"
        for spelling in (folded, folded.capitalize(), capitals):
            if os.path.lexists(f"{self._folder.path(parent)}/{spelling}"):
                return spelling
        return None


def _read_all(descriptor: int, size: int) -> bytes:
    """Read a file to its end. One call does, unless the file has just changed its size."""
    data = os.read(descriptor, size + 1)
    if len(data) == size:
        return data
    with open(descriptor, "rb", buffering=0, closefd=False) as file:
        return data + file.readall()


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
    """Make these files and folders durable. They must all be on one file system."""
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
    """Make the names in a folder durable."""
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
