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
from typing import Protocol

from memctl.model.errors import MemctlError
from memctl.model.revision import DAMAGED, Revision, path_key
from memctl.storage.disk import READ_CAP

HISTORY = ".history"
_NAME = r"([0-9]{1,12})-([0-9a-f]{16})\.txt"
_WHOLE_NAME = rf"\{HISTORY}/\w+/(0|[1-9][0-9]*)/(?!0[0-9]){_NAME}"
_LARGEST_FILE = 2 * READ_CAP


class Tree(Protocol):
    """A scope's files, for reading: a `Folder` on disk, or a remote's branch in memory."""

    def content(self, name: str, most: int = READ_CAP) -> bytes | None:
        """Return a file's bytes, or None if it is missing. Raises TooLarge above `most`."""

    def names(self, name: str = "") -> list[str]:
        """Return the names in a folder, in no order. A missing folder has none."""


def folder_of(path: str) -> str:
    """Return the folder that holds the revisions of a record's path."""
    return f"{HISTORY}/{path_key(path)}"


def file_name(revision: Revision) -> str:
    return _file_in(f"{HISTORY}/{revision.place}", revision.number, revision.version)


def _file_in(folder: str, number: int, version: str) -> str:
    return f"{folder}/{number // 100}/{number}-{version}.txt"


def is_file_name(name: str) -> bool:
    """Tell whether `file_name` could have given this name."""
    if not name.startswith(HISTORY):
        return False
    found = re.fullmatch(_WHOLE_NAME, name)
    return found is not None and int(found[2]) // 100 == int(found[1])


def serialise(revision: Revision, text: str) -> bytes:
    first_line = json.dumps(revision.to_json(), ensure_ascii=False)
    return f"{first_line}\n{text}".encode(errors="surrogateescape")


def read_text(tree: Tree, revision: Revision) -> str | None:
    """Return the text in a revision's file, or None if the file is missing or damaged."""
    data = tree.content(file_name(revision), _LARGEST_FILE)
    if data is None or revision.op == DAMAGED:
        return None
    # Git may have turned the line ends into CRLF, or joined two files that differ in line 1.
    # So the text starts after the last line that begins as the first one does.
    data = b"\n" + data.replace(b"\r\n", b"\n")
    first_line = data[: data.find(b"\n", 1)]
    opening = first_line.partition(b', "number": ')[0]
    text = data.rpartition(opening)[2].partition(b"\n")[2]
    return text.decode(errors="surrogateescape")


def head(tree: Tree, path: str, wanted: str | None) -> Revision | None:
    """Return the newest revision. Among several of one number, prefer the digest `wanted`."""
    folder = folder_of(path)
    newest: list[Revision] = []
    for number, version in _newest_first(tree, folder):
        if newest and number != newest[0].number:
            break
        newest.append(_read(tree, folder, number, version, path))
    if not newest:
        return None
    return next((revision for revision in newest if revision.digest == wanted), newest[0])


def history(tree: Tree, path: str | None) -> Iterator[Revision]:
    """Yield the revisions of one path, or of each path in turn, newest first."""
    if path:
        yield from _revisions_in(tree, folder_of(path), path)
        return
    for key in places(tree):
        yield from _revisions_in(tree, f"{HISTORY}/{key}", "")


def places(tree: Tree) -> list[str]:
    """Return the folders in `.history`, without the copies that a syncing program has made."""
    return [name for name in tree.names(HISTORY) if name.isalnum()]


def at_place(tree: Tree, place: str) -> Iterator[Revision]:
    """Yield the revisions of the path that has this hash, newest first."""
    return _revisions_in(tree, f"{HISTORY}/{place}", "")


def one(tree: Tree, place: str, number: int, version: str) -> Revision:
    """Return a revision, or a stand-in if its file is missing or damaged."""
    return _read(tree, f"{HISTORY}/{place}", number, version, "")


def _revisions_in(tree: Tree, folder: str, path: str) -> Iterator[Revision]:
    """A damaged file cannot say its path, so it gets the given one, or that of a newer file."""
    for number, version in _newest_first(tree, folder):
        revision = _read(tree, folder, number, version, path)
        path = revision.path or path
        yield revision


def _newest_first(tree: Tree, folder: str) -> Iterator[tuple[int, str]]:
    """Yield the number and the version of each revision in a folder, from the files' names."""
    hundreds = [int(name) for name in tree.names(folder) if name.isascii() and name.isdigit()]
    for hundred in sorted(hundreds, reverse=True):
        matches = map(re.compile(_NAME).fullmatch, tree.names(f"{folder}/{hundred}"))
        yield from sorted(((int(match[1]), match[2]) for match in matches if match), reverse=True)


def _read(tree: Tree, folder: str, number: int, version: str, path: str) -> Revision:
    """Return the revision in a file, or a stand-in that keeps its place if the file is damaged."""
    name = _file_in(folder, number, version)
    with suppress(ValueError, RecursionError, MemctlError):
        data = tree.content(name, _LARGEST_FILE) or b""
        revision = Revision.from_json(json.loads(data.partition(b"\n")[0]))
        if file_name(revision) == name:
            return revision
    return Revision(path, version, number, op=DAMAGED, key=folder.rpartition("/")[2])
