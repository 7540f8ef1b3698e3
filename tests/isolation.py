"""Choose a temporary folder that has no git repository and no store above it.

memctl and git both look upward from the working folder, all the way to the top of the disk.
"""

import os
import tempfile
from pathlib import Path

import pytest

from memctl import locate

OTHER_PLACES = ("/tmp", "/var/tmp", "/dev/shm")


def is_isolated(folder):
    folder = Path(folder).resolve()
    for above in (folder, *folder.parents):
        if os.path.exists(above / ".git"):
            return False
        if any(locate.is_store(str(above / name)) for name in locate.STORE_NAMES):
            return False
    return True


def isolated_temporary_folder():
    """The usual temporary folder if it will do, or else the first other one that will."""
    for folder in (tempfile.gettempdir(), *OTHER_PLACES):
        if os.access(folder, os.W_OK) and is_isolated(folder):
            return folder
    raise pytest.UsageError("set TMPDIR to a folder with no git repository or store above it")
