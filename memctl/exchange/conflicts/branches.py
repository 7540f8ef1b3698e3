"""Mend a record or a settings file in which git left conflict markers, and keep both sides.

Git always sees a conflict where two branches changed one record, as both renewed its version.
"""

from __future__ import annotations

import os
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from memctl import guards
from memctl.core.change import Change, Plan
from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.transactions import transact
from memctl.core.write import write
from memctl.exchange.conflicts import markers
from memctl.exchange.sync import settings
from memctl.exchange.sync.merging import SYNC, clash, second_path
from memctl.model import encoding, times, yamltext
from memctl.model.config import ScopeSettings, parse_scope_settings
from memctl.model.document import Document
from memctl.model.errors import CrossScope, InvalidRecord, MemctlError
from memctl.model.hints import Command, Message
from memctl.model.merge import both_ways
from memctl.model.revision import SELF_NAMED, Revision, digest, fresh_version
from memctl.model.sidefiles import SETTINGS
from memctl.storage import Commit
from memctl.storage.files import git
from memctl.storage.files.scope import FileScope


class ConflictSide(NamedTuple):
    """One branch's text of a record."""

    document: Document
    revision: Revision | None  # the one that its stamp names, if history has it


def sides_of(past: Past) -> list[ConflictSide]:
    """Return the two texts between the markers, the later first, or nothing if there are none."""
    file = past.now.file
    if file is None or file.fault:
        return []
    sides = []
    for text in markers.split(file.text):
        try:
            document = Document(text, past.scope.limits)
        except MemctlError:
            return []
        revision = past.by_version.get(document.meta.get("version", ""))
        sides.append(ConflictSide(document, revision))
    return sorted(sides, key=_written_at, reverse=True)


def _written_at(side: ConflictSide) -> float:
    time = side.document.meta.get("updated")
    if side.revision:
        time = side.revision.time
    if not time:
        return 0
    return times.parse_time(time).timestamp()


def resolve(scope: Scope, path: str) -> None:
    """Merge the two sides of a record by lines. Where they clash, the earlier waits in review."""
    write(scope, partial(_plan_merge, scope, path), {})


def _plan_merge(scope: Scope, path: str) -> Plan:
    past = Past(scope, path)
    sides = sides_of(past)
    if not sides:
        raise InvalidRecord(f"{path} has changed since it was checked")
    later, earlier = sides
    # Text that was typed by hand has not been reviewed, so it may have to wait like any other.
    is_curated = _is_as_written(later) and _is_as_written(earlier)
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


def _is_as_written(side: ConflictSide) -> bool:
    return side.revision is not None and side.revision.digest == digest(side.document.text)


def _merge_base_text(scope: Scope, name: str) -> str | None:
    """Return the text that both sides started from. Git has it while the conflict is open."""
    if not isinstance(scope.storage, FileScope):
        return None
    with suppress(git.GitUnavailable, MemctlError):
        data = git.merge_base_text(os.path.join(scope.storage.folder.top, name))
        if data is not None:
            return encoding.decode(data)
    return None


def _base_from_git(scope: Scope, path: str) -> Document | None:
    text = _merge_base_text(scope, path)
    if text is None:
        return None
    try:
        return Document(text, scope.limits)
    except MemctlError:
        return None


def _base_from_history(past: Past, one: ConflictSide, other: ConflictSide) -> Document | None:
    """Return the newest revision that both sides come from.

    After a stash or a cherry-pick, history can make one side look like the other's ancestor. Its
    lines would then count as deleted, so no base is trusted.
    """
    if one.revision is None or other.revision is None:
        return None
    common = _ancestors(past, one.revision) & _ancestors(past, other.revision)
    if not common or one.revision in common or other.revision in common:
        return None
    return past.state(max(common, key=lambda revision: revision.number)).document


