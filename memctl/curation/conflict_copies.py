"""Bring the text of a conflict copy into its original, or else into review."""

from __future__ import annotations

from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import existing, readable
from memctl.core.write import Change, Plan, write
from memctl.model.conflict_copies import shared_words
from memctl.model.document import Document
from memctl.model.hints import Command, Message
from memctl.model.merge import both_ways
from memctl.model.options import Audit
from memctl.model.revision import OUTSIDE

_MOST_OF_IT = 0.5


def settle(scope: Scope, path: str) -> None:
    """Merge or propose the copy's text. Then delete the copy, which history keeps."""
    copy = State.load(scope, path)
    if copy.copy_of is None:
        return
    original = _first_original(scope, copy.copy_of)
    audit: Audit = {"reason": "a conflict copy"}

    def removal() -> Plan:
        unchanged = existing(scope, path, copy.version or "")
        return Plan([Change(unchanged, None, "delete")], curated=True)

    written = write(scope, lambda: _merging(Past(scope, original), readable(copy)), audit)[0]
    write(scope, removal, audit)
    if written.id:
        show = Command("review show", written.id)
        scope.caller.warn(Message(f"the text of {path} waits for review: ", show))


def _first_original(scope: Scope, path: str) -> str:
    """A copy can have copies of its own."""
    while earlier := State.load(scope, scope.clean(path)).copy_of:
        path = earlier
    return path


def _merging(past: Past, copy: Document) -> Plan:
    state = past.now
    if not state.is_live:
        return Plan([Change(state, copy, "merge")], hold="only a conflict copy of it is left")
    merged, losing = both_ways(_shared_version(past, copy), copy, readable(state))
    hold = None
    if losing:
        hold = "a conflict copy says otherwise; approve to take its side"
    elif shared_words(merged, readable(state)) < _MOST_OF_IT:  # it may have served as a template
        hold = "a conflict copy would replace most of its text"
    return Plan([Change(state, merged, "merge")], hold=hold)


def _shared_version(past: Past, copy: Document) -> Document | None:
    """Return the newest text from which both the record and the copy descend, if it is known."""
    of_original = set(_ancestors(past, past.now.version))
    for version in _ancestors(past, copy.meta.get("version")):
        if version in of_original and (state := past.at_version(version)):
            return state.document
    return None


def _ancestors(past: Past, version: str | None) -> list[str]:
    """Return a version and those before it, newest first."""
    found: list[str] = []
    while version and version in past.by_version and version not in found:
        found.append(version)
        version = _parent(past, version)
    return found


def _parent(past: Past, version: str) -> str | None:
    """A file that another program put in place descends from the version that it names."""
    revision = past.by_version[version]
    if revision.op == OUTSIDE and (document := past.state(revision).document):
        stamp: str = document.meta.get("version", "")
        if stamp in past.by_version:
            return stamp
    return revision.parent
