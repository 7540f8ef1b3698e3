"""Find and erase a purged passage that a branch has kept or repeated."""

from __future__ import annotations

import re
from collections.abc import Iterator

from memctl.core import proposals
from memctl.core.past import Past, Pasts
from memctl.core.scope import Scope
from memctl.history.passage_eraser import Eraser
from memctl.history.passages import PurgedPassage, PurgeNotice
from memctl.model.revision import Revision
from memctl.storage import Commit


def find(pasts: Pasts, notice: PurgeNotice) -> PurgedPassage | None:
    """Return the passage, if a text has it whose writer did not know of the purge."""
    texts = [text for past in pasts.loaded.values() for text in _texts_of(past, notice)]
    for proposal in proposals.load_all(pasts.scope):
        texts += [proposal.problem, proposal.author.reason, proposal.author.source]
        texts += [change.text for change in proposal.changes]
    return notice.recover(filter(None, texts))


def _texts_of(past: Past, notice: PurgeNotice) -> Iterator[str | None]:
    informed = [one for one in past.saved if notice.id in (one.after_purges or "")]
    known_lines = {line for one in informed for line in _stored_text(past, one).split("\n")}
    if not any(revision.parent is None for revision in informed):
        yield from (past.path, re.sub(r"[_-]", " ", past.path))
    for revision in past.revisions:
        if revision not in informed:
            yield _without_lines(_stored_text(past, revision), known_lines)
            yield from (revision.reason, revision.source, revision.parent_text)


def _without_lines(text: str, known: set[str]) -> str:
    return "\n".join(line for line in text.split("\n") if line not in known)


def _stored_text(past: Past, revision: Revision) -> str:
    """An append is searched only in the part that it added."""
    if revision.splice:
        return past.scope.storage.text(revision) or ""
    return past.text(revision) or past.scope.storage.text(revision) or ""


def plan(scope: Scope, passage: PurgedPassage, notice: PurgeNotice) -> Commit:
    """Return the commit that erases the passage. It is empty if there is nothing to erase."""
    commit, _ = Eraser(scope, passage, notice).plan()
    expected, records = dict(commit.expected), dict(commit.records)
    for path, text in commit.records.items():
        present = scope.storage.get(path)
        if text is not None and present and expected[path] is None:
            # The purge renamed the record, and git has put it back at its old path as well.
            expected[path] = present.digest
            records[path] = _with_added_lines(present.text, text)
    return commit._replace(expected=expected, records=records)


def _with_added_lines(text: str, other: str) -> str:
    known = set(text.split("\n"))
    body = other.partition("\n---\n")[2] or other
    return text + "".join(f"{line}\n" for line in body.split("\n") if line not in known)
