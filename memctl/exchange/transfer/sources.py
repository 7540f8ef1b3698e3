"""Read the files that are to be imported, and recognise what each holds."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from memctl.exchange.transfer import finding, formats, indexes, json_files, walking
from memctl.exchange.transfer.earlier_imports import EarlierImports
from memctl.exchange.transfer.formats import IncomingRecord, JsonFile, JsonReader, Row
from memctl.exchange.transfer.walking import JSON, MARKDOWN, WalkedFile
from memctl.model import names
from memctl.model.config import FORMAT, Limits
from memctl.model.encoding import decode
from memctl.model.errors import InvalidRecord, MemctlError, TooLarge, from_os_error
from memctl.model.hints import see_help
from memctl.storage.files.layout import file_time

_LONG_INSTRUCTIONS = 2000  # characters; a longer file says more than one summary can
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
    warnings: Sequence[str] = ()
    why_not: str | None = None  # why it is left out
    is_skipped: bool = False  # it is left out, and counts among the skipped files

    def skipped(self, reason: str) -> SourceFile:
        return self._replace(why_not=reason, is_skipped=True)


class ReadOptions(NamedTuple):
    """How the files are read."""

    limits: Limits
    earlier: EarlierImports
    base_of_globs: Callable[[Path], str]  # for the files of a folder
    split: bool = False
    is_named: bool = False  # the caller named this very file, so it is read whatever it is
    is_found: bool = False
    splits_long_files: bool = False


def read(top: Path, reading: ReadOptions) -> Iterator[SourceFile]:
    """Yield the file `top`, or each file in that folder."""
    if not top.is_dir():
        yield _read_entry(WalkedFile(top, top.name), top.name, reading._replace(is_named=True))
        return
    above = len(top.parent.parts)
    for entry in walking.walk(top):
        yield _read_entry(entry, "/".join(entry.file.parts[above:]) or ".", reading)


def read_found(source: finding.FoundSource, reading: ReadOptions) -> Iterator[SourceFile]:
    """Yield each file of a source that was found."""
    reading = reading._replace(is_found=True, splits_long_files=source.loaded_by_tool)
    for entry in finding.entries_of(source):
        yield _read_entry(entry, finding.shown(entry.file), reading)


def _read_entry(entry: WalkedFile, name: str, reading: ReadOptions) -> SourceFile:
    source = SourceFile(entry.file, name.encode(errors="replace").decode())
    if entry.why_not:
        return source._replace(why_not=entry.why_not, is_skipped=entry.is_skipped)
    try:
        return _with_content(source, entry.path, reading)
    except OSError as error:
        return source._replace(errors=[(source.name, from_os_error(error))])
    except MemctlError as error:
        return source._replace(errors=[(source.name, error)])


def _with_content(source: SourceFile, path: str, reading: ReadOptions) -> SourceFile:
    file, limits = source.file, reading.limits
    largest = max(json_files.LARGEST, 8 * (limits.record_bytes + limits.header_bytes))
    with open(file, "rb", buffering=io.DEFAULT_BUFFER_SIZE) as stream:
        status = os.fstat(stream.fileno())
        modified = file_time(status.st_mtime)
        head = _head_of(stream, status.st_size, largest + 1)
        is_json = _is_json(file, head)
        if len(head) > largest and not is_json:
            message = f"it is over {largest >> 20} MiB, too much to divide by record_bytes"
            raise TooLarge(message, "split the file")
        if len(head) > largest:
            return _with_large_json(source, head, stream, modified, reading)
    text = decode(head)
    if is_json:
        return _with_json(source, text, modified, reading)
    if _is_left_out_as_index(file, text, reading):
        return source.skipped("an index of the files beside it")
    records = _markdown_records(source, _record_path(path, file), text, modified, reading)
    return source._replace(records=[reading.earlier.placed_as_before(file, one) for one in records])


def _head_of(stream: BinaryIO, size: int, most: int) -> bytes:
    """Room for `most` bytes is slow to get, so the size is tried first. A pipe's says nothing."""
    head = stream.read(min(size + 1, most))
    if len(head) > size:
        head += stream.read(most - len(head))
    return head


def _is_json(file: Path, head: bytes) -> bool:
    suffix = file.suffix.lower()
    if suffix in MARKDOWN or file.name in (".clinerules", ".cursorrules"):
        return False
    return suffix in JSON or head.lstrip(_BLANKS_AND_BYTE_ORDER_MARKS).startswith((b"{", b"["))


