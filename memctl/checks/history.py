"""The part of `doctor` that checks a scope's history against its digests and its parents."""

from __future__ import annotations

from collections.abc import Iterator

from memctl.core import proposals
from memctl.core.past import Past, Pasts
from memctl.core.scope import Scope
from memctl.history import passages
from memctl.history.purge_reach import purged_versions
from memctl.model import lines
from memctl.model.check import Check
from memctl.model.hints import Command, Message
from memctl.model.revision import DAMAGED, Revision
from memctl.storage.files.revisions import file_name

_CURE = "restore it from a backup"


def check_history(pasts: Pasts) -> Iterator[Check]:
    scope = pasts.scope
    revisions = pasts.revisions() + pasts.nameless
    purged = purged_versions(revisions, pasts.loaded.values(), proposals.bases(scope))
    known = {revision.version for revision in revisions}
    known.update(*(revision.erased or () for revision in revisions))
    for revision in revisions:
        if revision.op == DAMAGED:
            name = f"{revision.number}-{revision.version}.txt"
            yield Check("problem", scope.key, f"the history file {name} is damaged; {_CURE}")
    for past in pasts.loaded.values():
        if not purged.isdisjoint(past.by_version):
            message = Message(
                f"{past.path} has text that was purged; ", Command("purge"), " erases it again"
            )
            yield Check("problem", scope.key, message)
        for damage in _missing_parents(past, known):
            yield Check(_level_of_gap(scope), scope.key, damage)
        yield from _cut_texts(past)
        yield from _missing_newest(past, known)
    if scope.name.startswith("shared/"):
        yield from _returned_passages(pasts)


def _returned_passages(pasts: Pasts) -> Iterator[Check]:
    """A merge of the project's branches can bring a purged passage back into a space."""
    scope = pasts.scope
    texts = {past.path: past.now.file.text for past in pasts.loaded.values() if past.now.file}
    for name in sorted(passages.notes(scope)):
        notice = passages.load(scope, name)
        passage = notice.recover(texts.values())
        if passage is None:
            continue
        cure = Message("Unless that is meant, erase it again with ", Command("purge", text="TEXT"))
        for path, text in texts.items():
            if passage.erased_from_record(text, scope.limits) != text:
                cause = f"{path} has a passage that was purged on {notice.time[:10]}. "
                yield Check("note", scope.key, Message(cause, cure))


def _level_of_gap(scope: Scope) -> str:
    """In a team's space, a cherry-pick may bring a revision without the one before it."""
    if scope.settings.team:
        return "note"
    return "problem"


def _missing_parents(past: Past, known: set[str]) -> Iterator[str]:
    if any(revision.erased for revision in past.saved):
        return  # a purge also takes revisions that its tombstone does not list
    parents = {parent for one in past.saved for parent in one.parents}
    for parent in sorted(parents - known):
        yield f"history is missing version {lines.word(parent[:16])} of {past.path}; {_CURE}"


def _cut_texts(past: Past) -> Iterator[Check]:
    """An append that rests on a damaged text is lost with it, so only the cause is named."""
    lost: set[str | None] = set()
    for revision in sorted(past.saved, key=lambda one: one.number):
        if revision.op == DAMAGED or _rests_on_a_loss(past, revision, lost):
            lost.add(revision.version)
        elif revision.digest and past.saved_text(revision) is None:
            lost.add(revision.version)
            yield _lost_text(past, revision)


def _lost_text(past: Past, revision: Revision) -> Check:
    name = f"version {revision.version} of {past.path}"
    parent = past.parent_of(revision)
    if revision.splice and parent and passages.MARKER in (past.saved_text(parent) or ""):
        message = f"{name} cannot be restored: it was added, on another branch, to a purged passage"
        return Check("note", past.scope.key, message)
    cause = f"{file_name(revision)} was cut or changed, so it does not match its digest"
    return Check("problem", past.scope.key, f"{name} is damaged: {cause}; {_CURE}")


def _rests_on_a_loss(past: Past, revision: Revision, lost: set[str | None]) -> bool:
    if revision.splice is None:
        return False
    return revision.parent in lost or revision.parent not in past.by_version


def _missing_newest(past: Past, known: set[str]) -> Iterator[Check]:
    """A file whose stamp history does not know has lost its revision, or came from elsewhere."""
    if not past.now.edited or past.now.document is None:
        return
    stamp = past.now.document.meta.get("version", "")
    is_stamp = len(stamp) == 16 and set(stamp) <= set("0123456789abcdef")
    if not is_stamp or stamp in known:
        return
    message = (
        f"history is missing version {stamp}, which {past.path} names. The record is whole, "
        "and its next write saves it"
    )
    yield Check("problem" if past.saved else "note", past.scope.key, message)
