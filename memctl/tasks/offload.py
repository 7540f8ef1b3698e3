"""Keep bulky output in a local file, behind a small record that points to it."""

from __future__ import annotations

import hashlib

from memctl import guards
from memctl.core import proposals
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Plan, write
from memctl.guards.bulk import redact_bulk
from memctl.index.index import Index
from memctl.model import lines
from memctl.model.errors import InvalidArgument, TooLarge
from memctl.model.hints import Flag, Message
from memctl.model.options import WriteOptions
from memctl.model.record import OFFLOAD, Record, offload_note
from memctl.model.sidefiles import OFFLOADS
from memctl.records.changes import replaceable, revised

_TTL = "7d"
_OPENING_CHARS = 100


def offload(scope: Scope, content: str | bytes, options: WriteOptions) -> Record:
    """Store the content, with its secrets redacted, in a file that is named by its hash."""
    text = _redacted(scope, _checked_text(scope, content))
    data = text.encode(errors="surrogateescape")
    name = hashlib.sha256(data).hexdigest()[:20]
    path = scope.clean(f"offloads/{name}.md")
    file = f"{OFFLOADS}/{name}"

    def plan() -> Plan:
        state = State.load(scope, path)
        fields = _pointer_options(state, name, options)
        change = revised(state, "offload", replaceable(state), _precis(text, len(data)), fields)
        notes: dict[str, str | bytes | None] = dict.fromkeys(unused(scope))
        is_kept = file not in notes and name in scope.storage.notes(OFFLOADS)
        if not is_kept:
            notes[file] = data
        return Plan([change], notes)

    return write(scope, plan, options)[0]


def _checked_text(scope: Scope, content: str | bytes) -> str:
    """Return the content as text, in which bytes that are not UTF-8 are kept as surrogates."""
    if isinstance(content, str):
        content = content.encode(errors="surrogateescape")
    limit = scope.limits.offload_bytes
    if len(content) > limit:
        hint = "offload it in parts, or raise the limit in config.yaml"
        raise TooLarge(f"the text is over offload_bytes ({limit})", hint)
    if not content.strip():
        hint = Message("pipe it in, or use ", Flag("file"))
        raise InvalidArgument("there is no text to offload", hint)
    return content.decode(errors="surrogateescape")


def _redacted(scope: Scope, text: str) -> str:
    text, found = redact_bulk(text)
    for rule, number in found.items():
        scope.caller.warn(f"redacted {lines.count(number, 'secret')} (rule {rule})")
    return text


def _pointer_options(state: State, name: str, options: WriteOptions) -> WriteOptions:
    own: WriteOptions = {
        "kind": OFFLOAD,
        "labels": {**(options.get("labels") or {}), "file": name},
        "ttl": _pointer_ttl(state, options),
        "provenance": options.get("provenance") or "observed",
    }
    return options | own


def _pointer_ttl(state: State, options: WriteOptions) -> str | None:
    if options.get("ttl"):
        return options["ttl"]
    if options.get("expires"):
        return None
    if state.is_live:
        return state.record.ttl  # it is set again, so that it counts from now
    return _TTL


def unused(scope: Scope) -> list[str]:
    """Return the files whose pointer has expired or is gone, and is not waiting for review."""
    names = scope.storage.notes(OFFLOADS)
    if not names:
        return []
    used = _files_in_use(scope)
    held_paths = "".join(
        change.path for proposal in proposals.load_all(scope) for change in proposal.changes
    )
    files = [f"{OFFLOADS}/{name}" for name in names if name not in held_paths]
    return [file for file in files if file not in used]


def _files_in_use(scope: Scope) -> set[str | None]:
    pointers = [entry for entry in Index(scope).entries() if entry.kind == OFFLOAD]
    return {offload_note(entry.record.labels) for entry in pointers if entry.status != "expired"}


def _precis(text: str, size: int) -> str:
    """Return the pointer's body: the text's size, and its opening if the guards let that pass."""
    line_count = text.count("\n")
    if not text.endswith("\n"):
        line_count += 1
    sizes = f"{lines.count(line_count, 'line')}, {size} bytes"
    first_line = text.lstrip()[: 4 * _OPENING_CHARS].partition("\n")[0]
    opening = " ".join(first_line.split())[:_OPENING_CHARS]
    opening = "".join(char if char.isprintable() else "?" for char in opening)
    if guards.judge(("text", opening)):
        return sizes
    return f"{sizes}, starting: {opening}"
