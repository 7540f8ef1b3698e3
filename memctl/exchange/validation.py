"""Check the texts and revisions that pass between stores, by sync, export or import."""

from __future__ import annotations

import json

from memctl import guards
from memctl.core.scope import Scope
from memctl.model.document import Document
from memctl.model.errors import InvalidRecord, MemctlError
from memctl.model.revision import Revision

# The free text of a revision or an author.
REMARKS = ("user", "agent", "run", "tool", "reason", "source")
_MOST_STEPS = 10**11  # leaves room to count on
_ANY_SIZE = 1 << 40


def secret_in(scope: Scope, text: str) -> str | None:
    """Return the reason why the text looks like it holds a secret, if it does.

    A text that is a record is judged as one, so that memctl's own stamps raise no alarm.
    """
    try:
        document = Document(text, scope.limits._replace(record_bytes=_ANY_SIZE))
        decoded = [string for _, string in document.strings()]
        if not guards.has_secret([document.body, *decoded, document.unstamped_header]):
            return None
        verdict = guards.judge_record("", document)
    except MemctlError:
        verdict = guards.judge(("file", text))
    if verdict and verdict.kind == guards.SECRET:
        return verdict.reason
    return None


def require_sound(scope: Scope, revision: Revision) -> None:
    """Refuse a revision that memctl could not have written, or could not store."""
    for path in (revision.path, revision.moved):
        if path and scope.clean(path) != path:
            raise InvalidRecord("a revision's path does not end in .md")
    if max(revision.number, revision.step) > _MOST_STEPS:
        raise InvalidRecord("a revision's count is out of range")
    require_text(json.dumps(revision, ensure_ascii=False))


def require_text(text: str) -> None:
    """Refuse a text that has a NUL, or that cannot be written as UTF-8."""
    if "\0" in text or text.encode(errors="ignore").decode() != text:
        raise InvalidRecord("bad encoding: it is not Unicode text")
