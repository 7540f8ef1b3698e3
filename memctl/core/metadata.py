"""Turn a caller's body and options into a record's next document."""

from __future__ import annotations

from typing import Any

from memctl.core.cites import Project
from memctl.core.scope import Scope
from memctl.model import times, yamltext
from memctl.model.document import FIELDS, Document, unix_lines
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
    """`base` with the body and the metadata that the caller named, and all else as it was."""
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    fields: dict[str, Any] = {}
    for key in FIELDS.keys() & given.keys() - {"turn"}:
        value = given[key]
        if key in ("labels", "links"):
            merged = base.meta.get(key, {}) | dict(value)
            for relation, paths in value.items() if key == "links" else ():
                added = map(scope.clean, [paths] if isinstance(paths, str) else paths or ())
                merged[relation] = paths and list(
                    dict.fromkeys([*base.meta.get(key, {}).get(relation, ()), *added])
                )
            kept = {name: entry for name, entry in merged.items() if entry not in (None, [], ())}
            fields[key] = _checked(scope, key, kept) or None
        elif key == "cites":
            files = [value] if isinstance(value, str) else list(value)
            kept = {} if "" in files or not files else base.meta.get(key, {})
            fields[key] = kept | Project(scope.caller).cite(filter(None, files)) or None
        elif key in _REMOVABLE and (
            value == "" or (key in ("ttl", "expires") and value == "never")
        ):
            fields[key] = None
        else:
            fields[key] = None if value is False else _checked(scope, key, value)
    if fields.keys() & {"ttl", "expires"}:  # either one is the record's new lifetime
        fields = {"ttl": None, "expires": None} | fields
    if (fields.get("expires") or "never") <= times.iso(times.now()):
        scope.caller.warn(f"{fields['expires']} has passed, so the record will not be recalled")
    return base.changed(fields, body)


def confirmed(scope: Scope, document: Document) -> Document:
    """`document`, vouched for against the files that it cites as they are now."""
    if cites := document.meta.get("cites"):
        return document.changed({"cites": Project(scope.caller).renewed(cites) or None})
    return document


def _checked(scope: Scope, key: str, value: Any) -> Any:
    text = yamltext.as_text(value)
    for string in _strings(text):
        clean_text(scope, string, key)
    try:
        if isinstance(text, dict) and not all(name.strip() for name in text):
            raise ValueError("a name is empty")
        return FIELDS[key](text)
    except ValueError as error:
        hint = (
            Message("for a time from now, use ", Flag("ttl"), " 1d")
            if key == "expires"
            else see_help("put")
        )
        raise InvalidArgument(f"{key}: {error}", hint) from None


def _strings(value: yamltext.Value) -> list[str]:
    if isinstance(value, str):
        return [value]
    entries = [*value, *value.values()] if isinstance(value, dict) else value
    return [string for entry in entries for string in _strings(entry)]
