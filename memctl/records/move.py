"""Move a record, and in the same step mend the links that the move would break."""

from __future__ import annotations

from collections.abc import Sequence

from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.core.tokens import existing, readable
from memctl.core.write import Change, Plan, write
from memctl.index import overview
from memctl.index.index import Index
from memctl.model import links
from memctl.model.document import Document
from memctl.model.errors import VersionMismatch
from memctl.model.hints import Command, Message
from memctl.model.links import Reference, Resolver
from memctl.model.options import Audit
from memctl.model.record import Record


def move(scope: Scope, path: str, to: str, if_version: str, options: Audit) -> Record:
    to += scope.clean(path).rpartition("/")[2] if to.endswith("/") else ""
    return move_all(scope, [(path, to, if_version)], options)[0]


def move_all(scope: Scope, moves: Sequence[tuple[str, str, str]], options: Audit) -> list[Record]:
    """Each move is a path, its new path, and its version."""
    moves = [(scope.clean(path), scope.clean(to), token) for path, to, token in moves]

    def plan() -> Plan:
        states = [(existing(scope, path, token), to) for path, to, token in moves]
        return plan_of_moves(scope, [(state, readable(state), to) for state, to in states])

    written = write(scope, plan, options)
    if mended := [record.path for record in written[2 * len(moves) :]]:
        scope.caller.warn(f"links were mended in {', '.join(mended)}")
    return written


def plan_of_moves(scope: Scope, moves: Sequence[tuple[State, Document, str]]) -> Plan:
    """Each move is a record's state, the text with which it arrives, and its new path."""
    renamed = {source.path: to for source, _, to in moves}
    mender = Mender(scope, renamed, [document for _, document, _ in moves])
    changes = []
    for source, document, to in moves:
        target = State.load(scope, to)
        if target.is_live:
            hint = Message("choose another path, or see it with ", Command("read", to))
            raise VersionMismatch(f"{to} exists already", hint)
        arrived = mender.mended(source.path, document)
        changes.append(Change(target, arrived, "move", source.path, source.identity, always=True))
        changes.append(Change(source, None, "move", to))
    return Plan([*changes, *mender.relinks(scope)])


def _typed_references(document: Document) -> list[Reference]:
    """Return all that is under `links`, also where it only binds a link in the body."""
    typed = document.meta.get("links", {})
    return [Reference(links.TYPED, path, key) for key, paths in typed.items() for path in paths]


class Mender:
    """Keeps every link on the record that it meant before the move.

    A link can only mean a file of the name that it spells. So the links that can break are those
    in a record that moves, and those that spell its old name or its new one.
    """

    def __init__(self, scope: Scope, renamed: dict[str, str], moving: Sequence[Document]) -> None:
        self.renamed = renamed
        names = set(map(links.name_of, [*renamed, *renamed.values()]))
        with Index(scope) as index:
            self.references = overview.references_to(index, names)
            every_path = overview.all_paths(index)
        for document in moving:
            own = links.references(document.body, document.meta.get("links", {}))
            names.update(map(links.name_meant_by, [*own, *_typed_references(document)]))
        paths = [path for path in every_path if links.name_of(path) in names]
        self.before = Resolver(paths)
        self.after = Resolver(renamed.get(path, path) for path in paths)

    def affected(self) -> set[str]:
        found = self.references.items()
        return {path for path, references in found if any(self.target(path, r) for r in references)}

    def relinks(self, scope: Scope) -> list[Change]:
        """Return the changes of the other records whose links have to follow."""
        changes = []
        for path in sorted(self.affected() - {*self.renamed, *self.renamed.values()}):
            state = State.load(scope, path)
            if state.is_live and state.document and state.record.body is not None:
                changes.append(Change(state, self.mended(path, state.document), "relink"))
        return changes

    def target(self, source: str, reference: Reference) -> str | None:
        """The link's new spelling, if it needs one."""
        meant, exists = self.before.resolve(source, reference) or ("", False)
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

        def target_in_body(reference: Reference) -> str | None:
            if links.with_binding(reference, typed).bound:  # it is mended under `links`
                return None
            return self.target(path, reference)

        body = links.retargeted(document.body, target_in_body)
        return document.changed({"links": typed} if typed else {}, body)
