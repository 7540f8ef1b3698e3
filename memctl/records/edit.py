"""Change a part of a record's body, or its metadata."""

from __future__ import annotations

from memctl.core import metadata
from memctl.core.scope import Scope
from memctl.core.tokens import existing, readable
from memctl.core.write import Plan, write
from memctl.model.errors import (
    AmbiguousMatch,
    InvalidArgument,
    NoMatch,
)
from memctl.model.hints import Command, Flag, Help, Message
from memctl.model.options import WriteOptions
from memctl.model.record import Record
from memctl.records.changes import revised


def edit(
    scope: Scope,
    path: str,
    if_version: str,
    old: str | None,
    new: str | None,
    confirm: bool,
    options: WriteOptions,
) -> Record:
    """Replace the one occurrence of `old`, change metadata, or both."""
    path = scope.clean(path)
    if (old is None) != (new is None) or old == "":
        hint = Message(
            "give both ",
            Flag("old"),
            " and ",
            Flag("new"),
            " (which may be empty); see ",
            Help("edit"),
        )
        raise InvalidArgument("an edit needs the text to find and its replacement", hint)

    def plan() -> Plan:
        state = existing(scope, path, if_version)
        document, body = readable(state), None
        if old is not None and new is not None:
            texts = metadata.clean_text(scope, old, "old text"), metadata.clean_text(scope, new)
            body = _replace_once(path, document.body, *texts)
        if confirm or body is not None:
            document = metadata.confirmed(scope, document)
        return Plan([revised(state, "edit", document, body, options)])

    return write(scope, plan, options)[0]


def _replace_once(path: str, body: str, old: str, new: str) -> str:
    whole = body + "\n"  # the file's last line end is there to be matched too
    read = Command("read", path)
    if (first := whole.find(old)) < 0:
        raise NoMatch(f"the old text is not in {path}", Message("copy it exactly from ", read))
    if (second := whole.find(old, first + 1)) >= 0:
        lines = dict.fromkeys(f"line {whole.count(chr(10), 0, at) + 1}" for at in (first, second))
        message = f"the old text occurs more than once in {path}: on {' and '.join(lines)}"
        raise AmbiguousMatch(message, Message("include more of the text around it; see ", read))
    return whole.replace(old, new).removesuffix("\n")
