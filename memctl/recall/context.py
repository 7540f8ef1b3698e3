"""The text that a conversation starts with, within a budget of bytes.

Room goes to pinned records, then to the lines that match a query, then to manifest lines.
Models attend best to the two ends of a text, so the best match is repeated at the end.
"""

import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from memctl.core.cites import Project
from memctl.core.scope import Caller, Scope, overseen, recalled
from memctl.errors import InvalidArgument, InvalidConfig
from memctl.index import entries
from memctl.index.entries import Entry
from memctl.model import lines
from memctl.model.config import CONTEXT_CEILING
from memctl.model.lines import size
from memctl.model.record import Record
from memctl.recall.listing import count_held, warn_about

SMALLEST = 250  # bytes: the header and the closing lines
_HITS, _LINES_A_HIT, _FOLDERS = 8, 3, 12
_MOST_SHOWN = CONTEXT_CEILING // 60  # no manifest line is shorter
_BULK = ("offload", "rollup")  # kinds that would crowd out the rest
_FAR = 5  # manifest lines, after which the best match is no longer near the end
# A line of a pinned record that could pass for one of the context's own gets a backslash.
_OWN_LINE = (
    r"(?im)^(?=\W{0,8}(?:user=|space=|memory \w+ \(|held for|"
    r"folders:|policy:|label to use|next in |"
    r"best match|\d+ more rec))"
)


class Part(NamedTuple):
    name: str  # frame, pinned, matches, manifest or map
    bytes: int
    shown: list[str]  # paths
    dropped: list[str]


class Context(str):
    """The text, with an account of what it holds."""

    budget: int
    parts: list[Part]


class _Page:
    def __init__(self, room: int) -> None:
        self.room = room
        self.text: list[str] = []
        self.parts: list[Part] = []
        self.named: set[tuple[str, str]] = set()

    def fill(self, name: str, choices: list[tuple[Record, list[str]]], most: int) -> None:
        """For each record, add the first of its forms that fits whole."""
        part = Part(name, 0, [], [])
        for record, forms in choices:
            room = most - part.bytes if part.shown or name == "pinned" else self.room
            if block := next((form for form in forms if size(form) <= room), None):
                self.text.append(block)
                self.named.add(record.place)
                part = part._replace(bytes=part.bytes + size(block))
            (part.shown if block else part.dropped).append(record.path)
        self.room -= part.bytes
        self.parts.append(part)


