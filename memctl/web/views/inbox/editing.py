"""Edit an item before it is accepted, or merge drafts into one memory."""

from collections.abc import Sequence
from contextlib import suppress

from starlette.responses import Response

from memctl.api import InboxItem
from memctl.model.errors import InvalidArgument, MemctlError, NotFound, VersionMismatch
from memctl.model.lines import count
from memctl.model.merge import merge_favouring_ours
from memctl.model.record import Record
from memctl.web.views.inbox.listing import as_it_is, as_shown, card_of, url_after
from memctl.web.visit import Visit
from memctl.web.wording import explained


def show_editor(visit: Visit) -> Response:
    item = as_it_is(visit, visit.field("item"))
    if not item.can_be_edited:
        raise NotFound("that change has no text to edit", "")
    return _editor(visit, item, visit.owner.inbox.text_to_edit(item))


def save_edit(visit: Visit) -> Response:
    """After a refusal the page shows the item as it is now, with the text that was typed."""
    try:
        item = as_shown(visit, visit.field("item"))
        then = url_after(visit, [item])
        visit.owner.inbox.settle.rewrite(item, visit.field("body"))
    except MemctlError as error:
        present = as_it_is(visit, visit.field("item"))
        return _editor(visit, present, visit.field("body"), explained(error))
    return visit.done("Saved to memory, with your text.", then)


def _editor(visit: Visit, item: InboxItem, text: str, error: str | None = None) -> Response:
    card = card_of(visit, item, is_whole=True)
    status = 400 if error else 200
    return visit.page("inbox_edit.html", status, card=card, text=text, error=error)


def show_merger(visit: Visit) -> Response:
    items = [as_it_is(visit, ref) for ref in _refs(visit)]
    try:
        into = visit.owner.inbox.merge_target(items, visit.field("into"))
    except InvalidArgument as error:
        return visit.refused(explained(error), visit.url("inbox"))
    texts = [item.body for item in reversed(items)]  # the oldest goes first
    if into:
        texts.insert(0, into.body or "")
    return _merger(visit, items, into, "\n".join(dict.fromkeys(texts)))


def save_merge(visit: Visit) -> Response:
    inbox = visit.owner.inbox
    present = [as_it_is(visit, ref) for ref in _refs(visit)]
    into = inbox.merge_target(present, visit.field("into"))
    try:
        items = [as_shown(visit, ref) for ref in _refs(visit)]
        if into and into.version != visit.field("version"):
            raise VersionMismatch("the memory has changed since it was shown to you", "")
        then = url_after(visit, items)
        inbox.settle.merge(items[::-1], into, visit.field("body"))
    except MemctlError as error:
        text = _with_later_changes(visit, into, visit.field("body"))
        return _merger(visit, present, into, text, explained(error))
    return visit.done(f"Merged {count(len(items), 'draft')} into one memory.", then)


def _with_later_changes(visit: Visit, into: Record | None, typed: str) -> str:
    """Saving again must not drop what has been written to the memory since it was shown."""
    if into is None:
        return typed
    with suppress(MemctlError):
        place = visit.owner.places.key_of(into)
        base = visit.owner.record.open(place, into.path, visit.field("version")).record.body
        return merge_favouring_ours(base or "", typed, into.body or "")
    return typed


def _refs(visit: Visit) -> list[str]:
    return list(dict.fromkeys(visit.form.getlist("items") or visit.query.getlist("items")))


def _merger(
    visit: Visit,
    items: Sequence[InboxItem],
    into: Record | None,
    text: str,
    error: str | None = None,
) -> Response:
    cards = [card_of(visit, item, is_whole=True) for item in items]
    status = 400 if error else 200
    return visit.page("inbox_merge.html", status, cards=cards, into=into, text=text, error=error)
