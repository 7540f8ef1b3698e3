"""Erase whole records: their files, their revisions, and the changes that are held for them."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from memctl import guards
from memctl.core import proposals
from memctl.core.explain import missing
from memctl.core.past import Past, Pasts
from memctl.core.proposals import Author, Proposal, Proposed
from memctl.core.scope import Scope
from memctl.history import copies, erasing
from memctl.history.erasing import Prepare, Purge
from memctl.history.survey import Survey
from memctl.index import usage
from memctl.index.index import Index
from memctl.model import sidefiles, times
from memctl.model.errors import MemctlError, VersionMismatch
from memctl.model.hints import Command, Message
from memctl.model.names import fold, slug_of
from memctl.model.options import Audit
from memctl.model.record import OFFLOAD, OFFLOADS, offload_note
from memctl.model.revision import (
    PURGE,
    RETENTION,
    SELF_NAMED,
    Revision,
    digest,
    fresh_version,
    path_key,
)
from memctl.storage import Clock, Commit

_RETENTION_REASON = "retired for longer than retain_days"
_MADE_FROM = ("evidence", "rollup")  # the relations of links
_BATCH = 500  # records to a commit, so that the lock is never held for long


class _Target(NamedTuple):
    """The revisions that are to go, and the paths at which they lie."""

    revisions: set[Revision]
    current: list[Past]  # the paths whose newest revision goes, also those that it moved away from
    former: list[Past]  # the paths that another record has taken since
    names: set[str]  # the current paths and those that were asked for, folded

    @property
    def pasts(self) -> list[Past]:
        return self.current + self.former

    @property
    def vacated(self) -> set[str]:
        """The folded paths from which the record has moved away."""
        return {fold(past.path) for past in self.current if past.revisions[0].is_departure}

    @property
    def saved(self) -> list[Revision]:
        """The revisions that history has. A hand edit that was never saved is not among them."""
        return [one for past in self.pasts for one in past.saved if one in self.revisions]

    @property
    def versions(self) -> set[str]:
        return {revision.version for revision in self.revisions}


def purge_record(
    scope: Scope, path: str, dry_run: bool, options: Audit, seal: str | None = None
) -> Purge:
    """Erase the record at `path`, under every path that it has had.

    With the `seal` of a preview, it erases exactly what that showed, or nothing.
    """
    path = scope.clean(path)
    if not dry_run:
        scope.require("write")
    survey = Survey(scope)
    _, preview = _preview(survey, path, options)
    if dry_run:
        return preview

    def prepare() -> tuple[Commit, Purge]:
        _, commit, report = _plan_for_record(survey, path, options)
        if seal is not None and seal != _seal_of(commit):
            hint = Message("see ", Command("log", path))
            raise VersionMismatch(f"{path} has changed since, so nothing was erased", hint)
        return commit, report

    return _with_counts(preview, _run(survey, [prepare]))


def preview_record(scope: Scope, path: str) -> tuple[Purge, str]:
    """Return the report of a dry run, and a seal that stands for all that would go."""
    commit, report = _preview(Survey(scope), scope.clean(path), {})
    return report, _seal_of(commit)


def _seal_of(commit: Commit) -> str:
    versions = [version for tombstone, _ in commit.revisions for version in tombstone.erased or ()]
    return digest(*sorted(versions), *sorted(commit.notes))


def _preview(survey: Survey, path: str, options: Audit) -> tuple[Commit, Purge]:
    """Plan the purge, and then look through all else for what is left of the record."""
    scope = survey.scope
    target, commit, report = scope.storage.view(lambda: _plan_for_record(survey, path, options))
    report = _with_remains(survey, target, commit, report)
    names = [*(past.path for past in target.pasts), path, *commit.notes]
    return commit, erasing.with_git(scope, report, names)


def _plan_for_record(survey: Survey, path: str, options: Audit) -> tuple[_Target, Commit, Purge]:
    survey.refresh()
    pasts = survey.pasts()
    target = _target(pasts, pasts.lineage(path), [path])
    commit, report = _plan(survey.scope, target, erasing.author(survey.scope, options))
    if not (report.proposals or pasts.at(path).revisions):
        raise missing(pasts.at(path).now)
    return target, commit, report._replace(paths=report.paths or [path])


def _with_counts(preview: Purge, done: Purge) -> Purge:
    """Return the preview's findings, with what was in fact erased."""
    return preview._replace(
        paths=done.paths, former=done.former, revisions=done.revisions, proposals=done.proposals
    )


def _run(survey: Survey, batches: Sequence[Prepare]) -> Purge:
    """Erase the records, and then the counts of their reads and deliveries.

    A write in between to any other record counts as one that came after the purge.
    """
    scope = survey.scope
    reports = erasing.run(survey, batches, lambda commit: survey.changes_beside(commit).are_apart)
    paths = sorted({path for report in reports for path in report.paths})
    if paths:
        usage.forget(scope.caller.storage, scope.name, paths)
    return Purge(
        paths=paths,
        former=sorted({path for report in reports for path in report.former}),
        revisions=sum(report.revisions for report in reports),
        proposals=sum(report.proposals for report in reports),
        derived=[],
        copies=[],
    )


