"""Activity, and the longer lists behind it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from starlette.responses import Response

from memctl.model.errors import MemctlError, NotFound
from memctl.web import charts, wording
from memctl.web.views.navigation import page_of
from memctl.web.visit import Routes, Visit

_PERIODS = (14, 30, 90)
_IN_SHORT, _ON_A_PAGE = 5, 25


def activity(visit: Visit) -> Response:
    days = _days(visit)
    report = visit.owner.past.activity(days)
    model: dict[str, Any] = {"model_problem": None}
    try:
        model |= {"sent": report.sent(0, _IN_SHORT), "budget": report.budget()}
    except MemctlError as error:  # a damaged log of calls spoils only its own card
        model["model_problem"] = wording.explained(error)
    return visit.page(
        "activity.html",
        days=days,
        periods=_PERIODS,
        writes=charts.chart(report.writes()),
        deliveries=charts.chart(report.deliveries()),
        share=report.share(),
        most_read=report.most_read(0, _IN_SHORT),
        never_read=report.never_read(0, _IN_SHORT),
        log=report.log(0, _IN_SHORT),
        **model,
    )


def details(visit: Visit) -> Response:
    days = _days(visit)
    day = charts.day_or_nothing(visit.field("day"))
    report = visit.owner.past.activity(days)
    lists: dict[str, Callable[[int, int], tuple[Sequence[object], int]]] = {
        "deliveries": partial(report.delivered, day),
        "most-read": report.most_read,
        "never-read": report.never_read,
        "log": report.log,
        "sent": report.sent,
    }
    of = visit.field("of")
    if of not in lists:
        raise NotFound("there is no such list", "")
    page, items, total = page_of(visit, _ON_A_PAGE, lists[of])
    return visit.page(
        "activity_details.html",
        of=of,
        days=days,
        day=day and charts.day_label(day),
        items=items,
        total=total,
        page=page,
        size=_ON_A_PAGE,
    )


def _days(visit: Visit) -> int:
    days = visit.number("days")
    if days in _PERIODS:
        return days
    return _PERIODS[0]


ROUTES: Routes = [("GET", "activity", activity), ("GET", "activity/details", details)]
