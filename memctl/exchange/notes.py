"""Read and check the side files that go along with a scope's records, by sync or export.

`model.sidefiles` says which kinds travel. The notices of purged passages are among them, but a
sync has to act on each one, so they go their own way: see `sync.passages`.
"""

from __future__ import annotations

from collections.abc import Callable

from memctl.core import proposals
from memctl.core.scope import Scope
from memctl.core.write_checks import secret_error
from memctl.exchange import validation
from memctl.model import sidefiles
from memctl.model.config import parse_scope_settings
from memctl.model.errors import InvalidRecord, MemctlError, Refusal
from memctl.model.names import clean_name

Notes = dict[str, str]  # texts by name

_COPIED_KINDS = [
    kind.name for kind in sidefiles.TABLE if kind.travels and kind.name != sidefiles.PURGED_PASSAGES
]


def load(
    scope: Scope, has_passed: Callable[[str, str], bool] = lambda name, text: False
) -> tuple[Notes, dict[str, MemctlError]]:
    """Return the notes that may leave the scope, and the error of each one that may not.

    A note is not checked again if `has_passed` knows its name and its text.
    """
    found: Notes = {}
    refused: dict[str, MemctlError] = {}
    for name in filter(is_copied, names(scope)):
        try:
            text = scope.storage.note(name)
            if text is not None:
                if not has_passed(name, text):
                    require_sound(scope, name, text)
                found[name] = text
        except Refusal as error:
            refused[name] = error
    return found, refused


def names(scope: Scope) -> list[str]:
    """Return the files that may be notes to copy. The settings are named even if missing."""
    names = []
    for kind in _COPIED_KINDS:
        if kind == sidefiles.SETTINGS:  # the only kind that is one file, and not a folder
            names.append(kind)
        else:
            names += [f"{kind}/{name}" for name in scope.storage.notes(kind)]
    return names


def is_copied(name: str) -> bool:
    """Tell whether a file is a note that is copied as it is. An editor's backup is not."""
    kind, _, file = name.partition("/")
    if kind not in _COPIED_KINDS:
        return False
    if kind == sidefiles.SETTINGS:
        return name == kind
    if kind == sidefiles.PROPOSALS:
        return proposals.is_name(file)
    return _is_named_json(file)


def _is_named_json(file: str) -> bool:
    """Tell whether a file is named as that of a checkpoint is."""
    if not file.endswith(".json"):
        return False
    try:
        clean_name(file.removesuffix(".json"), "checkpoint", InvalidRecord)
    except InvalidRecord:
        return False
    return True


def require_sound(scope: Scope, name: str, text: str) -> None:
    """Refuse a note that is of no known kind, cannot be read, or holds a secret."""
    if not is_copied(name):
        raise InvalidRecord("that is no name of a setting, a proposal or a checkpoint")
    validation.require_text(text)
    free_texts = [name]
    if name == sidefiles.SETTINGS:
        parse_scope_settings(text, name)
        free_texts.append(text)
    elif name.startswith(sidefiles.PROPOSALS):
        free_texts += _free_texts_of_proposal(scope, text)
    for free_text in free_texts:
        if reason := validation.secret_in(scope, free_text):
            raise secret_error(reason)


def _free_texts_of_proposal(scope: Scope, text: str) -> list[str]:
    proposal = proposals.parse(scope, "", text)
    if not proposal.changes:
        raise InvalidRecord(proposal.problem)
    texts = []
    for change in proposal.changes:
        texts += [change.path, change.text]
    texts.append(proposal.problem)
    texts += [getattr(proposal.author, key) for key in validation.REMARKS]
    return [text for text in texts if text]
