"""Home, and the longer list of changes."""

from functools import partial
from typing import Any

from starlette.responses import Response

from memctl.web import charts
from memctl.web.views.navigation import page_of
from memctl.web.visit import Routes, Visit

_ON_HOME, _ON_A_PAGE = 7, 20
_BESIDE = 3  # items in each of the short lists
_DAYS = 14


def home(visit: Visit) -> Response:
    owner = visit.owner
    writes = owner.past.activity(_DAYS).writes()
    return visit.page(
        "home.html",
        counts=owner.memories.counts(),
        waits=owner.inbox.first(_BESIDE),
        needing_care=owner.memories.needing_care(_BESIDE),
        syncs=owner.syncs.rows(),
        chart=charts.chart(writes),
        this_week=sum(list(writes.values())[-7:]),
        **_feed(visit, *owner.past.changes(0, _ON_HOME)),
    )


def changes(visit: Visit) -> Response:
    day = charts.day_or_nothing(visit.field("day"))
    page, found, total = page_of(visit, _ON_A_PAGE, partial(visit.owner.past.changes, day=day))
    return visit.page(
        "home_changes.html",
        day=day and f"{charts.day_label(day)} {day[:4]}",
        page=page,
        size=_ON_A_PAGE,
        **_feed(visit, found, total),
    )


def _feed(visit: Visit, found: list[Any], total: int) -> dict[str, Any]:
    runs = filter(None, (change.touched[0].entry.run for change in found))
    return {
        "changes": found,
        "total": total,
        "first_words": visit.owner.past.first_words(runs),
    }


ROUTES: Routes = [("GET", "", home), ("GET", "changes", changes)]
