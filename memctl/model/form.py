"""A record as the fields of a form, and the merge of two people's changes to those fields."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from memctl.model.document import Document
from memctl.model.errors import MergeConflict
from memctl.model.merge import merge, merge_favouring_ours

LISTS = ("labels", "when", "cites", "links")  # the fields that have one entry on each line


class RecordForm(NamedTuple):
    """Each value is text, as a person types it. An empty one is not set."""

    body: str = ""
    path: str = ""
    summary: str = ""
    kind: str = ""
    provenance: str = "stated"
    pinned: str = ""
    importance: str = ""
    expires: str = ""  # a day
    ttl: str = ""
    labels: str = ""
    when: str = ""
    cites: str = ""
    links: str = ""


class Clash(MergeConflict):
    """The record has changed so that a person has to decide. To save `offered` then overrules."""

    def __init__(
        self, message: str, version: str, present: RecordForm, offered: RecordForm, names: list[str]
    ) -> None:
        super().__init__(message, "save it again")
        self.version = version
        self.present = present  # what the store has
        self.offered = offered  # the person's fields, with the other side's changes that fit
        self.names = names  # the fields that both have changed


def form_of(path: str, document: Document) -> RecordForm:
    meta = document.meta
    form = RecordForm(
        body=document.body,
        path=path,
        summary=_spaced(meta.get("summary", "")),
        kind=meta.get("kind", ""),
        provenance=meta.get("provenance", "stated"),
        importance=str(meta.get("importance", "")),
        expires=meta.get("expires", "")[:10],
        ttl=meta.get("ttl", ""),
        **{name: "\n".join(entries_of(document, name)) for name in LISTS},
    )
    if meta.get("pinned"):
        return form._replace(pinned="yes")
    return form


def entries_of(document: Document, name: str) -> dict[str, Any]:
    """Return the entries of one of the `LISTS`, each under the line that stands for it."""
    value = document.meta.get(name) or {}
    entries = _ENTRIES[name](value)
    return {_spaced(line): entry for line, entry in entries}


def _link_entries(links: dict[str, list[str]]) -> list[tuple[str, Any]]:
    pairs = [(relation, path) for relation, paths in links.items() for path in paths]
    return [("=".join(pair), pair) for pair in pairs]


_ENTRIES: dict[str, Callable[[Any], list[tuple[str, Any]]]] = {
    "labels": lambda labels: [("=".join(filter(None, pair)), pair) for pair in labels.items()],
    "when": lambda triggers: [(trigger, trigger) for trigger in triggers],
    "cites": lambda cites: [(pair[0], pair) for pair in cites.items()],
    "links": _link_entries,
}


def lines_of(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_spaced, text.split("\n")))))


def _spaced(text: str) -> str:
    return " ".join(text.split())


def merged(base: RecordForm, ours: RecordForm, theirs: RecordForm) -> tuple[RecordForm, list[str]]:
    """Return both sides' changes, and the fields in which they clash.

    In such a field ours stands, but only in the lines that clash.
    """
    values, clashing = [], []
    for name, old, mine, other in zip(RecordForm._fields, base, ours, theirs, strict=True):
        value, has_clash = _merged_field(name, old, mine, other)
        values.append(value)
        if has_clash:
            clashing.append(name)
    return RecordForm(*values), clashing


def _merged_field(name: str, base: str, ours: str, theirs: str) -> tuple[str, bool]:
    if ours == base:
        return theirs, False
    if theirs in (base, ours):
        return ours, False
    if name in LISTS:
        return _merged_list(name, lines_of(base), lines_of(ours), lines_of(theirs))
    if name != "body":
        return ours, True
    try:
        return merge(base, ours, theirs, ""), False
    except MergeConflict:
        return merge_favouring_ours(base, ours, theirs), True


def _merged_list(
    name: str, base: list[str], ours: list[str], theirs: list[str]
) -> tuple[str, bool]:
    kept = [line for line in theirs if line in ours or line not in base]
    lines = kept + [line for line in ours if line not in base and line not in kept]
    if name != "labels":
        return "\n".join(lines), False
    by_key = {line.partition("=")[0].strip(): line for line in lines}  # ours come last
    return "\n".join(by_key.values()), len(by_key) < len(lines)
