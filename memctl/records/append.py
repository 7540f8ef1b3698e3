"""Add lines to a record or to a log."""

from __future__ import annotations

import re
from collections.abc import Callable

from memctl import guards
from memctl.core import metadata
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import expect, readable
from memctl.core.write import Change, Plan, secret_error, write
from memctl.model import times
from memctl.model.document import PROVENANCES
from memctl.model.errors import InvalidArgument
from memctl.model.hints import see_help
from memctl.model.options import Audit, WriteOptions
from memctl.model.record import Record
from memctl.records.changes import revised
from memctl.records.rollup import rolled_up

_FULL = 0.85  # of the limit; then recent entries and summaries get a quarter of it each


def append(
    scope: Scope, path: str, text: str, if_version: str | None, log: bool, options: WriteOptions
) -> Record:
    """An append, and in the same step a rollup if it fills a log."""
    added = appending(scope, path, text, if_version, log, options)

    def plan() -> Plan:
        change = added()
        assert change.after
        is_full = len(change.after.body.encode()) > _FULL * scope.limits.record_bytes
        is_log = log or change.after.meta.get("kind") == "log"
        return Plan(rolled_up(change, 10**6, None) if is_full and is_log else [change])

    return write(scope, plan, options)[0]


def appending(
    scope: Scope, path: str, text: str, if_version: str | None, log: bool, options: WriteOptions
) -> Callable[[], Change]:
    """The change that an append makes, to be worked out under the lock."""
    path, text = scope.clean(path), metadata.clean_text(scope, text)
    if not text.strip():
        raise InvalidArgument("there is no text to append", see_help("append"))

    def change() -> Change:
        state = State.load(scope, path)
        if if_version:
            expect(state, if_version)
        base = readable(state) if state.is_live else metadata.blank(scope, path)
        added = _checked_seam(base.body, text, options)
        named = options.copy()
        if label := options.get("provenance"):
            checked = metadata.apply(scope, base, {"provenance": label}, "")
            added = _labelled(added, checked.meta["provenance"])
            named["provenance"] = None if state.is_live else label
        if log:
            from memctl.model import logs

            added = logs.entry(added, times.now(), pinned=bool(named.pop("pinned", None)))
            named["kind"] = named.get("kind") or (None if state.is_live else "log")
        body = f"{base.body}\n{added}" if base.body else added
        return revised(state, "log" if log else "append", base, body, named)

    return change


def _labelled(text: str, provenance: str) -> str:
    """`text` as one or more bullets that each carry the label."""
    if not re.match(r"[-*+] ", text):
        text = "- " + text
    return re.sub(rf"(?m)^([-*+] )(?:(?:{'|'.join(PROVENANCES)}): )?", rf"\1{provenance}: ", text)


def _checked_seam(body: str, text: str, options: Audit) -> str:
    """Refuse the second half of a secret whose first half ends the body."""
    end, start = body.rpartition("\n")[2][-300:], re.match(r"[\w+/.-]\S+(?=\n|$)", text)
    if not start or options.get("false_alarm") or guards.secrets.find(end):
        return text
    found = [one for one in guards.secrets.find(end + start[0]) if one.start <= len(end)]
    if found and not options.get("redact"):
        raise secret_error(f"line 1 of the text completes a secret (rule {found[0].rule})")
    return f"[REDACTED:{found[0].rule}]{text[start.end() :]}" if found else text
