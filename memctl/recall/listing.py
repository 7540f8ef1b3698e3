"""List the records that a caller may see."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import datetime

from memctl.core import proposals
from memctl.core.cites import Project
from memctl.core.explain import trouble
from memctl.core.scope import Caller, Scope, recalled
from memctl.index import manifest
from memctl.index.entries import Entry, entries
from memctl.model import values
from memctl.model.document import FIELDS, HELD, RETIRED
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Command, Message, see_help
from memctl.model.options import Filters
from memctl.model.record import OFFLOAD, Listing, Record

STATUSES = ("active", *HELD, *RETIRED, "expired", "withheld", "broken", "all")
WAITING = (*HELD, "withheld")
_WARNINGS = 20


def listing(
    caller: Caller, filters: Filters, as_of: str | datetime | None, turn: int | None
) -> Listing:
    wanted = matcher(filters)
    if as_of is not None or turn is not None:
        from memctl.history.moments import Moment

        moments = [Moment(scope, as_of, turn) for scope in recalled(caller)]
        then = (
            record for moment in moments for record in moment.scope.storage.view(moment.records)
        )
        return Listing(record._replace(body=None) for record in then if wanted(record))
    result, listed, project = Listing(), {}, Project(caller)
    for scope in recalled(caller):
        found = entries(scope)
        records = listed[scope.key] = [entry.record for entry in found]
        result.held += count_held(scope, found)
        warn_about(scope, records)
        result += map(project.marked, filter(wanted, records))
        if filters.get("status"):
            result += filter(wanted, (held.record(scope) for held in proposals.load_all(scope)))
    manifest.refresh(caller, listed)
    return result


def count_held(scope: Scope, found: Iterable[Entry]) -> int:
    return len(proposals.ids(scope)) + sum(entry.status in WAITING for entry in found)


def warn_about(scope: Scope, records: Iterable[Record]) -> None:
    problems = [problem for record in records if (problem := trouble(record))]
    for problem in problems[:_WARNINGS]:
        scope.caller.warn(problem)
    if len(problems) > _WARNINGS:
        scope.caller.warn(
            Message(f"{len(problems) - _WARNINGS} more files need care; run ", Command("doctor"))
        )


def matcher(filters: Filters) -> Callable[[Record], bool]:
    if unknown := filters.keys() - Filters.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    readers = FIELDS | {"status": values.one_of(*STATUSES)}
    given = {
        "kind": filters.get("kind"),
        "provenance": filters.get("provenance"),
        "status": filters.get("status") or "active",
    }
    equal = {}
    for key, value in given.items():
        try:
            if value and (key, word := readers[key](value)) != ("status", "all"):
                equal[key] = word
        except ValueError as error:
            raise InvalidArgument(f"{key}: {error}", see_help("list")) from None
    folder = (filters.get("folder") or "").removeprefix("./").strip("/")
    prefix = f"{folder}/" if folder not in ("", ".") else ""
    labels = (filters.get("labels") or {}).items()

    asked = bool(prefix or filters.get("kind") or filters.get("status"))  # else offloads stay out

    def matches(record: Record) -> bool:
        return (
            record.path.startswith(prefix)
            and (record.kind != OFFLOAD or asked)
            and all(getattr(record, key) == value for key, value in equal.items())
            and all(
                key in record.labels and value in (None, record.labels[key])
                for key, value in labels
            )
        )

    return matches
