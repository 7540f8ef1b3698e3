"""Bulky output as a local file behind a small pointer record, and getting parts of it back."""

from __future__ import annotations

import hashlib
import re
from collections import Counter

from memctl import guards
from memctl.core import proposals, records
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Plan, write
from memctl.errors import InvalidArgument, NotFound, TooLarge
from memctl.index.entries import entries
from memctl.model import lines
from memctl.model.options import WriteOptions
from memctl.model.record import OFFLOAD, OFFLOADS, Match, Record, offload_note

_TTL = "7d"
_WINDOW = 500
_FOUND, _OPENING_CHARS = 200, 100


def offload(scope: Scope, content: str | bytes, options: WriteOptions) -> Record:
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    if len(data) > (limit := scope.limits.offload_bytes):
        raise TooLarge(
            f"the text is over offload_bytes ({limit})",
            "offload it in parts, or raise the limit in config.yaml",
        )
    if not data.strip():
        raise InvalidArgument("there is no text to offload", "pipe it in, or use --file")
    text, found = _redacted(data.decode(errors="surrogateescape"))
    for rule, number in found.items():
        scope.caller.warn(f"redacted {lines.count(number, 'secret')} (rule {rule})")
    data = text.encode(errors="surrogateescape")
    name = hashlib.sha256(data).hexdigest()[:20]
    path = scope.clean(f"offloads/{name}.md")

    def plan() -> Plan:
        state = State.load(scope, path)
        given = options | {
            "kind": OFFLOAD,
            "labels": {**(options.get("labels") or {}), "file": name},
        }
        given["ttl"] = options.get("ttl") or (
            None if options.get("expires") or state.is_live else _TTL
        )
        if state.is_live and not (given["ttl"] or options.get("expires")):
            given["ttl"] = state.record.ttl  # named again, so that it starts again
        given["provenance"] = options.get("provenance") or "observed"
        change = records.revised(
            state, "offload", records.replaceable(state), _precis(text, len(data)), given
        )
        notes: dict[str, str | bytes | None] = dict.fromkeys(unused(scope))
        if f"{OFFLOADS}/{name}" in notes or name not in scope.backend.notes(OFFLOADS):
            notes[f"{OFFLOADS}/{name}"] = data
        return Plan([change], notes)

    return write(scope, plan, options)[0]


def unused(scope: Scope) -> list[str]:
    """The files whose pointer has expired or is gone."""
    if not (names := scope.backend.notes(OFFLOADS)):
        return []
    used = {
        offload_note(e.record.labels)
        for e in entries(scope)
        if e.kind == OFFLOAD and e.status != "expired"
    }
    held = "".join(
        change.path for proposal in proposals.load_all(scope) for change in proposal.changes
    )
    return [
        f"{OFFLOADS}/{name}"
        for name in names
        if f"{OFFLOADS}/{name}" not in used and name not in held
    ]


def _precis(text: str, size: int) -> str:
    opening = " ".join(text.lstrip()[: 4 * _OPENING_CHARS].partition("\n")[0].split())
    opening = "".join(char if char.isprintable() else "?" for char in opening[:_OPENING_CHARS])
    counted = (
        f"{lines.count(text.count(chr(10)) + (not text.endswith(chr(10))), 'line')}, {size} bytes"
    )
    return counted if guards.judge(("text", opening)) else f"{counted}, starting: {opening}"


def _redacted(text: str) -> tuple[str, Counter[str]]:
    """The text with a marker for each secret, and how many each rule has found."""
    findings = guards.secrets.find_in_pieces(text)
    rules = Counter(finding.rule for finding in findings)
    return guards.secrets.with_markers(text, findings), rules


def part(scope: Scope, record: Record, span: str | None, grep: str | None) -> Record:
    """`record` with some lines of its offloaded file, or of its own body, as the body."""
    if record.body is None:
        return record
    text, note = record.body, offload_note(record.labels) if record.kind == OFFLOAD else None
    if note:
        if (data := scope.backend.blob(note, 2 * scope.limits.offload_bytes)) is None:
            raise NotFound(
                f"the file behind {record.path} was removed, or is on another machine",
                "offload it again",
            )
        text = data.decode(errors="surrogateescape")
    first, last = _span(span or ":")
    rows = re.findall(r"[^\n]*\n|[^\n]+", text)
    matches = None
    if grep is not None:
        wanted = grep.casefold()
        numbers = [
            n for n, row in enumerate(rows[first - 1 : last], first) if wanted in row.casefold()
        ]
        if len(numbers) > _FOUND:
            scope.caller.warn(
                f"{len(numbers) - _FOUND} more match; go on with --lines {numbers[_FOUND]}:"
            )
        if not numbers:
            scope.caller.warn("no line has that text")
        # The file passed the guards on its way in, unless it came some other way.
        matches = [
            Match(
                n, _around(_redacted(rows[n - 1])[0].removesuffix("\n"), grep), 1, record.provenance
            )
            for n in numbers[:_FOUND]
        ]
        return record._replace(
            body="\n".join(f"{one.line}: {one.text}" for one in matches), matches=matches
        )
    if first > len(rows):
        raise InvalidArgument(f"there are only {len(rows)} lines", "see `memctl read --help`")
    chosen = "".join(rows[first - 1 : last])
    return record._replace(body=_redacted(chosen)[0] if note else chosen)


def _around(line: str, text: str) -> str:
    """One line of JSON can be the whole file, so a long one is shown only near the match."""
    if len(line) <= 2 * _WINDOW:
        return line
    start = (
        max(found.start() - _WINDOW, 0) if (found := re.search(re.escape(text), line, re.I)) else 0
    )
    window = line[start : start + 2 * _WINDOW + len(text)]
    return f"[from character {start + 1} of {len(line)}] {window}"


def _span(given: str) -> tuple[int, int | None]:
    if found := re.fullmatch(r"([0-9]{1,12})?(:([0-9]{1,12})?)?", given.strip()):
        first = int(found[1] or 1)
        last = int(found[3]) if found[3] else None if found[2] else first
        if 1 <= first <= (first if last is None else last):
            return first, last
    raise InvalidArgument(
        "--lines takes A:B, A:, :B or A, counted from 1", "see `memctl read --help`"
    )
