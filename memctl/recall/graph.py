"""Which records link to which."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from typing import NamedTuple

from memctl.core.cites import Project
from memctl.core.explain import missing
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.index.index import Index, Linking
from memctl.model.links import MARKDOWN, TYPED, Reference, Resolver, name_meant_by, name_of


class Link(NamedTuple):
    source: str
    target: str
    type: str  # wiki, markdown, or the relation of a typed link
    status: str  # the target's, or dangling
    depth: int = 1


class Neighbour(NamedTuple):
    """The record at the other end of a link."""

    path: str
    status: str  # or dangling
    reference: Reference

    @property
    def meaning(self) -> tuple[str, str]:
        """Equal for two links that differ only in how they are spelled."""
        if self.reference.style == TYPED:
            return self.path, self.reference.type
        return self.path, ""


class Graph:
    """The links between the records of one scope."""

    def __init__(self, scope: Scope, *, linking: Linking | None = None) -> None:
        """Without `linking`, the index is asked."""
        self.statuses, self.references = linking or Index(scope).linking()
        self.resolver = Resolver(self.statuses)
        self._project = Project(scope.caller)

    def links(self, also_from: str | None = None) -> list[Link]:
        """Return the links of all active records, and of the record at `also_from`."""
        found = []
        for source, references in self.references.items():
            if self.statuses[source] == "active" or source == also_from:
                found += [self._link(source, reference) for reference in references]
        return list(dict.fromkeys(filter(None, found)))

    def _link(self, source: str, reference: Reference) -> Link | None:
        resolved = self.resolver.resolve(source, reference)
        if resolved is None:
            return None
        target, exists = resolved
        if exists:
            return Link(source, target, reference.type, self.statuses[target])
        if self._is_project_file(reference, target):
            return None
        return Link(source, target, reference.type, "dangling")

    def _is_project_file(self, reference: Reference, target: str) -> bool:
        """Tell whether a link that leads to no record names a file of the project."""
        if reference.style == TYPED or reference.bound:
            return False
        names = [reference.target]
        if reference.style == MARKDOWN:
            from urllib.parse import unquote

            names = [unquote(reference.target), target]
        from_top = [re.sub(r"^(\.{0,2}/)+", "", os.path.normpath(name)) for name in names]
        return any(
            os.path.isfile(os.path.join(top, name))
            for top in self._project.tops
            for name in from_top
        )


def links(scope: Scope, path: str, incoming: bool, transitive: bool) -> list[Link]:
    """Return the links from a record, or to it. With `transitive`, follow them to their ends."""
    path = scope.clean(path)
    graph = Graph(scope)
    steps: dict[str, list[tuple[Link, str]]] = defaultdict(list)
    for link in graph.links(also_from=path):
        if incoming:
            steps[link.target].append((link, link.source))
        else:
            steps[link.source].append((link, link.target))
    if path not in graph.statuses and not steps[path]:
        raise missing(State.load(scope, path))
    if not transitive:
        return [link for link, _ in steps[path]]
    return _walk(path, steps)


def _walk(start: str, steps: dict[str, list[tuple[Link, str]]]) -> list[Link]:
    """Go breadth first, so that each link gets its shortest distance and a cycle is walked once.

    `steps` has the links to follow from each path, each with the path at its other end.
    """
    found = []
    depths = {start: 0}
    queue = [start]
    for path in queue:
        depth = depths[path] + 1
        for link, other_end in steps[path]:
            found.append(link._replace(depth=depth))
            if other_end not in depths:
                depths[other_end] = depth
                queue.append(other_end)
    return found


def neighbours(
    index: Index, path: str, references: list[Reference]
) -> tuple[list[Neighbour], list[Neighbour]]:
    """Return where the references at `path` lead, and the active records that link to it."""
    linking = index.linking_around(path)
    statuses = linking.statuses
    if set(references) - set(linking.references.get(path, ())):  # those of an earlier text
        statuses = index.linking().statuses
    names = {name_of(path), *map(name_meant_by, references)}
    resolver = Resolver(one for one in statuses if name_of(one) in names)
    outgoing = []
    for reference in references:
        if resolved := resolver.resolve(path, reference):
            outgoing.append(
                Neighbour(resolved[0], statuses.get(resolved[0], "dangling"), reference)
            )
    return outgoing, _incoming(path, linking, resolver)


def _incoming(path: str, linking: Linking, resolver: Resolver) -> list[Neighbour]:
    found = {}
    for source, references in linking.references.items():
        for reference in references:
            is_meant = resolver.resolve(source, reference) in ((path, True), (path, False))
            if is_meant and linking.statuses[source] == "active":
                found[source, reference.type] = Neighbour(source, "active", reference)
    return list(found.values())
