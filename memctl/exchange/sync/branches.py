"""Mend a record in which git left conflict markers, and keep what both sides say.

Git always sees a conflict where two branches changed one record, as both renewed its version.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from typing import NamedTuple

from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Change, Plan, write
from memctl.exchange.sync.joining import SYNC, clash, second_path
from memctl.model import encoding, times
from memctl.model.document import Document
from memctl.model.errors import InvalidRecord, MemctlError
from memctl.model.merge import both_ways
from memctl.model.revision import SELF_NAMED, Revision, digest, fresh_version
from memctl.storage.files import git
from memctl.storage.files.scope import FileScope

_MARKER = re.compile(r"(<{7}|\|{7}|>{7})(?: .*)?|={7}")
_OUTSIDE_A_CONFLICT = "both"
# The part of a conflict that a marker opens, by the part in which it stands.
_NEXT_PART = {
    (_OUTSIDE_A_CONFLICT, "<"): "ours",
    ("ours", "|"): "base",
    ("ours", "="): "theirs",
    ("base", "="): "theirs",
    ("theirs", ">"): _OUTSIDE_A_CONFLICT,
}


class Side(NamedTuple):
    document: Document
    revision: Revision | None  # the one that its stamp names, if history has it


def sides_of(past: Past) -> list[Side]:
    """The two texts between the markers, the later first. Empty if they cannot be told apart."""
    if past.now.file is None or past.now.file.fault:
        return []
    sides = []
    for text in _split(past.now.file.text):
        try:
            document = Document(text, past.scope.limits)
        except MemctlError:
            return []
        sides.append(Side(document, past.by_version.get(document.meta.get("version", ""))))
    return sorted(sides, key=_written_at, reverse=True)


def _split(text: str) -> list[str]:
    """Our text and theirs. A line of equals signs outside a conflict is a heading's underline."""
    ours, theirs = [], []
    part = _OUTSIDE_A_CONFLICT
    for line in text.split("\n"):
        if _MARKER.fullmatch(line) and (part, line[0]) in _NEXT_PART:
            part = _NEXT_PART[part, line[0]]
            continue
        if part in (_OUTSIDE_A_CONFLICT, "ours"):
            ours.append(line)
        if part in (_OUTSIDE_A_CONFLICT, "theirs"):
            theirs.append(line)
    if part != _OUTSIDE_A_CONFLICT or ours == theirs:
        return []
    return ["\n".join(ours), "\n".join(theirs)]


def _written_at(side: Side) -> float:
    time = side.revision.time if side.revision else side.document.meta.get("updated")
    return times.parse_time(time).timestamp() if time else 0


def resolve(scope: Scope, path: str) -> None:
    """Merge the two sides by lines. Where they clash, the earlier one waits in review."""

    def plan() -> Plan:
        past = Past(scope, path)
        if not (sides := sides_of(past)):
            raise InvalidRecord(f"{path} has changed since it was checked")
        later, earlier = sides
        # Text that was typed by hand has not been reviewed, so it may have to wait like any other.
        is_curated = all(_is_as_written(side) for side in sides)
        base = _base_from_git(scope, path) or _base_from_history(past, later, earlier)
        if base is None and (second := _second_fact(past, later, earlier)):
            staying = Change(past.now, later.document, SYNC, always=True)
            return Plan([staying, second], curated=is_curated)
        merged, lost = both_ways(base, later.document, earlier.document)
        version = fresh_version()
        change = Change(past.now, merged, SYNC, always=True, version=version)
        if lost is None:
            return Plan([change], curated=is_curated)
        held = clash(path, version, earlier.revision or past.revisions[0], lost)
        return Plan([change], {held.note: held.serialise()}, curated=is_curated)

    write(scope, plan, {})


def _is_as_written(side: Side) -> bool:
    return side.revision is not None and side.revision.digest == digest(side.document.text)


def _base_from_git(scope: Scope, path: str) -> Document | None:
    """While the conflict is open, git knows best what both sides started from."""
    if not isinstance(scope.storage, FileScope):
        return None
    with suppress(git.GitUnavailable, MemctlError):
        data = git.merge_base_text(os.path.join(scope.storage.folder.top, path))
        if data is not None:
            return Document(encoding.decode(data), scope.limits)
    return None


def _base_from_history(past: Past, one: Side, other: Side) -> Document | None:
    """The newest revision that both sides come from.

    After a stash or a cherry-pick, history can make one side look like the other's ancestor. Its
    lines would then count as deleted, so no base is trusted.
    """
    if one.revision is None or other.revision is None:
        return None
    common = _ancestors(past, one.revision) & _ancestors(past, other.revision)
    if not common or one.revision in common or other.revision in common:
        return None
    return past.state(max(common, key=lambda revision: revision.number)).document


def _second_fact(past: Past, later: Side, earlier: Side) -> Change | None:
    """Where `remember` chose one path on two branches, the earlier fact gets another."""
    if earlier.revision is None or later.document.body.split() == earlier.document.body.split():
        return None
    first = min(_ancestors(past, earlier.revision), key=lambda revision: revision.number)
    if first.op not in SELF_NAMED:
        return None
    if later.revision and first in _ancestors(past, later.revision):
        return None
    path = past.scope.clean(second_path(past.path, earlier.revision.version))
    place = State.load(past.scope, path)
    return None if place.file else Change(place, earlier.document, first.op)


def _ancestors(past: Past, revision: Revision) -> set[Revision]:
    """The revision itself, and all that it comes from."""
    found, waiting = {revision}, [revision]
    for one in waiting:
        parents = {past.by_version.get(version or "") for version in (one.parent, one.merges)}
        new = {parent for parent in parents if parent} - found
        found |= new
        waiting += new
    return found
