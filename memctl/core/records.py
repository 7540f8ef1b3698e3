"""The operations on one record. Each states its changes and hands them to the write path."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from memctl import guards
from memctl.core import metadata
from memctl.core.read import describe_change, missing
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Change, Plan, secret_error, write
from memctl.errors import (
    AmbiguousMatch,
    InvalidArgument,
    InvalidRecord,
    NoMatch,
    VersionMismatch,
    shell_word,
)
from memctl.model import times
from memctl.model.document import PROVENANCES, RETIRED, Document
from memctl.model.options import Audit, WriteOptions
from memctl.model.record import Record
from memctl.model.revision import NEW


def expect(state: State, if_version: str, *, expired_too: bool = False) -> State:
    """`state`, if the caller's token is its token."""
    token, path = str(if_version).strip().lower(), shell_word(state.path)
    if token == NEW and not state.is_live:
        return state
    if not (state.is_live or (expired_too and state.stored)):
        raise missing(state)
    if token != state.version:
        cause = "exists already" if token == NEW else "is not at that version"
        hint = f"run `memctl read {path}`, then retry with its version and your change on top"
        raise VersionMismatch(f"{state.path} {cause}: it was last {describe_change(state)}", hint)
    return state


def existing(scope: Scope, path: str, if_version: str, *, expired_too: bool = False) -> State:
    state = State.load(scope, path)
    if not state.is_live and str(if_version).strip().lower() == NEW:
        raise missing(state)
    return expect(state, if_version, expired_too=expired_too)


def readable(state: State) -> Document:
    if state.document is None:
        fault = state.fault or InvalidRecord("it cannot be read")
        raise type(fault)(f"{state.path} {fault.message}", fault.hint)
    return state.document


def revised(
    state: State, op: str, base: Document, body: str | None, options: WriteOptions
) -> Change:
    if (status := base.meta.get("status")) in RETIRED:
        state.scope.caller.warn(
            f"{state.path} stays {status}; see `memctl restore --help` to revive it"
        )
    after = metadata.apply(state.scope, base, options, body)
    # Naming a lifetime or a turn again restarts it, so that is a change.
    return Change(state, after, op, always=bool(options.get("ttl")) or _is_later(state, options))


def _is_later(state: State, options: WriteOptions) -> bool:
    turn = options.get("turn")
    return turn is not None and (state.head is None or turn != state.head.turn)


def put(
    scope: Scope,
    path: str,
    body: str,
    if_version: str,
    merge: bool,
    supersedes: Sequence[str],
    options: WriteOptions,
) -> Record:
    path, body = scope.clean(path), metadata.clean_text(scope, body)

    def plan() -> Plan:
        state = State.load(scope, path)
        base = _base(state, if_version, merge)
        start = metadata.confirmed(scope, base or replaceable(state))
        change = revised(state, "put", start, body, options)
        assert change.after
        return superseding(change._replace(after=_merged(base, change.after, state)), supersedes)

    return write(scope, plan, options)[0]


def _base(state: State, token: str, merge: bool) -> Document | None:
    """None if the token is current. To merge: what a stale one saw, if history has it."""
    if (
        merge
        and token not in (NEW, state.version)
        and state.is_live
        and state.record.body is not None
    ):
        from memctl.core.past import Pasts

        pasts = Pasts(state.scope)
        seen = next((one for one in pasts.lineage(state.path) if one.version == token), None)
        if seen and seen.digest and (document := pasts.state(seen).document):
            return document
    expect(state, token)
    return None


def _merged(base: Document | None, ours: Document, state: State) -> Document:
    if base is None:
        return ours
    from memctl.model.merge import merge_documents

    hint = f"nothing was written; run `memctl read {shell_word(state.path)}` and redo your change"
    merged = merge_documents(base, ours, readable(state), hint)
    state.scope.caller.warn(
        f"merged with later changes; `memctl read {shell_word(state.path)}` shows the result"
    )
    return merged


def superseding(change: Change, names: Sequence[str]) -> Plan:
    """`change`, and in the same step the retirement of each PATH@VERSION."""
    scope, retired = change.before.scope, {}
    for name in [names] if isinstance(names, str) else names:
        path, _, version = name.rpartition("@")
        if not (path and version) or scope.clean(path) == change.before.path:
            message = "--supersedes takes PATH@VERSION of another record"
            raise InvalidArgument(message, "`memctl list` shows paths and versions")
        old = existing(scope, scope.clean(path), version)
        retired[old.path] = Change(
            old, readable(old).changed({"status": "superseded"}), "supersede"
        )
    inputs = tuple(old.before.version or "" for old in retired.values()) or None
    if inputs and change.before.is_live and any(not old.is_void for old in retired.values()):
        change = change._replace(always=True)  # so that history says what it replaced
    return Plan([change._replace(inputs=inputs), *retired.values()])


def archive(scope: Scope, path: str, if_version: str, options: Audit) -> Record:
    path = scope.clean(path)

    def plan() -> Plan:
        state = existing(scope, path, if_version)
        return Plan([Change(state, readable(state).changed({"status": "archived"}), "archive")])

    return write(scope, plan, options)[0]


def replaceable(state: State) -> Document:
    """What a new body goes under: the present front matter, less what is wrong with it."""
    old = state.document if state.is_live else None
    if old is None or (state.verdict and guards.judge_record("", old.changed({}, ""))):
        return metadata.blank(state.scope, state.path)
    return old.changed(dict.fromkeys(old.faults)) if old.faults else old


def edit(
    scope: Scope,
    path: str,
    if_version: str,
    old: str | None,
    new: str | None,
    confirm: bool,
    options: WriteOptions,
) -> Record:
    path = scope.clean(path)
    if (old is None) != (new is None) or old == "":
        hint = "give both --old and --new (which may be empty); see `memctl edit --help`"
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
    read = f"`memctl read {shell_word(path)}`"
    if (first := whole.find(old)) < 0:
        raise NoMatch(f"the old text is not in {path}", f"copy it exactly from {read}")
    if (second := whole.find(old, first + 1)) >= 0:
        lines = dict.fromkeys(f"line {whole.count(chr(10), 0, at) + 1}" for at in (first, second))
        message = f"the old text occurs more than once in {path}: on {' and '.join(lines)}"
        raise AmbiguousMatch(message, f"include more of the text around it; see {read}")
    return whole.replace(old, new).removesuffix("\n")


def rewrite(
    scope: Scope, path: str, text: str, if_version: str, merge: bool, options: Audit
) -> Record:
    """Replace a whole file, front matter and all, as a person does in an editor."""
    path = scope.clean(path)
    edited = Document(metadata.clean_text(scope, text), scope.limits)

    def plan() -> Plan:
        state = State.load(scope, path)
        after = _merged(_base(state, if_version, merge), edited, state)
        same = state.document is not None and state.document.body == after.body
        return Plan([Change(state, after if same else metadata.confirmed(scope, after), "edit")])

    return write(scope, plan, options)[0]


def appending(
    scope: Scope, path: str, text: str, if_version: str | None, log: bool, options: WriteOptions
) -> Callable[[], Change]:
    """The change that an append makes, to be worked out under the lock."""
    path, text = scope.clean(path), metadata.clean_text(scope, text)
    if not text.strip():
        raise InvalidArgument("there is no text to append", "see `memctl append --help`")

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


def delete(scope: Scope, path: str, if_version: str, options: Audit) -> Record:
    path = scope.clean(path)

    def plan() -> Plan:
        return Plan([Change(existing(scope, path, if_version, expired_too=True), None, "delete")])

    return write(scope, plan, options)[0]
