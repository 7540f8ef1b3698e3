"""The times during which a user has had the notes paused."""

import json
from datetime import datetime
from typing import NamedTuple

from memctl.core.conversations import NotesScope
from memctl.model import times
from memctl.model.errors import InvalidConfig
from memctl.model.hints import Command, Message
from memctl.storage import Commit

_NOTE = ".local/pauses.json"


class Pause(NamedTuple):
    start: str
    end: str | None  # None while it lasts

    def covers(self, moment: datetime) -> bool:
        if moment < times.parse_time(self.start):
            return False
        return self.end is None or moment < times.parse_time(self.end)


def load(scope: NotesScope) -> list[Pause]:
    """A damaged file is an error, since to ignore it would end a pause."""
    try:
        return [Pause(*pause) for pause in json.loads(scope.storage.note(_NOTE) or "[]")]
    except (ValueError, TypeError):
        hint = Message("remove it, then run ", Command("learn", pause=True), " if you wish")
        raise InvalidConfig(f"{scope.folder.path(_NOTE)} is damaged", hint) from None


def is_paused(scope: NotesScope) -> bool:
    return any(pause.end is None for pause in load(scope))


def switch(scope: NotesScope, paused: bool) -> bool:
    """Begin or end a pause. Return False if it was so already."""
    scope.make()
    with scope.storage.lock():
        if is_paused(scope) == paused:
            return False
        pauses = load(scope)
        now = times.iso(times.now(), exact=True)
        if paused:
            pauses.append(Pause(now, None))
        else:
            pauses = [Pause(pause.start, pause.end or now) for pause in pauses]
        scope.storage.commit(Commit(notes={_NOTE: json.dumps(pauses)}))
    return True
