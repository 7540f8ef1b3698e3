"""`_index/manifest.json`: every active record of a folder's store, for other programs to read."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import suppress

from memctl.core.scope import Caller, every_scope
from memctl.index.index import Index
from memctl.model import times
from memctl.model.errors import MemctlError
from memctl.model.record import OFFLOAD, Record
from memctl.storage.disk import Folder

NAME = "manifest.json"
_FIELDS = ("path", "version", "kind", "provenance", "size", "updated", "summary")


def refresh(caller: Caller, listed: Mapping[str, list[Record]]) -> None:
    """Rewrite the file if it is out of date. `listed` has the scopes that were just read."""
    if not os.path.isdir(caller.storage.folder or ""):
        return
    rows = []
    for scope in every_scope(caller):
        records = listed.get(scope.key)
        if records is None:
            try:
                records = [entry.record for entry in Index(scope).entries()]
            except (MemctlError, OSError):
                continue  # another caller's trouble, which this one must not learn of
        rows += [
            dict([record.owner, *((key, getattr(record, key)) for key in _FIELDS)])
            for record in records
            if record.status == "active" and record.kind != OFFLOAD
        ]
    ending = f'"records": {json.dumps(rows, ensure_ascii=False)}}}\n'.encode()
    folder = caller.storage.derived
    with suppress(MemctlError, OSError):  # a read-only store can still be listed
        old = folder.read(NAME, 2**40)
        if not old or old[0].partition(b", ")[2] != ending:
            folder.make()
            discard(folder, f"{NAME}.")  # left by a process that was killed
            start = f'{{"updated": "{times.iso(times.now())}", '.encode()
            folder.replace(NAME, start + ending, durable=False)


def discard(folder: Folder, prefix: str = NAME) -> None:
    for name in folder.names():
        if name.startswith(prefix):
            folder.remove(name)
