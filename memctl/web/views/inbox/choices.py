"""What the buttons of each kind of item say, and what is said once one has been pressed."""

from typing import NamedTuple

from memctl.api import InboxItem


class Button(NamedTuple):
    button: str
    done: str


class Buttons(NamedTuple):
    accept: Button
    discard: Button


_DISCARD = Button("Discard", "Discarded.")
_KEEP = Button("Keep it", "The memory is kept as it is.")
_KEEP_BOTH = Button("Keep both", "Both memories are kept.")
_RELEASE = Button("Let agents read it", "Agents may now read it.")
_PUT_BACK = Button("Put the earlier text back", "The file has its earlier text again.")
_REMOVE_FILE = Button("Remove the file", "The file is removed.")
_DROP_LINE = Button("Remove the older line", "The older line is removed.")
_RETIRE = Button("Retire this one", "The memory is retired, and the other one stays.")
_BY_KIND = {
    "new": Buttons(Button("Add to memory", "Added to memory."), _DISCARD),
    "change": Buttons(Button("Make this change", "The memory is changed."), _DISCARD),
    "delete": Buttons(Button("Delete the memory", "The memory is deleted."), _KEEP),
    "move": Buttons(Button("Move the memory", "The memory is moved."), _DISCARD),
    "rewind": Buttons(Button("Go back to this", "The earlier text is back."), _DISCARD),
    "hand edit": Buttons(_RELEASE, _PUT_BACK),
    "damaged": Buttons(_RELEASE, _DISCARD),
    "stale": Buttons(
        Button("Still true", "Marked as still true."),
        Button("Leave it stale", "The memory stays marked as stale."),
    ),
    "quarantined": Buttons(_RELEASE, _DISCARD),
    "withheld": Buttons(_RELEASE, _PUT_BACK),
    "contradiction": Buttons(_DROP_LINE, _KEEP_BOTH),
    "duplicate": Buttons(_DROP_LINE, _KEEP_BOTH),
    "aged": Buttons(Button("Add the date", "The date is added."), _KEEP),
    "unread": Buttons(Button("Archive", "Archived."), _KEEP),
}


def choice_against_other(rest: str | None) -> Button | None:
    """`rest` is what the newer memory of a contradiction says besides."""
    if rest is None:
        return None
    if rest:
        return Button("Remove the newer line", "The newer line is removed, and this one stays.")
    return Button("Retire the other", "The other memory is retired, and this one stays.")


def choices_for(item: InboxItem) -> Buttons:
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
    return Buttons(accept, discard)
