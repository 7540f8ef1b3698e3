"""The text that a conversation starts with, within a budget of bytes.

Room goes to pinned records, then to the lines that match a query, then to manifest lines.
Models attend best to the two ends of a text, so the best match is repeated at the end.
"""

from typing import NamedTuple

from memctl.core.cites import Project
from memctl.core.scope import Caller, Scope, overseen, recalled
from memctl.index.index import Index, IndexEntry
from memctl.model import lines
from memctl.model.config import CONTEXT_CEILING
from memctl.model.hints import Command, Message
from memctl.model.lines import size
from memctl.model.record import BULK_KINDS, Record
from memctl.recall import login
from memctl.recall.notices import count_held, warn_about
from memctl.recall.open_task import open_task
from memctl.recall.opening import (
    SMALLEST,
    Context,
    Part,
    best_matches,
    checked_budget,
    folder_map,
    guidance_lines,
)

__all__ = ["Context", "context"]

_LINES_A_HIT = 3
_MOST_SHOWN = CONTEXT_CEILING // 60  # no manifest line is shorter
_FAR = 5  # manifest lines, after which the best match is no longer near the end
_SHORTEST_NEXT_LINE = 30  # bytes


class _Survey(NamedTuple):
    active: list[tuple[Scope, IndexEntry]]  # pinned and newest first
    held: int
    broken: int


class _Frame(NamedTuple):
    """The lines that get their room before any record does."""

    opening: list[str]
    folders: list[str]  # shown only if records are left out
    notices: list[str]
    next_item: list[str]


