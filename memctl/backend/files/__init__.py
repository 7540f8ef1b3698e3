"""A store as a folder: its config, and a folder for each scope."""

from __future__ import annotations

import os

from memctl.backend import encoding
from memctl.backend.disk import Folder
from memctl.backend.files.scope import FileBackend
from memctl.errors import InvalidConfig, InvalidRecord, NoStore
from memctl.locate import CONFIG, INDEX
from memctl.model.config import Config, parse_config, starter_config

GIT_FILES = {
    ".gitignore": f"""\
# Personal records, derived data and machine-local state stay out of git.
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
    def __init__(self, root: str) -> None:
        self.name = self._root = root
        self.folder: str | None = root
        self.identity = os.path.realpath(root)

    @property
    def derived(self) -> Folder:
        return Folder(self._root, INDEX)

    def config(self) -> Config:
        if os.path.lexists(self._root) and not os.path.isdir(self._root):
            hint = "name a folder with --root, or run `memctl init`"
            raise NoStore(f"{self._root} is not a folder", hint)
        if not (found := Folder(self._root).read(CONFIG, 256 * 1024)):
            return Config()
        name = os.path.join(self._root, CONFIG)
        try:
            return parse_config(encoding.decode(found[0]), name)
        except InvalidRecord as error:
            raise InvalidConfig(f"{name} {error.message}", error.hint) from None

    def exists(self, scope: str | None = None) -> bool:
        if scope:
            return os.path.isdir(f"{self._root}/{scope}")
        return os.path.exists(Folder(self._root).path(CONFIG))

    def create(self) -> bool:
        if self.exists():
            return False
        Folder(self._root).make()
        self.write_git_files()
        Folder(self._root).replace(CONFIG, starter_config().encode())
        return True

    def write_git_files(self) -> None:
        folder = Folder(self._root)
        for name, text in GIT_FILES.items():
            if not os.path.exists(folder.path(name)):
                folder.replace(name, text.encode())

    def scopes(self, group: str) -> list[str]:
        names = (f"{group}/{name}" for name in sorted(Folder(self._root, group).names()))
        return [name for name in names if "/." not in name and self.exists(name)]

    def has_twin(self, scope: str) -> bool:
        return Folder(self._root).twin(scope, {}) is not None

    def open(self, scope: str, lock_seconds: int) -> FileBackend:
        return FileBackend(Folder(self._root, scope), lock_seconds, self.create)
