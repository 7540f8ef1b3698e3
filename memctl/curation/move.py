"""Move a record, and in the same step mend the links that the move would break."""

from __future__ import annotations

from memctl.core.records import existing, readable
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.write import Change, Plan, write
from memctl.errors import VersionMismatch, shell_word
from memctl.model import links
from memctl.model.document import Document
from memctl.model.links import Reference, Resolver
from memctl.model.options import Audit
from memctl.model.record import Record
from memctl.recall.graph import Graph


def move(scope: Scope, path: str, to: str, if_version: str, options: Audit) -> Record:
    path = scope.clean(path)
    to = scope.clean(to + path.rpartition("/")[2] if to.endswith("/") else to)

    def plan() -> Plan:
        source, target = existing(scope, path, if_version), State.load(scope, to)
        if target.is_live:
            hint = f"choose another path, or see what is there with `memctl read {shell_word(to)}`"
            raise VersionMismatch(f"{to} exists already", hint)
        mender = _Mender(Graph(scope), path, to)
        arrived = mender.mended(path, readable(source))
        changes = [
            Change(target, arrived, "move", path, source.identity, always=True),
            Change(source, None, "move", to),
        ]
        for state in (State.load(scope, other) for other in mender.affected() - {path, to}):
            if state.is_live and state.document and state.record.body is not None:
                changes.append(Change(state, mender.mended(state.path, state.document), "relink"))
        return Plan(changes)

    return write(scope, plan, options)[0]


class _Mender:
    """Keeps every link on the record that it meant before the move."""

    def __init__(self, graph: Graph, old: str, new: str) -> None:
        self.graph, self.renamed = graph, {old: new}
        self.after = Resolver(self.renamed.get(path, path) for path in graph.statuses)

    def affected(self) -> set[str]:
        found = self.graph.references.items()
        return {path for path, references in found if any(self.target(path, r) for r in references)}

    def target(self, source: str, reference: Reference) -> str | None:
        """The link's new spelling, if it needs one."""
        meant, exists = self.graph.resolver.resolve(source, reference) or ("", False)
        source, meant = self.renamed.get(source, source), self.renamed.get(meant, meant)
        if not exists or self.after.resolve(source, reference) == (meant, True):
            return None
        return links.spelled(source, reference, meant)

    def mended(self, path: str, document: Document) -> Document:
        typed = {
            relation: [
                self.target(path, Reference(links.TYPED, one, relation)) or one for one in paths
            ]
            for relation, paths in document.meta.get("links", {}).items()
        }
        body = links.retargeted(document.body, lambda reference: self.target(path, reference))
        return document.changed({"links": typed} if typed else {}, body)
