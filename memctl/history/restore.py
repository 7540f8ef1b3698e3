"""Bring one record back from history or from retirement."""

from __future__ import annotations

from memctl.core import metadata
from memctl.core.explain import missing
from memctl.core.past import Pasts
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import expect, readable
from memctl.core.write import Change, Plan, write
from memctl.model import times
from memctl.model.document import RETIRED
from memctl.model.errors import InvalidArgument, NotFound
from memctl.model.hints import Command, Flag, Message
from memctl.model.options import Audit
from memctl.model.record import Record


def restore(
    scope: Scope, path: str, version: str | None, if_version: str, options: Audit
) -> Record:
    path = scope.clean(path)

    def plan() -> Plan:
        pasts = Pasts(scope)
        now = expect(pasts.at(path).now, if_version, expired_too=True)
        source = _last(pasts, now) if version is None else pasts.state(pasts.find(path, version))
        if source.file is None:
            hint = Message("choose an earlier one from ", Command("log", path))
            raise NotFound(
                "that version has no text: it is a deletion, or history has lost it", hint
            )
        metadata.clean_text(scope, source.file.text)
        document = readable(source)
        ended = {
            "status": document.meta.get("status") in RETIRED,
            "expires": document.meta.get("expires", "never") <= times.iso(times.now()),
        }
        if ended["expires"]:
            scope.caller.warn(f"its date of expiry had passed, so {path} no longer has one")
        after = document.changed({key: None for key, over in ended.items() if over})
        return Plan([Change(now, after, "restore", restores=source.version)])

    return write(scope, plan, options)[0]


def _last(pasts: Pasts, now: State) -> State:
    if now.is_live and now.record.status not in RETIRED:
        hint = Message("pick one from ", Command("log", now.path), " and add ", Flag("version"))
        raise InvalidArgument(f"{now.path} is not deleted or retired, so name a version", hint)
    for revision in pasts.at(now.path).revisions:
        if revision.digest:
            return pasts.at(now.path).state(revision)
        if revision.moved or revision.erased:
            break
    raise missing(now)