def _in_batches(paths: list[str]) -> list[list[str]]:
    return [paths[start : start + _BATCH] for start in range(0, len(paths), _BATCH)]


def _target_at(survey: Survey, paths: list[str]) -> _Target:
    """Each lineage is sought apart, so that the search does not grow with those before it."""
    revisions = [revision for path in paths for revision in survey.pasts().lineage(path)]
    pasts = survey.pasts(sorted({revision.place for revision in revisions}))
    return _target(pasts, revisions, paths)


def purge_scope(scope: Scope, dry_run: bool, options: Audit) -> Purge:
    """Erase every record, and with them editors' backups, approvals and all other stray files.

    A large scope loses its records in batches. The last commit takes all that is left.
    """
    if not dry_run:
        scope.require("write")
    survey = Survey(scope)

    def everything() -> _Target:
        scope.storage.view(survey.refresh)
        pasts = survey.pasts(survey.places)
        return _target(pasts, pasts.revisions(), [])

    def prepare_batch(paths: list[str]) -> tuple[Commit, Purge]:
        scope.storage.view(survey.refresh)
        return _plan(scope, _target_at(survey, paths), erasing.author(scope, options))

    def prepare_rest() -> tuple[Commit, Purge]:
        return _plan_for_scope(survey, everything(), options)

    target = everything()
    has_text = copies.has_a_line_of(target.pasts, target.revisions)
    preview = Purge([], [], 0, 0, [], [], elsewhere=copies.find_elsewhere(scope, has_text))
    preview = erasing.with_git(scope, preview, None)
    if dry_run:
        _, planned = _plan_for_scope(survey, target, options)
        return _with_counts(preview, planned)
    held = len(proposals.ids(scope))
    batches = _in_batches([past.path for past in target.current])
    all_but_last = batches[:-1]  # `prepare_rest` takes the last batch, with all else that is left
    early = [partial(prepare_batch, paths) for paths in all_but_last]
    done = _run(survey, [*early, prepare_rest])
    report = _with_counts(preview, done._replace(former=[], proposals=held))
    with suppress(MemctlError):
        Index(scope).discard_vectors()
    return report


def _plan_for_scope(survey: Survey, target: _Target, options: Audit) -> tuple[Commit, Purge]:
    scope = survey.scope
    commit, report = _plan(scope, target, erasing.author(scope, options))
    strays = (name for name in scope.storage.names() if name not in commit.records)
    notes = dict.fromkeys(name for name in strays if sidefiles.may_hold_text(name))
    erase = [revision for revision in survey.history() if not revision.erased]
    commit = commit._replace(notes=notes, erase=erase)
    if notes and not commit.clock:
        commit = commit._replace(clock=scope.storage.clock())
    return commit, report._replace(proposals=len(proposals.ids(scope)))


def erase_overdue(scope: Scope, overdue: Callable[[Pasts], list[str]], dry_run: bool) -> list[str]:
    """Erase the records that `overdue` names, and return their paths.

    It is asked again for each batch, and if one of its records or any held change is altered
    before the lock is taken.
    """
    survey = Survey(scope)

    def prepare(batch: list[str]) -> tuple[Commit, Purge]:
        scope.storage.view(survey.refresh)
        paths = sorted(set(batch).intersection(overdue(survey.pasts())))
        author = erasing.author(scope, {"reason": _RETENTION_REASON})
        commit, report = _plan(scope, _target_at(survey, paths), author, RETENTION)
        return commit, report._replace(paths=paths)

    scope.storage.view(survey.refresh)
    due = overdue(survey.pasts())
    if dry_run or not due:
        return due
    erased = set(_run(survey, [partial(prepare, batch) for batch in _in_batches(due)]).paths)
    return [path for path in due if path in erased]


def _target(pasts: Pasts, revisions: Iterable[Revision], asked: Sequence[str]) -> _Target:
    going = {revision for revision in revisions if not revision.erased}
    current, former = [], []
    for past in pasts.loaded.values():
        if past.revisions and past.revisions[0] in going:
            current.append(past)
        elif going.intersection(past.revisions):
            former.append(past)
    names = {fold(past.path) for past in current} | {fold(path) for path in asked}
    return _Target(going, current, former, names)


def _plan(
    scope: Scope, target: _Target, author: Author, cause: str | None = None
) -> tuple[Commit, Purge]:
    """The commit that erases the target and leaves a tombstone at each of its paths."""
    clock = scope.storage.clock()
    tombstones = [_tombstone(past, target, author, cause, clock) for past in target.pasts]
    held = _proposals_without(scope, target)
    notes = held | dict.fromkeys(offload_files(scope, target.current, target.names))
    commit = Commit(
        expected={past.path: past.now.digest for past in target.current},
        revisions=[(tombstone, "") for tombstone in tombstones],
        records=dict.fromkeys(past.path for past in target.current if past.now.file),
        notes=notes,
        erase=target.saved,
    )
    if tombstones:
        commit = commit._replace(clock=clock._replace(step=clock.step + 1))
    elif notes:
        commit = commit._replace(clock=clock)
    report = Purge(
        paths=sorted(past.path for past in target.current),
        former=sorted(past.path for past in target.former),
        revisions=len(target.revisions),
        proposals=len(held),
        derived=[],
        copies=[],
    )
    return commit, report


