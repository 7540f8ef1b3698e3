"""What the buttons of each kind of item say, and what is said once one has been pressed."""

from typing import NamedTuple

from memctl.api import InboxItem


class Choice(NamedTuple):
    button: str
    done: str


class Choices(NamedTuple):
    accept: Choice
    discard: Choice


_DISCARD = Choice("Discard", "Discarded.")
_KEEP = Choice("Keep it", "The memory is kept as it is.")
_KEEP_BOTH = Choice("Keep both", "Both memories are kept.")
_RELEASE = Choice("Let agents read it", "Agents may now read it.")
_PUT_BACK = Choice("Put the earlier text back", "The file has its earlier text again.")
_REMOVE_FILE = Choice("Remove the file", "The file is removed.")
_DROP_LINE = Choice("Remove the older line", "The older line is removed.")
_RETIRE = Choice("Retire this one", "The memory is retired, and the other one stays.")
_BY_KIND = {
    "new": Choices(Choice("Add to memory", "Added to memory."), _DISCARD),
    "change": Choices(Choice("Make this change", "The memory is changed."), _DISCARD),
    "delete": Choices(Choice("Delete the memory", "The memory is deleted."), _KEEP),
    "move": Choices(Choice("Move the memory", "The memory is moved."), _DISCARD),
    "rewind": Choices(Choice("Go back to this", "The earlier text is back."), _DISCARD),
    "hand edit": Choices(_RELEASE, _PUT_BACK),
    "damaged": Choices(_RELEASE, _DISCARD),
    "stale": Choices(
        Choice("Still true", "Marked as still true."),
        Choice("Leave it stale", "The memory stays marked as stale."),
    ),
    "quarantined": Choices(_RELEASE, _DISCARD),
    "withheld": Choices(_RELEASE, _PUT_BACK),
    "contradiction": Choices(_DROP_LINE, _KEEP_BOTH),
    "duplicate": Choices(_DROP_LINE, _KEEP_BOTH),
    "aged": Choices(Choice("Add the date", "The date is added."), _KEEP),
    "unread": Choices(Choice("Archive", "Archived."), _KEEP),
}


def choice_against_other(rest: str | None) -> Choice | None:
    """`rest` is what the newer memory of a contradiction says besides."""
    if rest is None:
        return None
    if rest:
        return Choice("Remove the newer line", "The newer line is removed, and this one stays.")
    return Choice("Retire the other", "The other memory is retired, and this one stays.")


def choices_for(item: InboxItem) -> Choices:
    accept, discard = _BY_KIND[item.kind]
    if item.retires and accept == _DROP_LINE:
        accept = _RETIRE
    if item.has_secret:
        accept = accept._replace(button="It is no secret: let agents read it")
    if item.proposal is None:
        has_earlier_text = any(one.old is not None for one in item.differences)
        discard = _PUT_BACK if has_earlier_text else _REMOVE_FILE
    elif not item.can_be_accepted:
        discard = _DISCARD
    return Choices(accept, discard)
