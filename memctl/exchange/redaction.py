"""Take the secrets out of history before it leaves a store, by sync or export."""

from __future__ import annotations

from typing import Any

from memctl import guards
from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.exchange.validation import REMARKS, secret_in
from memctl.model.revision import Revision

Chain = list[tuple[Revision, str]]  # revisions, each with the text that is stored for it


def redacted(scope: Scope, text: str) -> str:
    """Return a record's text with a marker in the place of each secret."""
    if secret_in(scope, text):
        return guards.redact_record(text, scope.limits)
    return text


def has_passed(state: State) -> bool:
    """Tell whether the guards have judged the state's path and whole text, and found nothing."""
    return state.document is not None and state.objection is None


def without_secrets(past: Past, revisions: list[Revision], passed: str | None = None) -> Chain:
    """Return the revisions with their stored texts, and with no secret in either.

    `passed` is a text in which the guards are known to find nothing.
    """
    scope = past.scope
    chain = _as_stored(past, revisions)
    if any(_has_secret(past.now, text) for _, text in chain if text != passed):
        chain = [_redacted_whole(past, revision) for revision in revisions]
    return [(_with_clean_fields(scope, revision), text) for revision, text in chain]


def _has_secret(now: State, text: str) -> bool:
    """The present text is not judged a second time."""
    if now.file and text == now.file.text and has_passed(now):
        return False
    return bool(secret_in(now.scope, text))


def _as_stored(past: Past, revisions: list[Revision]) -> Chain:
    """A hand edit that is not yet saved, or a text that history has lost, comes from the file."""
    saved = set(past.saved)
    chain: Chain = []
    for revision in revisions:
        if revision in saved:
            stored = past.scope.storage.text(revision) or ""
            if not _is_whole_only_in_the_file(past, revision, stored):
                chain.append((revision, stored))
                continue
        chain.append((revision._replace(splice=None), past.text(revision) or ""))
    return chain


def _is_whole_only_in_the_file(past: Past, revision: Revision, stored: str) -> bool:
    if revision.version != past.now.version or past.now.file is None:
        return False
    if stored == past.now.file.text and not revision.splice:
        return False
    return past.saved_text(revision) is None


def _redacted_whole(past: Past, revision: Revision) -> tuple[Revision, str]:
    """A redaction would shift the places where appends fit in, so each text is given whole."""
    text = redacted(past.scope, past.text(revision) or "")
    return revision._replace(splice=None).keeping(text), text


def _with_clean_fields(scope: Scope, revision: Revision) -> Revision:
    """Redact the revision's remarks, and drop its spare copy of the parent if that has a secret."""
    fields: dict[str, Any] = {}
    remarks = {key: remark for key in REMARKS if (remark := getattr(revision, key))}
    if guards.has_secret(remarks.values()):
        fields = {key: guards.secrets.redact(remark) for key, remark in remarks.items()}
    if revision.parent_text and secret_in(scope, revision.parent_text):
        fields["parent_text"] = None
    if not fields:
        return revision
    return revision._replace(**fields)