class _Page:
    """The pinned records and matches that have been given room, and the room that is left."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.text: list[str] = []
        self.parts: list[Part] = []
        self.named: set[tuple[str, str]] = set()

    def fill(self, name: str, choices: list[tuple[Record, list[str]]], most: int) -> None:
        """For each record, add the first of its forms that fits whole, within `most` bytes.

        The best match alone may take all the room that is left on the page.
        """
        used, shown, dropped = 0, list[str](), []
        for record, forms in choices:
            room = most - used
            if name == "matches" and not shown:
                room = self.room
            block = next((form for form in forms if size(form) <= room), None)
            if not block:
                dropped.append(record.path)
                continue
            self.text.append(block)
            self.named.add(record.place)
            shown.append(record.path)
            used += size(block)
        self.room -= used
        self.parts.append(Part(name, used, shown, dropped))


def context(caller: Caller, query: str | None, budget: int | None) -> Context:
    """Return the start-up text. With a query, its best matches come before the manifest."""
    budget = checked_budget(caller, budget)
    scopes, project = recalled(caller), Project(caller)
    survey = _survey(caller, scopes)
    frame = _frame(caller, scopes, survey, budget)
    reserve = size(*frame.folders, _left_out(len(survey.active)))
    page = _Page(budget - size(*frame.opening, *frame.notices, *frame.next_item) - reserve)

    hits = best_matches(caller, scopes, query)
    _add_pinned(page, survey, project, leave_room=bool(hits))
    hits = [hit for hit in hits if hit.place not in page.named]
    page.fill("matches", [(hit, _hit_forms(hit)) for hit in hits], page.room * 3 // 4)

    rest = [entry for scope, entry in survey.active if (scope.key, entry.path) not in page.named]
    again = _best_match_again(page, hits, len(rest))
    listed = _manifest(rest, page.room - size(*again), reserve, project)
    folders, left_out = [], []
    if len(listed) < len(rest):
        folders, left_out = frame.folders, [_left_out(len(rest) - len(listed))]
    closing = [*again, *frame.notices, *left_out, *frame.next_item]

    result = Context("\n".join([*frame.opening, *page.text, *listed, *folders, *closing]) + "\n")
    paths = [entry.path for entry in rest]
    result.budget = budget
    result.whole, result.in_part, result.candidates = [], [], {}
    result.parts = [
        *page.parts,
        Part("manifest", size(*listed), paths[: len(listed)], paths[len(listed) :]),
        Part("map", size(*folders), [], []),
        Part("frame", size(*frame.opening, *closing), [], []),
    ]
    return result


def _survey(caller: Caller, scopes: list[Scope]) -> _Survey:
    """Find the active records, and count those that are held or broken."""
    active: list[tuple[Scope, IndexEntry]] = []
    held = broken = 0
    for scope in scopes:
        found = Index(scope).outline(_MOST_SHOWN, BULK_KINDS)
        held += count_held(scope, found)
        unreadable = [entry.record for entry in found if entry.status == "broken"]
        warn_about(scope, unreadable)
        broken += len(unreadable)
        active += [
            (scope, entry)
            for entry in found
            if entry.status == "active" and entry.kind not in BULK_KINDS
        ]
    for scope in overseen(caller, scopes)[len(scopes) :]:
        held += count_held(scope, ())
    active.sort(key=_pinned_and_newest, reverse=True)
    return _Survey(active, held, broken)


def _pinned_and_newest(found: tuple[Scope, IndexEntry]) -> tuple[bool, str, int]:
    _, entry = found
    return entry.pinned, entry.time, entry.step


def _frame(caller: Caller, scopes: list[Scope], survey: _Survey, budget: int) -> _Frame:
    notices = []
    if survey.held:
        notices.append(lines.held_line(survey.held))
    if survey.broken:
        notices.append(lines.broken_line(survey.broken))
    spare = budget - SMALLEST
    if wrong_login := _wrong_login(caller, survey, budget - size(*notices)):
        notices.append(wrong_login)
        spare -= size(wrong_login)

    guidance = guidance_lines(scopes, min(budget // 4, spare))
    spare -= size(*guidance)
    opening = list(guidance)
    if survey.active or guidance:
        opening.insert(0, lines.INDEX_HEADER)
    if not survey.active:
        opening.append(lines.NOTHING)

    next_item = _next_item(scopes[0], survey, min(spare, budget // 4))
    spare -= size(*next_item)
    folders = folder_map([entry.path for _, entry in survey.active], min(budget // 5, spare))
    return _Frame(opening, folders, notices, next_item)


def _wrong_login(caller: Caller, survey: _Survey, room: int) -> str | None:
    """Return the longest notice about the login name that leaves room for the header."""
    notice = login.wrong_login_notice(caller)
    if notice is None:
        return None
    if survey.active:
        room -= size(lines.INDEX_HEADER, _left_out(len(survey.active)))
    else:
        room -= size(lines.NOTHING)
    return next((form for form in (notice, login.SHORT_NOTICE) if size(form) <= room), None)


def _next_item(own: Scope, survey: _Survey, room: int) -> list[str]:
    found = open_task(entry for scope, entry in survey.active if scope is own)
    if found is None or room <= _SHORTEST_NEXT_LINE:
        return []
    task, item = found
    return [lines.next_line(task.path, item, room)]


def _add_pinned(page: _Page, survey: _Survey, project: Project, *, leave_room: bool) -> None:
    room = page.room
    if leave_room:
        room = room * 2 // 3
    pinned = [entry for _, entry in survey.active[:_MOST_SHOWN] if entry.pinned]
    page.fill("pinned", [_in_full(entry, project) for entry in pinned], room)


def _in_full(entry: IndexEntry, project: Project) -> tuple[Record, list[str]]:
    """Return a pinned record's manifest line, with its body unless the summary is all of it."""
    record = project.marked(entry.record)
    line, body = lines.manifest_line(record), entry.body or ""
    if line.endswith(f" summary={lines.inert(body)}"):
        return record, [lines.confined(line)]
    return record, [lines.confined(line) + "\n" + lines.quoted(body.rstrip("\n"))]


def _hit_forms(hit: Record) -> list[str]:
    """Return the ways to show a match, longest first."""
    return [lines.confined(lines.hit_lines(hit, most)) for most in (_LINES_A_HIT, 1, 0)]


def _manifest(rest: list[IndexEntry], room: int, reserve: int, project: Project) -> list[str]:
    """As many lines as fit. If that is all of them, the room kept for the map is theirs too."""
    listed, fitting = [], 0
    for entry in rest:
        line = lines.confined(lines.manifest_line(project.marked(entry.record)))
        if entry.pinned:
            line += "\n  (pinned, but too long to show here: read it)"
        listed.append(line)
        room -= size(line)
        if room < -reserve:
            return listed[:fitting]
        if room >= 0:
            fitting += 1
    return listed


def _best_match_again(page: _Page, hits: list[Record], lines_after: int) -> list[str]:
    """Repeat the best matching line, if it was shown and many manifest lines follow it."""
    if not hits or lines_after <= _FAR:
        return []
    best = hits[0]
    if not best.matches or best.place not in page.named:
        return []
    text = lines.one_line(best.matches[0].text)
    line = lines.confined(f"Best match again, {lines.fields(path=best.path)}: {text}")
    if size(line) > page.room:
        return []
    return [line]


def _left_out(number: int) -> str:
    more = lines.count(number, "more record")
    return Message(
        f"{more} not shown. Run ", Command("list"), " or ", Command("search", "QUERY"), "."
    )
