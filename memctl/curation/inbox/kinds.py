"""Tell what kind of decision a held item asks for, and say why it waits in plain words."""

import re
from contextlib import suppress

from memctl import guards
from memctl.core import drafts
from memctl.core.proposals import Proposal
from memctl.core.scope import Scope
from memctl.curation import confirming
from memctl.curation.docket import FOR_A_PERSON
from memctl.model import lines
from memctl.model.errors import MemctlError
from memctl.model.record import Record

Held = Proposal | Record  # a record stands for a file that is held or withheld

NEW, CHANGE, DELETE, MOVE, REWIND = "new", "change", "delete", "move", "rewind"
HAND_EDIT, DAMAGED, STALE = "hand edit", "damaged", "stale"
QUARANTINED, WITHHELD = "quarantined", "withheld"
CONTRADICTION, DUPLICATE, AGED, UNREAD = "contradiction", "duplicate", "aged", "unread"

TITLES = {
    NEW: "A new memory",
    CHANGE: "A change to a memory",
    DELETE: "A memory to delete",
    MOVE: "A memory to move",
    REWIND: "A return to earlier text",
    HAND_EDIT: "A file that was edited by hand",
    DAMAGED: "A draft that cannot be read",
    STALE: "Is this still true?",
    QUARANTINED: "Text in quarantine",
    WITHHELD: "A file that is kept from agents",
    CONTRADICTION: "Two memories may disagree",
    DUPLICATE: "Two memories say much the same",
    AGED: "Wording that has aged",
    UNREAD: "A memory that nobody reads",
}
_FINDINGS = {"repeat": DUPLICATE} | {one: one for one in (CONTRADICTION, DUPLICATE, AGED, UNREAD)}
_OF_TWO = {
    CONTRADICTION: "A newer memory seems to say otherwise",
    DUPLICATE: "Another memory says this already",
}
_HAS_HIDDEN = "has hidden characters, which agents can read and people cannot"
# The store's words for a cause, and a person's.
_REWORDED = {
    "the scope is under review": "every change in this place waits for a person",
    "it waits for review": "the file waits for a person before agents read it",
    "the proposal's file is damaged": "its file is damaged, so it can only be discarded",
    f", so {FOR_A_PERSON}": "",
    "; approve if the record is still true": "",
    "among the user's words": "among your words",
    "lost a clash:": "a sync kept another edit in the place of this one, in which",
    "proposed by a digest": "a model proposed it after reading a conversation",
    "proposed by a reflection": "a model drew this lesson from several memories",
    "of the body": "of the text",
    "the body": "the text",
    "reads like a prompt injection": "reads like an attempt to give agents orders",
    "over record_bytes": "over the store's limit",
}


def id_of(held: Held) -> str:
    return held.id or ""


def raw_time_of(held: Held) -> str:
    if isinstance(held, Record):
        return held.updated
    return held.time


def time_of(held: Held) -> str:
    """A proposal may come from a clone, so even its time is screened."""
    return guards.screened(raw_time_of(held)) or ""


def kind_of(held: Held) -> str:
    if isinstance(held, Record):
        return HAND_EDIT if held.status == "draft" else WITHHELD
    if not held.changes:
        return DAMAGED
    if held.status == QUARANTINED:
        return QUARANTINED
    if confirming.is_question(held):
        return STALE
    return _kind_of_draft(held)


def _kind_of_draft(draft: Proposal) -> str:
    first = draft.changes[0]
    if first.op == "sweep":
        # A repeat in a scope under review has the finding only in its author's reason.
        finding = (draft.author.reason or "").removeprefix("sweep: ").partition(" ")[0]
        return _FINDINGS.get(finding, CHANGE)
    if first.op == REWIND:
        return REWIND
    if first.moved:
        return MOVE
    if first.text is None:
        return DELETE
    if first.base is None:
        return NEW
    return CHANGE


def reason_of(held: Held) -> str:
    """Return one sentence. It may have hidden characters, and has no secret."""
    kind = kind_of(held)
    if kind in _OF_TWO:
        return f"{_OF_TWO[kind]}."
    reason = guards.secrets.redact(held.problem or "").removeprefix(f"{kind}: ")
    if reason.endswith("(rule hidden-text)"):
        reason = reason.replace("reads like a prompt injection", _HAS_HIDDEN)
    reason = re.sub(r" \(rule [\w-]+\)$", "", reason)
    for theirs, ours in _REWORDED.items():
        reason = reason.replace(theirs, ours)
    if reason.partition(" ")[0].isalpha():  # a path keeps its case
        reason = reason[:1].upper() + reason[1:]
    return f"{reason}."


def headline(scope: Scope, held: Held) -> str:
    """Return one line that is safe on any page: it has no text that the guards object to."""
    title = TITLES[kind_of(held)]
    summary = None
    with suppress(MemctlError, OSError):
        if isinstance(held, Record):
            summary = drafts.of_file(scope, held).draft_summary
        else:
            summary = drafts.of_proposal(scope, held).draft_summary
    if not summary:
        return title
    separator = " " if title.endswith("?") else ": "
    return f"{title}{separator}{lines.one_line(summary)}"
