"""The pages that show a record: its text, its history, and who wrote each line."""

from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import unquote

from starlette.responses import Response

from memctl.model.diffs import opcodes_between_ends
from memctl.model.links import MARKDOWN, TYPED
from memctl.web.text import DiffLine
from memctl.web.visit import Routes, Visit

if TYPE_CHECKING:
    from memctl.api import OpenedRecord

_STEPS_A_PAGE = 10
_LATEST_STEPS = 3
_LONG_RECORD = 8000  # bytes; each of its versions takes long to judge, so fewer are shown
_TRACED_STEPS = 100
_CONTEXT = 2  # lines on each side of a change


def place_of(visit: Visit) -> str:
    return visit.field("place") or "own"


def opened(visit: Visit, version: str = "") -> "OpenedRecord":
    return visit.owner.record.open(place_of(visit), visit.field("path"), version)


def overview(visit: Visit) -> Response:
    one = opened(visit, visit.field("version"))
    most = _LATEST_STEPS
    if one.record.size > _LONG_RECORD:
        most = 1
    return visit.page(
        "record.html",
        one=one,
        resolve=partial(_url_of_target, _urls_of_links(visit, one)),
        most_steps=most,
        diff_of=diff_of,
        spaces=visit.owner.record.spaces_for(one.place.key),
    )


def _urls_of_links(visit: Visit, one: "OpenedRecord") -> dict[str, str]:
    urls = {}
    for path, status, reference in one.links.outgoing:
        if status == "dangling" or reference.style == TYPED:
            continue
        if not visit.owner.record.is_nameable(path):
            continue
        written = f"[[{reference.target}]]"
        if reference.style == MARKDOWN:
            written = unquote(reference.target)
        urls[written] = visit.url("record", place=one.place.key, path=path)
    return urls


def _url_of_target(urls: dict[str, str], target: str) -> str | None:
    return urls.get(target) or urls.get(unquote(target.partition("#")[0]))


def history(visit: Visit) -> Response:
    one, page = opened(visit), max(visit.number("page"), 1)
    size = _STEPS_A_PAGE
    if one.record.size > _LONG_RECORD:
        size = _LATEST_STEPS
    steps, has_older = one.steps((page - 1) * size, size)
    values = {"steps": steps, "has_older": has_older, "page": page, "diff_of": diff_of}
    return visit.page("record_history.html", 200, one=one, **values)


def blame(visit: Visit) -> Response:
    one = opened(visit)
    most: int | None = _TRACED_STEPS
    if one.record.size > _LONG_RECORD:
        most = _TRACED_STEPS // 4
    if visit.field("all"):
        most = None
    return visit.page("record_blame.html", one=one, runs=one.blame(most))


def diff_of(old: str, new: str, context: int = _CONTEXT) -> list[DiffLine]:
    """Compare two texts. This stays quick for a small change to a long one."""
    if old == new:
        return []
    before, after = old.splitlines(), new.splitlines()
    steps = opcodes_between_ends(before, after)
    edits = [edit for edit in steps if edit[1] < edit[2] or edit[3] < edit[4]]
    lines = []
    for number, (tag, start, end, new_start, new_end) in enumerate(edits):
        if tag == "equal":
            is_first, is_last = number == 0, number == len(edits) - 1
            lines += _around_gap(
                before[start:end], context * (not is_first), context * (not is_last)
            )
        else:
            lines += [DiffLine("removed", line) for line in before[start:end]]
            lines += [DiffLine("added", line) for line in after[new_start:new_end]]
    return lines


def _around_gap(same: list[str], leading: int, trailing: int) -> list[DiffLine]:
    """Keep so many of the first and of the last unchanged lines."""
    lines = [DiffLine("same", line) for line in same]
    if len(lines) <= leading + trailing:
        return lines
    gap = []
    if leading and trailing:
        gap = [DiffLine("gap", "")]
    return [*lines[:leading], *gap, *lines[len(lines) - trailing :]]


ROUTES: Routes = [
    ("GET", "record", overview),
    ("GET", "record/history", history),
    ("GET", "record/blame", blame),
]
