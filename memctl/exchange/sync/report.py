"""What a sync tells its caller."""

from __future__ import annotations

from typing import NamedTuple

from memctl import guards
from memctl.model.hints import Command, Help, Message

_OLD_COMMITS = Message("old commits on the remote may keep purged text; see ", Help("sync"))
_ADVICE = {
    "clash": Message("after a clash the other side waits; see ", Command("review")),
    "withheld": Message("what is withheld is stored but not served; see ", Command("review")),
    "refused": Message(
        "what is refused stays as it is on both sides; mend it, then run ", Command("sync")
    ),
    "purged": _OLD_COMMITS,
    "purged-text": _OLD_COMMITS,
}
# What crosses without a new text: a removed note, earlier revisions, or the notice of a purge.
ALSO = {"sent": "also-sent", "received": "also-received"}
SENDING = ("sent", ALSO["sent"])


class Transfer(NamedTuple):
    """One thing that a sync did to a record or a note."""

    action: str  # sent, received, merged, clash, purged, purged-text, withheld or refused
    path: str
    id: str | None = None  # in `review`
    reason: str | None = None


def transfer(action: str, path: str, id: str | None = None, reason: str | None = None) -> Transfer:
    """Return a Transfer that is fit to show. Its path and its reason may come from the remote."""
    return Transfer(action, guards.screened(path) or "", id, guards.screened(reason))


def advice(transfers: list[Transfer]) -> list[Message]:
    """Return the warnings that these transfers call for, each once."""
    messages = [_ADVICE[one.action] for one in transfers if one.action in _ADVICE]
    return list(dict.fromkeys(messages))