def _is_left_out_as_index(file: Path, text: str, reading: ReadOptions) -> bool:
    """In a person's own notes an index is a page like any other. In a tool's memory it is not."""
    if reading.is_named or not indexes.may_be_index(file):
        return False
    return (reading.is_found or file.parent.name == "memory") and indexes.is_index(file, text)


def _record_path(path: str, file: Path) -> str:
    """Another suffix for text gives way to .md. An unknown suffix stays, in front of it."""
    suffix = file.suffix.lower()
    if suffix == ".md":
        return path
    if suffix in MARKDOWN:
        path = path.removesuffix(file.suffix)
    return f"{path}.md"


def _markdown_records(
    source: SourceFile, path: str, text: str, modified: datetime, reading: ReadOptions
) -> list[IncomingRecord]:
    """Unless the caller asks for a split, a file stays as whole or as split as it came before."""
    if reading.is_found:
        path = names.nearest_path(path, reading.limits)
    records_of = partial(
        formats.markdown_records, source.name, path, text, modified, reading.limits
    )
    if base := reading.base_of_globs(source.file.parent):
        records_of = partial(records_of, base=base)
    if reading.split:
        return records_of(split=True)
    split = reading.splits_long_files and len(text) > _LONG_INSTRUCTIONS
    records = records_of(split=split)
    if reading.earlier.is_empty() or reading.earlier.has_any(source.file, records):
        return records
    in_other_shape = records_of(split=not split)
    if reading.earlier.has_any(source.file, in_other_shape):
        return in_other_shape
    return records


def _with_large_json(
    source: SourceFile, head: bytes, rest: BinaryIO, modified: datetime, reading: ReadOptions
) -> SourceFile:
    try:
        found = json_files.objects_of_large_export(head, rest, longest_line=len(head))
    except TooLarge as error:
        if reading.is_named or reading.is_found:
            raise
        return source.skipped(f"{error.message}; {error.hint}")
    reader = formats.reader_for(found.rows)
    if reader is None:
        raise InvalidRecord("it is in no format that memctl knows", see_help("import"))
    return _with_objects(source, found, reader, modified, reading.limits)


def _with_json(
    source: SourceFile, text: str, modified: datetime, reading: ReadOptions
) -> SourceFile:
    found = json_files.objects_in(text)
    if reader := formats.reader_for(found.rows):
        return _with_objects(source, found, reader, modified, reading.limits)
    try:
        json_files.require_empty(text, found)
    except InvalidRecord as error:
        if reading.is_named:
            raise
        return source.skipped(error.message)
    if reading.is_named:
        return source._replace(warnings=["it is empty"])
    return source.skipped("it is empty")


def _with_objects(
    source: SourceFile,
    found: json_files.Objects,
    reader: JsonReader,
    modified: datetime,
    limits: Limits,
) -> SourceFile:
    rows = found.rows
    _require_known_format(rows[0].get("memctl", FORMAT))
    errors: list[NamedError] = [
        (f"{source.name} line {line}", InvalidRecord("it is not a JSON object"))
        for line in found.bad_lines
    ]
    warnings = []
    if paging := json_files.paging_warning(found):
        warnings.append(paging)
    if unknown := _count_of_unknown_types(rows):
        warnings.append(
            f"objects whose type is not record, revision or note are left out: {unknown}"
        )
    neighbours = partial(json_files.neighbouring_rows, source.file, warnings)
    records, malformed = _records(reader, JsonFile(source.name, rows, modified, neighbours), limits)
    history = [row for row in rows if "memctl" in row and row.get("type") in ("revision", "note")]
    return source._replace(
        records=records, history=history, errors=errors + malformed, warnings=warnings
    )


def _require_known_format(number: object) -> None:
    if number == FORMAT:
        return
    if isinstance(number, int) and number > FORMAT:
        raise InvalidRecord("it was exported in a newer format", "upgrade memctl")
    raise InvalidRecord(f'its field "memctl" is not the number {FORMAT}', "export it again")


def _count_of_unknown_types(rows: list[Row]) -> int:
    known = ("record", "revision", "note")
    return sum("memctl" in row and row.get("type") not in known for row in rows)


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
