"""Follow the conversations that are under way, so that one which ends without a stop is not lost.

The hooks of a conversation keep a small file that names its transcript. The next conversation's
start hook takes in what has been added to each such transcript since.
"""

import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from memctl.core.conversations import NotesScope
from memctl.model import conversations
from memctl.model.errors import MemctlError
from memctl.model.happenings import Transcript

_FOLDER = ".local/followed"
_SECONDS = 3.0  # after which a catch-up leaves the rest for the next one
_IDLE_SECONDS = 2 * 24 * 3600  # a conversation that has been silent for this long has ended
_SILENT_SECONDS = 15 * 60  # a turn that shows no sign of life for this long was broken off


class _Followed(NamedTuple):
    transcript: Transcript
    is_answered: bool
    silence: float  # seconds since a hook ran or the transcript changed


def follow(scope: NotesScope, transcript: Transcript, *, is_answered: bool) -> None:
    """Note that the conversation has a turn under way, or that its last turn has been answered."""
    if transcript.path is None:
        return
    name = f"{_FOLDER}/{conversations.key_of(transcript.conversation)}"
    data = json.dumps([is_answered, *transcript]).encode()
    if scope.folder.content(name) != data:
        scope.make()
        scope.folder.make(_FOLDER)
        scope.folder.replace(name, data, durable=False)


def catch_up(scope: NotesScope) -> None:
    """Take in what is new in each followed transcript. One that fails does not stop the others."""
    deadline = time.monotonic() + _SECONDS
    for name in scope.folder.names(_FOLDER):
        if time.monotonic() > deadline:
            return
        with suppress(OSError, MemctlError):
            _catch_up_one(scope, f"{_FOLDER}/{name}")


def is_under_way(scope: NotesScope, key: str) -> bool:
    """Tell whether the conversation has a turn that is still being answered."""
    with suppress(OSError, MemctlError):
        followed = _load(scope, f"{_FOLDER}/{key}")
        return bool(followed and not followed.is_answered and followed.silence < _SILENT_SECONDS)
    return False


def keys(scope: NotesScope) -> set[str]:
    """Return the key of each conversation whose transcript may still have something new."""
    return set(scope.folder.names(_FOLDER))


def _catch_up_one(scope: NotesScope, name: str) -> None:
    from memctl.learning import progress, reading

    followed = _load(scope, name)
    if followed is None:
        scope.folder.remove(name)
        return
    transcript = followed.transcript
    size = reading.size_of(transcript.path)
    if size and size != progress.load(scope, transcript.conversation).offset:
        from memctl.learning.intake import take_in

        if not take_in(scope, transcript).is_complete:
            return
    followed = _load(scope, name)  # a new turn may have begun meanwhile
    if followed and (followed.is_answered or followed.silence > _IDLE_SECONDS):
        scope.folder.remove(name)


def _load(scope: NotesScope, name: str) -> _Followed | None:
    try:
        is_answered, *fields = json.loads(scope.folder.content(name) or b"")
        transcript = Transcript(*fields)
    except (ValueError, TypeError):
        return None
    paths = filter(os.path.exists, [scope.folder.path(name), transcript.path or ""])
    last_sign = max(map(os.path.getmtime, paths), default=0)
    return _Followed(transcript, is_answered, time.time() - last_sign)
