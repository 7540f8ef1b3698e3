"""Walk the file or folder that is to be imported, and recognise what each file holds."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memctl import locate
from memctl.exchange.transfer import formats
from memctl.exchange.transfer.formats import IncomingRecord, JsonFile, JsonReader, Row
from memctl.model.config import FORMAT, Limits
from memctl.model.encoding import decode
from memctl.model.errors import InvalidRecord, MemctlError, TooLarge, from_os_error
from memctl.model.hints import see_help
from memctl.storage.files.layout import file_time

_MARKDOWN = (".md", ".markdown", ".mdc", ".txt")
_JSON = (".json", ".jsonl", ".ndjson")
_LARGEST_JSON = 1 << 30
_LARGEST_NEIGHBOUR = 1 << 26
_MOST_NEIGHBOURS = 200
_CHUNK = 1 << 24
_BLANKS_AND_BYTE_ORDER_MARKS = b"\0\t\n\r \xef\xbb\xbf\xfe\xff"
# What a reader raises for an object that is not as its format says.
_MALFORMED = (MemctlError, KeyError, TypeError, ValueError, AttributeError, RecursionError)

NamedError = tuple[str, MemctlError]  # the file, line or object that was lost, and why


class SourceFile(NamedTuple):
    """One file of an import, and what was found in it."""

    file: Path
    name: str  # for people
    records: Sequence[IncomingRecord] = ()
    history: Sequence[Row] = ()  # the revisions and notes of memctl's own export
    errors: Sequence[NamedError] = ()
    is_recognised: bool = True


def read(top: Path, limits: Limits) -> Iterator[SourceFile]:
    """Yield the file `top`, or each file in that folder."""
    if not top.is_dir():
        yield _read_file(SourceFile(top, _printable(top.name)), top.name, limits, is_named=True)
        return
    for file in _walk(top):
        path = file.relative_to(top).as_posix()
        source = SourceFile(file, _printable(f"{top.name}/{path}"))
        yield _read_file(source, path, limits, is_named=False)


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _walk(top: Path) -> Iterator[Path]:
    """Yield a folder's files in order, without hidden ones, packages and stores."""
    for place, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not _is_left_out(place, name))
        for name in sorted(names):
            if not name.startswith("."):
                yield Path(place, name)


def _is_left_out(place: str, folder: str) -> bool:
    if folder.startswith(".") or folder == "node_modules":
        return True
    return locate.is_store(os.path.join(place, folder))


def _read_file(source: SourceFile, path: str, limits: Limits, *, is_named: bool) -> SourceFile:
    """Fill in what the file holds. One that the caller named is read whatever its suffix."""
    try:
        if not is_named and not _is_of_a_known_type(source.file):
            return source._replace(is_recognised=False)
        return _with_content(source, path, limits, is_named)
    except OSError as error:
        return source._replace(errors=[(source.name, from_os_error(error))])
    except MemctlError as error:
        return source._replace(errors=[(source.name, error)])


