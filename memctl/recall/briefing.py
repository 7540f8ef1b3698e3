"""The briefing: the text of the records that matter most, within a budget of bytes.

Records are shown whole while they fit, then in one line each, and then only counted.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from memctl.core.cites import Project
from memctl.core.scope import Caller, Scope, recalled
from memctl.index.briefing import BriefingIndex
from memctl.index.index import IndexEntry
from memctl.model import briefs, lines
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Flag, Message
from memctl.model.lines import size
from memctl.model.record import Record
from memctl.recall import login, priority
from memctl.recall.open_task import open_task
from memctl.recall.opening import (
    Context,
    Part,
    best_matches,
    checked_budget,
    folder_map,
    guidance_lines,
)

# Returns what `resume` prints within so many bytes, or nothing if it has nothing to say.
Resume = Callable[[int], str]

_SHORT_ENTRY = 40  # bytes; no more records are looked at than would fit at this size
_USUAL_LINE = 170  # bytes
_SHORTEST_NEXT_LINE = 30  # bytes
_FOR_COUNTS = 240  # bytes
_FOR_LAST_CONVERSATION = 800  # bytes, and at most a quarter of the budget
_LINES_A_HIT = 3
_MOST_MISSES = 10  # records in a row that find no room, after which the page counts as full
_IN_PART = Message("In part; ", Command("read", "PATH"), " has the rest:")
_HOW_TO_SAVE = (
    "Save corrections, preferences and what cost effort to find out, not what the code shows.",
    Message(
        "Run ",
        Command("remember", "TEXT", when="file:GLOB"),
        " (or command:, error:, topic:); ",
        Flag("pin"),
        " what always applies.",
    ),
)
_HOW_TO_SAVE_SHORTLY = (
    "Save what cost effort to find out.",
    Message("Run ", Command("remember", "TEXT"), "."),
)


class _Choice:
    """A record that may be shown. It is decoded, and its cited files are read, only when needed."""

    def __init__(self, project: Project, entry: IndexEntry | None, hit: Record | None) -> None:
        self._project = project
        self._entry = entry
        self._hit = hit

    def may_fit_whole(self, room: int) -> bool:
        if self._entry is None or self._entry.body is None:
            return False
        return len(self._entry.body.strip("\n")) < room

    @cached_property
    def record(self) -> Record:
        if self._entry is None:
            assert self._hit
            return self._project.marked(self._hit)
        record = self._hit or self._entry.record
        return self._project.marked(record._replace(body=self._entry.body))

    @cached_property
    def whole(self) -> str:
        return briefs.whole(self.record)

    @cached_property
    def part(self) -> str:
        return briefs.hit(self.record, _LINES_A_HIT)


class _Queue:
    """The records in the order in which they get room."""

    def __init__(
        self, project: Project, survey: priority.ScopeContents, hits: list[Record]
    ) -> None:
        self.standing: list[_Choice] = []  # pinned records, preferences and the like
        self.others: list[_Choice] = []
        by_place = {hit.place: hit for hit in hits}
        matching = {hit.place: _Choice(project, None, hit) for hit in hits}
        for candidate in survey.best:
            choice = _Choice(project, candidate.entry, by_place.get(candidate.place))
            if candidate.always_applies:
                matching.pop(candidate.place, None)
                self.standing.append(choice)
            elif candidate.place in matching:
                matching[candidate.place] = choice
            else:
                self.others.append(choice)
        self.matching = list(matching.values())


class _Page:
    """The records that have been given room, and the room that is left."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.whole: list[_Choice] = []
        self.in_part: list[_Choice] = []

    def add_whole(self, choice: _Choice, keep: int = 0) -> bool:
        """Add a record's whole text, if that leaves `keep` bytes free."""
        room = self.room - keep
        if not choice.may_fit_whole(room) or size(choice.whole) > room:
            return False
        self.room -= size(choice.whole)
        self.whole.append(choice)
        return True

    def add_part(self, choice: _Choice, keep: int) -> bool:
        """Add a record's short form, or its whole text where that takes no more room."""
        cost = size(choice.part)
        if not self.in_part:
            cost += size(_IN_PART)
        left_after_part = self.room - cost
        if self.add_whole(choice, keep=max(keep, left_after_part)):
            return True
        if cost > self.room - keep:
            return False
        self.room -= cost
        self.in_part.append(choice)
        return True

    def text_in_part(self) -> list[str]:
        if not self.in_part:
            return []
        return [_IN_PART, *(choice.part for choice in self.in_part)]


