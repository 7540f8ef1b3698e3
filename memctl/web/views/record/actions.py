"""The buttons of a record's page. Each carries the version that the person was looking at."""

from collections.abc import Iterable

from starlette.responses import Response

from memctl.model.record import HELD, Record
from memctl.web.views.navigation import item_url
from memctl.web.views.record.reading import opened, place_of
from memctl.web.visit import Routes, Visit


def finish(visit: Visit, record: Record, done: str, details: Iterable[str] = ()) -> Response:
    """End a write at the record's page, or in the inbox if the change is held."""
    if record.status not in HELD:
        if record.changed is False:
            done = "Nothing was changed."
        return visit.done(done, visit.record_url(record), details)
    text = "Saved as a draft, since this place is under review. It takes effect once accepted."
    if record.status == "quarantined":
        text = "Held in the inbox, since it reads like an order to the agent."
        if "(rule hidden-text)" in (record.problem or ""):
            text = "Held in the inbox, since it has hidden characters."
    return visit.done(text, item_url(visit, record.id), details)


def archive(visit: Visit) -> Response:
    store = visit.owner.store_at(place_of(visit))
    record = store.archive(visit.field("path"), if_version=visit.field("seen"))
    return finish(visit, record, "Archived. The agent no longer sees it.")


def delete(visit: Visit) -> Response:
    store = visit.owner.store_at(place_of(visit))
    record = store.delete(visit.field("path"), if_version=visit.field("seen"))
    return finish(visit, record, "Deleted. Its text stays in its history.")


def restore(visit: Visit) -> Response:
    store, version = visit.owner.store_at(place_of(visit)), visit.field("version")
    record = store.restore(
        visit.field("path"), version=version or None, if_version=visit.field("seen")
    )
    if version and not visit.field("back_in_use"):
        return finish(visit, record, "Restored. The text that it replaced stays in the history.")
    return finish(visit, record, "Brought back. The agent can see it again.")


def pin(visit: Visit) -> Response:
    store, pinned = visit.owner.store_at(place_of(visit)), bool(visit.field("pinned"))
    record = store.edit(visit.field("path"), if_version=visit.field("seen"), pinned=pinned)
    if pinned:
        return finish(visit, record, "Pinned. It comes first in every briefing.")
    return finish(visit, record, "Unpinned.")


def confirm(visit: Visit) -> Response:
    store = visit.owner.store_at(place_of(visit))
    record = store.edit(visit.field("path"), if_version=visit.field("seen"), confirm=True)
    return finish(visit, record, "Marked as still true for the files as they are now.")


def move(visit: Visit) -> Response:
    target = visit.owner.places[visit.field("to")]
    path, version = visit.field("path"), visit.field("seen")
    moved = visit.owner.record.move(place_of(visit), path, version, target.key)
    source = visit.owner.places[place_of(visit)]
    if moved.removal is None:
        stays = f"The original stays in {source.title}. Delete it once the copy is accepted."
        return finish(visit, moved.copy, "", [stays])
    if moved.waiting:
        text = (
            f"Copied to {target.title}. It also stays in {source.title}, which is under review, "
            "until its removal is accepted."
        )
        return visit.done(text, item_url(visit, moved.waiting.id))
    return visit.done(f"Moved to {target.title}.", visit.record_url(moved.copy))


def ask_to_erase(visit: Visit) -> Response:
    """The page stands still, so that its button means what the person has read."""
    report, seal = opened(visit).preview_erasure()
    one = opened(visit)  # afterwards, so that the seal covers nothing newer than what is shown
    return visit.page("record_erase.html", one=one, report=report, seal=seal, still=True)


def erase(visit: Visit) -> Response:
    report = visit.owner.record.erase(place_of(visit), visit.field("path"), visit.field("seal"))
    remaining = [*report.copies, *report.derived, *(copy.path for copy in report.elsewhere)]
    details = [
        f"{visit.owner.record.screened(path)} remains, and may repeat it."
        for path in dict.fromkeys(remaining)
    ]
    if report.in_git or report.synced:
        details.append("Old commits in git may still have it.")
    return visit.erased("Erased for good, with its history.", visit.url("memories"), details)


ROUTES: Routes = [
    ("POST", "record/archive", archive),
    ("POST", "record/delete", delete),
    ("POST", "record/restore", restore),
    ("POST", "record/pin", pin),
    ("POST", "record/confirm", confirm),
    ("POST", "record/move", move),
    ("GET", "record/erase", ask_to_erase),
    ("POST", "record/erase", erase),
]
