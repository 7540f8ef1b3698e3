"""The scope that has the notes of a user's conversations about one store.

It lies in the user's own state folder and not in the store. So it cannot be committed, synced or
exported, and a clone cannot bring words that the user never said.
"""

import os
from collections.abc import Mapping
from contextlib import suppress

from memctl import locate
from memctl.core.scope import Caller, Scope
from memctl.model import conversations
from memctl.model.conversations import NotesPart
from memctl.model.errors import MemctlError
from memctl.model.revision import digest
from memctl.storage import Commit, Storage
from memctl.storage.address import storage_at
from memctl.storage.disk import Folder, remove_tree
from memctl.storage.files.scope import FileScope

_NAME_FILE = "conversations-id"  # in the store
_PLACE_FILE = ".store"  # among the notes; it says where their store was last seen
_NAME_CHARS = 16
_INDEX = ".local/index"
_LOCK_SECONDS = 5  # a hook holds the lock for moments, and what waits longer is caught up later


class _NoEnclosingStore:
    """The scope has no config to make, and no git to be shielded from."""

    def prepare_for_new_scope(self) -> None:
        pass

    def protect(self) -> None:
        pass

    def as_git_sees(self, folder: Folder) -> str:
        return folder.top


class NotesFolder(FileScope):
    """One user's notes. They have no history, so what is removed from their files is gone."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder, _LOCK_SECONDS, _NoEnclosingStore())
        self.index_folder = Folder(folder.root, f"{folder.base}/{_INDEX}")

    def parts(self) -> list[NotesPart]:
        """Return what the path of each record says, oldest first. No file is opened."""
        names = self.folder.names(conversations.FOLDER)
        found = (conversations.part_at(f"{conversations.FOLDER}/{name}") for name in names)
        return sorted(filter(None, found))

    def change_mark(self) -> int:
        """Return a number that changes whenever a record is written or removed."""
        try:
            return os.stat(self.folder.path(conversations.FOLDER)).st_mtime_ns
        except OSError:
            return 0

    def rewrite(self, records: Mapping[str, str | None], notes: Mapping[str, str | None]) -> None:
        """Change or remove some files, and drop the index, whose free pages could keep the text."""
        with self.lock():
            files = {path: self.get(path) for path in records}
            expected = {path: file.digest if file else None for path, file in files.items()}
            self.commit(Commit(expected=expected, records=records, notes=notes))
            remove_tree(self.folder.path(_INDEX))


class NotesScope(Scope):
    """The notes as a scope, which the guards, the index and search treat like any other."""

    storage: NotesFolder

    def __init__(self, caller: Caller, folder: Folder) -> None:
        super().__init__(caller, f"users/{caller.user}", NotesFolder(folder))
        self.folder = folder

    @property
    def exists(self) -> bool:
        return os.path.isdir(self.folder.top)

    def make(self) -> None:
        """Make the folder. The store notes its name, so that the project may be moved."""
        if not self.exists:
            self.folder.make()
        local = _local_folder(self.caller.storage)
        if local is None:
            return
        name = self.folder.base.partition("/")[0]
        top = Folder(self.folder.root, name)
        if top.content(_PLACE_FILE) != _place_of(self.caller.storage):
            top.replace(_PLACE_FILE, _place_of(self.caller.storage), durable=False)
        if _noted_name(local):
            return
        with suppress(OSError, MemctlError):  # a read-only store is known by its place
            local.make()
            local.replace(".gitignore", b"*\n")
            local.replace(_NAME_FILE, name.encode())


def notes_scope(caller: Caller) -> NotesScope:
    """Return the caller's scope of conversations. This writes nothing."""
    folder = Folder(locate.notes_folder(), f"{_name_of(caller.storage)}/{caller.user}")
    return NotesScope(caller, folder)


def notes_at_hand(caller: Caller) -> list[NotesScope]:
    """Return the scopes of notes in which a caller's quotation may be found.

    What goes to the personal store was said in a project, whose store has the notes.
    """
    callers = [caller]
    if caller.personal and (found := locate.find_root()) and not locate.is_personal(found[0]):
        callers.insert(0, caller._replace(storage=storage_at(found[0]), personal=False))
    return [notes_scope(one) for one in callers]


def _name_of(storage: Storage) -> str:
    local = _local_folder(storage)
    if local is None:  # the store may serve several projects, and each has its own notes
        here = os.path.realpath(os.getcwd())
        project = locate.in_main_checkout(locate.checkout_of(here) or here)
        return digest(storage.identity, project)[:_NAME_CHARS]
    return _noted_name(local) or _name_by_place(storage)


def _name_by_place(storage: Storage) -> str:
    """A fresh clone in the same place finds its notes again, unless they have moved away."""
    name = digest(storage.identity)[:_NAME_CHARS]
    top = Folder(locate.notes_folder())
    while top.content(f"{name}/{_PLACE_FILE}") not in (None, _place_of(storage)):
        name = digest(name)[:_NAME_CHARS]
    return name


def _place_of(storage: Storage) -> bytes:
    return os.fsencode(storage.identity)


def _local_folder(storage: Storage) -> Folder | None:
    """Return where a project's own store keeps what belongs to this machine."""
    if storage.folder is None or locate.is_personal(storage.folder):
        return None
    return Folder(storage.derived.root, f"{locate.USERS}/.local")


def _noted_name(local: Folder) -> str | None:
    with suppress(OSError, MemctlError):
        name = local.content(_NAME_FILE, _NAME_CHARS) or b""
        if len(name) == _NAME_CHARS and name.isalnum():
            return name.decode()
    return None
