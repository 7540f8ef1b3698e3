"""The top of a store: its config, and the scopes that it holds."""

from __future__ import annotations

import os

from memctl.backend import encoding
from memctl.backend.disk import Folder
from memctl.errors import InvalidConfig, InvalidRecord, NoStore
from memctl.locate import CONFIG
from memctl.model.config import Config, parse_config, starter_config

INDEX = "_index"
_IGNORED = f"""\
# Personal records, derived data and machine-local state stay out of git.
/users/
/{INDEX}/
.local/
"""


def read_config(root: str) -> Config:
    if os.path.lexists(root) and not os.path.isdir(root):
        raise NoStore(f"{root} is not a folder", "name a folder with --root, or run `memctl init`")
    if not (found := Folder(root).read(CONFIG, 256 * 1024)):
        return Config()
    name = os.path.join(root, CONFIG)
    try:
        return parse_config(encoding.decode(found[0]), name)
    except InvalidRecord as error:
        raise InvalidConfig(f"{name} {error.message}", error.hint) from None


def create(root: str) -> bool:
    """Make `root` a store. False if it is one already."""
    folder = Folder(root)
    if os.path.exists(folder.path(CONFIG)):
        return False
    folder.make()
    ignore(root)
    folder.replace(CONFIG, starter_config().encode())
    return True


def ignore(root: str) -> None:
    if not os.path.exists(Folder(root).path(".gitignore")):
        Folder(root).replace(".gitignore", _IGNORED.encode())


def scope_names(root: str, group: str) -> list[str]:
    """The scopes in `users` or in `shared`, as `group/name`."""
    folder = Folder(root, group)
    names = (name for name in sorted(folder.names()) if not name.startswith("."))
    return [f"{group}/{name}" for name in names if os.path.isdir(f"{folder.top}/{name}")]
