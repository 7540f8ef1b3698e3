"""Read plain Markdown, a rule, a memory file of Claude Code or a basic-memory note."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from functools import partial

from memctl import guards
from memctl.exchange.transfer import header_fields, headers, summaries
from memctl.exchange.transfer.incoming import IncomingRecord, if_valid
from memctl.exchange.transfer.sections import Section, distinct_names, sections, without_idle_ones
from memctl.model import values
from memctl.model.config import Limits
from memctl.model.document import Document
from memctl.model.names import slug_of
from memctl.model.record import default_summary

_OPENING = "introduction"  # names the text in front of the first section
_LONGEST_KEY = 300  # characters
_NOT_CARRIED_OVER = ("summary", "links")


class MarkdownFile:
    """One file, which becomes one record or one for each section. No line is lost."""

    def __init__(
        self, name: str, path: str, text: str, modified: datetime, limits: Limits, base: str = ""
    ) -> None:
        self._name, self._path, self._text, self._limits = name, path, text, limits
        document, warning, self._header_lines = headers.read(text, limits)
        self._header = header_fields.header_values(document)
        self._document, self._time = document, modified
        warnings: list[str] = []
        if document.items:
            self._time = header_fields.date_in(self._header) or modified
            triggers, warnings = header_fields.triggers(self._header, base)
            self._document = self._translated(document, triggers)
        self._warnings = tuple(filter(None, [warning, *warnings]))

    def records(self, split: bool) -> list[IncomingRecord]:
        size = len(self._document.body.encode(errors="replace"))
        if split or size > self._limits.record_bytes:
            found = self._sections()
            if len(found) > 1 or (found and found[0].key != _OPENING):
                return found
        return [self._whole()]

    def _translated(self, document: Document, triggers: list[str]) -> Document:
        """Add the fields that the keys of other tools stand for."""
        foreign = header_fields.foreign_keys(document)
        if triggers and not document.meta.get("when"):
            foreign.add("when")
        document = header_fields.with_keys_renamed(document, foreign)
        fields = {
            "kind": if_valid(values.slug, self._header.get("type")),
            "labels": header_fields.labels(self._header),
            "pinned": header_fields.is_always_applied(self._header),
        }
        document = header_fields.with_fields(document, fields)
        if triggers:
            own = document.meta.get("when") or []
            document = document.changed({"when": list(dict.fromkeys([*own, *triggers]))})
        return document

    def _whole(self) -> IncomingRecord:
        body = self._document.body
        summary = summaries.of_header(self._header, self._path)
        without_secret = None
        if summary is None:
            # One search for secrets serves both the summary and the write.
            if summaries.is_looked_at_whole(body) and not guards.secrets.find(body):
                without_secret = body
            summary = summaries.of_body(self._prose(body), self._path, without_secret)
        document = self._described(self._document, summary, self._name)
        document.without_secret = without_secret
        return IncomingRecord(
            source=self._name,
            path=self._path,
            document=document,
            time=self._time,
            warnings=self._warnings,
            sections=self._sections,
            other_reading=partial(header_fields.strict_reading, self._text, self._limits),
        )

    def _sections(self) -> list[IncomingRecord]:
        """The first section gets the whole header, and the others memctl's fields of it."""
        whole_header = header_fields.with_keys_renamed(self._document.changed({}, ""), {"summary"})
        fields = {k: v for k, v in self._document.meta.items() if k not in _NOT_CARRIED_OVER}
        carried = Document("", self._limits).changed(fields)
        seen = Counter[str]()
        records: list[IncomingRecord] = []
        most_bytes = self._limits.record_bytes
        found = list(sections(self._document.body, most_bytes, self._header_lines))
        found = without_idle_ones(found, self._is_idle, most_bytes)
        for section, name in zip(found, distinct_names(found), strict=True):
            key, path = self._key_and_path(section, name, seen)
            if len(name) > 1:
                section = section._replace(title=" > ".join(name))
            source = f"{self._name}#{key}"
            header, other_header = carried, whole_header
            if not records:
                header, other_header = whole_header, carried
            record = IncomingRecord(
                source=source,
                path=path,
                document=self._section_document(header, section, source),
                time=self._time,
                key=key,
                is_section=True,
                other_reading=partial(self._section_document, other_header, section, source),
            )
            if not records:
                record = record._replace(opens_file=True, warnings=self._warnings)
            records.append(record)
        return records

    def _is_idle(self, section: Section) -> bool:
        """A bare heading or a stock introduction is not worth a record."""
        if section.titles:
            return not section.text.strip()
        return summaries.says_nothing(self._own_text(section), self._path)

    def _own_text(self, section: Section) -> str:
        if not section.title and section.part == 1:
            return self._prose(section.text)
        return section.text

    def _key_and_path(
        self, section: Section, name: tuple[str, ...], seen: Counter[str]
    ) -> tuple[str, str]:
        """The key is made of a section's headings, so the other sections do not bear on it."""
        titles = [guards.secrets.redact(title) for title in section.titles] or [_OPENING]
        key, slug = " > ".join(titles)[-_LONGEST_KEY:], slug_of(titles[-1])
        if len(name) > 1 or (name and not section.titles):
            slug = slug_of(" ".join(map(guards.secrets.redact, name)))
        if section.part == 1:
            seen[key] += 1
        if (repeat := seen[key]) > 1:
            key, slug = f"{key} (repeat {repeat})", f"{slug}-{repeat}"
        if section.part > 1:
            key, slug = f"{key} (part {section.part})", f"{slug}-part-{section.part}"
        return key, f"{self._path[:-3]}/{slug}.md"

    def _section_document(self, header: Document, section: Section, source: str) -> Document:
        summary = summaries.of_section(section.title, self._own_text(section), self._path)
        return self._described(header.changed({}, section.body), summary, source)

    def _described(self, document: Document, summary: str, source: str) -> Document:
        fields = {"source": source, "links": header_fields.relations(self._header, document.body)}
        if summary != default_summary(document.body) or "description" in self._header:
            fields["summary"] = summary
        return header_fields.with_fields(document, fields)

    def _prose(self, body: str) -> str:
        """Return the body without a header that could not be read."""
        if not self._header_lines:
            return body
        return "\n".join(body.split("\n")[self._header_lines :])
