"""Tell whether a conversation is finished, as far as that can be known."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from memctl.core.conversations import NotesScope
from memctl.learning.following import is_under_way
from memctl.model import times
from memctl.model.errors import MemctlError

IDLE = timedelta(hours=3)


def is_idle(notes: NotesScope, key: str, paths: Iterable[str]) -> bool:
    """Tell whether its newest notes, the last of `paths`, are some hours old."""
    with suppress(ValueError, OSError, MemctlError):
        text = notes.folder.content(list(paths)[-1]) or b""
        updated = re.search(rb"^updated: ['\"]?([\w:.+-]+)", text, re.MULTILINE)
        if updated and times.parse_time(updated[1].decode()) + IDLE <= times.now():
            return not is_under_way(notes, key)
    return False
