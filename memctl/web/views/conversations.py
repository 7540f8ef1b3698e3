"""Conversations: their notes, what each was given and saved, and how to take that back."""

from collections.abc import Sequence

from starlette.responses import Response

from memctl.model.conversations import Entry
from memctl.model.errors import MemctlError, NotFound, VersionMismatch
from memctl.model.lines import count
from memctl.model.pages import page_within
from memctl.model.record import HELD
from memctl.model.revision import digest
from memctl.web.views.navigation import item_url, page_of
from memctl.web.visit import Routes, Visit
from memctl.web.wording import explained

_PAGE_SIZE = 25
_DAYS_ON_A_PAGE = 3  # records of notes, each of which may have hundreds of lines


def show_list(visit: Visit) -> Response:
    def fetch(skip: int, most: int) -> tuple[Sequence[object], int]:
        total, rows = visit.owner.conversations.page(visit.field("q").split(), skip, most)
        return rows, total

    page, rows, total = page_of(visit, _PAGE_SIZE, fetch)
    return visit.page(
        "conversations.html",
        rows=rows,
        total=total,
        page=page,
        size=_PAGE_SIZE,
    )


def show_one(visit: Visit) -> Response:
    conversations = visit.owner.conversations
    heading = conversations.row(visit.field("id")).heading
    days = conversations.days(visit.field("id"))
    page = page_within(visit.number("page"), _DAYS_ON_A_PAGE, len(days))
    return visit.page(
        "conversations_one.html",
        heading=heading,
        days=days[(page - 1) * _DAYS_ON_A_PAGE : page * _DAYS_ON_A_PAGE],
        pages=(page, len(days), _DAYS_ON_A_PAGE),
        name_of=_name_of,
        given=conversations.traces.given(heading.id),
        saved=conversations.traces.saved(heading.id),
        drafts=conversations.traces.drafts(heading.id),
    )


def pause(visit: Visit) -> Response:
    visit.store.learn_pause()
    return visit.done(
        "Notes are paused. Press “Resume notes” to take them again.", visit.url("conversations")
    )


def resume(visit: Visit) -> Response:
    visit.store.learn_resume()
    return visit.done(
        "Notes are taken again, from now on. Press “Pause notes” to stop.",
        visit.url("conversations"),
    )


# Undoing


def show_rewind(visit: Visit) -> Response:
    conversations = visit.owner.conversations
    heading = conversations.row(visit.field("id")).heading
    undoings = conversations.traces.undoings(heading.id)
    seen = digest(ascii(undoings))
    return visit.page(
        "conversations_undo.html",
        heading=heading,
        undoings=undoings,
        seen=seen,
    )


def rewind(visit: Visit) -> Response:
    """Each place is rewound exactly as its preview said, or not at all."""
    id = visit.field("id")
    row = visit.owner.conversations.row(id)
    undoings = visit.owner.conversations.traces.undoings(id)
    if digest(ascii(undoings)) != visit.field("seen"):
        raise VersionMismatch("the memory has changed since the preview, so nothing was undone", "")
    previews = {one.place: one.preview for one in undoings if not one.obstacle}
    details = [
        f"{visit.owner.places[one.place].title} was left as it is. {one.obstacle}"
        for one in undoings
        if one.obstacle
    ]

    def rewind_place(place: str) -> None:
        store = visit.owner.store_at(place)
        if store.rewind(run=id, previewed=previews[place], reason="undo a conversation").held:
            title = visit.owner.places[place].title
            details.append(f"{title} is under review, so there it waits in the inbox as a draft.")

    rewound, problems = visit.each(previews, rewind_place)
    then = visit.url("conversations")
    if row.heading.has_notes or row.writes:  # one that had only drafts has no page any more
        then = visit.url("conversations/one", id=id)
    if not rewound:
        return visit.refused("Nothing was undone.", then, details + problems)
    text = f"The conversation is undone in {count(rewound, 'place')}."
    return visit.done(text, then, details + problems)


# Forgetting


def show_forget(visit: Visit) -> Response:
    row = visit.owner.conversations.row(visit.field("id"))
    if not row.heading.has_notes:
        raise NotFound("that conversation has no notes", "")
    return visit.page("conversations_forget.html", row=row, heading=row.heading)


def forget(visit: Visit) -> Response:
    visit.owner.conversations.forget(visit.field("id"))
    return visit.erased("The notes of that conversation are erased.", visit.url("conversations"))


# Turning a passage into a memory


def show_passage(visit: Visit) -> Response:
    entry = _passage(visit)
    return _passage_form(visit, entry, entry.text)


def remember(visit: Visit) -> Response:
    id, text, entry = visit.field("id"), visit.field("body"), _passage(visit)
    try:
        record = visit.owner.conversations.remember(visit.field("place"), text.strip(), id, entry)
    except MemctlError as error:
        return _passage_form(visit, entry, text, explained(error))
    if record.status in HELD:
        then = item_url(visit, record.id)
        return visit.done("It waits in the inbox, and agents do not get it yet.", then)
    if not record.changed:
        return visit.done("This memory says that already.", visit.record_url(record))
    return visit.done("Added to memory.", visit.record_url(record))


def _name_of(entry: Entry) -> str:
    """A passage goes by its hash, which stays the same when older notes expire."""
    return digest(entry.line)[:12]


def _passage(visit: Visit) -> Entry:
    for day in visit.owner.conversations.days(visit.field("id")):
        for entry in day.entries:
            if _name_of(entry) == visit.field("passage"):
                return entry
    raise NotFound("that passage is no longer in the notes", "")


def _passage_form(visit: Visit, entry: Entry, text: str, error: str | None = None) -> Response:
    return visit.page(
        "conversations_remember.html",
        400 if error else 200,
        entry=entry,
        text=text,
        error=error,
        quote=visit.owner.conversations.quotation(visit.field("id"), entry),
        places=visit.owner.places.writable_titles(),
    )


ROUTES: Routes = [
    ("GET", "conversations", show_list),
    ("GET", "conversations/one", show_one),
    ("POST", "conversations/pause", pause),
    ("POST", "conversations/resume", resume),
    ("GET", "conversations/undo", show_rewind),
    ("POST", "conversations/undo", rewind),
    ("GET", "conversations/forget", show_forget),
    ("POST", "conversations/forget", forget),
    ("GET", "conversations/remember", show_passage),
    ("POST", "conversations/remember", remember),
]
