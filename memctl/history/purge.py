"""Erase whole records: their files, their revisions, and the changes that are held for them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from memctl.core import proposals
from memctl.core.explain import missing
from memctl.core.past import Pasts
from memctl.core.scope import Scope
from memctl.history import copies, erasing
from memctl.history.erasing import Prepare, Purge
from memctl.history.purge_plan import PurgeTarget, plan_purge, target_of
from memctl.history.purge_remains import with_remains
from memctl.history.survey import HistorySurvey
from memctl.index import usage
from memctl.index.index import Index
from memctl.model import sidefiles
from memctl.model.errors import MemctlError, VersionMismatch
from memctl.model.hints import Command, Message
from memctl.model.options import Audit
from memctl.model.revision import (
    RETENTION,
    digest,
)
from memctl.storage import Commit

_RETENTION_REASON = "retired for longer than retain_days"
_BATCH = 500  # records to a commit, so that the lock is never held for long


def purge_record(
    scope: Scope, path: str, dry_run: bool, options: Audit, seal: str | None = None
) -> Purge:
    """Erase the record at `path`, under every path that it has had.

    With the `seal` of a preview, it erases exactly what that showed, or nothing.
    """
    path = scope.clean(path)
    if not dry_run:
        scope.require("write")
    survey = HistorySurvey(scope)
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
    commit, report = _preview(HistorySurvey(scope), scope.clean(path), {})
    return report, _seal_of(commit)


def _seal_of(commit: Commit) -> str:
    versions = [version for tombstone, _ in commit.revisions for version in tombstone.erased or ()]
    return digest(*sorted(versions), *sorted(commit.notes))


def _preview(survey: HistorySurvey, path: str, options: Audit) -> tuple[Commit, Purge]:
    """Plan the purge, and then look through all else for what is left of the record."""
    scope = survey.scope
    target, commit, report = scope.storage.view(lambda: _plan_for_record(survey, path, options))
    report = with_remains(survey, target, commit, report)
    names = [*(past.path for past in target.pasts), path, *commit.notes]
    return commit, erasing.with_git(scope, report, names)


def _plan_for_record(
    survey: HistorySurvey, path: str, options: Audit
) -> tuple[PurgeTarget, Commit, Purge]:
    survey.refresh()
    pasts = survey.pasts()
    target = target_of(pasts, pasts.lineage(path), [path])
    commit, report = plan_purge(survey.scope, target, erasing.author(survey.scope, options))
    if not (report.proposals or pasts.at(path).revisions):
        raise missing(pasts.at(path).now)
    return target, commit, report._replace(paths=report.paths or [path])


def _with_counts(preview: Purge, done: Purge) -> Purge:
    """Return the preview's findings, with what was in fact erased."""
    return preview._replace(
        paths=done.paths, former=done.former, revisions=done.revisions, proposals=done.proposals
    )


def _run(survey: HistorySurvey, batches: Sequence[Prepare]) -> Purge:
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


def _target_at(survey: HistorySurvey, paths: list[str]) -> PurgeTarget:
    """Each lineage is sought apart, so that the search does not grow with those before it."""
    revisions = [revision for path in paths for revision in survey.pasts().lineage(path)]
    pasts = survey.pasts(sorted({revision.place for revision in revisions}))
    return target_of(pasts, revisions, paths)


def purge_scope(scope: Scope, dry_run: bool, options: Audit) -> Purge:
    """Erase every record, and with them editors' backups, approvals and all other stray files.

    A large scope loses its records in batches. The last commit takes all that is left.
    """
    if not dry_run:
        scope.require("write")
    survey = HistorySurvey(scope)

    def everything() -> PurgeTarget:
        scope.storage.view(survey.refresh)
        pasts = survey.pasts(survey.places)
        return target_of(pasts, pasts.revisions(), [])

    def prepare_batch(paths: list[str]) -> tuple[Commit, Purge]:
        scope.storage.view(survey.refresh)
        return plan_purge(scope, _target_at(survey, paths), erasing.author(scope, options))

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


def _plan_for_scope(
    survey: HistorySurvey, target: PurgeTarget, options: Audit
) -> tuple[Commit, Purge]:
    scope = survey.scope
    commit, report = plan_purge(scope, target, erasing.author(scope, options))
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
    survey = HistorySurvey(scope)

    def prepare(batch: list[str]) -> tuple[Commit, Purge]:
        scope.storage.view(survey.refresh)
        paths = sorted(set(batch).intersection(overdue(survey.pasts())))
        author = erasing.author(scope, {"reason": _RETENTION_REASON})
        commit, report = plan_purge(scope, _target_at(survey, paths), author, RETENTION)
        return commit, report._replace(paths=paths)

    scope.storage.view(survey.refresh)
    due = overdue(survey.pasts())
    if dry_run or not due:
        return due
    erased = set(_run(survey, [partial(prepare, batch) for batch in _in_batches(due)]).paths)
    return [path for path in due if path in erased]
