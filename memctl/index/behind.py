"""A file that is there while the index of conversations lacks some. Asking loads no SQLite."""

import os
from contextlib import suppress

from memctl.core.conversations import NotesScope
from memctl.model.errors import MemctlError

_NAME = "behind"


def is_behind(scope: NotesScope) -> bool:
    folder = scope.storage.index_folder
    return folder is not None and os.path.exists(os.path.join(folder.top, _NAME))


def note_behind(scope: NotesScope, behind: bool) -> None:
    folder = scope.storage.index_folder
    if folder is None or behind == is_behind(scope):
        return
    with suppress(OSError, MemctlError):
        if behind:
            folder.replace(_NAME, b"", durable=False)
        else:
            folder.remove(_NAME)
