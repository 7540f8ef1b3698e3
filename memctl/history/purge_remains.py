"""Find what a purge of a record leaves: its copies, and the records that were made from it."""

from __future__ import annotations

from collections.abc import Iterable

from memctl.core.past import Past
from memctl.history import copies
from memctl.history.erasing import Purge
from memctl.history.purge_plan import PurgeTarget
from memctl.history.survey import HistorySurvey
from memctl.model.names import fold
from memctl.model.revision import (
    path_key,
)
from memctl.storage import Commit

_MADE_FROM = ("evidence", "rollup")  # the relations of links


def with_remains(
    survey: HistorySurvey, target: PurgeTarget, commit: Commit, report: Purge
) -> Purge:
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


def _staying(survey: HistorySurvey, commit: Commit) -> list[str]:
    """Return the names of the records and the other files that the commit does not remove."""
    going = commit.records.keys() | {name for name, text in commit.notes.items() if text is None}
    return [name for name in survey.names if name not in going]


def _derived(survey: HistorySurvey, target: PurgeTarget, linking: Iterable[str]) -> list[str]:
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
