"""A record's text: optional front matter, then the body. Line ends are LF here."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from memctl.model import faults, times, values, yamltext
from memctl.model.config import Limits
from memctl.model.errors import InvalidRecord, MemctlError, TooLarge
from memctl.model.hints import Command, Message
from memctl.model.markdown import fenced_lines
from memctl.model.record import HELD, RETIRED
from memctl.model.yamltext import Value, YamlEntry

PROVENANCES = ("stated", "observed", "derived")
STAMPS = ("version", "updated")

# Every key that memctl understands, in the order in which it writes them.
FIELDS: dict[str, Callable[[Value], Any]] = {
    "version": values.text,
    "kind": values.slug,
    "provenance": values.one_of(*PROVENANCES),
    "updated": values.time,
    "summary": values.text,
    "status": values.one_of("active", *HELD, *RETIRED),
    "labels": values.labels,
    "pinned": values.flag,
    "importance": values.fraction,
    "expires": values.time,
    "ttl": values.ttl,
    "turn": values.whole,
    "source": values.text,
    "cites": values.cites,
    "links": values.links,
    "when": values.triggers,
}
# The user's words that support a record, and the conversation in which they were said. A person may
# have used these keys for something else, so a value that is not text is left alone.
QUOTATION = ("quote", "conversation")
_ORDER = (*FIELDS, *QUOTATION)
_PROSE = ("summary", "source")  # here " #41" is part of the sentence, not a comment
_DESCRIBING = ("title", "name", "description", "tags", "aliases", "keywords", "symptoms")
_VITAL = ("provenance", "expires", "ttl")  # to ignore one would overstate the record
_PYYAML_ON_A_BARE_COLON = "mapping values are not allowed here"  # PyYAML gives no code for it
_OPENING = re.compile(r"\n*---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*(?:\n|\Z)", re.MULTILINE)


def read_field(key: str, value: Value, limits: Limits) -> Any:
    """Return what a known key's value means in a store. Raises ValueError."""
    if key == "expires":
        return times.iso(times.parse_time(values.text(value), local=limits.local_dates))
    return FIELDS[key](value)


