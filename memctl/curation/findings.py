"""What a sweep looks for, and the change that each finding proposes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from memctl.core.cites import Project
from memctl.core.scope import Scope
from memctl.curation import confirming, likeness
from memctl.index import terms, usage
from memctl.index.index import Index
from memctl.model import times
from memctl.model.document import Document
from memctl.model.record import Record, default_summary
from memctl.model.repeats import without_repeats
from memctl.model.revision import path_key

STALE = "stale"
REPEAT = "repeat"  # the only kind that is acted on unasked
_EXEMPT = ("log", "task", "offload", "rollup")  # kinds whose lines are meant to repeat and to age

_OWN_LINES, _OTHER_LINES = 30, 600  # how many of a record's last lines are compared
_SEARCH_TERMS, _FEWEST_SEARCH_TERMS = 5, 2  # with which a line is searched for
_COMMON = 200  # records; a word in more of them says little, and is slow to search for
_NEIGHBOURS = 6  # the records that a line is compared with

# Wording, and the days after which it no longer means what it did.
_AGEING = {
    r"today|tonight|tomorrow|yesterday|this (?:morning|afternoon|evening)": 2,
    r"(?:next|this|last) (?:week(?:end)?|(?:mon|tues|wednes|thurs|fri|satur|sun)day|sprint)": 14,
    r"(?:next|this|last) month|right now|for now|at the moment|soon": 60,
    r"(?:next|this|last) (?:quarter|year)": 180,
}
# It has one group for each row of the table, and skips wording that has been given a date.
_AGED = re.compile(rf"(?i)\b(?:{'|'.join(f'({words})' for words in _AGEING)})\b(?! \(written )")
_DAYS_BY_GROUP = dict(enumerate(_AGEING.values(), 1))
_SOONEST_AGEING = min(_AGEING.values())


class SweepFinding(NamedTuple):
    kind: str  # repeat, duplicate, contradiction, stale, aged or unread
    record: Record  # the one to change
    reason: str
    change: Callable[[Document], Document]
    other: Record | None = None  # the one that it repeats or contradicts


def _archive(document: Document) -> Document:
    return document.changed({"status": "archived"})


def _supersede(document: Document) -> Document:
    return document.changed({"status": "superseded"})


def by_time(scope: Scope, active: list[Record]) -> Iterator[SweepFinding]:
    """Find what can go wrong with a record while it does not change: stale, aged and unread."""
    project, now = Project(scope.caller), times.now()
    last_reads = _last_reads(scope)
    days = scope.caller.config.sweep.unread_days
    long_ago = times.iso(now - timedelta(days))
    for record in active:
        if record.cites and (changed := project.changed(record)):
            reason = f"{', '.join(changed)} changed since it was cited"
            reason += "; approve if the record is still true"
            yield SweepFinding(STALE, record, reason, partial(confirming.preview, scope))
        if aged := _aged(record, now):
            yield aged
        if record.pinned or record.kind in ("rollup", "offload"):
            continue
        last_used = max(record.updated, last_reads.get(path_key(record.path), ""))
        if last_used < long_ago:
            yield SweepFinding("unread", record, f"nobody has read it for {days} days", _archive)


def _last_reads(scope: Scope) -> dict[str, str]:
    """Return the day on which each record was last read, by the hash of its path."""
    events = usage.events(scope.caller.storage, scope.name)
    reads = sorted(event for event in events if event.kind == "read")
    return {event.detail: event.time for event in reads}


def _aged(record: Record, now: datetime) -> SweepFinding | None:
    """Find wording such as "next week" that has outlived its meaning, and propose to date it."""
    age = (now - times.parse_time(record.updated)).days
    if age < _SOONEST_AGEING or record.kind in _EXEMPT:
        return None

    def add_dates(document: Document) -> Document:
        dated = rf"\g<0> (written {record.updated[:10]})"
        return document.changed({}, _AGED.sub(dated, document.body))

    for match in _AGED.finditer(record.body or ""):
        if age >= _DAYS_BY_GROUP[match.lastindex or 1]:
            reason = f'"{match[0]}" was written {age} days ago'
            return SweepFinding("aged", record, reason, add_dates)
    return None


def repeats_within(record: Record) -> Iterator[SweepFinding]:
    """Propose to drop the lines that one section of a record has more than once."""
    if record.kind in _EXEMPT:
        return
    _, dropped = without_repeats(record.body or "")

    def drop_repeats(document: Document) -> Document:
        return document.changed({}, without_repeats(document.body)[0])

    if dropped:
        reason = f"it has this line more than once: {dropped[0].strip()[:200]}"
        yield SweepFinding(likeness.DUPLICATE, record, reason, drop_repeats)


def repeats(group: list[Record], linked: set[str]) -> Iterator[SweepFinding]:
    """Of records with the same body, keep one and propose to supersede the others.

    `linked` has the paths to which other records link. A folder says what its records are about,
    so a person decides whether the same text in two folders is the same fact.
    """
    first, *others = sorted(group, key=lambda record: _keeping_order(record, linked))
    keepers = {_folder(first): first}
    for record in others:
        if record.kind in _EXEMPT or not _text(record):
            continue
        keeper = keepers.setdefault(_folder(record), record)
        if keeper is record:
            reason = f"it has the text of {first.path}, which is in another folder"
            yield SweepFinding(likeness.DUPLICATE, record, reason, _supersede, other=first)
            continue
        kind = REPEAT
        if record.path in linked or _would_lose_something(record, keeper):
            kind = likeness.DUPLICATE  # so a person decides
        yield SweepFinding(kind, record, f"it repeats {keeper.path}", _supersede, other=keeper)


def _folder(record: Record) -> str:
    return record.path.rpartition("/")[0]


def _keeping_order(record: Record, linked: set[str]) -> tuple[bool | str, ...]:
    """The record to keep comes first: pinned, lasting, linked to, stated, and then the oldest.

    A copied file has the time of its original, and a name that starts with the original's.
    """
    return (
        not record.pinned,
        _expires(record),
        record.path not in linked,
        record.provenance != "stated",
        record.updated,
        record.path.removesuffix(".md"),
    )


def _would_lose_something(record: Record, keeper: Record) -> bool:
    """Whether anything tells a record apart from the one that would be kept in its place."""
    has_own_summary = record.summary not in (keeper.summary, default_summary(record.body or ""))
    has_own_labels = not record.labels.items() <= keeper.labels.items()
    is_spaced_otherwise = _text(record) != _text(keeper)
    return any(
        [
            has_own_summary,
            has_own_labels,
            is_spaced_otherwise,
            record.links,
            record.cites,
            likeness.path_names_subject(record.path),
            _expires(keeper),
        ]
    )


def _expires(record: Record) -> bool:
    return bool(record.expires or record.ttl)


def _text(record: Record) -> str:
    return (record.body or "").strip()


class _Line(NamedTuple):
    record: Record
    text: str


class ClashFinder:
    """Finds lines that nearly repeat, or may contradict, a line of another record.

    Each line is searched for by its rarest words, so the cost does not grow with the scope.
    """

    def __init__(self, index: Index) -> None:
        self._index = index
        self._record_counts: dict[str, int] = {}  # how many records have each term met so far

    def clashes(self, record: Record) -> Iterator[SweepFinding]:
        """Yield at most one finding for each other record."""
        if record.kind in _EXEMPT:
            return
        settled = {record.path}
        for text in likeness.lines_of(record.body or "")[-_OWN_LINES:]:
            for other in self._neighbours(text):
                if other.path in settled or _has_same_words(record, other):
                    continue
                if finding := _first_clash(_Line(record, text), other):
                    settled.add(other.path)
                    yield finding

    def _neighbours(self, line: str) -> list[Record]:
        """Return the records that are most like a line."""
        found = self._index.matching(
            self._rarest_terms(line), _is_comparable, _NEIGHBOURS, among_best=4 * _NEIGHBOURS
        )
        return [text.record for text in found]

    def _rarest_terms(self, line: str) -> list[str]:
        """Return the rarest of a line's terms that another record has too."""
        counts = self._record_counts
        own = set(terms.key_terms(line).values())
        if unknown := own - counts.keys():
            counts.update(self._index.record_counts(list(unknown)))
        shared = [term for term in own if counts[term] > 1]
        shared.sort(key=lambda term: (counts[term], term))
        always, optional = shared[:_FEWEST_SEARCH_TERMS], shared[_FEWEST_SEARCH_TERMS:_SEARCH_TERMS]
        return always + [term for term in optional if counts[term] < _COMMON]


