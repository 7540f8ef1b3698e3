"""Find the record that each link of an imported record means.

Other tools link by title, permalink or file name, and an import may give a record another path.
The text stays as it is. The record's `links` say where such a link leads.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from memctl.exchange.transfer.incoming import IncomingRecord
from memctl.model import links, values
from memctl.model.document import Document
from memctl.model.errors import MemctlError
from memctl.model.links import MARKDOWN, TYPED, Reference, Resolver
from memctl.model.names import fold

_NAMING_KEYS = ("permalink", "title", "name", "aliases", "alias")


class Placed(NamedTuple):
    file: Path
    record: IncomingRecord
    path: str  # in the scope


class _Targets:
    """The paths of one import's records, by each thing that a link may name."""

    def __init__(self, placed: list[Placed]) -> None:
        self.by_file: dict[str, str] = {}
        self.by_wish: dict[str, str] = {}
        self.by_name: dict[str, str] = {}
        for file, record, path in placed:
            if record.opens_file or not record.key:
                self.by_file[fold(str(file))] = path
                self.by_wish.setdefault(_whole_path(record), path)
                self._add_names(path, [*_names_in(record.document), file.stem, file.name])
            elif not record.is_section:
                self.by_wish.setdefault(record.path, path)
                self._add_names(path, [record.key])
        self.wishes = Resolver(self.by_wish)

    def _add_names(self, path: str, names: list[str]) -> None:
        for name in names:
            self.by_name.setdefault(_name(name), path)


class LinkBinder:
    def __init__(
        self,
        placed: list[Placed],
        paths: Iterable[str],
        earlier: Callable[[set[str]], Iterable[tuple[str, Document]]],
    ) -> None:
        """`paths` are those of the scope after the import.

        `earlier` reads what other imports brought, apart from the paths that it is given.
        """
        self._placed, self._paths = placed, paths
        self._read_earlier = earlier

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self._paths)

    @cached_property
    def _targets(self) -> _Targets:
        return _Targets(self._placed)

    def bound(self, placed: Placed) -> Document:
        """Return the record's document, in which each link leads where it did in the source."""
        document = placed.record.document
        written = document.meta.get("links", {})
        typed = {
            relation: [self._typed_target(placed, Reference(TYPED, one, relation)) for one in paths]
            for relation, paths in written.items()
        }
        for reference in links.references(document.body, {}):
            if (targets := self._binding(placed, reference)) is not None:
                typed.setdefault(links.binding_key(reference), targets)
        if typed == written:
            return document
        try:
            return document.changed({"links": typed})
        except MemctlError:  # the header has no room for so many links
            return document

    def _typed_target(self, placed: Placed, reference: Reference) -> str:
        return next(iter(self._binding(placed, reference) or ()), reference.target)

    def _binding(self, placed: Placed, reference: Reference) -> list[str] | None:
        """Return the link's record, or no record for a file. None if the link needs no help."""
        path, exists = self._resolver.resolve(placed.path, reference) or (None, False)
        meant = self._meant_in_this_import(placed, reference)
        if meant is None and path and not exists:
            meant = self._earlier_names.get(_name(reference.target))
        if meant and meant != path:
            return [meant]
        is_dangling = path and not exists and reference.style == MARKDOWN
        if is_dangling and os.path.isfile(_file_meant(placed, reference)):
            return []
        return None

    def _meant_in_this_import(self, placed: Placed, reference: Reference) -> str | None:
        targets = self._targets
        if reference.target in targets.by_wish and reference.style == TYPED:
            return targets.by_wish[reference.target]
        is_to_a_file = reference.style == MARKDOWN
        if is_to_a_file and (path := targets.by_file.get(fold(_file_meant(placed, reference)))):
            return path
        wish, exists = targets.wishes.resolve(_whole_path(placed.record), reference) or ("", False)
        if exists:
            return targets.by_wish[wish]
        if is_to_a_file:
            return None
        return targets.by_name.get(_name(reference.target))

    @cached_property
    def _earlier_names(self) -> dict[str, str]:
        """This import's own records are left out, so a second run links as the first one did."""
        found: dict[str, str] = {}
        for path, document in self._read_earlier({one.path for one in self._placed}):
            for name in _names_in(document):
                found.setdefault(_name(name), path)
        return found


def _whole_path(record: IncomingRecord) -> str:
    """Return the path that a record asks for, or for a section the path of its file."""
    if record.is_section:
        return f"{record.path.rpartition('/')[0]}.md"
    return record.path


def _file_meant(placed: Placed, reference: Reference) -> str:
    return os.path.normpath(placed.file.parent / unquote(reference.target))


def _names_in(document: Document) -> Iterator[str]:
    """Yield the names that a note gives itself, in its header and as its first heading."""
    for key, item in document.items.items():
        if key.lower() not in _NAMING_KEYS or values.is_unset(item):
            continue
        names = item.value if isinstance(item.value, list) else [item.value]
        yield from (name for name in names if isinstance(name, str))
        if key.lower() == "permalink":  # it may start with the name of its project
            yield str(item.value).partition("/")[2]
    first_line = document.body.lstrip().partition("\n")[0]
    if first_line.startswith("# "):
        yield first_line[2:].strip()


def _name(written: str) -> str:
    name = fold(written).removeprefix("memory://").removesuffix(".md").strip("/")
    return name.replace(" ", "-").replace("_", "-")
