"""What a sweep looks for, and the change that each finding proposes."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import islice
from typing import Any, NamedTuple

from memctl.core.cites import Project
from memctl.core.scope import Scope
from memctl.curation import likeness
from memctl.index import terms, text, usage
from memctl.model import times
from memctl.model.document import Document
from memctl.model.record import Record, default_summary
from memctl.model.revision import path_key

REPEAT = "repeat"  # the only kind that is acted on unasked
_LINES, _RAREST, _NEIGHBOURS = 30, 5, 6
_COMMON = 200  # records; a word in more of them says little, and is slow to search for
_EXEMPT = ("log", "task", "offload", "rollup")  # kinds whose lines are meant to repeat and to age
# Wording, and the days after which it no longer means what it did.
_AGEING = {
    r"today|tonight|tomorrow|yesterday|this (?:morning|afternoon|evening)": 2,
    r"(?:next|this|last) (?:week(?:end)?|(?:mon|tues|wednes|thurs|fri|satur|sun)day|sprint)": 14,
    r"(?:next|this|last) month|right now|for now|at the moment|soon": 60,
    r"(?:next|this|last) (?:quarter|year)": 180,
}
_AGED = re.compile(rf"(?i)\b(?:{'|'.join(f'({words})' for words in _AGEING)})\b(?! \(written )")


class Finding(NamedTuple):
    kind: str  # repeat, duplicate, contradiction, stale, aged or unread
    record: Record  # the one to change
    reason: str
    change: Callable[[Document], Document]
    other: Record | None = None


def _retiring(status: str) -> Callable[[Document], Document]:
    return lambda document: document.changed({"status": status})


def by_time(scope: Scope, active: list[Record]) -> Iterator[Finding]:
    """What can come true of a record that has not changed."""
    project, now = Project(scope.caller), times.now()
    reads = sorted(
        event for event in usage.events(scope.caller.storage, scope.name) if event.kind == "read"
    )
    last_read = {event.detail: event.time for event in reads}
    days = scope.caller.config.sweep.unread_days
    long_ago = times.iso(now - timedelta(days))
    for record in active:
        if record.cites and (changed := project.changed(record)):
            yield Finding(
                "stale",
                record,
                f"{', '.join(changed)} changed since it was cited",
                _retiring("archived"),
            )
        age = (now - times.parse_time(record.updated)).days
        for match in (
            _AGED.finditer(record.body or "") if age >= 2 and record.kind not in _EXEMPT else ()
        ):
            if age >= list(_AGEING.values())[(match.lastindex or 1) - 1]:
                yield Finding(
                    "aged", record, f'"{match[0]}" was written {age} days ago', _dating(record)
                )
                break
        if (
            not record.pinned
            and record.kind not in ("rollup", "offload")
            and max(record.updated, last_read.get(path_key(record.path), "")) < long_ago
        ):
            yield Finding(
                "unread", record, f"nobody has read it for {days} days", _retiring("archived")
            )


def _dating(record: Record) -> Callable[[Document], Document]:
    dated = rf"\g<0> (written {record.updated[:10]})"
    return lambda document: document.changed({}, _AGED.sub(dated, document.body))


def repeats(group: list[Record]) -> Iterator[Finding]:
    """Records with one body. Where anything else tells them apart, a person decides."""
    keeper, *others = sorted(
        group,
        key=lambda r: (
            not r.pinned,
            bool(r.expires or r.ttl),
            r.provenance != "stated",
            r.updated,
            r.path,
        ),
    )
    for record in (
        record for record in others if record.kind not in _EXEMPT and (record.body or "").strip()
    ):
        own = record.summary not in (keeper.summary, default_summary(record.body or ""))
        own |= not record.labels.items() <= keeper.labels.items() or bool(
            record.links or record.cites
        )
        own |= record.path.startswith(("people/", "areas/")) or bool(keeper.expires or keeper.ttl)
        own |= (record.body or "").strip() != (keeper.body or "").strip()
        yield Finding(
            likeness.DUPLICATE if own else REPEAT,
            record,
            f"it repeats {keeper.path}",
            _retiring("superseded"),
            keeper,
        )


def clashes(
    index: sqlite3.Connection, record: Record, moment: dict[str, Any], known: dict[str, int]
) -> Iterator[Finding]:
    """Each line is searched for by its rarest words, so the cost does not grow with the scope.

    `known` keeps, from one call to the next, how many records have each term.
    """
    compared = {record.path}
    for line in (
        likeness.lines_of(record.body or "")[-_LINES:] if record.kind not in _EXEMPT else ()
    ):
        words = set(terms.key_terms(line).values())
        known |= {term: n for term, (n, _) in text.counts(index, words - known.keys()).items()}
        shared = sorted((known[term], term) for term in words if known[term] > 1)[:_RAREST]
        rarest = [
            term for place, (count, term) in enumerate(shared) if count < _COMMON or place < 2
        ]
        found = (one.record for one in text.matching(index, rarest, moment, 4 * _NEIGHBOURS))
        for other in islice(
            (r for r in found if r.status == "active" and r.kind not in _EXEMPT), _NEIGHBOURS
        ):
            if (
                other.path not in compared
                and (record.body or "").split() != (other.body or "").split()
            ):
                for theirs in likeness.lines_of(other.body or "")[-20 * _LINES :]:
                    if verdict := likeness.compare(line, theirs):
                        compared.add(other.path)
                        yield _clash(verdict, (record, line), (other, theirs))
                        break


def _clash(verdict: str, *sides: tuple[Record, str]) -> Finding:
    """The newer statement is proposed to stay."""
    (older, line), (newer, said) = sorted(
        sides, key=lambda side: (side[0].updated, side != sides[1])
    )
    kind = likeness.DUPLICATE if verdict == likeness.SAME else verdict
    verb = "may contradict" if kind == likeness.CONTRADICTION else "nearly repeats"
    reason = f"it {verb} the newer {newer.path}: {said.strip()[:200]}"

    def change(document: Document) -> Document:
        rest = [one for one in document.body.split("\n") if one != line]
        alone = all(not one.strip() or one.startswith("#") for one in rest)
        return (
            document.changed({"status": "superseded"})
            if alone
            else document.changed({}, "\n".join(rest))
        )

    return Finding(kind, older, reason, change, newer)
