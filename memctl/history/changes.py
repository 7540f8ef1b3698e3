"""What changed between two revisions, and which revision each line came from."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from memctl import guards
from memctl.core.explain import missing, trouble
from memctl.core.past import Pasts
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.history.indexed_pasts import IndexedPasts
from memctl.history.log import LogEntry, entry
from memctl.model import diffs
from memctl.model.document import line_provenance
from memctl.model.errors import InvalidRecord
from memctl.model.hints import Command, Message
from memctl.model.revision import OUTSIDE, Revision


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


class ShownText(NamedTuple):
    """A state's text as it may be shown, without its stamps."""

    header: str = ""
    body: str = ""
    hidden: str | None = None  # the status for which the text is left out


class TracedLine(NamedTuple):
    text: str
    revision: Revision  # the one that wrote it
    provenance: str  # the record's, at the time


def diff(scope: Scope, path: str, old: str | None, new: str | None) -> Diff:
    """From `old` to `new`. By default `new` is the present, and `old` is what came before `new`."""
    path = scope.clean(path)
    return scope.storage.view(lambda: _diff(IndexedPasts(scope), path, old, new))


def _diff(pasts: Pasts, path: str, old: str | None, new: str | None) -> Diff:
    states = _states_of_record(pasts, path)
    if not states:
        raise missing(pasts.at(path).now)
    after = states[0]
    if new:
        after = pasts.find(path, new)
    before = _predecessor(pasts, after, states)
    if old:
        before = pasts.find(path, old)
    if before is None:
        return Diff(path, None, after.version, _unified(pasts, None, after))
    text = _unified(pasts, before, after)
    if not text and before.path != after.path:
        text = f"--- {_label(before)}\n+++ {_label(after)}"
    return Diff(path, before.version, after.version, text)


def _predecessor(pasts: Pasts, after: Revision, states: list[Revision]) -> Revision | None:
    """Return the state before `after`. Of a sync's two parents, it is one that differs from it."""
    earlier = [revision for revision in states if revision.step < after.step]
    if after.merges:
        merged = _shown_lines(pasts.state(after))
        for revision in earlier:
            is_parent = revision.version in (after.parent, after.merges)
            if is_parent and _shown_lines(pasts.state(revision)) != merged:
                return revision
    return next(iter(earlier), None)


def _unified(pasts: Pasts, before: Revision | None, after: Revision) -> str:
    old_lines = []
    if before:
        old_lines = _shown_lines(_state_or_warning(pasts, before))
    new_lines = _shown_lines(_state_or_warning(pasts, after))
    return "\n".join(diffs.unified(old_lines, new_lines, _label(before), _label(after)))


def _label(revision: Revision | None) -> str:
    if revision is None or revision.digest is None:
        return "/dev/null"
    return f"{revision.path}@{revision.version}"


def _state_or_warning(pasts: Pasts, revision: Revision) -> State:
    """Return the revision's state, and tell the caller if its text is lost."""
    state = pasts.state(revision)
    if revision.digest and state.file is None:
        warning = "history has lost an earlier text, which counts as empty here; run "
        pasts.scope.caller.warn(Message(warning, Command("doctor")))
    return state


def blame(scope: Scope, path: str) -> list[Origin]:
    """Return each line of the record with the revision that wrote it."""
    path = scope.clean(path)
    return scope.storage.view(lambda: _blame(IndexedPasts(scope), path))


def _blame(pasts: Pasts, path: str) -> list[Origin]:
    now = pasts.at(path).now
    if not now.is_live:
        raise missing(now)
    if now.record.body is None:
        hint = Message("see ", Command("log", path))
        raise InvalidRecord(trouble(now.record) or f"{path} cannot be served", hint)
    revisions = _states_of_record(pasts, path)
    states = ((revision, _state_or_warning(pasts, revision)) for revision in reversed(revisions))
    lines = trace(states, revisions[::-1])
    entries = {line.revision: entry(line.revision) for line in lines}
    origins = []
    for number, line in enumerate(lines, 1):
        provenance = line_provenance(line.text) or line.provenance
        origins.append(Origin(number, line.text, provenance, entries[line.revision]))
    return origins


def trace(states: Iterable[tuple[Revision, State]], revisions: list[Revision]) -> list[TracedLine]:
    """Follow the lines from the oldest state to the newest. `revisions` are those of the states.

    The revisions of two branches come mixed. So each goes on from its own parent, and the lines
    that only the other branch has are set aside until a merge brings them in.
    """
    forks = _forks(revisions)
    needed_later = {*forks.values(), *(revision.restores for revision in revisions)}
    kept: dict[str | None, list[TracedLine]] = {}
    set_aside: dict[str, TracedLine] = {}
    lines: list[TracedLine] = []
    provenance = ""
    for revision, state in states:
        if state.file and not state.document:
            continue  # a broken header hides the body for one revision
        earlier_provenance = provenance
        texts, provenance = _body_and_provenance(state)
        if revision.version in forks:
            parents_lines = kept.get(forks[revision.version], lines)
            set_aside |= _left_behind(lines, parents_lines, texts)
            lines = parents_lines
        if revision.restores in kept:
            lines = kept[revision.restores]
        elif provenance != earlier_provenance:
            lines = _relabelled(lines, texts, provenance)
        lines = _carried_over(lines, texts, TracedLine("", revision, provenance))
        if revision.op == OUTSIDE:  # a merge by git; a sync's own revision names the other side
            lines = _with_merged_origins(lines, revision, set_aside)
        if revision.version in needed_later:
            kept[revision.version] = lines
    return lines


