"""The merge driver that git runs for a record which both branches have changed."""

from __future__ import annotations

import os
import re

from memctl.exchange.team.joining import joined
from memctl.model import encoding
from memctl.model.errors import MemctlError
from memctl.storage.disk import Folder
from memctl.storage.files import driver, revisions


def merge_files(base: str, ours: str, theirs: str, path: str) -> int:
    """Leave the merged text in the file `ours`, and return the exit status.

    On a clash that file stays as it is, so that git can put both sides between its markers.
    `path` is that of the record, from the top of the checkout.
    """
    contents = [_content(name) for name in (base, ours, theirs)]
    try:
        old, mine, other = map(encoding.decode, contents)
        text = joined(old, mine, other, not old and _began_by_appending(path))
    except MemctlError:
        return driver.CLASH
    folder, name = os.path.split(os.path.abspath(ours))
    Folder(folder).replace(name, encoding.encode(text, like=contents[1]), durable=False)
    return 0


def _content(name: str) -> bytes:
    with open(name, "rb") as file:
        return file.read()


def _began_by_appending(path: str) -> bool:
    """Only our side's history is in the checkout while git merges."""
    found = re.fullmatch(r"((?:.*?/)??shared/[^/]+)/(.+)", path)
    if found is None:
        return False
    ops = {revision.op for revision in revisions.history(Folder(found[1]), found[2])}
    return bool(ops) and ops <= {"append", "log"}