def _is_comparable(record: Record) -> bool:
    return record.status == "active" and record.kind not in _EXEMPT


def _has_same_words(record: Record, other: Record) -> bool:
    """`repeats` deals with such records."""
    return _text(record).split() == _text(other).split()


def _first_clash(line: _Line, other: Record) -> SweepFinding | None:
    for text in likeness.lines_of(other.body or "")[-_OTHER_LINES:]:
        verdict = likeness.compare(line.text, text)
        if verdict is None:
            continue
        if line.record.updated < other.updated:
            return _clash(verdict, older=line, newer=_Line(other, text))
        return _clash(verdict, older=_Line(other, text), newer=line)
    return None


def _clash(verdict: str, older: _Line, newer: _Line) -> SweepFinding:
    """Propose to drop the older line, or to supersede its record if it says nothing else."""
    if verdict == likeness.CONTRADICTION:
        kind, verb = likeness.CONTRADICTION, "may contradict"
    else:
        kind, verb = likeness.DUPLICATE, "nearly repeats"
    reason = f"it {verb} the newer {newer.record.path}: {newer.text.strip()[:200]}"

    def drop_line(document: Document) -> Document:
        rest = [line for line in document.body.split("\n") if line != older.text]
        if all(not line.strip() or line.startswith("#") for line in rest):
            return _supersede(document)
        return document.changed({}, "\n".join(rest))

    return SweepFinding(kind, older.record, reason, drop_line, other=newer.record)
