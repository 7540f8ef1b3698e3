"""The user's own config.yaml. Only this file, never a store, can name a program to run."""

import os

from memctl import locate
from memctl.model import values
from memctl.model.config import SettingsFile
from memctl.model.encoding import decode


def path() -> str:
    return os.path.join(locate.user_folder("config"), "config.yaml")


def load() -> SettingsFile:
    """Return the user's settings. A missing file has none."""
    return SettingsFile(_text(), path())


def _text() -> str:
    try:
        with open(path(), "rb") as file:
            return decode(file.read())
    except FileNotFoundError:
        return ""


def change(key: str, value: object) -> None:
    """Set one key, or remove it for None. The other lines and their comments stay."""
    from memctl.model import yamltext
    from memctl.storage.disk import Folder

    text = _text()
    entry = SettingsFile(text, path()).items.get(key)  # this refuses a file with a mistake
    if entry is not None:
        key = entry.key  # as the user has spelled it
    changed = yamltext.update(text, {key: value})
    if changed != text:
        folder, name = os.path.split(os.path.realpath(path()))  # it may be a link to dotfiles
        Folder(folder).make()
        Folder(folder).replace(name, changed.encode())


def reviewer_for(scope: str) -> str:
    """Return the reviewer that is named for a scope, or else the default one, or else nothing."""
    config = load()
    by_space = config.get("reviewers", values.pairs, dict[str, str]())
    return by_space.get(scope.removeprefix("shared/")) or config.get("reviewer", values.text, "")
