"""Follow the conversations that are under way, so that one which ends without a stop is not lost.

The hooks of a conversation keep a small file that names its transcript. The next conversation's
start hook takes in what has been added to each such transcript since.
"""

import json
import os
import time
from contextlib import suppress

from memctl.core.conversations import NotesScope
from memctl.model import conversations
from memctl.model.errors import MemctlError
from memctl.model.happenings import Transcript

_FOLDER = ".local/followed"
_SECONDS = 3.0  # after which a catch-up leaves the rest for the next one
_IDLE_SECONDS = 2 * 24 * 3600  # a conversation that has been silent for this long has ended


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


def _catch_up_one(scope: NotesScope, name: str) -> None:
    from memctl.learning import progress, reading

    data = scope.folder.content(name) or b""
    try:
        is_answered, *fields = json.loads(data)
        transcript = Transcript(*fields)
    except (ValueError, TypeError):
        scope.folder.remove(name)
        return
    size = reading.size_of(transcript.path)
    if size and size != progress.load(scope, transcript.conversation).offset:
        from memctl.learning.intake import take_in

        if not take_in(scope, transcript).is_complete:
            return
    has_ended = is_answered or _is_idle(scope.folder.path(name), transcript.path)
    if has_ended and scope.folder.content(name) == data:
        scope.folder.remove(name)


def _is_idle(*paths: str | None) -> bool:
    changes = [os.path.getmtime(path) for path in paths if path and os.path.exists(path)]
    return max(changes, default=0) < time.time() - _IDLE_SECONDS
