"""Erase what git has brought back into a team's space after it was purged.

Only what has changed since the last check is read, unless a new purge has arrived.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from memctl.core.past import Pasts
from memctl.core.scope import Caller, Scope
from memctl.core.transactions import transact
from memctl.exchange.team import returned_passages, returned_records
from memctl.history import erasing, passages
from memctl.history.passage_eraser import PURGE_TEXT
from memctl.history.passages import PurgeNotice
from memctl.model import sidefiles
from memctl.model.errors import InvalidConfig, InvalidRecord, MemctlError
from memctl.model.hints import ForUser
from memctl.model.revision import path_key
from memctl.storage import Commit
from memctl.storage.files import FileStorage
from memctl.storage.files.scope import FileScope


class _Checked(NamedTuple):
    """A space as it was checked. It has hashes and counts, and no path or text."""

    purges: list[str]  # the names of their files, and of the notices of passages
    marks: dict[str, list[int]]  # by place: the change marks of its file and of its history
    erased: list[str]  # the versions that the purges have erased


class _MarkedFile(NamedTuple):
    path: str
    mark: int  # it changes with the file


def check(caller: Caller, storage: FileStorage, space: str, mark_of_git: str) -> None:
    """Check one space. If its text cannot be erased, the caller does not get to see the space."""
    scope = Scope(caller._replace(watch=None), space)
    assert isinstance(scope.storage, FileScope)
    try:
        checked = None
        if _is_a_teams(scope):
            checked = _erase_what_returned(scope, scope.storage)
    except (MemctlError, OSError) as error:
        storage.closed.add(space)
        caller.warn(f"{space} is left out, as purged text may have come back into it: {error}")
        return
    storage.closed.discard(space)
    with suppress(MemctlError, OSError):  # a read-only store is checked each time
        folder = scope.storage.folder
        folder.make(".local")
        if checked:
            folder.replace(sidefiles.PURGES_CHECKED, json.dumps(checked).encode(), durable=False)
        folder.replace(sidefiles.GIT_SEEN, mark_of_git.encode(), durable=False)


def _is_a_teams(scope: Scope) -> bool:
    """Tell whether the space is a team's.

    Settings with a conflict may be mended without git, so what they will say is assumed.
    """
    try:
        return scope.settings.team
    except InvalidConfig:
        return "\nteam: true" in f"\n{scope.storage.note(sidefiles.SETTINGS)}"


def _erase_what_returned(scope: Scope, files: FileScope) -> _Checked:
    """Erase the purged records and passages that are back. Returns the note of this check."""
    last = _last_checked(scope)
    paths = {
        path_key(path): _MarkedFile(path, mark) for path, mark in files.view(files.scan).items()
    }
    marks = _marks(files, paths)
    purges = sorted({*files.notes(sidefiles.PURGES), *passages.notes(scope)})
    has_new_purge = not set(purges) <= set(last.purges)
    if has_new_purge:
        pasts = Pasts.whole(scope)
        erased = returned_records.erased_versions(pasts)
    else:
        places = [place for place, mark in marks.items() if _differs(mark, last.marks.get(place))]
        changed = [paths[place].path for place in places if place in paths]
        pasts = Pasts.of(scope, files.history_at(places), changed)
        erased = set(last.erased)

    _clear_indexes(scope, pasts, has_new_purge)
    if returned_records.may_have_any(pasts, erased):
        if _erase(scope, partial(returned_records.plan, scope)):
            scope.caller.warn(_erased_again(scope, "a purged record"))
        pasts = Pasts.whole(scope)
        erased = returned_records.erased_versions(pasts)
    _erase_passages(scope, pasts)
    return _Checked(purges, marks, sorted(erased))


def _clear_indexes(scope: Scope, pasts: Pasts, has_new_purge: bool) -> None:
    """Drop the derived data if a purge has arrived.

    Where git has carried out a purge, the text is still in the free pages of an index.
    """
    heads = [past.now.head for past in pasts.loaded.values() if past.now.head]
    purges = [one for one in heads + pasts.nameless if one.is_purge or one.op == PURGE_TEXT]
    if purges or has_new_purge:
        erasing.drop_derived(scope, Commit(erase=purges))


def _marks(files: FileScope, paths: dict[str, _MarkedFile]) -> dict[str, list[int]]:
    marks = {place: [mark] for place, mark in files.place_marks(()).items()}
    for place, (_, mark) in paths.items():
        marks.setdefault(place, []).append(mark)
    return marks


def _differs(mark: list[int], last: list[int] | None) -> bool:
    """Tell whether a place may have changed. A mark of 0 is too recent to be trusted."""
    return mark != last or 0 in mark


def _last_checked(scope: Scope) -> _Checked:
    with suppress(MemctlError, ValueError, TypeError, RecursionError):
        purges, marks, erased = json.loads(scope.storage.note(sidefiles.PURGES_CHECKED) or "")
        return _Checked(list(map(str, purges)), dict(marks), list(map(str, erased)))
    return _Checked([], {}, [])


def _erase_passages(scope: Scope, pasts: Pasts) -> None:
    for notice in _notices(scope):
        passage = returned_passages.find(pasts, notice)
        if passage and _erase(scope, partial(returned_passages.plan, scope, passage, notice)):
            scope.caller.warn(_erased_again(scope, f"a passage purged on {notice.time[:10]}"))


def _notices(scope: Scope) -> list[PurgeNotice]:
    found = []
    for name in passages.notes(scope):
        with suppress(InvalidRecord):  # a damaged notice finds nothing
            found.append(passages.load(scope, name))
    return sorted(found, key=lambda notice: notice.time)


def _erase(scope: Scope, plan: Callable[[], Commit]) -> bool:
    """Make the planned commit. Returns False if there was nothing to erase.

    A writer has purged the text before, so the caller needs no right to write.
    """

    def prepare() -> tuple[Commit | None, Commit]:
        commit = plan()
        if commit.is_empty:
            return None, commit
        return commit, commit

    with erasing.clearing(scope) as clear:
        commit = transact(scope, prepare, access=None, before_commit=clear)
    return not commit.is_empty


def _erased_again(scope: Scope, what: str) -> str:
    return ForUser(f"git brought {what} back into {scope.name}. It is erased again; commit that")
