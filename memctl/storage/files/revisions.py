"""A scope's `.history/`: one immutable file for each revision.

    .history/<hash of the path>/<number // 100>/<number>-<version>.txt

The first line is the revision as JSON, and the rest is its text. Two short folder listings
find the newest one, so there is no pointer that could go stale or need merging.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from memctl.model.errors import MemctlError
from memctl.model.revision import DAMAGED, Revision, path_key
from memctl.storage.disk import READ_CAP, Folder

HISTORY = ".history"
_NAME = re.compile(r"([0-9]{1,12})-([0-9a-f]{16})\.txt")


def file_name(revision: Revision) -> str:
    number = revision.number
    return f"{HISTORY}/{revision.place}/{number // 100}/{number}-{revision.version}.txt"


def is_file_name(name: str) -> bool:
    found = re.fullmatch(rf"\{HISTORY}/[^/]+/(0|[1-9][0-9]*)/(?!0[0-9]){_NAME.pattern}", name)
    return found is not None and int(found[2]) // 100 == int(found[1])


def serialise(revision: Revision, text: str) -> bytes:
    head = json.dumps(revision.to_json(), ensure_ascii=False)
    return f"{head}\n{text}".encode(errors="surrogateescape")


def read_text(folder: Folder, revision: Revision) -> str | None:
    found = folder.read(file_name(revision), 2 * READ_CAP)
    if found is None or revision.op == DAMAGED:
        return None
    # Git may have turned the line ends into CRLF, or joined two files that differ in line 1.
    data = b"\n" + found[0].replace(b"\r\n", b"\n")
    opening = data[: data.find(b"\n", 1)].partition(b', "number": ')[0]
    text = data.rpartition(opening)[2].partition(b"\n")[2]
    return text.decode(errors="surrogateescape")


def head(folder: Folder, path: str, wanted: str | None) -> Revision | None:
    names = _names(folder, place := home(path))
    if (newest := next(names, None)) is None:
        return None
    rivals = [_read(folder, place, *newest, path)]
    for number, version in names:
        if number != newest[0]:
            break
        rivals.append(_read(folder, place, number, version, path))
    return next((rival for rival in rivals if rival.digest == wanted), rivals[0])


def history(folder: Folder, path: str | None) -> Iterator[Revision]:
    places = [home(path)] if path else [f"{HISTORY}/{key}" for key in folder.names(HISTORY)]
    for place in places:
        known = path or ""
        for number, version in _names(folder, place):
            revision = _read(folder, place, number, version, known)
            known = revision.path or known
            yield revision


def home(path: str) -> str:
    return f"{HISTORY}/{path_key(path)}"


def _names(folder: Folder, home: str) -> Iterator[tuple[int, str]]:
    buckets = [int(name) for name in folder.names(home) if name.isascii() and name.isdigit()]
    for bucket in sorted(buckets, reverse=True):
        matches = map(_NAME.fullmatch, folder.names(f"{home}/{bucket}"))
        yield from sorted(((int(m[1]), m[2]) for m in matches if m), reverse=True)


def _read(folder: Folder, home: str, number: int, version: str, path: str) -> Revision:
    """The revision in a file, or a stand-in that keeps its place if the file is damaged."""
    name = f"{home}/{number // 100}/{number}-{version}.txt"
    with suppress(ValueError, RecursionError, MemctlError):
        found = folder.read(name, 2 * READ_CAP)
        revision = Revision.from_json(json.loads(found[0].partition(b"\n")[0] if found else b""))
        if file_name(revision) == name:
            return revision
    return Revision(path, version, number, op=DAMAGED, key=home.rpartition("/")[2])