def _is_of_a_known_type(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    return file.suffix.lower() in _MARKDOWN + _JSON


def _with_content(source: SourceFile, path: str, limits: Limits, is_named: bool) -> SourceFile:
    file = source.file
    suffix = file.suffix.lower()
    largest = 8 * (limits.record_bytes + limits.header_bytes)
    text = _text(file, largest, may_be_json=suffix not in _MARKDOWN)
    modified = file_time(file.stat().st_mtime)
    looks_like_json = suffix not in _MARKDOWN and text.lstrip().startswith(("{", "["))
    if suffix in _JSON or looks_like_json:
        return _with_json(source, text, modified, limits, is_named)
    record = formats.markdown(source.name, _record_path(path, file), text, modified, limits)
    return source._replace(records=[record])


def _record_path(path: str, file: Path) -> str:
    """Another suffix for text gives way to .md. An unknown suffix stays, in front of it."""
    suffix = file.suffix.lower()
    if suffix == ".md":
        return path
    if suffix in _MARKDOWN:
        path = path.removesuffix(file.suffix)
    return f"{path}.md"


def _with_json(
    source: SourceFile, text: str, modified: datetime, limits: Limits, is_named: bool
) -> SourceFile:
    rows, bad_lines = _objects(text)
    reader = formats.reader_for(rows)
    if reader is None:
        if not is_named:
            return source._replace(is_recognised=False)
        _require_empty(text, bad_lines)
        return source
    if rows[0].get("memctl", FORMAT) != FORMAT:
        raise InvalidRecord("it was exported in a newer format", "upgrade memctl")
    errors: list[NamedError] = [
        (f"{source.name} line {line}", InvalidRecord("it is not a JSON object"))
        for line in bad_lines
    ]
    file = JsonFile(source.name, rows, modified, partial(_neighbouring_rows, source.file))
    records, malformed = _records(reader, file, limits)
    history = [row for row in rows if "memctl" in row and row.get("type") in ("revision", "note")]
    return source._replace(records=records, history=history, errors=errors + malformed)


def _require_empty(text: str, bad_lines: list[int]) -> None:
    """Refuse JSON that no reader knows, unless there is nothing in it."""
    if text.strip() in ("", "[]"):
        return
    if bad_lines:
        raise InvalidRecord(_syntax_fault(text), see_help("import"))
    raise InvalidRecord("it is in no format that memctl knows", see_help("import"))


def _records(
    reader: JsonReader, file: JsonFile, limits: Limits
) -> tuple[list[IncomingRecord], list[NamedError]]:
    """Return the reader's records. If it fails, find the objects at fault and leave them out."""
    with suppress(*_MALFORMED):
        return list(reader(file, limits)), []
    alone = file._replace(neighbouring_rows=list)
    sound = []
    errors: list[NamedError] = []
    for number, row in enumerate(file.rows, 1):
        name = f"{file.name} object {number}"
        try:
            list(reader(alone._replace(rows=[row]), limits))
            sound.append(row)
        except MemctlError as error:
            errors.append((name, error))
        except _MALFORMED as error:
            errors.append((name, InvalidRecord(f"a field is missing or malformed: {error}")))
    try:
        return list(reader(alone._replace(rows=sound), limits)), errors
    except _MALFORMED as error:
        raise InvalidRecord(f"it cannot be read: {error}") from None


def _text(file: Path, most: int, *, may_be_json: bool) -> str:
    """Read a file of at most `most` bytes. JSON holds many records, so it may be larger."""
    with open(file, "rb") as stream:
        chunk = stream.read(most + 1)
        if may_be_json and chunk.lstrip(_BLANKS_AND_BYTE_ORDER_MARKS).startswith((b"{", b"[")):
            most = _LARGEST_JSON
        chunks = []
        size = 0
        while chunk:
            size += len(chunk)
            if max(size, file.stat().st_size) > most:  # a pipe has no size of its own
                raise TooLarge("it is over record_bytes, or for JSON over 1 GiB", "split the file")
            chunks.append(chunk)
            chunk = stream.read(_CHUNK)
    return decode(b"".join(chunks))


def _objects(text: str) -> tuple[list[Row], list[int]]:
    """Return the objects of a JSON or JSON Lines text, and the numbers of its bad lines."""
    whole = _parsed(text)
    if isinstance(whole, dict):
        whole = whole.get("results", [whole])
    if isinstance(whole, list) and all(isinstance(row, dict) for row in whole):
        return whole, []
    rows, bad_lines = [], []
    for number, line in enumerate(text.split("\n"), 1):
        row = _parsed(line)
        if isinstance(row, dict):
            rows.append(row)
        elif line.strip():
            bad_lines.append(number)
    return rows, bad_lines


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _syntax_fault(text: str) -> str:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}"
    except (ValueError, RecursionError):
        return "the JSON is nested too deep, or has too long a number"
    return "the JSON is not an object or a list of objects"


def _neighbouring_rows(file: Path) -> list[Row]:
    """Return the objects of the other JSON files in the same folder."""
    rows = []
    for other in sorted(file.parent.glob("*.json"))[:_MOST_NEIGHBOURS]:
        with suppress(MemctlError, OSError):
            if other != file and other.is_file():
                found, _ = _objects(_text(other, _LARGEST_NEIGHBOUR, may_be_json=False))
                rows += found
    return rows
