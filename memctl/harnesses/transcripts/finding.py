"""Find transcripts on disk, and tell which project each belongs to."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from memctl import locate
from memctl.harnesses.transcripts.rows import Row

_HEAD_BYTES = 4 * 1024 * 1024  # a first prompt may hold a picture


def home_of(variable: str, usual: str) -> str:
    """Return a tool's own folder: the one that its variable names, or else the usual one."""
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or usual))


def files(folder: str, pattern: str) -> list[str]:
    import glob

    return sorted(glob.glob(os.path.join(glob.escape(folder), pattern), recursive=True))


def first_lines(path: str) -> Iterator[str]:
    """Yield the lines of a file's head. One that is unreadable, or no ordinary file, has none."""
    if not os.path.isfile(path):
        return
    room = _HEAD_BYTES
    with suppress(OSError), open(path, "rb") as file:
        while line := file.readline(room):
            room -= len(line)
            yield line.decode(errors="replace").removeprefix("\ufeff")


def first_rows(path: str) -> Iterator[Row]:
    for line in first_lines(path):
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            continue
        if isinstance(row, dict):
            yield row


def project_of(folder: str, projects: Sequence[str]) -> str | None:
    """Return the project that holds a working folder, unless another one lies between them."""
    if "\0" in folder or not os.path.isabs(folder):
        return None
    given = {_real(project): project for project in projects}
    try:
        real = _real(folder)
    except (OSError, ValueError):
        return None
    for place in locate.ancestors(real):
        if place in given:
            return given[place]
        if _is_a_project(place):
            return None
    return None


def _real(path: str) -> str:
    return os.path.normcase(os.path.realpath(path))


def _is_a_project(folder: str) -> bool:
    """It is one if it is a checkout, or has a store of its own."""
    if os.path.lexists(os.path.join(folder, ".git")):
        return True
    return any(locate.is_store(os.path.join(folder, name)) for name in locate.STORE_NAMES)
