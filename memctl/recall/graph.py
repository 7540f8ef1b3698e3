"""Which records link to which."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from memctl.core.explain import missing
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.index.index import Index
from memctl.model.links import Reference, Resolver


class Link(NamedTuple):
    source: str
    target: str
    type: str  # wiki, markdown, or the relation of a typed link
    status: str  # the target's, or dangling
    depth: int = 1


class Graph:
    """The links between the records of one scope."""

    def __init__(self, scope: Scope, *, save: bool = True) -> None:
        self.statuses, self.references = Index(scope, save=save).linking()
        self.resolver = Resolver(self.statuses)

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
        if not exists:
            return Link(source, target, reference.type, "dangling")
        return Link(source, target, reference.type, self.statuses[target])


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