def _second_fact(past: Past, later: ConflictSide, earlier: ConflictSide) -> Change | None:
    """Give the earlier fact a path of its own, if `remember` chose one path on two branches."""
    if earlier.revision is None or later.document.body.split() == earlier.document.body.split():
        return None
    first = min(_ancestors(past, earlier.revision), key=lambda revision: revision.number)
    if first.op not in SELF_NAMED:
        return None
    if later.revision and first in _ancestors(past, later.revision):
        return None
    path = past.scope.clean(second_path(past.path, earlier.revision.version))
    target = State.load(past.scope, path)
    if target.file:
        return None
    return Change(target, earlier.document, first.op)


def _ancestors(past: Past, revision: Revision) -> set[Revision]:
    """Return the revision itself, and all that it comes from."""
    found = {revision}
    waiting = [revision]
    while waiting:
        child = waiting.pop()
        for version in (child.parent, child.merges):
            parent = past.by_version.get(version or "")
            if parent and parent not in found:
                found.add(parent)
                waiting.append(parent)
    return found


def has_conflicted_settings(scope: Scope) -> bool:
    """Tell whether git left conflict markers in the scope's settings."""
    return bool(_sides_of_settings(scope))


def _sides_of_settings(scope: Scope) -> list[str]:
    try:
        return markers.split(scope.storage.note(SETTINGS) or "")
    except InvalidRecord:
        return []


def resolve_settings(scope: Scope) -> None:
    """Merge the two sides of the settings by key. Where they clash, this branch's value stands.

    The settings cannot be read as they are, so the caller needs a write grant on one of the sides.
    """
    clashes = transact(scope, partial(_prepare_settings, scope), access=None)
    if clashes:
        keys = guards.screened(", ".join(clashes))
        scope.caller.warn(f"both branches changed {keys} in {scope.name}/{SETTINGS}; check it")


def _prepare_settings(scope: Scope) -> tuple[Commit, list[str]]:
    """Return the commit that mends the settings, and the keys on which the sides clash."""
    name = f"{scope.name}/{SETTINGS}"
    sides = _sides_of_settings(scope)
    if not sides:
        raise InvalidRecord(f"{name} has changed since it was checked")
    parsed = [parse_scope_settings(text, name) for text in sides]
    if not any(_may_write(scope, side) for side in parsed):
        hint = Message("ask a writer to run ", Command("doctor", fix=True))
        raise CrossScope(f"user {scope.caller.user} may not write {scope.name}", hint)

    ours, theirs = (yamltext.load(text) for text in sides)
    base = _base_of_settings(scope)
    values = settings.merged(base, ours, theirs)
    clashes = settings.clashing_keys(base, ours, theirs)
    text = settings.rewritten(sides[0], values)
    # A merge must neither open a space that one side still closes, nor leave it without a writer.
    if "grants" in clashes or _has_no_writer(parse_scope_settings(text, name)):
        text = yamltext.update(text, {"grants": _all_grants(*parsed)})
        clashes = list(dict.fromkeys([*clashes, "grants"]))
    return Commit(notes={SETTINGS: text}), clashes


def _may_write(scope: Scope, side: ScopeSettings) -> bool:
    user = scope.caller.user
    if scope.name.startswith("users/"):
        return scope.name == f"users/{user}"
    return side.grants is None or side.grants.get(user) == "write"


def _base_of_settings(scope: Scope) -> settings.Values:
    try:
        return yamltext.load(_merge_base_text(scope, SETTINGS) or "")
    except yamltext.YamlError:
        return {}


def _has_no_writer(merged: ScopeSettings) -> bool:
    return merged.grants is not None and "write" not in merged.grants.values()


def _all_grants(*sides: ScopeSettings) -> dict[str, str]:
    """Return each user's highest grant on any side."""
    grants: dict[str, str] = {}
    for side in sides:
        for user, access in (side.grants or {}).items():
            if grants.get(user) != "write":
                grants[user] = access
    return grants
