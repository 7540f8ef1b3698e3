"""Read the objects of a JSON or JSON Lines file, without parsing more than memory can bear.

Parsed JSON can take 26 times the room of its text. So a large file is refused by its size, unless
it is memctl's own export, whose lines are parsed one at a time.
"""

from __future__ import annotations

import codecs
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from memctl.model.encoding import decode
from memctl.model.errors import InvalidRecord, MemctlError, TooLarge
from memctl.model.hints import see_help

Row = dict[str, Any]

LARGEST = 8 << 20  # bytes that are parsed at once
_LARGEST_EXPORT = 1 << 30
_MOST_NEIGHBOURS = 200
_MOST_BAD_LINES = 1000
_CHUNK = 1 << 20
_MEM0_PAGE = 20  # what `get_all()` returns unless it is asked for more


class Objects(NamedTuple):
    rows: list[Row]
    bad_lines: list[int]
    reply: Row | None = None  # the object that had the rows as its `results`, as mem0's replies do


def objects_in(text: str) -> Objects:
    """Return the objects of a JSON or JSON Lines text, and the numbers of its bad lines."""
    whole = _parsed(text)
    reply = None
    if isinstance(whole, dict):
        if "results" in whole:
            reply = whole
        whole = whole.get("results", [whole])
    if isinstance(whole, list) and all(isinstance(row, dict) for row in whole):
        return Objects(whole, [], reply)
    rows, bad_lines = [], []
    for number, line in enumerate(text.split("\n"), 1):
        row = _parsed(line)
        if isinstance(row, dict):
            rows.append(row)
        elif line.strip():
            bad_lines.append(number)
    return Objects(rows, bad_lines)


def objects_of_large_export(head: bytes, rest: BinaryIO, longest_line: int) -> Objects:
    """Read a file that is over `LARGEST`, and of which `head` has been read already."""
    if not _starts_like_an_export(head):
        raise _too_large()
    rows, bad_lines = [], []
    for number, line in enumerate(_lines(_text_chunks(head, rest), longest_line), 1):
        row = _parsed(line)
        if isinstance(row, dict) and "memctl" in row:
            rows.append(row)
        elif line.strip():
            bad_lines.append(number)
        if len(bad_lines) > _MOST_BAD_LINES:
            raise _too_large()
    return Objects(rows, bad_lines)


def _starts_like_an_export(head: bytes) -> bool:
    start = head[:_CHUNK].decode(json.detect_encoding(head), errors="replace")
    first_line = start.lstrip().partition("\n")[0]
    return first_line.startswith("{") and '"memctl":' in first_line


def _too_large() -> TooLarge:
    return TooLarge(
        f"it is JSON of over {LARGEST >> 20} MiB, and only a memctl export may have up to 1 GiB",
        f"divide it into files of up to {LARGEST >> 20} MiB, and import their folder",
    )


def _text_chunks(head: bytes, rest: BinaryIO) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(json.detect_encoding(head))()
    chunk, size = head, 0
    try:
        while chunk:
            size += len(chunk)
            if size > _LARGEST_EXPORT:
                raise TooLarge("it is an export of over 1 GiB", "export one scope at a time")
            yield decoder.decode(chunk)
            chunk = rest.read(_CHUNK)
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        hint = "save the file as UTF-8, then import it again"
        raise InvalidRecord("bad encoding: the bytes are not Unicode text", hint) from None


def _lines(chunks: Iterable[str], longest: int) -> Iterator[str]:
    unfinished = ""
    for chunk in chunks:
        lines = (unfinished + chunk).split("\n")
        if max(map(len, lines)) > longest:
            raise _too_large()
        unfinished = lines.pop()
        yield from lines
    yield unfinished


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def require_empty(text: str, found: Objects) -> None:
    """Refuse JSON that no reader knows, unless there is nothing in it."""
    if text.strip() in ("", "[]"):
        return
    if found.reply and not found.rows:
        hint = "check the user_id and the filters of get_all(), and save its reply again"
        raise InvalidRecord("it is an empty reply of mem0, with no memories", hint)
    if found.bad_lines:
        raise InvalidRecord(_syntax_fault(text), see_help("import"))
    raise InvalidRecord("it is in no format that memctl knows", see_help("import"))


def _syntax_fault(text: str) -> str:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}"
    except (ValueError, RecursionError):
        return "the JSON is nested too deep, or has too long a number"
    return "the JSON is not an object or a list of objects"


def paging_warning(found: Objects) -> str | None:
    """Say so if a reply of mem0 holds only some of the memories."""
    if found.reply is None:
        return None
    size, count = len(found.rows), found.reply.get("count")
    remedy = "save the other pages too, and import their folder"
    if isinstance(count, int) and count > size:
        return f"it is one page of a mem0 reply, with {size} of {count} memories; {remedy}"
    if found.reply.get("next"):
        return f"it is one page of a mem0 reply, and names a next one; {remedy}"
    if count is None and size == _MEM0_PAGE:
        return (
            f"it has {size} memories, which is one page of mem0's get_all(); "
            "if there are more, call that with a larger top_k"
        )
    return None


def neighbouring_rows(file: Path, warnings: list[str]) -> list[Row]:
    """Return the objects of the other JSON files in the folder, up to `LARGEST` bytes in all."""
    others = [one for one in sorted(file.parent.glob("*.json")) if one != file and one.is_file()]
    rows, unread = [], others[_MOST_NEIGHBOURS:]
    room = LARGEST
    for other in others[:_MOST_NEIGHBOURS]:
        with suppress(MemctlError, OSError):
            size = other.stat().st_size
            if size > room:
                unread.append(other)
                continue
            room -= size
            rows += objects_in(decode(other.read_bytes())).rows
    if unread:
        warnings.append(
            f"{len(unread)} of the JSON files beside it, such as {unread[0].name}, were too much "
            "to search for its history; give a get_all() file and its history() their own folder"
        )
    return rows
