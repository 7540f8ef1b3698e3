"""Tell git how to merge the records of a space.

The store's .gitattributes has only the driver's name, since a clone must not choose a command.
The command is in each clone's own git config. Where it is missing, git merges as it does any text.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from memctl import locate

ATTRIBUTE = "merge=memctl"
CLASH = 3  # the driver's exit status where a person has to decide

_KEY = "merge.memctl.driver"
_ARGUMENTS = "hook merge %O %A %B %P"
_BY_GIT = "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B || exit 1"


def register(root: str) -> None:
    """Put the driver in the clone's git config, if the store asks for it and it is not there."""
    with suppress(OSError):  # git then merges as it does any text, which loses nothing
        _register(root)


def _register(root: str) -> None:
    if ATTRIBUTE not in _text_of(os.path.join(root, ".gitattributes")):
        return
    checkout = locate.checkout_of(root)
    if checkout is None:
        return
    folder = locate.git_folder(checkout)
    config = os.path.join(folder, "config")
    if _is_registered(_text_of(config)) or not os.access(folder, os.W_OK):
        return
    from memctl.storage.files import git

    with suppress(git.GitUnavailable):
        git.set_option(checkout, config, _KEY, _command())


def _is_registered(config: str) -> bool:
    """A hook may run in the agent tool's own Python, so it never replaces a command."""
    if sys.argv[1:2] == ["hook"]:
        return _ARGUMENTS in config
    return _command().replace("\\", "\\\\").replace('"', '\\"') in config


def _command() -> str:
    """Try this memctl, then the one on PATH. If neither merges, git marks the conflict.

    A driver that merely failed would leave our side in the file, with no sign of the other.
    """
    python = sys.executable.replace("'", "'\\''").replace("%", "%%")
    this_one = f"'{python}' -P -m memctl {_ARGUMENTS} 2>/dev/null"
    on_path = f"test $? != {CLASH} && memctl {_ARGUMENTS} 2>/dev/null"
    return f"{this_one} || ({on_path}) || {_BY_GIT}"


def _text_of(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return os.fsdecode(file.read(1024 * 1024))
