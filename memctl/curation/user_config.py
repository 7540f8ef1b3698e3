"""The user's own config.yaml. Only this file, never a store, can name a program to run."""

import os

from memctl import locate
from memctl.model.config import SettingsFile
from memctl.model.encoding import decode


def path() -> str:
    return os.path.join(locate.user_folder("config"), "config.yaml")


def load() -> SettingsFile:
    """Return the user's settings. A missing file has none."""
    try:
        with open(path(), "rb") as file:
            return SettingsFile(decode(file.read()), path())
    except FileNotFoundError:
        return SettingsFile("", path())
