"""The first half of a sweep: look over a scope, and choose the findings to raise this time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from memctl.core import proposals
from memctl.core.scope import Scope
from memctl.curation import findings, likeness
from memctl.curation.clashes import ClashFinder
from memctl.curation.findings import REPEAT, SweepFinding
from memctl.index.index import Index
from memctl.model.record import Record
from memctl.model.revision import digest
from memctl.recall.graph import Graph

_MOST = 100  # proposals of each sort from one sweep; the next goes on from there

Progress = Callable[[int, int], None]


class SweepSurvey(NamedTuple):
    records: list[Record]  # all that may be read, newest first
    examined: list[Record]  # the new ones that were compared with the rest
    findings: list[SweepFinding]


def survey(
    scope: Scope, seen: set[str], raised: set[str], progress: Progress | None = None
) -> SweepSurvey:
    """`seen` has the versions that earlier sweeps compared, and `raised` their findings' keys."""
    with Index(scope) as index:
        index.unserved()  # the first question may have to take the lock, so it is a small one
        served = index.served_with_facts()
        records = [record for record, _ in served]
        active = [record for record in records if record.status == "active"]
        selection = _Selection(scope, raised)

        selection.make_room(_MOST)
        selection.consider(_repeats(scope, served))
        selection.make_room(_MOST)
        selection.consider(findings.by_time(scope, active))
        selection.make_room(_MOST)
        new = [record for record in active if record.version not in seen]
        examined = _compare_with_the_rest(new, ClashFinder(index, active), selection, progress)
    return SweepSurvey(records, examined, list(selection.chosen.values()))


def key_of(finding: SweepFinding) -> str:
    """Name a finding by its kind and its records' versions, so that it is raised only once.

    The key starts with a version, so it can be forgotten when that version is gone.
    """
    versions = sorted(record.version for record in _records_of(finding) if record.version)
    return f"{versions[0]} {digest(finding.kind, *versions)[:12]}"


class _Selection:
    """The findings that one sweep will raise. No two of them may get in each other's way."""

    def __init__(self, scope: Scope, raised: set[str]) -> None:
        self.chosen: dict[str, SweepFinding] = {}  # by key
        self.deferred: set[str] = set()  # paths with a finding that waits for a later sweep
        self._raised = raised
        self._merged: set[str] = set()  # paths of the repeats that this sweep retires
        self._proposed = {
            change.path for proposal in proposals.load_all(scope) for change in proposal.changes
        }
        self._room = 0

    @property
    def is_full(self) -> bool:
        return self._room <= 0

    def make_room(self, proposals: int) -> None:
        """Allow this many more proposals. A repeat is merged at once, and takes no room."""
        self._room = proposals

    def consider(self, found: Iterable[SweepFinding]) -> None:
        for finding in found:
            key = key_of(finding)
            if key in self._raised or key in self.chosen:
                continue
            paths = {record.path for record in _records_of(finding)}
            if paths & self._merged:
                continue
            if finding.record.path in self._proposed:
                self.deferred |= paths  # a second proposal would clash with the first
            elif not self.is_full:
                self._choose(key, finding)

    def _choose(self, key: str, finding: SweepFinding) -> None:
        self.chosen[key] = finding
        if finding.kind == REPEAT:
            self._merged.add(finding.record.path)
        else:
            self._proposed.add(finding.record.path)
            self._room -= 1


def _records_of(finding: SweepFinding) -> list[Record]:
    if finding.other is None:
        return [finding.record]
    return [finding.record, finding.other]


def _repeats(scope: Scope, served: list[tuple[Record, str]]) -> Iterator[SweepFinding]:
    groups: dict[str, list[Record]] = {}
    for record, fact in served:
        group = groups.setdefault(fact, [])
        if record.status == "active":
            group.append(record)
    repeated = [group for group in groups.values() if len(group) > 1]
    if not repeated:
        return
    linked = {link.target for link in Graph(scope).links() if link.source != link.target}
    for group in repeated:
        yield from findings.repeats(group, linked)


def _compare_with_the_rest(
    new: list[Record], finder: ClashFinder, selection: _Selection, progress: Progress | None
) -> list[Record]:
    """Look for clashes until the selection is full. Return the records that are done with."""
    likeness.stem_ahead(record.body or "" for record in new)
    examined = []
    for done, record in enumerate(new):
        if progress:
            progress(done, len(new))
        selection.consider(finder.clashes(record))
        selection.consider(findings.repeats_within(record))
        if selection.is_full:
            break
        if record.path not in selection.deferred:
            examined.append(record)
    return examined