def _proposals_without(scope: Scope, target: _Target) -> dict[str, str | None]:
    """The new text of each proposal that involves the target, or None where it goes as well."""
    versions = target.versions
    # A new record that is proposed for a path which the target has left is none of its own.
    paths_of_target = target.names - target.vacated

    def is_of_target(change: Proposed) -> bool:
        paths = {fold(change.path), fold(change.moved or "")}
        return change.base in versions or bool(paths & paths_of_target)

    notes: dict[str, str | None] = {}
    for proposal in proposals.load_all(scope):
        if proposal.compared_with in versions:
            notes[proposal.note] = None
        elif any(map(is_of_target, proposal.changes)):
            notes[proposal.note] = _remainder(proposal, is_of_target)
    return notes


def _remainder(proposal: Proposal, is_of_target: Callable[[Proposed], bool]) -> str | None:
    """Drop a proposal whose first change is the target's. Any other only loses those changes."""
    if is_of_target(proposal.changes[0]):
        return None
    changes = tuple(change for change in proposal.changes if not is_of_target(change))
    return proposal._replace(changes=changes).serialise()


def offload_files(scope: Scope, pasts: Iterable[Past], names: Container[str] = ()) -> list[str]:
    """The files behind these pointer records, and behind those that once had such a path."""
    pointers = (past.now.record for past in pasts if past.now.record.kind == OFFLOAD)
    files = (name for name in scope.storage.notes(OFFLOADS) if f"offloads/{name}.md" in names)
    named = filter(None, (offload_note(record.labels) for record in pointers))
    return [*named, *(f"{OFFLOADS}/{name}" for name in files)]


def _tombstone(
    past: Past, target: _Target, author: Author, cause: str | None, clock: Clock
) -> Revision:
    """The tombstone becomes the path's newest revision only if the newest one is erased."""
    erased = [revision for revision in past.revisions if revision in target.revisions]
    number = erased[0].number
    if erased[0] == past.revisions[0]:
        number += 1
    tombstone = Revision(
        past.path,
        fresh_version(),
        number,
        step=clock.step + 1,
        op=PURGE,
        time=times.iso(times.now(), exact=True),
        user=author.user,
        agent=author.agent,
        reason=author.reason,
        turn=clock.turn,
        erased=tuple(revision.version for revision in erased),
        cause=cause,
    )
    if _path_tells_the_text(past, erased):
        return tombstone._replace(path="", key=path_key(past.path))
    return tombstone


def _path_tells_the_text(past: Past, erased: list[Revision]) -> bool:
    """A path that was made from the text, as by `remember`, has to go with it."""
    if any(revision.op in SELF_NAMED for revision in erased) or guards.judge(("path", past.path)):
        return True
    first = past.state(erased[-1]).document
    if first is None:
        return False
    slug = slug_of(first.body)
    return "-" in slug and past.path.rpartition("/")[2].startswith(slug)


def _derived(survey: Survey, target: _Target, linking: Iterable[str]) -> list[str]:
    """The records that superseded the target, rest on it as evidence, or archive its entries."""
    versions = target.versions
    successors = {
        revision.record
        for revision in survey.history()
        if versions.intersection(revision.inputs or ()) and revision not in target.revisions
    }
    pasts = survey.pasts({*survey.places_of(successors), *map(path_key, linking)})
    found = []
    for past in pasts.loaded.values():
        if not past.revisions or past in target.current or past.revisions[0].is_departure:
            continue
        if past.revisions[0].record in successors or _is_made_from(past, target.names):
            found.append(past.path)
    return sorted(found)


def _is_made_from(past: Past, names: set[str]) -> bool:
    if past.now.document is None:
        return False
    links = past.now.document.meta.get("links", {})
    sources = [path for relation in _MADE_FROM for path in links.get(relation, ())]
    return any(fold(path) in names for path in sources)


def _staying(survey: Survey, commit: Commit) -> list[str]:
    """Return the names of the records and the other files that the commit does not remove."""
    going = commit.records.keys() | {name for name, text in commit.notes.items() if text is None}
    return [name for name in survey.names if name not in going]


def _with_remains(survey: Survey, target: _Target, commit: Commit, report: Purge) -> Purge:
    """Return the report with the copies of the target, and the records that were made from it."""
    scope = survey.scope
    has_text = copies.has_a_line_of(target.pasts, target.revisions)
    copying, linking = set(), []
    for name, text in copies.texts(scope, _staying(survey, commit)):
        if has_text(name) or has_text(text):
            copying.add(name)
        if any(relation in text for relation in _MADE_FROM):
            linking.append(name)
    revisions = (revision for revision in survey.history() if revision not in target.revisions)
    return report._replace(
        derived=_derived(survey, target, linking),
        copies=sorted(copying.union(copies.find(scope, has_text, [], revisions))),
        elsewhere=copies.find_elsewhere(scope, has_text),
    )