def _forks(revisions: list[Revision]) -> dict[str, str]:
    """Return each version that does not follow its parent, with the version that it goes on from.

    A record that has just moved has no parent at its path, and goes on from the revision before.
    """
    with_text = {revision.version for revision in revisions if revision.digest}
    found = {}
    for previous, revision in pairwise(revisions):
        if revision.parent == previous.version:
            continue
        found[revision.version] = previous.version
        if revision.parent in with_text and not revision.moved:
            found[revision.version] = revision.parent
    return found


def _left_behind(
    lines: list[TracedLine], parents_lines: list[TracedLine], texts: list[str]
) -> dict[str, TracedLine]:
    """Return, by text, the lines that do not reach the next state through its parent."""
    carried = {line.text for line in parents_lines}.intersection(texts)
    return {line.text: line for line in lines if line.text not in carried}


def _with_merged_origins(
    lines: list[TracedLine], merge: Revision, set_aside: dict[str, TracedLine]
) -> list[TracedLine]:
    """Give the other branch's lines their origin back. They are then no longer set aside."""
    if not set_aside:
        return lines
    found = []
    for line in lines:
        origin = set_aside.pop(line.text, line)
        if line.revision == merge:
            found.append(origin)
        else:
            found.append(line)
    return found


def _body_and_provenance(state: State) -> tuple[list[str], str]:
    if state.document is None:
        return [], ""
    return state.document.body.split("\n"), state.document.meta.get("provenance", "stated")


def _relabelled(lines: list[TracedLine], texts: list[str], provenance: str) -> list[TracedLine]:
    """A change of provenance alone confirms or doubts every line."""
    if texts != [line.text for line in lines]:
        return lines
    return [line._replace(provenance=provenance) for line in lines]


def _carried_over(old: list[TracedLine], texts: list[str], fresh: TracedLine) -> list[TracedLine]:
    """Each line that `old` had already keeps its origin. The others get that of `fresh`."""
    old_texts = list(map(itemgetter(0), old))
    if texts[: len(old)] == old_texts:  # as after an append, which most long histories are made of
        return old + [fresh._replace(text=text) for text in texts[len(old) :]]
    lines = []
    for tag, start, end, new_start, new_end in diffs.opcodes_between_ends(old_texts, texts):
        if tag == "equal":
            lines += old[start:end]
        else:
            lines += [fresh._replace(text=text) for text in texts[new_start:new_end]]
    return lines


def _states_of_record(pasts: Pasts, path: str) -> list[Revision]:
    """Return the revisions of the record that is at `path` now, newest first."""
    lineage = [revision for revision in pasts.lineage(path) if revision.path]
    here = pasts.at(path).revisions
    head = next(iter(here), None)
    records_here = {revision.record for revision in here}
    states = [revision for revision in lineage if _is_state_of(revision, head, records_here)]
    if head in states:  # after a merge in git, a rival may sort above the revision that won
        return states[states.index(head) :]
    return states


def _is_state_of(revision: Revision, head: Revision | None, records_here: set[str]) -> bool:
    """Leave out other records, and the removal that a move or a rename writes at the old path."""
    if revision.is_departure:
        return False
    if revision.record in records_here:
        return head is not None and revision.record == head.record
    return revision.digest is not None  # the record from before a rename by hand


def shown(state: State) -> ShownText:
    """Return a state's text as it may be shown.

    A file whose front matter cannot be read counts as all body.
    """
    if state.file is None:
        return ShownText()
    text = state.file.text
    if state.document is None:
        is_small = len(text) <= 2 * state.scope.limits.record_bytes
        if is_small and not guards.judge(("file", text)):
            return ShownText(body=text.removesuffix("\n"))
    if state.document is None or state.verdict or state.record.id:
        return ShownText(hidden=state.record.status)
    return ShownText(state.document.unstamped_header, state.document.body)


def _shown_lines(state: State) -> list[str]:
    """Return the text without its stamps, or a note in its place if it may not be shown."""
    if state.file is None:
        return []
    text = shown(state)
    if text.hidden:
        return [f"[{text.hidden}: {state.record.problem}]"]
    if state.document is None:
        return text.body.split("\n")
    return state.document.content.split("\n")
