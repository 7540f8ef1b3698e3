"""Tie a record to the content of project files or of parts of them, and tell when that changes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from memctl import locate
from memctl.core.scope import Caller
from memctl.model.citations import cited_file, line_range
from memctl.model.errors import InvalidPath, NotFound
from memctl.model.hints import Flag, Help, Message
from memctl.model.record import Record

if TYPE_CHECKING:
    from memctl.model.parts import CitedFile

_LARGEST = 32 * 1024 * 1024
_LARGEST_WITH_PARTS = 2 * 1024 * 1024
_NAME_A_FILE = Message("name a file of the project; see ", Help("put"))


class Project:
    """The files that records may cite. Lives for one operation, as it remembers their hashes."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self._hashes: dict[str, str | None] = {}
        self._sources: dict[str, CitedFile | None] = {}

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

    def cite(self, citations: Iterable[str]) -> dict[str, str]:
        """The fingerprint of each file or part, by its key."""
        found: dict[str, str] = {}
        for citation in citations:
            file, place = self._split(citation)
            top, name = self._locate(file)
            data = _content(top, name)
            if data is None:
                message = f"the cited file {file} is not a readable file under 32 MiB"
                raise NotFound(message, _NAME_A_FILE)
            if place:
                found |= _cite_part(name, data, place)
            else:
                found[name] = _hash(data)
        return found

    def renewed(self, cites: Mapping[str, str]) -> dict[str, str]:
        """`cites` with today's fingerprints and places, less what is gone."""
        found: dict[str, str] = {}
        for key, fingerprint in cites.items():
            if present := self._present(key, fingerprint):
                found |= present
            else:
                self.caller.warn(f"{key} is gone, so the record no longer cites it")
        return found

    def changed(self, record: Record) -> list[str]:
        """The keys of the citations that have changed or are gone."""
        cites = (record.cites or {}).items()
        return [key for key, fingerprint in cites if not self._unchanged_at(key, fingerprint)]

    def marked(self, record: Record) -> Record:
        """The record, marked if it is stale. Cited lines that have moved get their new numbers."""
        if not record.cites:
            return record
        cites = {}
        for key, fingerprint in record.cites.items():
            present_key = self._unchanged_at(key, fingerprint)
            if present_key is None:
                record = record._replace(stale=True)
            cites[present_key or key] = fingerprint
        return record._replace(cites=cites)

    def has(self, name: str) -> bool:
        """Tell whether the project has a file or a folder of that name."""
        return any(os.path.exists(os.path.join(top, name)) for top in self.tops)

    def lines_at(self, key: str, fingerprint: str) -> list[str]:
        """Return the present lines of a cited part. A whole file has none to single out."""
        from memctl.model import symbols

        file = cited_file(key, fingerprint)
        if file == key or (source := self._source(file)) is None:
            return []
        place = key[len(file) + 1 :]
        if numbers := line_range(place):
            return source.lines[numbers[0] - 1 : numbers[1]]
        return [line for text in symbols.texts_of(place, file, source.lines) for line in text]

    def _split(self, citation: str) -> tuple[str, str]:
        """Return the file and the place in it. A file that has the whole text as its name wins."""
        if self._exists(citation):
            return citation, ""
        file, _, numbers = citation.rpartition(":")
        if line_range(numbers) and self._exists(file):
            return file, f":{numbers}"
        for at, char in enumerate(citation):
            if char == "#" and self._exists(citation[:at]):
                return citation[:at], citation[at:]
        return citation, ""

    def _exists(self, file: str) -> bool:
        return os.path.isfile(file) or os.path.isfile(os.path.join(self.tops[0], file))

    def _locate(self, file: str) -> tuple[str, str]:
        """Return the top that a file is under, and its path from there."""
        real = os.path.realpath(file)
        if not os.path.lexists(file):
            real = os.path.realpath(os.path.join(self.tops[0], file))
        top = next((top for top in self.tops if top in locate.ancestors(real)), None)
        if top is None:
            raise InvalidPath(f"the cited file {file} is outside the project", _NAME_A_FILE)
        return top, os.path.relpath(real, top).replace(os.sep, "/")

    def _unchanged_at(self, key: str, fingerprint: str) -> str | None:
        """Return the key under which the cited text is now, or None if it is not the same."""
        file = cited_file(key, fingerprint)
        if file == key:
            return key if self._whole(key) == fingerprint else None
        source, place = self._source(file), key[len(file) :]
        if source is None:
            return None
        if source.has_in_place(place, fingerprint):
            return key
        found = source.find(place, fingerprint)
        if found and found.is_same:
            return file + found.place
        return None

    def _present(self, key: str, fingerprint: str) -> dict[str, str]:
        """Return the citation as it would be made now. That is empty if its subject is gone."""
        file = cited_file(key, fingerprint)
        is_whole = file == key or not fingerprint  # one that is written by hand may be either
        if is_whole and (hashed := self._whole(key)):
            return {key: hashed}
        if file == key:
            return {}
        source = self._source(file)
        if source and (found := source.find(key[len(file) :], fingerprint)):
            return {file + found.place: found.fingerprint}
        return {}

    def _whole(self, name: str) -> str | None:
        if name not in self._hashes:
            data = self._read(name, _LARGEST)
            self._hashes[name] = None if data is None else _hash(data)
        return self._hashes[name]

    def _source(self, name: str) -> CitedFile | None:
        from memctl.model.parts import CitedFile

        if name not in self._sources:
            data = self._read(name, _LARGEST_WITH_PARTS)
            self._sources[name] = None if data is None else CitedFile(name, data)
        return self._sources[name]

    def _read(self, name: str, most: int) -> bytes | None:
        for top in self.tops:
            if (data := _content(top, name, most)) is not None:
                return data
        return None


def _cite_part(name: str, data: bytes, place: str) -> dict[str, str]:
    from memctl.model import symbols
    from memctl.model.parts import CitedFile

    whole = Flag("cites", name)
    if len(data) > _LARGEST_WITH_PARTS:
        message = f"{name} is over 2 MiB, too large to cite a part of"
        raise NotFound(message, Message("cite the whole file with ", whole))
    source = CitedFile(name, data)
    if place.startswith("#"):
        place = f"#{symbols.spelling(place)}"
    if found := source.find(place):
        return {name + found.place: found.fingerprint}
    if place.startswith("#"):
        lines = Flag("cites", f"{name}:FROM-TO")
        hint = Message("check the spelling, or cite its lines with ", lines)
        raise NotFound(f"{name} has no definition or heading named '{place[1:]}'", hint)
    hint = Message(f"name lines from 1 to {len(source.lines)}, or the whole file with ", whole)
    raise NotFound(f"{name} has no text at line {place[1:]}", hint)


def _content(top: str, name: str, most: int = _LARGEST) -> bytes | None:
    """None unless `name` is a file inside `top`: a record from a clone may name anything."""
    try:
        path = os.path.realpath(os.path.join(top, name))
        if top in locate.ancestors(path) and os.path.isfile(path) and os.path.getsize(path) <= most:
            with open(path, "rb") as file:
                return file.read().replace(b"\r\n", b"\n")
    except (OSError, ValueError):
        pass
    return None


def _hash(data: bytes) -> str:
    import hashlib

    return hashlib.sha256(data).hexdigest()[:20]
