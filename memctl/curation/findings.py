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
from memctl.index import usage
from memctl.model import times
from memctl.model.document import Document
from memctl.model.record import Record, default_summary
from memctl.model.repeats import without_repeats
from memctl.model.revision import path_key

STALE = "stale"
REPEAT = "repeat"  # the only kind that is acted on unasked
EXEMPT = ("log", "task", "offload", "rollup")  # kinds whose lines are meant to repeat and to age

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
    against: str | None = None  # the `line_key` of the line in question there


def _archive(document: Document) -> Document:
    return document.changed({"status": "archived"})


def supersede(document: Document) -> Document:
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
    if age < _SOONEST_AGEING or record.kind in EXEMPT:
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
    if record.kind in EXEMPT:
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
        if record.kind in EXEMPT or not _text(record):
            continue
        keeper = keepers.setdefault(_folder(record), record)
        if keeper is record:
            reason = f"it has the text of {first.path}, which is in another folder"
            yield SweepFinding(likeness.DUPLICATE, record, reason, supersede, other=first)
            continue
        kind = REPEAT
        if record.path in linked or _would_lose_something(record, keeper):
            kind = likeness.DUPLICATE  # so a person decides
        yield SweepFinding(kind, record, f"it repeats {keeper.path}", supersede, other=keeper)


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
    if not set(record.when or ()) <= set(keeper.when or ()):
        return True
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