def briefing(
    caller: Caller,
    query: str | None,
    budget: int | None,
    resume: Resume | None = None,
    *,
    with_notes: bool = True,
    open_index: priority.OpenIndex = BriefingIndex,
) -> Context:
    """Return the briefing. `resume` is given after a compaction, and its text is then added."""
    budget = checked_budget(caller, budget)
    scopes = recalled(caller)
    survey = priority.survey(scopes, budget // _SHORT_ENTRY, open_index)
    opening, closing = _frame(scopes, survey, budget, resume)
    queue = _Queue(Project(caller), survey, best_matches(caller, scopes, query))
    room = budget - size(*opening, *closing)

    page = _page_of(queue, survey, room)
    last = []
    if with_notes:
        last = _last_conversation(caller, min(budget // 4, room), after_compaction=bool(resume))
    if last:
        smaller = _page_of(queue, survey, room - size(*last))
        if _has_all_that_stands(smaller, page, queue):
            page, room = smaller, room - size(*last)
        else:
            last = []
    whole = [choice.whole for choice in page.whole]
    in_part = page.text_in_part()
    left_out = _left_out(survey, page)
    counts = _counts(left_out, room - size(*whole, *in_part))

    result = Context("\n".join([*opening, *whole, *in_part, *counts, *last, *closing]) + "\n")
    result.budget = budget
    result.whole = [choice.record for choice in page.whole]
    result.in_part = [choice.record for choice in page.in_part]
    result.candidates = survey.active
    result.parts = [
        Part("whole", size(*whole), [choice.record.path for choice in page.whole], []),
        Part("lines", size(*in_part), [choice.record.path for choice in page.in_part], left_out),
        Part("map", size(*counts), [], []),
        Part("frame", size(*opening, *closing), [], []),
    ]
    if last:
        result.parts.append(Part("conversation", size(*last), [], []))
    return result


def _page_of(queue: _Queue, survey: priority.ScopeContents, room: int) -> _Page:
    page = _all_whole(queue, room)
    if page is None or _left_out(survey, page):
        return _fill(queue, room - min(room // 6, _FOR_COUNTS))
    return page


def _last_conversation(caller: Caller, room: int, *, after_compaction: bool) -> list[str]:
    """The records matter more, so trouble with the notes only leaves these lines out."""
    from memctl.core.conversations import notes_scope

    with suppress(MemctlError, OSError):
        scope = notes_scope(caller)
        if not os.path.isdir(scope.folder.path("conversations")):
            return []
        from memctl.recall.conversations.left_off import last_notes, text_of

        if notes := last_notes(scope, caller.conversation, after_compaction=after_compaction):
            return text_of(notes, min(room, _FOR_LAST_CONVERSATION))
    return []


def _has_all_that_stands(smaller: _Page, page: _Page, queue: _Queue) -> bool:
    """Tell whether the smaller page shows as much of the records that always apply."""
    standing = set(queue.standing)
    has_whole = standing.intersection(page.whole) <= set(smaller.whole)
    return has_whole and standing.intersection(page.in_part) <= {*smaller.whole, *smaller.in_part}


def _all_whole(queue: _Queue, room: int) -> _Page | None:
    """Return a page with every record whole, if there is room for that."""
    page = _Page(room)
    if all(map(page.add_whole, [*queue.standing, *queue.matching, *queue.others])):
        return page
    return None


def _fill(queue: _Queue, room: int) -> _Page:
    """Share out too little room. Some is kept back at each step for the records that follow."""
    page = _Page(room)
    for_matches = 0
    if queue.matching:
        for_matches = min(room // 3, size(_IN_PART, *(choice.part for choice in queue.matching)))
    _add_in_turn(page, queue.standing, for_lines=room // 10, keep=for_matches)
    _add_in_turn(page, queue.matching, for_lines=page.room // 2)
    _add_in_turn(page, queue.others, for_lines=page.room // 4)
    return page


def _add_in_turn(page: _Page, choices: list[_Choice], for_lines: int, keep: int = 0) -> None:
    """Add records whole while they fit, and in part otherwise. `keep` bytes stay free.

    A whole text must also leave room for the lines of those after it, up to `for_lines` bytes.
    """
    misses = 0
    for number, choice in enumerate(choices, 1):
        lines_to_come = min((len(choices) - number) * _USUAL_LINE, for_lines)
        if page.add_whole(choice, keep + lines_to_come) or page.add_part(choice, keep):
            misses = 0
        else:
            misses += 1
        if misses == _MOST_MISSES:
            return


def _left_out(survey: priority.ScopeContents, page: _Page) -> list[str]:
    places = [choice.record.place for choice in (*page.whole, *page.in_part)]
    found = []
    for key, paths in survey.active.items():
        shown = {path for scope, path in places if scope == key}
        found += [path for path in paths if path not in shown]
    return found


def _counts(left_out: list[str], room: int) -> list[str]:
    """Say how many records are left out, and in which folders, as far as that fits."""
    if not left_out:
        return []
    search = Command("search", "QUERY", brief=True)
    line = Message(f"{lines.count(len(left_out), 'more record')} not shown. Run ", search, ".")
    if size(line) <= room:
        return [line, *folder_map(left_out, room - size(line))]
    short = f"{len(left_out)} more."
    if size(short) <= room:
        return [short]
    return []


def _frame(
    scopes: list[Scope], survey: priority.ScopeContents, budget: int, resume: Resume | None
) -> tuple[list[str], list[str]]:
    """Return the lines before and after the records, which get their room first.

    It goes to the header, the notices, the lines on saving, the policy and the task.
    """
    opening = [briefs.HEADER]
    if not any(survey.active.values()):
        opening.append(lines.NOTHING)
    room = budget - size(*opening)
    notices = _notices(scopes[0].caller, survey, room)
    room -= size(*notices)
    saving = _how_to_save(room)
    saving += _how_to_share(scopes, (room - size(*saving)) // 2)
    room -= size(*saving)
    guidance = guidance_lines(scopes, min(budget // 4, room))
    room -= size(*guidance)
    task = _resumed(resume, min(budget // 2, room))
    if not task:
        task = _next_item(scopes[0], survey, min(budget // 4, room))
    return [opening[0], *guidance, *opening[1:]], [*notices, *task, *saving]


def _notices(caller: Caller, survey: priority.ScopeContents, room: int) -> list[str]:
    notices = []
    if survey.held:
        notices.append(lines.held_line(survey.held))
    if survey.broken:
        notices.append(lines.broken_line(survey.broken))
    if survey.active.get(caller.scope_name):
        return notices  # the login name has records, so no file has to be looked at again
    if wrong_login := login.wrong_login_notice(caller):
        if size(*notices, wrong_login, *_HOW_TO_SAVE_SHORTLY) <= room:
            notices.append(wrong_login)
        elif size(*notices, login.SHORT_NOTICE) <= room:
            notices.append(login.SHORT_NOTICE)
    return notices


def _how_to_save(room: int) -> tuple[str, ...]:
    """The long form may take at most half of the room."""
    if size(*_HOW_TO_SAVE) <= room // 2:
        return _HOW_TO_SAVE
    if size(*_HOW_TO_SAVE_SHORTLY) <= room:
        return _HOW_TO_SAVE_SHORTLY
    return ()


def _how_to_share(scopes: list[Scope], room: int) -> tuple[str, ...]:
    """Say how to save a fact for a team. Its name may come from a clone, so it must be one word."""
    teams = [scope for scope in scopes if scope.settings.team and scope.is_writable]
    if not teams or scopes[0].caller.space:
        return ()
    name = teams[0].name.removeprefix("shared/")
    if not re.fullmatch(r"\w[\w.-]{0,29}", name):
        name = "NAME"
    line = Message("Add ", Flag("space", name), " for a fact that the whole team should know.")
    if size(line) > room:
        return ()
    return (line,)


def _resumed(resume: Resume | None, room: int) -> list[str]:
    if resume and (text := resume(room)):
        return [text.removesuffix("\n")]
    return []


def _next_item(own: Scope, survey: priority.ScopeContents, room: int) -> list[str]:
    found = open_task(survey.tasks[own.key])
    if found is None or room <= _SHORTEST_NEXT_LINE:
        return []
    task, item = found
    return [lines.next_line(task.path, item, room)]
