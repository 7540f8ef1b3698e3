"""What changed between two revisions, and which revision each line came from."""

from __future__ import annotations

from difflib import unified_diff
from typing import Any, NamedTuple

from memctl import guards
from memctl.core.explain import missing, trouble
from memctl.core.past import Pasts
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.history.log import LogEntry, entry
from memctl.model.document import line_provenance
from memctl.model.errors import InvalidRecord
from memctl.model.hints import Command, Message
from memctl.model.merge import opcodes
from memctl.model.revision import Revision


class Diff(NamedTuple):
    path: str
    old: str | None  # versions
    new: str
    text: str  # unified; without the stamps that every write renews


class Origin(NamedTuple):
    line: int
    text: str
    provenance: str
    revision: LogEntry

    def to_json(self) -> dict[str, Any]:
        own = {"line": self.line, "text": self.text, "provenance": self.provenance}
        return own | self.revision.to_json()


def diff(scope: Scope, path: str, old: str | None, new: str | None) -> Diff:
    """From `old` to `new`. By default `new` is the present, and `old` is what came before `new`."""
    path = scope.clean(path)

    def look() -> Diff:
        pasts = Pasts(scope)
        if not (chain := _chain(pasts, path)):
            raise missing(pasts.at(path).now)
        after = pasts.find(path, new) if new else chain[0]
        earlier = [revision for revision in chain if revision.step < after.step]
        if after.merges:  # of a sync's two parents, one that it differs from
            parents = (r for r in earlier if r.version in (after.parent, after.merges))
            earlier = [
                r for r in parents if _shown(pasts.state(r)) != _shown(pasts.state(after))
            ] or earlier
        before = pasts.find(path, old) if old else next(iter(earlier), None)
        names = [
            f"{r.path}@{r.version}" if r and r.digest else "/dev/null" for r in (before, after)
        ]
        sides = [_shown(pasts.state(r)) if r else [] for r in (before, after)]
        text = "\n".join(unified_diff(sides[0], sides[1], names[0], names[1], lineterm=""))
        if not text and before and before.path != after.path:
            text = f"--- {names[0]}\n+++ {names[1]}"
        return Diff(path, before.version if before else None, after.version, text)

    return scope.storage.view(look)


def blame(scope: Scope, path: str) -> list[Origin]:
    path = scope.clean(path)

    def look() -> list[Origin]:
        pasts = Pasts(scope)
        now = pasts.at(path).now
        if not now.is_live:
            raise missing(now)
        if now.record.body is None:
            hint = Message("see ", Command("log", path))
            raise InvalidRecord(trouble(now.record) or f"{path} cannot be served", hint)
        lines: list[str] = []
        origins: list[tuple[Revision, str]] = []  # with the record's provenance at the time
        earlier: dict[str | None, tuple[list[str], list[tuple[Revision, str]]]] = {}
        chain, provenance = _chain(pasts, path), ""
        restored = {revision.restores for revision in chain}
        for revision in reversed(chain):
            state = pasts.state(revision)
            if state.file and not state.document:
                continue  # a broken header hides the body for one revision
            later = state.document.body.split("\n") if state.document else []
            before = provenance
            provenance = state.document.meta.get("provenance", "stated") if state.document else ""
            if revision.restores in earlier:
                lines, origins = earlier[revision.restores]
            elif later == lines and provenance != before:  # confirmed or doubted as a whole
                origins = [(origin, provenance) for origin, _ in origins]
            traced = [(revision, provenance)] * len(later)
            for tag, start, end, new_start, new_end in opcodes(lines, later):
                if tag == "equal":
                    traced[new_start:new_end] = origins[start:end]
            lines, origins = later, traced
            if revision.version in restored:
                earlier[revision.version] = lines, origins
        entries = {revision: entry(revision) for revision, _ in origins}
        return [
            Origin(number, text, line_provenance(text) or then, entries[revision])
            for number, (text, (revision, then)) in enumerate(zip(lines, origins, strict=True), 1)
        ]

    return scope.storage.view(look)


def _chain(pasts: Pasts, path: str) -> list[Revision]:
    """The states of the record at `path`, newest first. The gap that a move leaves is none."""
    lineage = [r for r in pasts.lineage(path) if r.path and (r.digest or not r.moved)]
    head = next(iter(pasts.at(path).revisions), None)
    others = {revision.record for revision in pasts.at(path).revisions} - {head and head.record}
    renamed = (
        {r.record for r in lineage} - others - {head and head.record}
    )  # by hand, from elsewhere
    chain = [r for r in lineage if r.record not in others and (r.digest or r.record not in renamed)]
    if head in chain:  # after a merge in git, a rival may sort above the revision that won
        return chain[chain.index(head) :]
    return chain


def _shown(state: State) -> list[str]:
    if state.file is None:
        return []
    if state.document is None:
        verdict = guards.judge(("file", state.file.text[: 2 * state.scope.limits.record_bytes]))
        if not verdict and len(state.file.text) <= 2 * state.scope.limits.record_bytes:
            return state.file.text.removesuffix("\n").split("\n")
    if state.document is None or state.verdict or state.record.id:
        return [f"[{state.record.status}: {state.record.problem}]"]
    return state.document.content.split("\n")
