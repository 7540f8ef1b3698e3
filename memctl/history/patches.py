"""What each entry of a log changed, as far as the guards let it be shown."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from memctl.core.past import Past, Pasts
from memctl.core.scope import Scope
from memctl.guards import screened
from memctl.history.log import LogEntry
from memctl.index.index import Index
from memctl.model import diffs
from memctl.model.errors import MemctlError
from memctl.model.record import default_kind, default_summary
from memctl.model.revision import Revision

_LINES_OF_CONTEXT = 2
_WORTH_THE_INDEX = 200  # entries


class Patch(NamedTuple):
    """Each line starts with a sign, as in a unified diff. The stamps are left out."""

    front_matter: Sequence[str] = ()  # only the lines that changed
    body: Sequence[str] = ()  # hunks, each under its line of numbers
    summary: str = ""  # of the record after the change, or before its deletion
    is_new: bool = False  # there was no record before
    note: str | None = None  # why a text is missing

    @property
    def lines(self) -> list[str]:
        if not self.front_matter:
            return list(self.body)
        return ["@@ front matter @@", *self.front_matter, *self.body]

    @property
    def gist(self) -> str:
        """One line for the change: the text that it added, or else what the record says."""
        added = " ".join(line[1:] for line in self.body if line.startswith("+"))
        if self.is_new or not added.strip():
            return self.summary
        return default_summary(added)


class _Side(NamedTuple):
    """The record before or after a change."""

    front_matter: Sequence[str] = ()
    body: Sequence[str] = ()
    summary: str = ""
    problem: str | None = None
    defaults: Sequence[str] = ()  # lines of front matter that go without saying


def patches(scope: Scope, entries: Sequence[LogEntry]) -> list[Patch]:
    """Return a patch for each entry, in the same order."""

    def look() -> list[Patch]:
        pasts = Pasts(scope)
        oldest_first = [_patch_of(pasts, entry) for entry in reversed(entries)]
        return oldest_first[::-1]  # a run of appends is quickest to read from its start

    return scope.storage.view(look)


def outlines(scope: Scope, entries: Sequence[LogEntry]) -> list[Patch]:
    """Like `patches`, for a caller who needs no lines, only the gist of each."""
    known = {}
    if len(entries) >= _WORTH_THE_INDEX:
        known = _outlines_from_index(scope, entries)
    others = iter(patches(scope, [entry for entry in entries if entry.version not in known]))
    return [known.get(entry.version) or next(others) for entry in entries]


def _outlines_from_index(scope: Scope, entries: Sequence[LogEntry]) -> dict[str, Patch]:
    """Most records have one revision, and the index has judged and summed up those already."""
    active = (one.record for one in Index(scope).entries() if one.status == "active")
    summaries = {record.version: record.summary for record in active}
    return {
        entry.version: Patch(summary=summaries[entry.version], is_new=True)
        for entry in entries
        if entry.version in summaries and not (entry.parent or entry.moved_from)
    }


def _patch_of(pasts: Pasts, entry: LogEntry) -> Patch:
    try:
        past = pasts.at(entry.path)
        revision = past.by_version.get(entry.version)
        if revision is None or revision.erased:
            return Patch(note="the text is erased, or cannot be shown")
        before = _side_before(pasts, past, revision)
        return _patch(before, _side(past, revision))
    except (MemctlError, OSError):
        return Patch(note="the text cannot be read")


def _side_before(pasts: Pasts, past: Past, revision: Revision) -> _Side:
    """A record that has moved has its earlier text at its old path."""
    if not (revision.moved and revision.digest):
        return _side(past, past.parent_of(revision))
    origin = pasts.at(revision.moved)
    for one in origin.revisions:
        if one.is_departure and (one.step, one.record) == (revision.step, revision.record):
            return _side(origin, origin.parent_of(one))
    return _Side()


def _patch(old: _Side, new: _Side) -> Patch:
    if new.problem:
        return Patch(note=f"the text is {new.problem}")
    note = None
    if old.problem:
        note = f"the earlier text is {old.problem}"
    return Patch(
        front_matter=_changed_keys(old, new),
        body=diffs.hunks(old.body, new.body, _LINES_OF_CONTEXT),
        summary=new.summary or old.summary,
        is_new=old == _Side(),
        note=note,
    )


def _changed_keys(old: _Side, new: _Side) -> list[str]:
    """A default is worth showing only where it replaces another value, or is replaced."""
    hunks = diffs.hunks(old.front_matter, new.front_matter, context=0)
    changed = [line for line in hunks if not line.startswith("@")]
    defaults = (*old.defaults, *new.defaults)
    keys = [line[1:].partition(":")[0] for line in changed]
    pairs = zip(changed, keys, strict=True)
    return [line for line, key in pairs if line[1:] not in defaults or keys.count(key) > 1]


def _side(past: Past, revision: Revision | None) -> _Side:
    """An old text is judged like a present one: what `read` would withhold is not shown."""
    if revision is None or revision.digest is None:
        return _Side()
    state = past.state(revision)
    if state.file is None:
        return _Side(problem="lost from history")
    record = state.record
    if record.body is None or state.document is None:
        return _Side(problem=f"{record.status}: {screened(record.problem)}")
    defaults = ("provenance: stated", f"kind: {default_kind(state.path)}")
    front_matter = list(filter(None, state.document.unstamped_header.split("\n")))
    body = []
    if record.body:
        body = record.body.split("\n")
    return _Side(front_matter, body, record.summary, defaults=defaults)
