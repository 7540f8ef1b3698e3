"""What every kind of purge shares: its report, its commit, and the check that follows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from memctl import guards
from memctl.core.proposals import Author
from memctl.core.scope import Scope
from memctl.core.transactions import transact_prepared
from memctl.core.write_checks import author_of, secret_error
from memctl.history.copies import OtherCopy
from memctl.history.survey import HistorySurvey
from memctl.index import manifest, scrubbing, usage
from memctl.index.index import Index
from memctl.index.revisions import RevisionIndex
from memctl.model import sidefiles
from memctl.model.errors import MemctlError, StorageError
from memctl.model.options import Audit
from memctl.storage import Commit, MarkedHistory
from memctl.storage.disk import remove_tree
from memctl.storage.files.git import GitUnavailable

SYNC_NOTE = sidefiles.LAST_SYNC


class Purge(NamedTuple):
    """What a purge erased or would erase, and where the text may still be."""

    paths: list[str]
    former: list[str]  # paths that it once had, where another record now stands
    revisions: int
    proposals: int
    derived: list[str]  # records that were made from it, and may repeat it in other words
    copies: list[str]  # other records and files that have one of its lines
    in_git: bool = False
    elsewhere: Sequence[OtherCopy] = ()  # the copies in other scopes
    git_problem: str | None = None  # why git could not be asked for a copy
    synced: bool = False  # the old commits of a sync's remote may have it
    renamed: Sequence[str] = ()  # those of `paths` that are new, as the old ones spelled the text
    conversations: Sequence[str] = ()  # the paths of the notes of conversations that had it


def author(scope: Scope, options: Audit) -> Author:
    """Who purges, and why. The reason stays in history, so it may hold no secret."""
    found = author_of(scope, options, scope.storage.clock())
    verdict = guards.judge(("reason", found.reason))
    if verdict and verdict.kind == guards.SECRET:
        raise secret_error(verdict.reason)
    return found


def with_git(scope: Scope, report: Purge, names: Sequence[str] | None) -> Purge:
    """The report, with what git may still have of these files, or for None of the whole scope."""
    report = report._replace(synced=scope.storage.note(SYNC_NOTE) is not None)
    try:
        return report._replace(in_git=scope.storage.is_in_git(names))
    except GitUnavailable as error:
        return report._replace(git_problem=guards.safe_line(str(error)))


Prepare = Callable[[], tuple[Commit, Purge]]


def run(
    survey: HistorySurvey, batches: Sequence[Prepare], still_holds: Callable[[Commit], bool]
) -> list[Purge]:
    """Make the commit that each batch works out, clear what was derived, and check the result.

    A batch runs without the lock. `still_holds` is asked under it, if another write came between.
    """
    scope = survey.scope
    with closing(scrubbing.KeptIndexes(scope)) as indexes:
        with clearing(scope, afterwards=indexes.reserve) as clear:

            def before_commit(commit: Commit) -> None:
                indexes.take()
                clear(commit)

            done = [_commit(survey, prepare, still_holds, before_commit) for prepare in batches]
            whole = _joined([commit for commit, _ in done])
            if whole.is_empty:  # an earlier purge may have died before it had cleared up
                clear(whole)
        indexes.restore()
    _verify(scope, whole)
    manifest.refresh(scope.caller, {})
    return [report for _, report in done]


@contextmanager
def clearing(
    scope: Scope, *, is_sync: bool = False, afterwards: Callable[[], None] | None = None
) -> Iterator[Callable[[Commit], None]]:
    """Drop derived data before and after the commits that erase text, each time under the lock.

    The context gives the function to pass as `before_commit`. It drops the data first in case
    this process dies after the commit. The second time catches what a reader has built meanwhile.
    """
    commits: list[Commit] = []

    def clear(commit: Commit) -> None:
        commits.append(commit)
        drop_derived(scope, commit, is_sync=is_sync)

    yield clear
    if commits:
        with scope.storage.lock():
            drop_derived(scope, _joined(commits), is_sync=is_sync)
            if afterwards:
                afterwards()


def _joined(commits: list[Commit]) -> Commit:
    """Return one commit with the changes of all, for clearing up and checking."""
    whole = Commit()
    for commit in commits:
        whole = Commit(
            expected={**whole.expected, **commit.expected},
            revisions=[*whole.revisions, *commit.revisions],
            records={**whole.records, **commit.records},
            notes={**whole.notes, **commit.notes},
            erase=[*whole.erase, *commit.erase],
            rewritten=[*whole.rewritten, *commit.rewritten],
        )
    return whole


def _commit(
    survey: HistorySurvey,
    prepare: Prepare,
    still_holds: Callable[[Commit], bool],
    before_commit: Callable[[Commit], None],
) -> tuple[Commit, Purge]:
    def prepare_with_strays() -> tuple[Commit | None, tuple[Commit, Purge]]:
        commit, report = prepare()
        if commit.is_empty:
            return None, (commit, report)
        strays = dict.fromkeys(_stray_copies(survey, commit))
        commit = commit._replace(notes={**strays, **commit.notes})
        return commit, (commit, report)

    return transact_prepared(
        survey.scope, prepare_with_strays, still_holds, before_commit=before_commit
    )


def _stray_copies(survey: HistorySurvey, commit: Commit) -> list[str]:
    """Return the conflict copies of the revisions and proposals that lose text in the commit."""
    revisions = [*commit.erase, *(revision for revision, _ in commit.rewritten)]
    versions = {revision.version for revision in revisions}
    found = []
    for name in survey.names:
        if not name.startswith("."):
            continue
        revision = re.fullmatch(r"\.history/.+/[0-9]+-(?P<version>[0-9a-f]{16})[^/]*", name)
        proposal = re.fullmatch(
            rf"(?P<stem>\{sidefiles.PROPOSALS}/[0-9a-f]{{12}})[^/]+\.json", name
        )
        if revision and revision["version"] in versions:
            found.append(name)
        if proposal and f"{proposal['stem']}.json" in commit.notes:
            found.append(name)
    return found


def sync_folder(scope: Scope) -> str:
    """Where, among the derived data, a sync keeps its copy of the remote while it runs."""
    return f"{scope.name}.sync"


def drop_derived(scope: Scope, commit: Commit, *, is_sync: bool = False) -> None:
    """Delete the indexes, the manifest and the kept copy of the branch.

    Deleted rows would stay in SQLite's free pages. A sync clears its own copy.
    """
    if not is_sync:
        _drop_sync_folder(scope)
    changed = [revision for revision, _ in (*commit.revisions, *commit.rewritten)]
    with suppress(MemctlError):  # behind a symlink, memctl has written nothing
        usage.forget_reasons(scope.caller.storage, scope.name)
        scrubbing.cancel(scope)
        Index(scope).discard()
        RevisionIndex(scope).discard()
        manifest.discard(scope.caller.storage.derived)
        Index(scope).forget_vectors({revision.place for revision in (*changed, *commit.erase)})


def _drop_sync_folder(scope: Scope) -> None:
    """A sync that is under way then fails, so it sends nothing old."""
    with suppress(MemctlError):
        remove_tree(scope.caller.storage.derived.path(sync_folder(scope)))


def _verify(scope: Scope, commit: Commit) -> None:
    removed_notes = {name for name, text in commit.notes.items() if text is None}
    left = set()
    if removed_notes:
        left = removed_notes.intersection(scope.storage.names())
    assert isinstance(scope.storage, MarkedHistory)
    remaining = scope.storage.history_at(list({revision.place for revision in commit.erase}))
    left |= {revision.version for revision in set(commit.erase).intersection(remaining)}
    for path in commit.records:
        file = scope.storage.get(path)
        if file and file.digest == commit.expected[path]:
            left.add(path)
    if left:
        raise StorageError(f"{min(left)} could not be erased", "run the purge again")
