"""Tie a record to the content of project files, and tell when that has changed."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property

from memctl import locate
from memctl.core.scope import Caller
from memctl.model.errors import InvalidPath, NotFound
from memctl.model.hints import Help, Message
from memctl.model.record import Record

_LARGEST = 32 * 1024 * 1024


class Project:
    """The files that records may cite. Lives for one operation, as it remembers their hashes."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self._hashes: dict[str, list[str]] = {}

    @cached_property
    def tops(self) -> list[str]:
        """The folder that holds the store, as this worktree has it, then the working checkout."""
        here, folder = os.path.realpath("."), self.caller.storage.folder
        checkout = locate.checkout_of(here) or here
        if folder is None or self.caller.personal:
            return [checkout]
        beside, main = os.path.realpath(os.path.dirname(folder)), locate.in_main_checkout(checkout)
        if main != checkout and main in locate.ancestors(beside):
            beside = os.path.normpath(os.path.join(checkout, os.path.relpath(beside, main)))
        return list(dict.fromkeys([beside, checkout]))

    def cite(self, files: Iterable[str]) -> dict[str, str]:
        """The hash of each file, by its path in the project."""
        found = {}
        for file in files:
            real = os.path.realpath(file)
            if not os.path.lexists(file):
                real = os.path.realpath(os.path.join(self.tops[0], file))
            top = next((top for top in self.tops if top in locate.ancestors(real)), None)
            hint = Message("name a file of the project; see ", Help("put"))
            if top is None:
                raise InvalidPath(f"the cited file {file} is outside the project", hint)
            name = os.path.relpath(real, top).replace(os.sep, "/")
            if not (hashed := _hash(top, name)):
                raise NotFound(f"the cited file {file} is not a readable file under 32 MiB", hint)
            found[name] = hashed
        return found

    def renewed(self, cites: Mapping[str, str]) -> dict[str, str]:
        """`cites` with today's hashes, less the files that are gone."""
        for name in cites:
            if not self._present(name):
                self.caller.warn(f"{name} is gone, so the record no longer cites it")
        return {name: hashes[0] for name in cites if (hashes := self._present(name))}

    def changed(self, record: Record) -> list[str]:
        cites = (record.cites or {}).items()
        return [name for name, hashed in cites if hashed not in self._present(name)[:1]]

    def marked(self, record: Record) -> Record:
        return record._replace(stale=True) if record.cites and self.changed(record) else record

    def _present(self, name: str) -> list[str]:
        if name not in self._hashes:
            self._hashes[name] = [hashed for top in self.tops if (hashed := _hash(top, name))]
        return self._hashes[name]


def _hash(top: str, name: str) -> str | None:
    """None unless `name` is a file inside `top`: a record from a clone may name anything."""
    import hashlib

    try:
        path = os.path.realpath(os.path.join(top, name))
        if (
            top in locate.ancestors(path)
            and os.path.isfile(path)
            and os.path.getsize(path) <= _LARGEST
        ):
            with open(path, "rb") as file:
                return hashlib.sha256(file.read().replace(b"\r\n", b"\n")).hexdigest()[:20]
    except (OSError, ValueError):
        pass
    return None
