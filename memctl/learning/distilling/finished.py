"""Tell whether a conversation is finished, as far as that can be known."""

import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from memctl.core.conversations import NotesScope
from memctl.model import times
from memctl.model.errors import MemctlError
from memctl.model.happenings import Transcript

IDLE = timedelta(hours=3)
_FOLLOWED = ".local/followed"  # `following` writes these files
_SILENT_SECONDS = 15 * 60  # a turn that shows no sign of life for this long was broken off


def is_under_way(notes: NotesScope, key: str) -> bool:
    """Tell whether the conversation has a turn that is still being answered."""
    name = f"{_FOLLOWED}/{key}"
    with suppress(ValueError, TypeError, OSError, MemctlError):
        is_answered, *fields = json.loads(notes.folder.content(name) or b"")
        paths = (notes.folder.path(name), Transcript(*fields).path or "")
        last_sign = max(os.path.getmtime(path) for path in paths if os.path.exists(path))
        return not is_answered and time.time() - last_sign < _SILENT_SECONDS
    return False


def is_idle(notes: NotesScope, key: str, paths: Iterable[str]) -> bool:
    """Tell whether its newest notes, the last of `paths`, are some hours old."""
    with suppress(ValueError, OSError, MemctlError):
        text = notes.folder.content(list(paths)[-1]) or b""
        updated = re.search(rb"^updated: ['\"]?([\w:.+-]+)", text, re.MULTILINE)
        if updated and times.parse_time(updated[1].decode()) + IDLE <= times.now():
            return not is_under_way(notes, key)
    return False
