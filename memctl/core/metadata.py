"""Turn a caller's body and options into a record's next document."""

from __future__ import annotations

from typing import Any

from memctl.core.cites import Project
from memctl.core.scope import Scope
from memctl.model import times, values, yamltext
from memctl.model.citations import cited_file
from memctl.model.document import FIELDS, QUOTATION, Document, read_field
from memctl.model.encoding import unix_lines
from memctl.model.errors import InvalidArgument, InvalidRecord, TooLarge
from memctl.model.hints import Command, Flag, Message, see_help
from memctl.model.options import WriteOptions
from memctl.model.record import default_kind

_REMOVABLE = ("summary", "source", "importance", "ttl", "expires")


def blank(scope: Scope, path: str) -> Document:
    """A new record. The write path fills in the stamps."""
    fields = {"kind": default_kind(path), "provenance": "stated"}
    stamps = {"version": "0", "updated": times.iso(times.now())}
    return Document("", scope.limits).changed(fields | stamps)


def clean_text(scope: Scope, text: str, what: str = "body") -> str:
    """`text` with LF line ends, if it is text and of a size that could be stored."""
    if not isinstance(text, str):
        raise InvalidArgument(f"the {what} must be text", "pass a str")
    if len(text) > 2 * scope.limits.record_bytes:
        raise too_large(f"the {what} is over record_bytes ({scope.limits.record_bytes})")
    try:
        if b"\0" not in text.encode():
            return unix_lines(text)
    except UnicodeEncodeError:
        pass
    hint = "convert it to UTF-8 text, then run the command again"
    raise InvalidRecord(f"bad encoding: the {what} has a NUL or bytes that are not UTF-8", hint)


def too_large(message: str) -> TooLarge:
    hint = Message(
        "split it by subject with ",
        Command("put"),
        ", or raise the limit in the store's config.yaml",
    )
    return TooLarge(message, hint)


def apply(scope: Scope, base: Document, options: WriteOptions, body: str | None) -> Document:
    """Return `base` with the body and the metadata that the caller named. All else stays."""
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    fields: dict[str, Any] = {}
    for key in FIELDS:
        if key in given and key != "turn":  # the write path sets the turn
            fields[key] = _new_value(scope, key, base.meta.get(key), given[key])
    fields |= _quotation(scope, given)
    if "ttl" in fields or "expires" in fields:  # either one is the record's new lifetime
        fields = {"ttl": None, "expires": None} | fields
    expires = fields.get("expires")
    if expires and expires <= times.iso(times.now()):
        scope.caller.warn(f"{expires} has passed, so the record will not be recalled")
    return base.changed(fields, body)


def _quotation(scope: Scope, given: dict[str, Any]) -> dict[str, str | None]:
    texts = {key: clean_text(scope, given[key], key) for key in QUOTATION if key in given}
    return {key: " ".join(text.split()) or None for key, text in texts.items()}


def _new_value(scope: Scope, key: str, old: Any, given: Any) -> Any:
    """Return what a key of the front matter is to hold. None removes the key."""
    if key == "labels":
        return _merged(scope, key, old, dict(given))
    if key == "links":
        return _merged(scope, key, old, _with_added_links(scope, old or {}, given))
    if key == "cites":
        return _with_added_cites(scope, old or {}, given)
    if key == "when":
        return _with_added_triggers(scope, old or [], _as_list(given))
    if _is_removal(key, given):
        return None
    return _checked(scope, key, given)


def _is_removal(key: str, given: Any) -> bool:
    if key in ("ttl", "expires") and given == "never":
        return True
    return given is False or (key in _REMOVABLE and given == "")


def _merged(scope: Scope, key: str, old: dict[str, Any] | None, given: dict[str, Any]) -> Any:
    """Merge by name. A name that is given with no value is removed."""
    merged = (old or {}) | given
    kept = {name: entry for name, entry in merged.items() if entry not in (None, [], ())}
    return _checked(scope, key, kept) or None


def _with_added_links(scope: Scope, old: dict[str, list[str]], given: Any) -> dict[str, Any]:
    links = dict(given)
    for relation, paths in links.items():
        if paths:
            added = map(scope.clean, _as_list(paths))
            links[relation] = list(dict.fromkeys([*old.get(relation, ()), *added]))
        elif isinstance(paths, str):
            scope.clean(paths)  # refuses the empty path
    return links


def _with_added_cites(scope: Scope, old: dict[str, str], given: Any) -> dict[str, str] | None:
    """An empty name, or none at all, removes the citations that the record had."""
    files = _as_list(given)
    if not files or "" in files:
        old = {}
    return (old | Project(scope.caller).cite(filter(None, files))) or None


def _with_added_triggers(scope: Scope, old: list[str], given: list[str]) -> list[str] | None:
    """An empty trigger, or none at all, removes the triggers that the record had."""
    if not given or "" in given:
        old = []
    try:
        added = [values.trigger(clean_text(scope, text, "trigger")) for text in given if text]
    except ValueError as error:
        raise _bad_value("when", error, see_help("put")) from None
    return list(dict.fromkeys([*old, *added])) or None


def _as_list(given: Any) -> list[str]:
    if isinstance(given, str):
        return [given]
    return list(given)


def confirmed(scope: Scope, document: Document) -> Document:
    """`document`, vouched for against the files that it cites as they are now."""
    cites = document.meta.get("cites")
    if not cites:
        return document
    project = Project(scope.caller)
    renewed = project.renewed(cites)
    # A citation also brings the record back for its file, and that ends with the citation.
    for file in sorted(_files_of(cites) - _files_of(renewed)):
        if project.has(file):
            advice = Message("to keep that, add ", Flag("when", f"file:{file}"))
            scope.caller.warn(Message(f"the citation no longer recalls it for {file}; ", advice))
    return document.changed({"cites": renewed or None})


def _files_of(cites: dict[str, str]) -> set[str]:
    return {cited_file(key, fingerprint) for key, fingerprint in cites.items()}


def _checked(scope: Scope, key: str, value: Any) -> Any:
    text = yamltext.as_text(value)
    for string in _strings(text):
        clean_text(scope, string, key)
    try:
        if isinstance(text, dict) and not all(name.strip() for name in text):
            raise ValueError("a name is empty")
        return read_field(key, text, scope.limits)
    except ValueError as error:
        hint = see_help("put")
        if key == "expires":
            hint = Message("for a time from now, use ", Flag("ttl", "1d"))
        raise _bad_value(key, error, hint) from None


def _bad_value(key: str, cause: ValueError, hint: str) -> InvalidArgument:
    error = InvalidArgument(f"{key}: {cause}", hint)
    error.field = key
    return error


def _strings(value: yamltext.Value) -> list[str]:
    if isinstance(value, str):
        return [value]
    entries = [*value, *value.values()] if isinstance(value, dict) else value
    return [string for entry in entries for string in _strings(entry)]
