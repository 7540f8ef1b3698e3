"""A few lines that show what one revision changed. Both texts meet the guards first."""

from __future__ import annotations

import re
from typing import NamedTuple

from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.model.record import Record
from memctl.model.revision import PURGE, Revision
from memctl.storage import MarkedHistory

ADDED, REMOVED, PLAIN = "added", "removed", "plain"
_MOST_LINES = 3
_LINE_CHARS = 240
_MARKER = re.compile(r"(?:[-*+]|#{1,6}) +")
_WHY_NO_TEXT = {
    "broken": "The file could not be read as a memory.",
    "deleted": "History has lost this text.",
}
_HELD = "Its text is held back, and not shown here."


class ExcerptLine(NamedTuple):
    kind: str  # PLAIN for a new record's text, and where only metadata changed
    text: str


class ChangeExcerpt(NamedTuple):
    lines: list[ExcerptLine]
    more: int = 0  # changed lines that are left out
    note: str = ""  # why there are no lines

    @property
    def is_part(self) -> bool:
        """Whether it has lines which alone may not tell which record it is."""
        return bool(self.lines) and self.lines[0].kind != PLAIN


def excerpt(scope: Scope, revision: Revision) -> ChangeExcerpt:
    if revision.op == PURGE and revision.digest is None:
        return ChangeExcerpt([], note="Its text and its history are gone.")
    if revision.digest is None:
        return _of_deletion(_before(scope, revision))
    after = _record_of(scope, revision)
    if after.body is None:
        return ChangeExcerpt([], note=_WHY_NO_TEXT.get(after.status, _HELD))
    new = _lines_of(after)
    if revision.splice:  # all that history keeps of an append is what it added
        return _cut([], [ExcerptLine(ADDED, line) for line in new])
    before = _before(scope, revision)
    if before is None or before.body is None:
        return _cut([], [ExcerptLine(PLAIN, line) for line in new])
    return _difference(_lines_of(before), new, after.summary)


def _of_deletion(before: Record | None) -> ChangeExcerpt:
    if before is None:
        return ChangeExcerpt([], note="Its text is gone.")
    if before.body is None:
        return ChangeExcerpt([], note=_WHY_NO_TEXT.get(before.status, _HELD))
    return _cut([ExcerptLine(REMOVED, line) for line in _lines_of(before)], [])


def _difference(old: list[str], new: list[str], summary: str) -> ChangeExcerpt:
    had, has = set(old), set(new)
    removed = [ExcerptLine(REMOVED, line) for line in old if line not in has]
    added = [ExcerptLine(ADDED, line) for line in new if line not in had]
    if not removed and not added:
        return _cut([], [ExcerptLine(PLAIN, summary)])
    return _cut(removed, added)


def _cut(removed: list[ExcerptLine], added: list[ExcerptLine]) -> ChangeExcerpt:
    """What was added gets most of the room."""
    shown = removed[: max(_MOST_LINES - len(added), 1)]
    shown += added[: _MOST_LINES - len(shown)]
    lines = [line._replace(text=_shortened(line.text)) for line in shown if line.text]
    if not lines:
        return ChangeExcerpt([], note="It has no text.")
    return ChangeExcerpt(lines, len(removed) + len(added) - len(shown))


def _shortened(text: str) -> str:
    if marker := _MARKER.match(text):
        text = text[marker.end() :]
    if len(text) > _LINE_CHARS:
        return text[:_LINE_CHARS].rstrip() + "…"
    return text


def _lines_of(record: Record) -> list[str]:
    return [line.strip() for line in (record.body or "").split("\n") if line.strip()]


def _record_of(scope: Scope, revision: Revision) -> Record:
    """Return what was saved with the revision, or the file's text for an unsaved hand edit."""
    text = scope.storage.text(revision)
    if text is None or not (revision.splice or revision.is_whole(text)):
        past = Past(scope, scope.clean(revision.path))
        return State.of(scope, revision, past.text(revision)).record
    return State.of(scope, revision, text).record


def _before(scope: Scope, revision: Revision) -> Record | None:
    """Return the state that a revision replaced. Only rarely is the path's history read for it."""
    if revision.parent is None:
        return None
    parent = None
    if isinstance(scope.storage, MarkedHistory):
        parent = scope.storage.revision(revision.place, revision.number - 1, revision.parent)
    if parent and parent.digest is None:
        return None
    if parent and not parent.splice:
        return _record_of(scope, parent)
    if parent and revision.parent_text and parent.is_whole(revision.parent_text):
        return State.of(scope, parent, revision.parent_text).record
    state = Past(scope, scope.clean(revision.path)).at_version(revision.parent)
    if state is None:
        return None
    return state.record
