"""What `doctor` says about the notes of conversations."""

from collections.abc import Iterator

from memctl import harnesses
from memctl.core.conversations import NotesScope
from memctl.learning import pauses
from memctl.learning.intake import BARREN
from memctl.model import lines
from memctl.model.check import Check
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message

_TOPIC = "learning"


def check_notes(scope: NotesScope) -> Iterator[Check]:
    if not scope.exists:
        return
    count = lines.count(len({part.key for part in scope.storage.parts()}), "conversation")
    yield Check("ok", _TOPIC, f"notes of {count} are in {scope.folder.top}")
    try:
        if pauses.is_paused(scope):
            resume = Command("learn", resume=True)
            yield Check("note", _TOPIC, Message("your notes are paused; ", resume, " ends that"))
    except MemctlError as error:
        yield Check("problem", _TOPIC, Message(error.message, "; ", error.hint))
    for tool in scope.storage.notes(BARREN):
        if tool in harnesses.NAMES:
            message = (
                f"the last transcript of {tool} yielded none of your words, so no notes were "
                "taken; its format may have changed, and a newer memctl may read it"
            )
            yield Check("note", _TOPIC, message)
