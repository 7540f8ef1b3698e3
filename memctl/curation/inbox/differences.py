"""Say what a held change would do to one record: to its text, and in words to its metadata."""

from contextlib import suppress
from typing import NamedTuple

from memctl import guards
from memctl.core.scope import Scope
from memctl.model.document import QUOTATION, STAMPS, Document
from memctl.model.errors import MemctlError
from memctl.model.record import default_kind
from memctl.model.yamltext import Value

_UNSAID = (*STAMPS, "turn")
_NAMES = {"when": "triggers", "cites": "citations", "ttl": "lifetime", "expires": "expiry"}
_STATUSES = {
    "archived": "It would be archived, so that agents no longer get it.",
    "superseded": "It would be retired, so that agents no longer get it.",
    "draft": "It is marked as a draft.",
    "quarantined": "It is marked as quarantined.",
    "active": "It would be in use.",
}


class Difference(NamedTuple):
    """Each text has a marker in the place of each secret. It may have hidden characters."""

    path: str
    old: str | None  # None where there is no record yet
    new: str | None  # None where the record goes
    metadata: list[str]  # a sentence for each change


def difference(scope: Scope, path: str, old: str | None, new: str | None) -> Difference:
    """`old` and `new` are whole files."""
    old_body, old_values = _parts(scope, old)
    new_body, new_values = _parts(scope, new)
    usual = {"kind": default_kind(path), "provenance": "stated"}
    old_values, new_values = usual | old_values, usual | new_values
    said = []
    if new is not None:
        for key in {**old_values, **new_values}:
            if old_values.get(key) != new_values.get(key):
                before = None if old is None else old_values.get(key)
                said.append(_in_words(key, before, new_values.get(key)))
    return Difference(guards.secrets.redact(path), old_body, new_body, said)


def _parts(scope: Scope, text: str | None) -> tuple[str | None, dict[str, str]]:
    """Return the text to show, and the metadata.

    Front matter that has a comment, or that the guards object to, is shown as it is written.
    """
    if text is None:
        return None, {}
    redacted = guards.redact_record(text, scope.limits)
    with suppress(MemctlError):
        document = Document(redacted, scope.limits)
        values = {key: _flat(key, item.value) for key, item in document.items.items()}
        values = {key: value for key, value in values.items() if key not in (*_UNSAID, *QUOTATION)}
        if _has_more_to_see(document):
            return document.content, values
        return document.body, values
    return redacted, {}


def _has_more_to_see(document: Document) -> bool:
    header = document.unstamped_header
    has_comment = any(item.comment for item in document.items.values()) or "\n#" in f"\n{header}"
    return has_comment or guards.judge(("front matter", header), *document.strings()) is not None


def _flat(key: str, value: Value) -> str:
    if isinstance(value, dict) and key == "cites":  # the hashes say nothing to a person
        return ", ".join(value)
    if isinstance(value, dict):
        return ", ".join(f"{name} = {_flat(name, entry)}" for name, entry in value.items())
    if isinstance(value, list):
        return ", ".join(_flat(key, entry) for entry in value)
    return str(value)


def _in_words(key: str, old: str | None, new: str | None) -> str:
    if key == "status" and (new or "active") in _STATUSES:
        return _STATUSES[new or "active"]
    name = _NAMES.get(key, key).capitalize()
    if new is None:
        return f"{name}: no longer {old}."
    if old is None:
        return f"{name}: {new}."
    return f"{name}: from {old} to {new}."
