"""One page of memories. The URL has the search, the filters and the page's number."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from starlette.responses import Response

from memctl.model.errors import InvalidArgument
from memctl.model.record import Record
from memctl.web.visit import Visit

_PAGE_SIZE = 30
_FILTERS = ("q", "place", "status", "kind", "label", "stale")
_RARE_STATUSES = ("superseded", "expired", "draft", "quarantined", "withheld", "broken")
_STALENESS = [("", "Stale or not"), ("yes", "Stale"), ("no", "Not stale")]

Options = list[tuple[str, str]]


class TickedMemory(NamedTuple):
    """A ticked memory, at the version that the page showed."""

    place: str
    path: str
    version: str

    @classmethod
    def parse(cls, value: str) -> "TickedMemory":
        try:
            return cls(*map(str, json.loads(value)))
        except (ValueError, TypeError):
            raise InvalidArgument("the choice of memories cannot be read", "") from None


def show(visit: Visit, error: str | None = None, problems: Iterable[str] = ()) -> Response:
    asked = {name: visit.query.get(name, "") for name in _FILTERS}
    if asked["status"] == "active":
        asked["status"] = ""
    memories = visit.owner.memories
    choices = memories.choices()
    options = _options(visit, choices.statuses, choices.kinds, choices.labels)
    return visit.page(
        "memories.html",
        status=400 if error else 200,
        error=error,
        problems=list(problems),
        asked=asked,
        options={name: _with_chosen(given, asked[name]) for name, given in options.items()},
        page=memories.page(visit.number("page"), _PAGE_SIZE, **asked),
        size=_PAGE_SIZE,
        is_empty=not choices.statuses,
        targets=visit.owner.record.spaces_for(asked["place"]),
        item_of=_item_of,
    )


def _options(
    visit: Visit, statuses: Iterable[str], kinds: list[str], labels: list[str]
) -> dict[str, Options]:
    places = [(place.key, place.title) for place in visit.owner.places]
    return {
        "place": [("", "Everywhere"), *places],
        "status": _statuses(statuses),
        "kind": [("", "Any kind"), *((kind, kind) for kind in kinds)],
        "label": [("", "Any label"), *((label, label.replace("=", ": ", 1)) for label in labels)],
        "stale": _STALENESS,
    }


def _item_of(place: str, record: Record) -> str:
    return json.dumps(TickedMemory(place, record.path, token_of(record)))


def token_of(record: Record) -> str:
    if record.status == "deleted" or record.version is None:
        return "new"
    return record.version


def _statuses(present: Iterable[str]) -> Options:
    rare = [status for status in _RARE_STATUSES if status in present]
    named = [(status, status.capitalize()) for status in ("archived", *rare, "deleted")]
    return [("", "Active"), *named, ("all", "All but deleted")]


def _with_chosen(options: Options, chosen: str) -> Options:
    """A link may ask for a value that is too rare to be offered."""
    if chosen in dict(options):
        return options
    return [*options, (chosen, chosen)]
