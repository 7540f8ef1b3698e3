"""`_index/manifest.json`: every active record of a folder's store, for other programs to read."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from contextlib import suppress

from memctl.core.scope import Caller, Scope, every_scope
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
    rows: list[dict[str, object]] = []
    for scope in every_scope(caller):
        records = listed.get(scope.key)
        if records is None:
            records = _records_of(scope)
        rows += map(_row_of, filter(_is_listed, records))
    with suppress(MemctlError, OSError):  # a read-only store can still be listed
        _write_if_changed(caller.storage.derived, rows)


def _records_of(scope: Scope) -> list[Record]:
    try:
        return [entry.record for entry in Index(scope).entries()]
    except (MemctlError, OSError):
        return []  # the scope may be another user's, of whose trouble this one must not learn


def _is_listed(record: Record) -> bool:
    return record.status == "active" and record.kind != OFFLOAD


def _row_of(record: Record) -> dict[str, object]:
    owner_kind, owner = record.owner
    return {owner_kind: owner} | {field: getattr(record, field) for field in _FIELDS}


def _write_if_changed(folder: Folder, rows: list[dict[str, object]]) -> None:
    """The file starts with the time of its last change, which is left out of the comparison."""
    ending = f'"records": {json.dumps(rows, ensure_ascii=False)}}}\n'.encode()
    old = folder.read(NAME, 2**40)
    if old and old[0].partition(b", ")[2] == ending:
        return
    folder.make()
    discard(folder, f"{NAME}.")  # temporary files, left by a process that was killed
    start = f'{{"updated": "{times.iso(times.now())}", '.encode()
    folder.replace(NAME, start + ending, durable=False)


def discard(folder: Folder, prefix: str = NAME) -> None:
    """Remove the manifest and its temporary files."""
    for name in folder.names():
        if name.startswith(prefix):
            folder.remove(name)
