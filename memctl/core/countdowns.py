"""The answers that a record with a TTL in turns has left, where no caller counts the turns.

Each is a local note, so counting makes no revision and leaves the scope's own turn alone.
"""

from typing import NamedTuple

from memctl.model import sidefiles, times
from memctl.model.document import Document
from memctl.model.revision import EXPIRE, Revision, path_key


class Countdown(NamedTuple):
    version: str
    left: int  # answers, after the one that is under way
    user: str  # whose conversations count, as a space has many users

    def serialise(self) -> str:
        return f"{self.version} {self.left} {self.user}"


def parse(text: str) -> Countdown | None:
    try:
        version, left, user = text.split(" ", 2)
        return Countdown(version, int(left), user)
    except ValueError:
        return None


def started_by(revision: Revision, document: Document | None, user: str) -> dict[str, str]:
    """Return the note that a write starts, if any. The note's name does not show the path."""
    if document is None or revision.turn is not None or revision.op == EXPIRE:
        return {}
    return note_for(revision.path, revision.version, document.meta.get("ttl", ""), user)


def note_for(path: str, version: str, ttl: str, user: str) -> dict[str, str]:
    """Return the note of a whole countdown, or none if the TTL is not in turns."""
    if not ttl.endswith(("turn", "turns")):
        return {}
    turns = times.parse_ttl(ttl)
    assert isinstance(turns, int)
    countdown = Countdown(version, turns, user)
    return {f"{sidefiles.COUNTDOWNS}/{path_key(path)}": countdown.serialise()}
