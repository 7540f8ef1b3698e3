"""A store as a folder: its config, and a folder for each scope."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from memctl import locate
from memctl.locate import CONFIG, INDEX
from memctl.model import encoding
from memctl.model.config import Config, parse_config, starter_config
from memctl.model.errors import InvalidConfig, InvalidRecord, MemctlError, NoStore, StorageError
from memctl.model.hints import Command, Flag, Message
from memctl.model.sidefiles import SETTINGS
from memctl.storage.disk import Folder, TwinFinder
from memctl.storage.files.scope import FileScope

if TYPE_CHECKING:
    from memctl.storage.files.shield import Shield

_LARGEST_CONFIG = 256 * 1024

GIT_FILES = {
    ".gitignore": f"""\
# Personal records, derived data and machine-local state stay out of git.
# To commit personal records, remove the next line and run `memctl doctor --fix`.
/users/
/{INDEX}/
.local/
""",
    ".gitattributes": """\
# Two branches can save one hand edit under one name, with different first lines.
**/.history/** merge=union
""",
}


class FileStorage:
    """A store as a folder. `Storage` says what its public methods do.

    In a linked git worktree, a store has two folders. `root` is the store as this worktree has it,
    with the spaces that are committed. `private_root` is shared by all worktrees. It has the
    personal records and all else that git does not keep. Anywhere else, the two are one folder.
    """

    def __init__(self, root: str, private_root: str | None = None) -> None:
        self.root = root
        self.private_root = private_root or locate.private_root(root)
        self.identity = os.path.realpath(self.private_root)
        self.name = root  # the folder whose config.yaml and .gitignore apply
        if self._is_split and os.path.exists(os.path.join(self.private_root, CONFIG)):
            self.name = self.private_root
        self.folder: str | None = self.name
        self.closed: set[str] = set()  # spaces with purged text that could not be erased again

    @property
    def _is_split(self) -> bool:
        return self.private_root != self.root

    @property
    def derived(self) -> Folder:
        return Folder(self.private_root, INDEX)

    @property
    def shield(self) -> Shield:
        from memctl.storage.files.shield import Shield

        return Shield(self.root, self.private_root, self.name)

    def config(self) -> Config:
        config = self.shared_config()
        if name := locate.own_name(self.private_root):
            return config._replace(user=name)
        return config

    def shared_config(self) -> Config:
        """Read config.yaml alone, as a clone gets it."""
        if os.path.lexists(self.name) and not os.path.isdir(self.name):
            hint = Message("name a folder with ", Flag("root"), ", or run ", Command("init"))
            raise NoStore(f"{self.name} is not a folder", hint)
        data = Folder(self.name).content(CONFIG, _LARGEST_CONFIG)
        if data is None:
            return Config()
        name = os.path.join(self.name, CONFIG)
        try:
            return parse_config(encoding.decode(data), name)
        except InvalidRecord as error:
            raise InvalidConfig(Message(f"{name} ", error.message), error.hint) from None

    def exists(self, scope: str | None = None) -> bool:
        if scope:
            return os.path.isdir(self.folder_of(scope).top)
        return os.path.exists(Folder(self.name).path(CONFIG))

    def is_outdated(self) -> bool:
        return False

    def create(self, *, local_dates: bool = True) -> bool:
        is_new = not self.exists()
        if is_new:
            Folder(self.name).make()
            self.write_git_files()
            Folder(self.name).replace(CONFIG, starter_config(local_dates=local_dates).encode())
        self.protect()
        return is_new

    def prepare_for_new_scope(self) -> None:
        """Make the store if there is none.

        On a branch from before `init` the store has no config. Making one would stop git from
        switching back to the branch that has it.
        """
        if not locate.is_shielded(os.path.join(self.private_root, locate.USERS)):
            self.create(local_dates=False)  # only `init` changes what a program's dates mean

    def protect(self) -> None:
        """Shield private folders from git. If a sandbox forbids that, `doctor` says so later."""
        with suppress(OSError, MemctlError):
            self.shield.update()

    def write_git_files(self) -> None:
        """Write the store's .gitignore and .gitattributes, where they are missing."""
        folder = Folder(self.name)
        for name, text in GIT_FILES.items():
            if not os.path.exists(folder.path(name)):
                folder.replace(name, text.encode())

    def scopes(self, group: str) -> list[str]:
        roots = {self.root, self.private_root}
        names = {name for root in roots for name in Folder(root, group).names()}
        scopes = [f"{group}/{name}" for name in sorted(names) if not name.startswith(".")]
        return [scope for scope in scopes if self.exists(scope) and scope not in self.closed]

    def has_twin(self, scope: str) -> bool:
        if scope in self.closed:
            hint = "see that its folder can be written, then run the command again"
            raise StorageError(f"{scope} may have purged text, which could not be erased", hint)
        roots = {self.root, self.private_root}
        return any(TwinFinder(Folder(root)).find(scope) for root in roots)

    def open(self, scope: str, lock_seconds: int) -> FileScope:
        folder = self.folder_of(scope)
        opened = FileScope(folder, lock_seconds, self)
        if folder.root != self.private_root:
            opened.index_folder = Folder(self.root, INDEX)  # each worktree has its own records
        return opened

    def folder_of(self, scope: str) -> Folder:
        """Return a scope's folder, which is under `root` or under `private_root`."""
        if not self._is_split:
            return Folder(self.root, scope)
        if scope.startswith("shared/"):
            is_here = self._is_space_of_worktree(scope)
        else:
            is_here = self._is_left_in_worktree(scope)
        if is_here:
            return Folder(self.root, scope)
        return Folder(self.private_root, scope)

    def as_git_sees(self, folder: Folder) -> str:
        """Return a scope's folder inside a checkout, where git can be asked about it."""
        if folder.root == locate.in_main_checkout(self.root):
            return folder.top
        return os.path.join(self.root, folder.base)

    def left_in_worktree(self) -> list[str]:
        """Return the users' scopes that an earlier version made inside this worktree."""
        if not self._is_split:
            return []
        scopes = (f"users/{name}" for name in Folder(self.root, "users").names() if name[0] != ".")
        return [scope for scope in scopes if self._is_left_in_worktree(scope)]

    def _is_left_in_worktree(self, scope: str) -> bool:
        if not os.path.isdir(f"{self.root}/{scope}"):
            return False
        was_written_here = os.path.isdir(f"{self.root}/{scope}/.local")
        return was_written_here or not os.path.isdir(f"{self.private_root}/{scope}")

    def _is_space_of_worktree(self, scope: str) -> bool:
        """A space that is committed, or that could be, follows this worktree's branch."""
        if _has_content(f"{self.root}/{scope}"):
            return True
        from memctl.storage.files import git

        try:
            private = f"{self.private_root}/{scope}"
            if _has_content(private):
                in_checkout = self.private_root == locate.in_main_checkout(self.root)
                return in_checkout and git.is_tracked(private)
            has_store = os.path.exists(os.path.join(self.root, CONFIG))
            return has_store and not git.is_ignored(f"{self.root}/{scope}/{SETTINGS}")
        except git.GitUnavailable:
            return False


def _has_content(folder: str) -> bool:
    """A switch of branches leaves the folder of a space behind, with only its lock in it."""
    if not os.path.isdir(folder):
        return False
    with os.scandir(folder) as entries:
        return any(entry.name != ".local" for entry in entries)
