"""Revisions and notes on their way from one store to another, by export or by sync."""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from memctl import guards
from memctl.core import proposals
from memctl.core.past import Past
from memctl.core.scope import Scope
from memctl.core.write import secret_error
from memctl.history import checkpoints
from memctl.model.config import SCOPE_FILE, parse_scope_settings
from memctl.model.document import Document
from memctl.model.errors import InvalidRecord, MemctlError, StorageError
from memctl.model.names import clean_name
from memctl.model.revision import Revision

Chain = list[tuple[Revision, str]]  # each with its stored text

REMARKS = ("user", "agent", "run", "reason", "source")  # the free text of a revision or an author
_MOST_STEPS = 10**11  # leaves room to count on


def secret_in(scope: Scope, text: str) -> str | None:
    """Judged as a record where it is one, so that memctl's own stamps raise no alarm."""
    try:
        document = Document(text, scope.limits._replace(record_bytes=1 << 40))
        verdict = guards.judge_record("", document)
    except MemctlError:
        verdict = guards.judge(("file", text))
    return verdict.reason if verdict and verdict.kind == guards.SECRET else None


def redacted(scope: Scope, text: str) -> str:
    return guards.redact_record(text, scope.limits) if secret_in(scope, text) else text


def without_secrets(past: Past, revisions: list[Revision]) -> Chain:
    """The revisions with their stored texts, in which each secret is redacted."""
    saved = set(past.saved)
    chain: Chain = []
    for revision in revisions:
        if revision in saved and not _is_whole_only_in_the_file(past, revision):
            chain.append((revision, past.scope.storage.text(revision) or ""))
        else:
            chain.append((revision._replace(splice=None), past.text(revision) or ""))
    if any(secret_in(past.scope, part) for _, part in chain):
        chain = [_redacted_whole(past, revision) for revision in revisions]
    return [(_with_redacted_remarks(revision), part) for revision, part in chain]


def _is_whole_only_in_the_file(past: Past, revision: Revision) -> bool:
    is_present_text = revision.version == past.now.version and past.now.file is not None
    return is_present_text and past.saved_text(revision) is None


def _redacted_whole(past: Past, revision: Revision) -> tuple[Revision, str]:
    """Redacting would shift the splices, so the revision gets its whole text."""
    text = redacted(past.scope, past.text(revision) or "")
    return revision._replace(splice=None).keeping(text), text


def _with_redacted_remarks(revision: Revision) -> Revision:
    remarks = {key: getattr(revision, key) for key in REMARKS}
    redacted: dict[str, Any] = {
        key: guards.secrets.redact(text) for key, text in remarks.items() if text
    }
    return revision._replace(**redacted)


def require_sound(scope: Scope, revision: Revision) -> None:
    """Refuse one that memctl could neither have written nor store."""
    for path in filter(None, (revision.path, revision.moved)):
        if scope.clean(path) != path:
            raise InvalidRecord("a revision's path does not end in .md")
    if max(revision.number, revision.step) > _MOST_STEPS:
        raise InvalidRecord("a revision's count is out of range")
    require_text(json.dumps(revision, ensure_ascii=False))


def require_text(text: str) -> None:
    if "\0" in text or text.encode(errors="ignore").decode() != text:
        raise InvalidRecord("bad encoding: it is not Unicode text")


def notes(scope: Scope, refuse: Callable[[str, MemctlError], None]) -> dict[str, str]:
    """Those that travel with the scope: its settings, proposals and checkpoints."""
    folders = (proposals.FOLDER, checkpoints.FOLDER)
    names = [f"{folder}/{name}" for folder in folders for name in scope.storage.notes(folder)]
    found = {}
    for name in filter(is_note, [SCOPE_FILE, *names]):
        try:
            if (text := scope.storage.note(name)) is not None:
                require_note(scope, name, text)
                found[name] = text
        except StorageError:
            raise
        except MemctlError as error:
            refuse(name, error)
    return found


def is_note(name: str) -> bool:
    folder, _, last = name.partition("/")
    if folder == checkpoints.FOLDER and last.endswith(".json"):
        with suppress(InvalidRecord):
            return bool(clean_name(last[:-5], "checkpoint", InvalidRecord))
    return name == SCOPE_FILE or (folder == proposals.FOLDER and proposals.is_name(last))


def require_note(scope: Scope, name: str, text: str) -> None:
    if not is_note(name):
        raise InvalidRecord("that is no name of a setting, a proposal or a checkpoint")
    require_text(text)
    texts = [name]
    if name == SCOPE_FILE:
        parse_scope_settings(text, name)
        texts.append(text)
    elif name.startswith(proposals.FOLDER):
        if not (proposal := proposals.parse(scope, "", text)).changes:
            raise InvalidRecord(proposal.problem)
        texts += (said for one in proposal.changes for said in (one.path, one.text) if said)
        texts.append(proposal.problem)
        texts += filter(None, (getattr(proposal.author, key) for key in REMARKS))
    if reason := next(filter(None, (secret_in(scope, said) for said in texts)), None):
        raise secret_error(reason)
