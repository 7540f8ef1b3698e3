"""Show a page of the inbox, and find the way back to it after a decision."""

from collections.abc import Sequence
from typing import NamedTuple

from starlette.responses import Response

from memctl.api import InboxItem
from memctl.model import diffs
from memctl.model.pages import page_within
from memctl.model.record import Record
from memctl.render import history_words
from memctl.web.text import DiffLine, diff_lines
from memctl.web.views.inbox.choices import Button, Buttons, choice_against_other, choices_for
from memctl.web.views.navigation import item_url
from memctl.web.visit import Visit

_PAGE_SIZE, _LONG_PAGE_SIZE = 10, 100
_MOST_CHARS = 6000  # of a diff, until the person asks for all of it
_WITH_SIMILAR = ("new", "change", "hand edit", "quarantined", "withheld")


class ShownChange(NamedTuple):
    """What an item does to one record."""

    path: str
    lines: list[DiffLine]
    metadata: list[str]
    is_removal: bool
    is_cut: bool


class Card(NamedTuple):
    item: InboxItem
    ref: str  # names the item, as it is shown, in a form
    choices: Buttons
    against_other: Button | None
    proposer: str
    changes: list[ShownChange]
    other: Record | None
    similar: list[Record]
    is_quote_checked: bool


def show(visit: Visit) -> Response:
    """With `item`, the page is the one that has that item."""
    inbox = visit.owner.inbox
    waiting = inbox.waiting()
    ids = [one.id for one in waiting]
    size = _LONG_PAGE_SIZE if visit.field("long") else _PAGE_SIZE
    page = visit.number("page")
    if "page" not in visit.query and visit.field("item") in ids:
        page = ids.index(visit.field("item")) // size + 1
    page = page_within(page, size, len(waiting))
    items = map(inbox.item, waiting[(page - 1) * size : page * size])
    cards = [card_of(visit, item, is_whole=item.id == visit.field("whole")) for item in items]
    return visit.page("inbox.html", cards=cards, page=page, total=len(waiting), size=size)


def card_of(visit: Visit, item: InboxItem, is_whole: bool) -> Card:
    inbox = visit.owner.inbox
    changes = []
    for one in item.differences:
        lines = _diff(one.old, one.new, is_whole or item.is_suspect or item.kind == "stale")
        kept = lines if is_whole else _start_of(lines)
        changes.append(ShownChange(one.path, kept, one.metadata, one.new is None, kept != lines))
    return Card(
        item=item,
        ref=ref_of(visit, item),
        choices=choices_for(item),
        against_other=choice_against_other(inbox.rest_of_other(item)),
        proposer=_proposer(visit, item),
        changes=changes,
        other=inbox.counterpart(item),
        similar=inbox.similar(item) if item.kind in _WITH_SIMILAR else [],
        is_quote_checked=inbox.is_quote_checked(item),
    )


def _proposer(visit: Visit, item: InboxItem) -> str:
    if item.origin is not None:
        return item.origin
    author = item.author
    user, agent, tool = map(visit.owner.record.screened, (author.user, author.agent, author.tool))
    return f"Proposed by {history_words.who(user, agent, tool, visit.store.user)}"


def _diff(old: str | None, new: str | None, has_every_line: bool) -> list[DiffLine]:
    """Only a line feed ends a line here, so that other line ends are spelled out."""
    old_lines = old.split("\n") if old else []
    new_lines = new.split("\n") if new else []
    if old_lines == new_lines:
        return [DiffLine("same", line) for line in new_lines]
    context = len(old_lines) if has_every_line else 3
    return diff_lines(diffs.hunks(old_lines, new_lines, context))


def _start_of(lines: list[DiffLine]) -> list[DiffLine]:
    room, kept = _MOST_CHARS, []
    for line in lines:
        if room <= 0:
            break
        kept.append(line._replace(text=line.text[:room]))
        room -= max(len(line.text), 100)
    return kept


def ref_of(visit: Visit, item: InboxItem) -> str:
    return f"{item.id}/{visit.owner.inbox.seen(item)}/{item.place}"


def as_shown(visit: Visit, ref: str) -> InboxItem:
    id, seen, place = _parts_of(ref)
    return visit.owner.inbox.as_shown(place, id, seen)


def as_it_is(visit: Visit, ref: str) -> InboxItem:
    id, _, place = _parts_of(ref)
    return visit.owner.inbox.find(place, id)


def _parts_of(ref: str) -> tuple[str, str, str]:
    id, _, rest = ref.partition("/")
    seen, _, place = rest.partition("/")
    return id, seen, place


def url_after(visit: Visit, settled: Sequence[InboxItem]) -> str:
    """Return the URL of the item that follows these, or else of the last. Ask before settling."""
    gone = {(item.place, item.id) for item in settled}
    left: list[str] = []
    position = None
    for one in visit.owner.inbox.waiting():
        if (one.place, one.id) not in gone:
            left.append(one.id)
        elif position is None:
            position = len(left)
    if not left:
        return visit.url("inbox")
    following = left[min(position or 0, len(left) - 1)]
    return item_url(visit, following, long=visit.field("long"))
