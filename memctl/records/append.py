"""Add lines to a record or to a log."""

from __future__ import annotations

import re

from memctl import guards
from memctl.core import metadata
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import expect, readable
from memctl.core.write import Change, Plan, write
from memctl.core.write_checks import secret_error
from memctl.model import lines, repeats, times
from memctl.model.document import PROVENANCES
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Command, Message, see_help
from memctl.model.options import Audit, WriteOptions
from memctl.model.record import Record
from memctl.records.changes import revised
from memctl.records.rollup import rolled_up

_AS_MANY_AS_FIT = 10**6  # entries to keep
_FULL = 0.85  # of the limit; then recent entries and summaries get a quarter of it each
_BULLET = r"[-*+][ \t]+(?=\S)"
_RULE = r"([-*])(?:[ \t]*\1){2,}\s*"  # as in `* * *`


def append(
    scope: Scope, path: str, text: str, if_version: str | None, log: bool, options: WriteOptions
) -> Record:
    """Add lines to a record, which is created if need be. A log that fills up is rolled up."""
    path, text = scope.clean(path), metadata.clean_text(scope, text)
    if not text.strip():
        raise InvalidArgument("there is no text to append", see_help("append"))

    repeated: list[str] = []

    def plan() -> Plan:
        state = State.load(scope, path)
        if if_version:
            expect(state, if_version)
        change = appending(state, text, log, options)
        assert change.after
        is_full = len(change.after.body.encode()) > _FULL * scope.limits.record_bytes
        is_log = log or change.after.meta.get("kind") == "log"
        if not is_log:
            repeated[:] = _repeated_lines(change)
        if is_full and is_log:
            return Plan(rolled_up(change, _AS_MANY_AS_FIT, None))
        return Plan([change])

    record = write(scope, plan, options)[0]
    if repeated and record.changed:
        _warn_of_repeats(scope, path, len(repeated))
    return record


def _repeated_lines(change: Change) -> list[str]:
    """Return the added lines that the record has further up."""
    assert change.after
    old = change.before.document
    if old is None or not change.before.is_live:
        return []
    return repeats.added_again(change.after.body, old.body.count("\n") + 1)


def _warn_of_repeats(scope: Scope, path: str, count: int) -> None:
    cause = f"this append repeats {lines.count(count, 'line')} that {path} had already; "
    scope.caller.warn(Message(cause, "remove what is there twice with ", Command("edit", path)))


def appending(state: State, text: str, log: bool, options: WriteOptions) -> Change:
    """Return the change that adds the text. With `log`, it becomes a dated entry."""
    scope = state.scope
    base = readable(state) if state.is_live else metadata.blank(scope, state.path)
    text = _checked_seam(base.body, text, options)
    options = options.copy()
    if label := options.get("provenance"):
        checked = metadata.apply(scope, base, {"provenance": label}, "")
        text = _labelled(text, checked.meta["provenance"])
        if state.is_live:
            options["provenance"] = None  # the label is for the new lines alone
    op = "append"
    if log:
        from memctl.model import logs

        op = "log"
        text = logs.entry(text, times.now(), pinned=bool(options.pop("pinned", None)))
        if not options.get("kind"):
            options["kind"] = None if state.is_live else "log"
    if base.body:
        text = f"{base.body}\n{text}"
    return revised(state, op, base, text, options)


def as_next_item(scope: Scope, path: str, text: str) -> str:
    """Return the text as a bullet with the marker of the list that ends the record, if one does."""
    scope.require("write")
    state = scope.storage.view(lambda: State.load(scope, scope.clean(path)))
    if not (text.strip() and state.is_live and state.document):
        return text
    marker = _last_marker(state.document.body)
    if marker is None:
        return text
    if re.match(_BULLET, text):
        return re.sub(f"(?m)^{_BULLET}", f"{marker} ", text)
    if re.match(rf"[ \t]+{_BULLET}", text):  # it goes under the last bullet
        return text
    return f"{marker} " + text.strip().replace("\n", "\n  ")


def _last_marker(body: str) -> str | None:
    """Indented lines belong to the line above them, so the last line at the margin decides."""
    at_margin = [line for line in body.split("\n") if line[:1].strip()]
    if not at_margin or re.fullmatch(_RULE, at_margin[-1]):
        return None
    if re.match(_BULLET, at_margin[-1]):
        return at_margin[-1][0]
    return None


def _labelled(text: str, provenance: str) -> str:
    """`text` as one or more bullets that each carry the label."""
    if not re.match(r"[-*+] ", text):
        text = "- " + text
    return re.sub(rf"(?m)^([-*+] )(?:(?:{'|'.join(PROVENANCES)}): )?", rf"\1{provenance}: ", text)


def _checked_seam(body: str, text: str, options: Audit) -> str:
    """Refuse the second half of a secret whose first half ends the body."""
    end = body.rpartition("\n")[2][-300:]
    first_word = re.match(r"[\w+/.-]\S+(?=\n|$)", text)
    if not first_word or options.get("false_alarm") or guards.secrets.find(end):
        return text
    joined = guards.secrets.find(end + first_word[0])
    secret = next((finding for finding in joined if finding.start <= len(end)), None)
    if secret is None:
        return text
    if not options.get("redact"):
        raise secret_error(f"line 1 of the text completes a secret (rule {secret.rule})")
    return f"[REDACTED:{secret.rule}]{text[first_word.end() :]}"
