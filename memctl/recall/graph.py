"""Which records link to which."""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from typing import NamedTuple

from memctl.core.explain import missing
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.index import entries
from memctl.model.links import Reference, Resolver


class Link(NamedTuple):
    source: str
    target: str
    type: str  # wiki, markdown, or the relation of a typed link
    status: str  # the target's, or dangling
    depth: int = 1


class Graph:
    def __init__(self, scope: Scope, *, save: bool = True) -> None:
        def look(index: sqlite3.Connection) -> list[tuple[str, str, str | None]]:
            query = f"SELECT path, {entries.STATUS}, refs FROM records ORDER BY path"
            return index.execute(query, entries.moment(scope)).fetchall()

        rows = entries.ask(scope, look, save=save)
        self.statuses = {path: status for path, status, _ in rows}
        self.references = {
            path: [Reference(*one) for one in json.loads(refs)] for path, _, refs in rows if refs
        }
        self.resolver = Resolver(self.statuses)

    def links(self, also_from: str | None = None) -> list[Link]:
        """Those of all active records."""
        found = []
        for source, references in self.references.items():
            for reference in (
                references if self.statuses[source] == "active" or source == also_from else ()
            ):
                if resolved := self.resolver.resolve(source, reference):
                    status = self.statuses[resolved[0]] if resolved[1] else "dangling"
                    found.append(Link(source, resolved[0], reference.type, status))
        return list(dict.fromkeys(found))


def links(scope: Scope, path: str, incoming: bool, transitive: bool) -> list[Link]:
    """Breadth first, so each link has its shortest distance, and a cycle is walked once."""
    path, graph = scope.clean(path), Graph(scope)
    onward = defaultdict(list)
    for link in graph.links(also_from=path):
        onward[link.target if incoming else link.source].append(link)
    if path not in graph.statuses and not onward[path]:
        raise missing(State.load(scope, path))
    found: list[Link] = []
    depths, frontier = {path: 0}, [path]
    for node in frontier:
        for link in onward[node]:
            found.append(link._replace(depth=depths[node] + 1))
            if transitive and (other := link.source if incoming else link.target) not in depths:
                depths[other] = depths[node] + 1
                frontier.append(other)
    return found