class Document:
    """Parsed text. `meta` has the valid known keys; `faults` and `ignored` explain the rest.

    Raises InvalidRecord or TooLarge if the front matter cannot be read at all.
    """

    passed_at: str | None = None  # the path at which the write path's guards found nothing in it
    without_secret: str | None = None  # its body, if that was searched for secrets and has none

    def __init__(self, text: str, limits: Limits) -> None:
        self.text, self.limits = text, limits
        self.header, self._rest = "", text
        self.items: dict[str, YamlEntry] = {}
        self.meta: dict[str, Any] = {}
        self.faults: dict[str, str] = {}
        self.ignored: dict[str, str] = {}
        self._is_simple = True  # no line of the header bears on how a line after it is read
        if text and (opening := _OPENING.match(text)):
            self._read_header(opening.end())

    @property
    def body(self) -> str:
        """The text after the front matter, less the line end that closes the file."""
        return self._rest.removesuffix("\n")

    @property
    def body_offset(self) -> int:
        return len(self.text) - len(self._rest)

    @property
    def unstamped_header(self) -> str:
        """The front matter without the keys that every write renews."""
        if self.items.keys().isdisjoint(STAMPS):
            return self.header
        return _joined(self._unstamped_lines())

    def _unstamped_lines(self) -> list[str | None]:
        """Return the header's lines, with None in the place of each stamp."""
        lines: list[str | None] = list(self.header.split("\n"))
        for item in (self.items[key] for key in STAMPS if key in self.items):
            alone = re.match(r" *\w+ *:[^,{}]*$", (lines[item.start] or "").partition(" #")[0])
            if alone and item.end == item.start + 1:
                lines[item.start] = item.comment.strip() or None
        return lines

    @property
    def content(self) -> str:
        """Equal for two states that say the same."""
        return f"---\n{self.unstamped_header}---\n{self.body}"

    def content_without(self, key: str) -> str:
        """Return the `content` that would be left if one of memctl's keys were removed."""
        if self._is_simple:
            lines = self._unstamped_lines()
            if item := self.items.get(key):
                del lines[item.start : item.end]
            header = _joined(lines)
            if not header or _first_key(header):
                return f"---\n{header}---\n{self.body}"
        return self.changed({key: None}).content

    @property
    def keywords(self) -> list[str]:
        """The texts under the keys with which other tools describe a note, such as its title."""
        found = []
        for item in self.items.values():
            if item.key.lower() in _DESCRIBING:
                found += _texts_in(item.value)
        return found

    @property
    def depends_on_zone(self) -> bool:
        """Whether the record would expire at another moment in another time zone."""
        if not self.limits.local_dates or "expires" not in self.meta:
            return False
        return times.is_bare_date(values.text(self.items["expires"].value))

    def strings(self) -> list[tuple[str, str]]:
        """Each key and value of the front matter as it reads once decoded, by top-level key."""
        found = []
        for key, item in self.items.items():
            if key in STAMPS and re.fullmatch(
                "[0-9a-f]{16}|[0-9-]{10}T[0-9:]{8}Z", str(item.value)
            ):
                continue  # memctl's own; now and then, a random version passes for a card number
            found += [(key, line) for line in _flatten(item.key, item.value)]
        return found

    def changed(self, fields: Mapping[str, Any], body: str | None = None) -> Document:
        """A copy with `fields` set (None removes one) and every other line left as it is."""
        if body is None:
            body = self.body
        changes = self._changes(fields)
        if extended := self._extended(changes, body):
            return extended
        header = self._without_comments([key.lower() for key in changes if key.lower() in _PROSE])
        try:
            header = yamltext.update(header, changes, self.limits.header_depth)
        except yamltext.YamlError as error:
            raise _unreadable(error, 1) from None
        return Document(f"---\n{header}---\n{body}\n", self.limits)

    def _changes(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Return the fields that differ, in the order of writing and as the header spells them."""
        changes: dict[str, Any] = {}
        if not fields:
            return changes
        for key in filter(fields.__contains__, _ORDER):
            if key in self.meta and self.meta[key] == fields[key]:
                continue
            if key in self.items or fields[key] is not None:
                changes[self._spelling(key)] = fields[key]
        return changes

    def _extended(self, added: dict[str, Any], body: str) -> Document | None:
        """Put new keys at the end of a simple header, which then need not be read again.

        Returns None for any other change.
        """
        if not self._is_simple or self.faults or self.ignored:
            return None
        new = Document("", self.limits)
        new.items, new.meta = dict(self.items), dict(self.meta)
        header = self.header
        for key, value in added.items():
            if key.lower() in self.items:
                return None
            entry = yamltext.new_entry(key, value, header.count("\n"), self.limits.header_depth)
            if entry is None:
                return None
            lines, item = entry
            header += lines
            new._read_item(item, item.start + 2)
        if len(header.encode()) > self.limits.header_bytes:
            return None
        new.header, new._rest = header, f"{body}\n"
        new.text = f"---\n{header}---\n{body}\n"
        return new

    def _spelling(self, key: str) -> str:
        """Return the key in the case that the front matter has it in."""
        return self.items[key].key if key in self.items else key

    def _without_comments(self, keys: list[str]) -> str:
        """In prose, what looks like a comment is part of the old sentence, and goes with it."""
        lines = self.header.split("\n")
        for key in keys:
            item = self.items.get(key)
            if item and item.plain and item.comment:
                lines[item.end - 1] = lines[item.end - 1].removesuffix(item.comment)
        return "\n".join(lines)

    def _read_header(self, start: int) -> None:
        """Read what follows the opening rule, unless it is prose between two rules."""
        offset = self.text.count("\n", 0, start)
        closing = _CLOSING.search(self.text, start)
        if closing is None:
            if _first_key(self.text[start : start + 200]) in FIELDS:
                raise _unreadable(yamltext.YamlError("no closing --- line", 0), offset)
            return
        header = self.text[start : closing.start()]
        if not _looks_like_keys(header):
            return
        try:
            items = self._parse(header)
        except yamltext.YamlError as error:
            if isinstance(error, yamltext.NotAMapping) and not _has_known_key(header):
                return
            raise _unreadable(error, offset) from None
        self.header, self._rest = header, self.text[closing.end() :]
        for item in items:
            self._read_item(item, offset + item.start + 1)

    def _parse(self, header: str) -> tuple[YamlEntry, ...]:
        if len(header.encode(errors="replace")) > (limit := self.limits.header_bytes):
            raise yamltext.YamlError(f"over header_bytes ({limit})", 1, over_limit=True)
        if (marker := f"\n{header}".find("\n<<<<<<< ")) >= 0:
            line = header.count("\n", 0, marker) + 1
            raise yamltext.MergeMarkers("unresolved merge markers", line)
        lines = header.split("\n")
        items = yamltext.parse_simple(lines, self.limits.header_depth)
        if items is None:
            self._is_simple = False
            return yamltext.parse_full(lines, self.limits.header_depth)
        return items

    def _read_item(self, item: YamlEntry, line: int) -> None:
        key = item.key.lower() if item.key.lower() in FIELDS else item.key
        if key in self.items:
            raise _unreadable(yamltext.YamlError(f"{key} is given twice", line), 0)
        self.items[key] = item
        if key in FIELDS:
            self._read_field(key, item, line)
        elif key in QUOTATION and isinstance(item.value, str) and not values.is_unset(item):
            self.meta[key] = item.value

    def _read_field(self, key: str, item: YamlEntry, line: int) -> None:
        value = item.value
        if key in _PROSE and item.plain and item.comment:
            value = f"{value}{item.comment}".strip()
        elif values.is_unset(item):
            return
        try:
            self.meta[key] = read_field(key, value, self.limits)
        except ValueError as error:
            if key in _VITAL:
                self.faults[key] = f"line {line}: {key}: {error}"
            elif key not in STAMPS:  # a spoilt stamp is harmless: the next write renews it
                self.ignored[key] = f"line {line}: {key}: {error}"
            if key == "when":
                self._keep_sound_triggers(value)

    def _keep_sound_triggers(self, value: Value) -> None:
        """One slip in the list must not silence the other triggers."""
        with suppress(ValueError):
            if triggers := values.triggers_with_slips(value):
                self.meta["when"] = triggers


def _joined(lines: list[str | None]) -> str:
    return "\n".join([line for line in lines if line is not None])


def _first_line(header: str) -> str:
    """Return the first line that is neither empty nor a comment."""
    return next((line for line in header.split("\n") if line.strip()[:1] not in "#"), "")


def _first_key(header: str) -> str | None:
    """Return the key, in lower case, with which the first line starts."""
    found = re.match(r"\s*['\"]?([\w.-]+)['\"]? *:", _first_line(header))
    return found[1].lower() if found else None


def _has_known_key(header: str) -> bool:
    if key := _first_key(header):
        return key in FIELDS
    return re.search(rf"(?im)^(?:{'|'.join(FIELDS)}) *:", header) is not None


def _looks_like_keys(header: str) -> bool:
    if _first_key(header) or not header.strip():
        return True
    return _has_known_key(header) or _first_line(header).startswith("{")


def _unreadable(error: yamltext.YamlError, offset: int) -> MemctlError:
    cause = str(error)
    if cause == _PYYAML_ON_A_BARE_COLON:
        cause = "a value that contains ': ' needs quotes"
    kind = TooLarge if error.over_limit else InvalidRecord
    hint = Message(
        "correct the front matter in an editor, or replace the record with ", Command("put")
    )
    refusal = kind(f"line {error.line + offset}: front matter: {cause}", hint)
    if isinstance(error, yamltext.MergeMarkers):
        refusal.fault = faults.MERGE_MARKERS
    return refusal


def _texts_in(value: Value) -> list[str]:
    if isinstance(value, str):
        return [value] if value else []
    entries = value.values() if isinstance(value, dict) else value
    return [text for entry in entries for text in _texts_in(entry)]


def _flatten(key: str, value: Value) -> list[str]:
    if isinstance(value, str):
        return [f"{key}: {value}"]
    entries = value.items() if isinstance(value, dict) else [(key, entry) for entry in value]
    return [key, *(line for entry in entries for line in _flatten(*entry))]


def line_provenance(line: str) -> str | None:
    """The label that a bullet carries, as in `- observed: text`."""
    found = re.match(rf"(?i)\s*[-*+] ({'|'.join(PROVENANCES)}): ", line)
    return found[1].lower() if found else None


def has_merge_markers(body: str) -> bool:
    """Whether git left a conflict in `body`. Code fences may quote one."""
    if "<<<<<<<" not in body:
        return False
    opened = False
    for line, is_code in fenced_lines(body):
        if opened and line.startswith(">>>>>>>"):
            return True
        opened |= line.startswith("<<<<<<<") and not is_code
    return False
