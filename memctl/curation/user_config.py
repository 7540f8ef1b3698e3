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
    try:
        with open(path(), "rb") as file:
            return SettingsFile(decode(file.read()), path())
    except FileNotFoundError:
        return SettingsFile("", path())


def reviewer_for(scope: str) -> str:
    """Return the reviewer that is named for a scope, or else the default one, or else nothing."""
    config = load()
    by_space = config.get("reviewers", values.pairs, dict[str, str]())
    return by_space.get(scope.removeprefix("shared/")) or config.get("reviewer", values.text, "")
