"""The keys of labels in each place: those that a person has declared, and those invented."""

from starlette.responses import Response

from memctl.model.errors import MemctlError
from memctl.web import wording
from memctl.web.visit import Routes, Visit

_MOST_KEYS = 100  # invented ones, in one place


def show(visit: Visit, error: str | None = None) -> Response:
    spaces = visit.owner.spaces
    places = [(place, spaces.labels(place.key)) for place in visit.owner.places]
    return visit.page(
        "labels.html",
        status=400 if error else 200,
        error=error,
        places=[(place, uses) for place, uses in places if uses],
        writable=visit.owner.places.writable_titles(),
        most_keys=_MOST_KEYS,
    )


def declare(visit: Visit) -> Response:
    """Declare a new key or an invented one, or change the description of a declared one."""
    place, key = visit.field("place") or "own", visit.field("key").strip()
    before = {use.label.key: use.label for use in visit.owner.spaces.labels(place)}.get(key)
    description = visit.field("description").strip()
    try:
        stored = visit.owner.spaces.stored_key(place, key)
        visit.owner.store_at(place).labels_declare(stored, description=description)
    except MemctlError as error:
        return show(visit, wording.explained(error))
    if before and before.declared:
        return visit.done(f"Changed the description of “{key}”.", visit.url("labels"))
    return visit.done(f"Declared the label “{key}”.", visit.url("labels"))


def forget(visit: Visit) -> Response:
    place, key = visit.field("place"), visit.field("key")
    visit.owner.store_at(place).labels_forget(visit.owner.spaces.stored_key(place, key))
    text = f"Stopped tracking “{key}”. Memories that have this label keep it."
    return visit.done(text, visit.url("labels"))


ROUTES: Routes = [
    ("GET", "labels", show),
    ("POST", "labels/declare", declare),
    ("POST", "labels/forget", forget),
]
