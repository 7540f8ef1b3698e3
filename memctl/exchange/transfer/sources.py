"""Walk the file or folder that is to be imported, and recognise what each file holds."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from memctl import locate
from memctl.exchange.transfer import formats
from memctl.exchange.transfer.formats import IncomingRecord, Rows
from memctl.model.config import FORMAT, Limits
from memctl.model.encoding import decode
from memctl.model.errors import InvalidRecord, MemctlError, TooLarge, from_os_error
from memctl.model.hints import see_help

_MARKDOWN = (".md", ".markdown", ".mdc", ".txt")
_JSON = (".json", ".jsonl", ".ndjson")
_LARGEST_JSON = 1 << 30


class Found(NamedTuple):
    file: Path
    name: str
    items: list[IncomingRecord]
    revisions: list[dict[str, Any]]  # and notes, of memctl's own export
    errors: list[tuple[str, MemctlError]]  # each with the name of what it cost
    known: bool = True


def read(top: Path, limits: Limits) -> Iterator[Found]:
    for file in _walk(top) if top.is_dir() else [top]:
        path = file.relative_to(top).as_posix() if top.is_dir() else file.name
        name = (f"{top.name}/{path}" if top.is_dir() else path).encode(errors="replace").decode()
        found = Found(file, name, [], [], [])
        try:
            yield _recognised(found, path, limits, named=file == top)
        except (MemctlError, OSError) as error:
            yield found._replace(
                errors=[(name, from_os_error(error) if isinstance(error, OSError) else error)]
            )


def _walk(top: Path) -> Iterator[Path]:
    for place, folders, names in os.walk(top):
        hidden = (name for name in folders if name[0] == "." or name == "node_modules")
        stores = (name for name in folders if locate.is_store(os.path.join(place, name)))
        folders[:] = sorted(set(folders) - {*hidden, *stores})
        yield from (Path(place, name) for name in sorted(names) if name[0] != ".")


def _recognised(found: Found, path: str, limits: Limits, *, named: bool) -> Found:
    file, suffix = found.file, found.file.suffix.lower()
    if not named and (file.is_symlink() or not file.is_file() or suffix not in _MARKDOWN + _JSON):
        return found._replace(known=False)
    is_markdown = suffix in _MARKDOWN
    text = _text(file, 8 * (limits.record_bytes + limits.header_bytes), not is_markdown)
    modified = datetime.fromtimestamp(min(max(file.stat().st_mtime, 0), 2**34), UTC)
    if is_markdown or (suffix not in _JSON and not text.lstrip().startswith(("{", "["))):
        path = (
            path
            if suffix == ".md"
            else f"{path.removesuffix(file.suffix) if is_markdown else path}.md"
        )
        return found._replace(items=[formats.markdown(found.name, path, text, modified, limits)])
    rows, bad = _objects(text)
    reader = next((read for row in rows[:20] for fits, read in formats.READERS if fits(row)), None)
    if reader is None:
        if named and text.strip() not in ("", "[]"):
            cause = _syntax_fault(text) if bad else "it is in no format that memctl knows"
            raise InvalidRecord(cause, see_help("import"))
        return found._replace(known=named)
    if rows[0].get("memctl", FORMAT) != FORMAT:
        raise InvalidRecord("it was exported in a newer format", "upgrade memctl")
    errors = [
        (f"{found.name} line {line}", InvalidRecord("it is not a JSON object")) for line in bad
    ]
    whole = Rows(found.name, rows, modified, partial(_beside, file))
    items, refused = _each(reader, whole, limits)
    revisions = [row for row in rows if "memctl" in row and row.get("type") in ("revision", "note")]
    return found._replace(items=items, revisions=revisions, errors=[*errors, *refused])


def _each(
    reader: Any, file: Rows, limits: Limits
) -> tuple[list[IncomingRecord], list[tuple[str, MemctlError]]]:
    """The reader's items. If it trips, the objects that it cannot read are found and left out."""
    faults = (MemctlError, KeyError, TypeError, ValueError, AttributeError, RecursionError)
    with suppress(*faults):
        return list(reader(file, limits)), []
    good, errors = [], []
    for number, row in enumerate(file.rows, 1):
        try:
            list(reader(file._replace(rows=[row], beside=list), limits))
            good.append(row)
        except faults as error:
            cause = (
                error
                if isinstance(error, MemctlError)
                else InvalidRecord(f"a field is missing or malformed: {error}")
            )
            errors.append((f"{file.name} object {number}", cause))
    try:
        return list(reader(file._replace(rows=good, beside=list), limits)), errors
    except faults as error:
        raise InvalidRecord(f"it cannot be read: {error}") from None


def _text(file: Path, most: int, may_be_json: bool) -> str:
    """JSON holds many records, so what starts like it may be larger than `most`."""
    with open(file, "rb") as stream:
        data = stream.read(most + 1)
        if may_be_json and data.lstrip(b"\0\t\n\r \xef\xbb\xbf\xfe\xff")[:1] in (b"{", b"["):
            most = _LARGEST_JSON
        pieces = [data]
        while pieces[-1] and max(file.stat().st_size, sum(map(len, pieces))) <= most:
            pieces.append(stream.read(1 << 24))
        if pieces[-1]:
            raise TooLarge("it is over record_bytes, or for JSON over 1 GiB", "split the file")
    return decode(b"".join(pieces))


def _objects(text: str) -> tuple[list[dict[str, Any]], list[int]]:
    """The objects of a JSON or JSON Lines text, and the numbers of the lines that hold none."""
    with suppress(ValueError, RecursionError):
        whole = json.loads(text)
        whole = whole.get("results", [whole]) if isinstance(whole, dict) else whole
        if isinstance(whole, list) and all(isinstance(row, dict) for row in whole):
            return whole, []
    rows, bad = [], []
    for number, line in enumerate(text.split("\n"), 1):
        row = None
        with suppress(ValueError, RecursionError):
            row = json.loads(line)
        if isinstance(row, dict):
            rows.append(row)
        elif line.strip():
            bad.append(number)
    return rows, bad


def _syntax_fault(text: str) -> str:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return f"line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}"
    except (ValueError, RecursionError):
        return "the JSON is nested too deep, or has too long a number"
    return "the JSON is not an object or a list of objects"


def _beside(file: Path) -> list[dict[str, Any]]:
    rows = []
    for other in sorted(file.parent.glob("*.json"))[:200]:
        with suppress(MemctlError, OSError):
            rows += (
                _objects(_text(other, 1 << 26, False))[0]
                if other != file and other.is_file()
                else []
            )
    return rows