def context(caller: Caller, query: str | None, budget: int | None) -> Context:
    budget = min(caller.limits.context_bytes if budget is None else budget, CONTEXT_CEILING)
    if budget < SMALLEST:
        hint = f"run `memctl context --budget {SMALLEST}` or more"
        raise InvalidArgument(f"a budget under {SMALLEST} bytes cannot hold the header", hint)
    scopes, project = recalled(caller), Project(caller)
    active, held = _active(scopes)
    held += sum(count_held(scope, ()) for scope in overseen(caller, scopes)[len(scopes) :])
    guidance = _guidance(scopes, min(budget // 4, budget - SMALLEST))
    frame = (
        [lines.INDEX_HEADER] * bool(active or guidance) + guidance + [lines.NOTHING] * (not active)
    )
    opening = "\n".join(frame)
    closing = [lines.held_line(held)] if held else []
    task = entries.open_task(entry for scope, entry in active if scope is scopes[0])
    spare = budget - SMALLEST - size(*guidance)
    last = (
        [lines.next_line(task[0].path, task[1], min(spare, budget // 4))]
        if task and spare > 30
        else []
    )
    folders = _map([entry for _, entry in active], min(budget // 5, spare - size(*last)))
    reserve = size(*folders, _left_out(len(active)))
    page = _Page(budget - size(opening, *closing, *last) - reserve)
    hits = _search(caller, scopes, query) if query else []
    pinned = [_verbatim(entry, project) for _, entry in active[:_MOST_SHOWN] if entry.pinned]
    page.fill("pinned", pinned, page.room * 2 // 3 if hits else page.room)
    hits = [hit for hit in hits if hit.place not in page.named]
    shrinking = [
        (hit, [lines.hit_lines(hit, most) for most in (_LINES_A_HIT, 1, 0)]) for hit in hits
    ]
    page.fill("matches", shrinking, page.room * 3 // 4)
    rest = [entry for scope, entry in active if (scope.key, entry.path) not in page.named]
    best = next((hit for hit in hits[:1] if hit.matches and hit.place in page.named), None)
    again = [_again(best)] if best and len(rest) > _FAR else []
    again = again if size(*again) <= page.room else []
    listed = _manifest(rest, page.room - size(*again), reserve, project)
    if left := len(rest) - len(listed):
        closing.append(_left_out(left))
    folders = folders if left else []
    result = Context(
        "\n".join([opening, *page.text, *listed, *folders, *again, *closing, *last]) + "\n"
    )
    paths = [entry.path for entry in rest]
    result.budget = budget
    result.parts = [
        *page.parts,
        Part("manifest", size(*listed), paths[: len(listed)], paths[len(listed) :]),
        Part("map", size(*folders), [], []),
        Part("frame", size(opening, *again, *closing, *last), [], []),
    ]
    return result


def _active(scopes: list[Scope]) -> tuple[list[tuple[Scope, Entry]], int]:
    """Pinned and newest first; and how much is held."""
    active: list[tuple[Scope, Entry]] = []
    held = 0
    for scope in scopes:
        found = entries.outline(scope, _MOST_SHOWN, _BULK)
        held += count_held(scope, found)
        warn_about(scope, (entry.record for entry in found if entry.status == "broken"))
        active += [
            (scope, entry)
            for entry in found
            if entry.status == "active" and entry.kind not in _BULK
        ]
    active.sort(key=lambda pair: (pair[1].pinned, pair[1].time, pair[1].step), reverse=True)
    return active, held


def _guidance(scopes: list[Scope], room: int) -> list[str]:
    """The policy's sentences and the declared labels. Both may come from a clone."""
    declared = {key: text for scope in scopes for key, text in scope.settings.labels.items()}
    if not (declared or scopes[0].caller.config.policy):
        return []
    from memctl.guards import screened
    from memctl.model import policy

    said = [f"Label to use: {key}" + f" ({text})" * bool(text) for key, text in declared.items()]
    with suppress(InvalidConfig):  # a write, or `doctor`, names the fault
        said[:0] = [
            f"Policy: {rule.sentence}" for rule in policy.parse(scopes[0].caller.config.policy)
        ]
    found = [lines.one_line(screened(line) or "") for line in said[:100]]
    return [line for number, line in enumerate(found, 1) if size(*found[:number]) <= room]


def _search(caller: Caller, scopes: list[Scope], query: str) -> list[Record]:
    from memctl.recall.search import Request, search

    return [hit._replace(explain=None) for hit in search(caller, scopes, Request(query, _HITS))]


def _verbatim(entry: Entry, project: Project) -> tuple[Record, list[str]]:
    record = project.marked(entry.record)
    line, body = lines.manifest_line(record), lines.inert(entry.body or "")
    if line.endswith(f" summary={body}"):
        return record, [line]
    return record, [f"{line}\n" + re.sub(_OWN_LINE, r"\\", body)]


def _manifest(rest: list[Entry], room: int, reserve: int, project: Project) -> list[str]:
    """As many lines as fit. If that is all of them, the room kept for the map is theirs too."""
    listed, fitting = [], 0
    for entry in rest:
        note = "\n  (pinned, but too long to show here: read it)" if entry.pinned else ""
        listed.append(lines.manifest_line(project.marked(entry.record)) + note)
        if (room := room - size(listed[-1])) < -reserve:
            return listed[:fitting]
        fitting += room >= 0
    return listed


def _map(active: list[Entry], room: int) -> list[str]:
    """The largest folders with their counts, two levels deep if that is few enough."""
    exact = Counter(entry.path.rpartition("/")[0] for entry in active)
    counts: Counter[str] = Counter()
    for depth in (2, 1):
        counts.clear()
        for folder, number in exact.items():
            counts["/".join(folder.split("/")[:depth]) or "."] += number
        if len(counts) <= _FOLDERS:
            break
    named = [f"{lines.word(f'{folder}/')} ({number})" for folder, number in counts.most_common(60)]
    for shown in range(len(named), 0, -1):
        more = [f"and {len(counts) - shown} more"] if shown < len(counts) else []
        if size(line := "Folders: " + ", ".join(named[:shown] + more)) <= room:
            return [line]
    return []


def _again(hit: Record) -> str:
    text = lines.one_line((hit.matches or [])[0].text)
    return f"Best match again, {lines.fields(path=hit.path)}: {text}"


def _left_out(number: int) -> str:
    more = lines.count(number, "more record")
    return f"{more} not shown. Run `memctl list` or `memctl search QUERY`."
