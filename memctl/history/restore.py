"""Bring one record back from history or from retirement."""

from __future__ import annotations

from memctl.core import metadata
from memctl.core.past import Pasts
from memctl.core.read import missing
from memctl.core.records import expect, readable
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Change, Plan, write
from memctl.errors import InvalidArgument, NotFound, shell_word
from memctl.model import times
from memctl.model.document import RETIRED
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
        if source.stored is None:
            hint = f"choose an earlier one from `memctl log {shell_word(path)}`"
            raise NotFound(
                "that version has no text: it is a deletion, or history has lost it", hint
            )
        metadata.clean_text(scope, source.stored.text)
        document = readable(source)
        ended = {
            "status": document.meta.get("status") in RETIRED,
            "expires": document.meta.get("expires", "never") <= times.stamp(times.now()),
        }
        if ended["expires"]:
            scope.caller.warn(f"its date of expiry had passed, so {path} no longer has one")
        after = document.changed({key: None for key, over in ended.items() if over})
        return Plan([Change(now, after, "restore", restores=source.version)])

    return write(scope, plan, options)[0]


def _last(pasts: Pasts, now: State) -> State:
    if now.is_live and now.record.status not in RETIRED:
        hint = f"pick one from `memctl log {shell_word(now.path)}` and add --version"
        raise InvalidArgument(f"{now.path} is not deleted or retired, so name a version", hint)
    for revision in pasts.at(now.path).revisions:
        if revision.digest:
            return pasts.at(now.path).state(revision)
        if revision.moved or revision.erased:
            break
    raise missing(now)
