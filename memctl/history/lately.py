"""The latest changes of several scopes, with the hand edits that history has not saved yet."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from memctl.core.state import State
from memctl.history.excerpts import ChangeExcerpt, excerpt
from memctl.history.log import LogEntry, entry
from memctl.index import overview
from memctl.index.index import Index
from memctl.index.revision_rows import sortable
from memctl.index.revisions import RevisionIndex, Span
from memctl.model import times
from memctl.model.errors import MemctlError
from memctl.model.revision import Revision, path_key
from memctl.storage import MarkedHistory

_SHOWN = 3  # of the revisions of one change
_LOOKED_AT = 300  # the newest records, among which edits by hand are looked for


class Indexes(NamedTuple):
    records: Index
    revisions: RevisionIndex


class Touched(NamedTuple):
    """What a change did to one record."""

    entry: LogEntry
    excerpt: ChangeExcerpt
    has_page: bool  # False after a purge, and where its path may not be shown


class RecentChange(NamedTuple):
    """One change. An import or a rewind is one, however many records it wrote."""

    place: str
    time: str
    size: int  # the number of records
    touched: list[Touched]  # the first few


class _Found(NamedTuple):
    time: str
    step: int
    place: str
    size: int
    operation: str | None = None  # its name in the index of revisions
    paths: tuple[str, ...] = ()  # of hand edits that are not saved


def latest(
    places: Mapping[str, Indexes], span: Span, skip: int, most: int
) -> tuple[list[RecentChange], int]:
    """Return some of the changes, newest first, and the number of all."""
    found, total = [], 0
    for place, indexes in places.items():
        operations, count = indexes.revisions.operations(skip + most, span)
        found += [_Found(one.time, one.step, place, one.size, one.name) for one in operations]
        unsaved = _unsaved(place, indexes, span)
        found += unsaved
        total += count + len(unsaved)
    found.sort(key=lambda one: (one.time, one.step), reverse=True)
    told = [_told(one, places[one.place], span) for one in found[skip : skip + most]]
    return [one for one in told if one.touched], total


def _unsaved(place: str, indexes: Indexes, span: Span) -> list[_Found]:
    """Files that changed within one second, as in a checkout, are one change."""
    edits = [*overview.without_history(indexes.records), *_edited(indexes, span)]
    by_second: dict[str, list[tuple[str, str]]] = {}
    for path, time in edits + _removed(indexes):
        if span.start <= time < span.end:
            by_second.setdefault(time[:19], []).append((path, time))
    found = []
    for group in by_second.values():
        paths, moments = zip(*sorted(group), strict=True)
        time = sortable(max(map(times.parse_time, moments)))
        found.append(_Found(time, 2**62, place, len(paths), paths=paths[:_SHOWN]))
    return found


def _edited(indexes: Indexes, span: Span) -> list[tuple[str, str]]:
    newest = overview.newest(indexes.records, _LOOKED_AT, *span)
    saved = indexes.revisions.newest_versions([path_key(path) for path, _, _ in newest])
    return [(path, time) for path, time, version in newest if version not in saved]


def _removed(indexes: Indexes) -> list[tuple[str, str]]:
    """The counts are compared first, since that spares listing the paths."""
    if indexes.revisions.count_live() == overview.count_with_history(indexes.records):
        return []
    scope = indexes.records.scope
    missing = set(indexes.revisions.live_versions()).difference(overview.all_paths(indexes.records))
    found = []
    for path in sorted(missing)[:_LOOKED_AT]:
        with suppress(MemctlError, OSError):
            state = State.load(scope, scope.clean(path))
            if state.edited:
                found.append((path, times.iso(state.time, exact=True)))
    return found


def _told(found: _Found, indexes: Indexes, span: Span) -> RecentChange:
    """A record that cannot be opened is left out. `doctor` reports it."""
    scope = indexes.records.scope
    touched = []
    for revision in _revisions_of(found, indexes, span):
        with suppress(MemctlError, OSError):
            shown = entry(revision)
            is_erased = bool(revision.erased) and revision.digest is None
            has_page = shown.path == revision.path and not is_erased
            touched.append(Touched(shown, excerpt(scope, revision), has_page))
    return RecentChange(found.place, found.time, found.size, touched)


def _revisions_of(found: _Found, indexes: Indexes, span: Span) -> list[Revision]:
    scope = indexes.records.scope
    revisions: list[Revision | None] = []
    for path in found.paths:
        with suppress(MemctlError, OSError):
            state = State.load(scope, scope.clean(path))
            if state.edited:
                revisions.append(state.as_revision(scope.storage.clock()))
    if found.operation and isinstance(scope.storage, MarkedHistory):
        for one in indexes.revisions.of_operation(found.operation, _SHOWN, span):
            with suppress(MemctlError, OSError):
                revisions.append(scope.storage.revision(one.place, one.number, one.version))
    return list(filter(None, revisions))
