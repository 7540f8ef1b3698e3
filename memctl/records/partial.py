"""Read some lines of a record, or of the offloaded file behind it."""

from __future__ import annotations

import re

from memctl.core.scope import Scope
from memctl.guards.bulk import redact_bulk
from memctl.model.errors import InvalidArgument, NotFound
from memctl.model.hints import Flag, Message, see_help
from memctl.model.record import OFFLOAD, Match, Record, offload_note

_FOUND = 200  # lines
_WINDOW = 500


def part(scope: Scope, record: Record, span: str | None, grep: str | None) -> Record:
    """`record` with some lines of its offloaded file, or of its own body, as the body."""
    if record.body is None:
        return record
    text, note = record.body, offload_note(record.labels) if record.kind == OFFLOAD else None
    if note:
        if (data := scope.storage.blob(note, 2 * scope.limits.offload_bytes)) is None:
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
                Message(
                    f"{len(numbers) - _FOUND} more match; go on with ",
                    Flag("lines"),
                    f" {numbers[_FOUND]}:",
                )
            )
        if not numbers:
            scope.caller.warn("no line has that text")
        # The file passed the guards on its way in, unless it came some other way.
        matches = [
            Match(
                n,
                _around(redact_bulk(rows[n - 1])[0].removesuffix("\n"), grep),
                1,
                record.provenance,
            )
            for n in numbers[:_FOUND]
        ]
        return record._replace(
            body="\n".join(f"{one.line}: {one.text}" for one in matches), matches=matches
        )
    if first > len(rows):
        raise InvalidArgument(f"there are only {len(rows)} lines", see_help("read"))
    chosen = "".join(rows[first - 1 : last])
    return record._replace(body=redact_bulk(chosen)[0] if note else chosen)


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
        Message(Flag("lines"), " takes A:B, A:, :B or A, counted from 1"), see_help("read")
    )
