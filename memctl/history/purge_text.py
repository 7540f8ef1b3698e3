"""Erase one passage from a scope's records, history, proposals and offloads, and keep the rest."""

from __future__ import annotations

from collections.abc import Mapping

from memctl.core.scope import Scope
from memctl.history import copies, erasing
from memctl.history.erasing import Purge
from memctl.history.passage_eraser import Eraser
from memctl.history.passages import PurgedPassage, PurgeNotice
from memctl.history.survey import HistorySurvey
from memctl.index import usage
from memctl.model.errors import NotFound, StorageError
from memctl.model.hints import Command, Message
from memctl.model.options import Audit
from memctl.model.revision import DAMAGED, path_key
from memctl.storage import Commit


def purge_text(scope: Scope, text: str, dry_run: bool, options: Audit) -> Purge:
    passage = PurgedPassage(text)
    if not dry_run:  # the reason for a rejection may be the last thing that has the text
        scope.require("write")
        usage.forget_reasons(scope.caller.storage, scope.name)
    survey = HistorySurvey(scope)
    search = _Search(survey, passage, PurgeNotice.of(passage, erasing.author(scope, options)))
    commit, report = search.plan()
    report = _with_copies(survey, passage, commit, report)
    if commit.is_empty and not (report.copies or report.elsewhere):
        hint = Message("copy it exactly from ", Command("read"), "; case and spacing do not count")
        raise NotFound(f"nothing in {scope.name} has that text", hint)
    report = erasing.with_git(scope, report, [*search.old_paths, *commit.notes])
    if dry_run:
        return report
    (done,) = erasing.run(survey, [search.plan], search.still_holds)
    left, _ = scope.storage.view(search.plan)
    if not left.is_empty:
        raise StorageError("the text was written again during the purge", "run the purge again")
    return report._replace(
        paths=done.paths, revisions=done.revisions, proposals=done.proposals, renamed=done.renamed
    )


class _Search:
    """Goes through the whole scope once, and after that only where the passage was or may be."""

    def __init__(self, survey: HistorySurvey, passage: PurgedPassage, notice: PurgeNotice) -> None:
        self._survey, self._passage, self._notice = survey, passage, notice
        self._due: set[str] = set()  # the places that are not known to be clean
        self._new_paths: Mapping[str, str] | None = None
        self.old_paths: list[str] = []

    def plan(self) -> tuple[Commit, Purge]:
        self._survey.scope.storage.view(self._refresh)
        eraser = self._eraser(self._due)
        if self._new_paths is not None and eraser.new_paths.keys() - self._new_paths.keys():
            eraser = self._eraser(set(self._survey.places))  # any record may link to that path
        commit, report = eraser.plan()
        self._new_paths, self.old_paths = eraser.new_paths, eraser.old_paths
        self._due = {*map(path_key, eraser.old_paths), *(one.place for one, _ in commit.rewritten)}
        return commit, report

    def still_holds(self, commit: Commit) -> bool:
        """Tell whether all that was written meanwhile is at other paths, with nothing to erase."""
        changed, is_apart = self._survey.changes_beside(commit)
        self._due |= changed
        if not is_apart:
            return False
        further, _ = self._eraser(changed, self._new_paths).plan()
        if further.records or further.revisions or further.rewritten:
            return False
        return further.notes.items() <= commit.notes.items()

    def _refresh(self) -> None:
        self._due |= self._survey.refresh()

    def _eraser(self, places: set[str], renamed: Mapping[str, str] | None = None) -> Eraser:
        scope, pasts = self._survey.scope, self._survey.pasts(sorted(places))
        return Eraser(scope, self._passage, self._notice, pasts=pasts, renamed=renamed)


def _with_copies(
    survey: HistorySurvey, passage: PurgedPassage, commit: Commit, report: Purge
) -> Purge:
    """Name the files that memctl does not change: stray ones, and those that it cannot read."""
    scope = survey.scope
    handled = {*commit.records, *commit.notes}
    names = [name for name in survey.names if name not in handled]

    def has_text(text: str) -> bool:
        return passage.erased_from_record(text, scope.limits) != text

    damaged = {one.path for one in survey.history() if one.op == DAMAGED and one.path}
    skipped = [one for one in survey.history() if survey.past(one.place) is None]
    return report._replace(
        copies=sorted({*copies.find(scope, has_text, names, skipped), *damaged}),
        elsewhere=copies.find_elsewhere(scope, has_text),
    )
