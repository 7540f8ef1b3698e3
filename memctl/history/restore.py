"""Bring one record back from history or from retirement."""

from __future__ import annotations

from memctl.core import metadata
from memctl.core.explain import missing
from memctl.core.past import Past, Pasts
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import expect, readable
from memctl.core.write import Change, Plan, write
from memctl.model import times
from memctl.model.document import Document
from memctl.model.errors import InvalidArgument, NotFound
from memctl.model.hints import Command, Flag, Message
from memctl.model.options import Audit
from memctl.model.record import RETIRED, Record
from memctl.model.revision import DAMAGED


def restore(
    scope: Scope, path: str, version: str | None, if_version: str, options: Audit
) -> Record:
    """Write an earlier text as a new revision. Without `version`, it is the last text."""
    path = scope.clean(path)

    def plan() -> Plan:
        pasts = Pasts(scope)
        now = expect(pasts.at(path).now, if_version, expired_too=True)
        if version is None:
            source = _last_text(pasts.at(path))
        else:
            source = pasts.state(pasts.find(path, version))
        if source.file is None:
            raise _no_text(path)
        metadata.clean_text(scope, source.file.text)
        return Plan([Change(now, _revived(source, path), "restore", restores=source.version)])

    return write(scope, plan, options)[0]


def _revived(source: State, path: str) -> Document:
    """Return the text without a retired status or a date of expiry that has passed."""
    document = readable(source)
    dropped: dict[str, None] = {}
    if document.meta.get("status") in RETIRED:
        dropped["status"] = None
    if document.meta.get("expires", "never") <= times.iso(times.now()):
        source.scope.caller.warn(f"its date of expiry had passed, so {path} no longer has one")
        dropped["expires"] = None
    return document.changed(dropped)


def _last_text(past: Past) -> State:
    """Return the record's last state that has a text. It never falls back over a lost one."""
    now = past.now
    if now.is_live and now.record.status not in RETIRED:
        hint = Message("pick one from ", Command("log", now.path), " and add ", Flag("version"))
        raise InvalidArgument(f"{now.path} is not deleted or retired, so name a version", hint)
    for revision in past.revisions:
        if revision.digest:
            return past.state(revision)
        if revision.moved or revision.erased:
            break
        if revision.op == DAMAGED or (revision.parent and past.parent_of(revision) is None):
            raise _no_text(now.path)
    raise missing(now)


def _no_text(path: str) -> NotFound:
    hint = Message("choose an earlier one from ", Command("log", path))
    return NotFound("that version has no text: it is a deletion, or history has lost it", hint)
