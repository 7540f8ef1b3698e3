"""What in a tool call can bring back a conversation. Without notes, little is loaded for it."""

import os
from contextlib import suppress
from typing import NamedTuple

from memctl.core.conversations import notes_scope
from memctl.core.scope import Caller
from memctl.model.conversations import FOLDER
from memctl.model.errors import MemctlError


class Cues(NamedTuple):
    """Every file and error that can bring back a conversation."""

    folder: str  # that has the notes' files
    files: list[str]
    errors: list[str]
    is_complete: bool


def cues_of(caller: Caller) -> Cues:
    """Return the files and errors that may bring an earlier conversation back.

    These serve every conversation, so none is skipped. Notes out of reach give no cues.
    """
    scope = notes_scope(caller)
    folder = os.path.join(scope.folder.top, FOLDER)
    if os.path.isdir(folder):
        from memctl.index.conversations import ERROR, FILE
        from memctl.recall.conversations.opening import IN_A_HOOK, index_of

        with suppress(MemctlError, OSError), index_of(scope, None, IN_A_HOOK) as index:
            return Cues(folder, index.cues(FILE), index.cues(ERROR), index.is_complete)
    return Cues(folder, [], [], is_complete=True)
