"""Read some lines of a record, or of the offloaded file behind it."""

from __future__ import annotations

import re

from memctl.core.scope import Scope
from memctl.guards.bulk import redact_bulk
from memctl.model.errors import InvalidArgument, NotFound
from memctl.model.hints import Flag, Message, see_help
from memctl.model.record import OFFLOAD, Match, Record, offload_note

_MOST_MATCHES = 200
_WINDOW = 500  # characters on each side of a match in a long line
_SPAN = re.compile(r"(?P<first>[0-9]{1,12})?(?P<colon>:(?P<last>[0-9]{1,12})?)?")


def part(scope: Scope, record: Record, span: str | None, grep: str | None) -> Record:
    """Return `record` with some lines of its offloaded file, or of its own body, as the body."""
    if record.body is None:
        return record
    offloaded = _offloaded_text(scope, record)
    first, last = _parse_span(span or ":")
    rows = re.findall(r"[^\n]*\n|[^\n]+", record.body if offloaded is None else offloaded)
    if grep is not None:
        return _matching(scope, record, rows[first - 1 : last], first, grep)
    if first > len(rows):
        raise InvalidArgument(f"there are only {len(rows)} lines", see_help("read"))
    chosen = "".join(rows[first - 1 : last])
    if offloaded is not None:
        # The file passed the guards on its way in, unless it came some other way.
        chosen, _ = redact_bulk(chosen)
    return record._replace(body=chosen)


def _offloaded_text(scope: Scope, record: Record) -> str | None:
    """Return the text of the file that the record points to, if it is such a pointer."""
    note = offload_note(record.labels)
    if record.kind != OFFLOAD or note is None:
        return None
    data = scope.storage.blob(note, 2 * scope.limits.offload_bytes)
    if data is None:
        message = f"the file behind {record.path} was removed, or is on another machine"
        raise NotFound(message, "offload it again")
    return data.decode(errors="surrogateescape")


def _matching(scope: Scope, record: Record, rows: list[str], first: int, grep: str) -> Record:
    """Return `record` with the numbered rows that have the text. They are counted from `first`."""
    wanted = grep.casefold()
    found = [(number, row) for number, row in enumerate(rows, first) if wanted in row.casefold()]
    if not found:
        scope.caller.warn("no line has that text")
    if more := found[_MOST_MATCHES:]:
        rest = Flag("lines", f"{more[0][0]}:")
        scope.caller.warn(Message(f"{len(more)} more match; go on with ", rest))
    matches = []
    for number, row in found[:_MOST_MATCHES]:
        line = redact_bulk(row)[0].removesuffix("\n")
        matches.append(Match(number, _around(line, grep), 1, record.provenance))
    body = "\n".join(f"{match.line}: {match.text}" for match in matches)
    return record._replace(body=body, matches=matches)


def _around(line: str, text: str) -> str:
    """One line of JSON can be the whole file, so a long one is shown only near the match."""
    if len(line) <= 2 * _WINDOW:
        return line
    start = 0
    if found := re.search(re.escape(text), line, re.IGNORECASE):
        start = max(found.start() - _WINDOW, 0)
    window = line[start : start + 2 * _WINDOW + len(text)]
    return f"[from character {start + 1} of {len(line)}] {window}"


def _parse_span(given: str) -> tuple[int, int | None]:
    """Return the first and the last line. The last is None for the end of the text."""
    if found := _SPAN.fullmatch(given.strip()):
        first = int(found["first"] or 1)
        last: int | None = first
        if found["last"]:
            last = int(found["last"])
        elif found["colon"]:
            last = None
        if first >= 1 and (last is None or last >= first):
            return first, last
    message = Message(Flag("lines"), " takes A:B, A:, :B or A, counted from 1")
    raise InvalidArgument(message, see_help("read"))
