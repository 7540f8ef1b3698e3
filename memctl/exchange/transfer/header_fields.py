"""What the keys of other tools' headers mean to memctl."""

from __future__ import annotations

import re
from datetime import datetime
from typing import Any

from memctl.exchange.transfer.incoming import if_valid, time_of
from memctl.model import times, values, yamltext
from memctl.model.config import Limits
from memctl.model.document import Document
from memctl.model.errors import MemctlError

Header = dict[str, Any]

# These mean something else to other tools, or memctl would overwrite them.
_RENAMED_KEYS = {"version", "updated", "status", "turn", "cites"}
_DATE_KEYS = ("updated", "modified", "updated_at", "date", "created", "created_at")
# The keys below are in lower case, without hyphens and underscores.
_GLOB_KEYS = ("globs", "glob", "paths", "applyto", "appliesto", "filematchpattern", "filepatterns")
_ALWAYS = {
    "alwaysapply": ("true", "yes", "on"),  # Cursor, Continue
    "inclusion": ("always",),  # Kiro
    "trigger": ("always_on",),  # Windsurf
    "type": ("always_apply",),  # Augment
    "applyto": ("**", "**/*"),  # Copilot
}
_RELATION = r"(?m)^- ([a-z_]+) \[\[([^\[\]|#]+)\]\]"
_ANY_RELATION = r"""(?m)^ *[-*] (?:([a-z_]+)|"([^"\n]+)"|'([^'\n]+)') \[\[([^\[\]|#]+)\]\]"""


def header_values(document: Document) -> Header:
    """Return the front matter by lower-case key. Keys under `metadata` count as well."""
    items = document.items.items()
    header: Header = {key.lower(): item.value for key, item in items if not values.is_unset(item)}
    nested = header.get("metadata")
    if isinstance(nested, dict):
        return nested | header
    return header


def with_keys_renamed(document: Document, keys: set[str]) -> Document:
    """Put `imported_` in front of each of these keys."""
    items = [item for key, item in document.items.items() if key in keys]
    if not items:
        return document
    removed = {item.key: None for item in items}
    added = {f"imported_{item.key}": item.value for item in items}
    header = yamltext.update(document.header, removed | added, document.limits.header_depth)
    return Document(f"---\n{header}---\n{document.body}\n", document.limits)


def foreign_keys(document: Document) -> set[str]:
    """Return each key that memctl would misread, refuse or overwrite."""
    foreign = {*_RENAMED_KEYS, *document.faults, *document.ignored}
    # In someone's notes, a date that has passed is more likely a contract's than the note's.
    if document.meta.get("expires", "never") <= times.iso(times.now()):
        foreign.add("expires")
    return foreign


def with_fields(document: Document, fields: dict[str, Any]) -> Document:
    """Set each field that has a value, unless the header has that key of its own."""
    return document.changed(
        {key: value for key, value in fields.items() if value and key not in document.items}
    )


def date_in(header: Header) -> datetime | None:
    return next(filter(None, (time_of(header.get(key)) for key in _DATE_KEYS)), None)


def labels(header: Header) -> dict[str, str] | None:
    tags = header.get("tags")
    if isinstance(tags, dict):
        return if_valid(values.labels, tags)
    words = [word.strip() for tag in _listed(tags) for word in re.split(r"(?:^| )#", tag)]
    return if_valid(values.labels, [word for word in words if word.partition("=")[0].strip()])


def triggers(header: Header, base: str = "") -> tuple[list[str], list[str]]:
    """Return a `file:` trigger for each glob, and a warning for each that cannot be one."""
    header = _respelled(header)
    found, warnings = [], []
    for glob in (glob for key in _GLOB_KEYS for glob in _listed(header.get(key))):
        trigger = if_valid(values.trigger, "file:" + _below(base, re.sub(r", +", ",", glob)))
        if trigger and not glob.startswith("!"):
            found.append(trigger)
        else:
            warnings.append("a glob that excludes files or is too long gives no trigger")
    return list(dict.fromkeys(found)), list(dict.fromkeys(warnings))


def _below(base: str, glob: str) -> str:
    """Make a glob that starts from the folder `base` start from the project's top."""
    if not base or glob.startswith(f"{base}/"):
        return glob
    if "/" not in glob.rstrip("/"):  # a bare name matches at any depth
        return f"{base}/**/{glob}"
    return f"{base}/{glob.removeprefix('./').lstrip('/')}"


def is_always_applied(header: Header) -> bool:
    header = _respelled(header)
    return any(str(header.get(key)).strip().lower() in words for key, words in _ALWAYS.items())


def relations(header: Header, body: str) -> dict[str, list[str]]:
    """basic-memory gives a link its type by the word, or the quoted words, in front of it."""
    links: dict[str, list[str]] = {}
    if "permalink" in header:
        for *relation, title in re.findall(_ANY_RELATION, body):
            links.setdefault("".join(relation), []).append(f"{title}.md")
    return links


def strict_reading(text: str, limits: Limits) -> Document:
    """Read a file as strict YAML, and with no summary, trigger or pin made for it.

    Stores hold hashes of this reading, by which an import knows a file again. It must not change.
    """
    try:
        document = Document(text, limits)
    except MemctlError:
        document = Document("", limits).changed({}, text.removesuffix("\n"))
    header: Header = {key.lower(): item.value for key, item in document.items.items()}
    if isinstance(header.get("metadata"), dict):
        header = header["metadata"] | header
    document = with_keys_renamed(document, foreign_keys(document) - {"when"})
    links: dict[str, list[str]] = {}
    if "permalink" in header:
        for relation, title in re.findall(_RELATION, document.body):
            links.setdefault(relation, []).append(f"{title}.md")
    fields = {
        "kind": if_valid(values.slug, header.get("type")),
        "summary": if_valid(values.text, header.get("description")),
        "labels": if_valid(values.labels, header.get("tags")),
        "links": links,
    }
    return with_fields(document, fields)


def _respelled(header: Header) -> Header:
    return {key.lower().replace("-", "").replace("_", ""): value for key, value in header.items()}


def _listed(value: object) -> list[str]:
    """Return the entries of a list, or of a text that is written as one."""
    if isinstance(value, list):
        return [entry for member in value for entry in _listed(member)]
    if isinstance(value, str):
        return values.comma_list(value)
    return []
