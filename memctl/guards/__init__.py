"""Guards for text, used on the way into the store and on the way out."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from memctl.guards import injections, secrets
from memctl.guards.rules import Finding
from memctl.locate import without_password
from memctl.model import yamltext
from memctl.model.config import Limits
from memctl.model.document import FIELDS, Document
from memctl.model.errors import MemctlError
from memctl.model.lines import one_line
from memctl.model.revision import digest
from memctl.model.yamltext import Value

Part = tuple[str, str | None]  # what to call a text in a message, and the text

SIZE, SECRET, INJECTION = "size", "secret", "injection"
_SCREENED_CHARS, _MESSAGE_CHARS = 1000, 4000
_MOST = 100  # findings whose lines are kept


class Verdict(NamedTuple):
    kind: str
    reason: str  # names the rule and the place, never the value
    digest: str  # of all the offending parts: what a person's approval covers
    lines: frozenset[str] = frozenset()  # every line that has a finding


def judge(*parts: Part) -> Verdict | None:
    """The first secret in any part, or else the first injection."""
    texts = [(name, text) for name, text in parts if text]
    whole = "\n\0\n".join(text for _, text in texts)
    findings = [
        (kind, verb, name, text, found)
        for kind, verb, find in (
            (SECRET, "looks like a secret", secrets.find),
            (INJECTION, "reads like a prompt injection", injections.find),
        )
        if find(whole)
        for name, text in texts
        for found in find(text)
    ]
    if not findings:
        return None
    kind, verb, name, text, finding = findings[0]
    place = f"the {name}"
    if "\n" in text or name in ("body", "file"):
        place = f"line {text.count(chr(10), 0, finding.start) + 1} of the {name}"
    offending = sorted({text for _, _, _, text, _ in findings})
    lines = frozenset(_lines_of(text, found) for _, _, _, text, found in findings[:_MOST])
    known = lines if len(findings) <= _MOST else frozenset()
    return Verdict(kind, f"{place} {verb} (rule {finding.rule})", digest(*offending), known)


def _lines_of(text: str, finding: Finding) -> str:
    end = text.find("\n", finding.end)
    return text[text.rfind("\n", 0, finding.start) + 1 : None if end < 0 else end]


def judge_record(path: str, document: Document, known: int = 0) -> Verdict | None:
    """Judge all the text of a record: as written, and as decoded, since escapes hide things.

    If all else is clean, the first `known` characters of the body are left to the way out.
    """
    size, limit = len(document.body.encode(errors="replace")), document.limits.record_bytes
    if size > limit:
        reason = f"the body is {size} bytes, over record_bytes ({limit})"
        return Verdict(SIZE, reason, digest(path, document.content))
    decoded = [
        (f"{key} field" if key in FIELDS else "front matter", text)
        for key, text in document.strings()
    ]
    header = ("front matter", document.unstamped_header)
    if known and not judge(("body", document.body[known:]), *decoded, header, ("path", path)):
        return None
    return judge(("body", document.body), *decoded, header, ("path", path))


@lru_cache(maxsize=1024)
def screened(text: str | None) -> str | None:
    """A short text from history, which may have come in a clone, made fit to show."""
    verdict = judge(("text", text[:_SCREENED_CHARS])) if text else None
    if verdict and text:
        return "[withheld]" if injections.find(text) else secrets.redact(text)[:_SCREENED_CHARS]
    return text and text[:_SCREENED_CHARS]


def safe_line(message: str) -> str:
    """An error or a warning as it may be shown: one short line, with no secret or password."""
    return one_line(secrets.redact(without_password(message[:_MESSAGE_CHARS])))


def redact_record(text: str, limits: Limits) -> str:
    """A record's text with a marker for each secret, and its front matter still readable."""
    with suppress(MemctlError, yamltext.YamlError):
        document = Document(text, limits)
        values = {item.key: _redact_value(item.key, item.value) for item in document.items.values()}
        if values != {item.key: item.value for item in document.items.values()}:
            header = yamltext.update(document.header, values, limits.header_depth)
            text = text.replace(document.header, header, 1)
    return secrets.redact(text)


def _redact_value(key: str, value: Value) -> Value:
    if isinstance(value, dict):
        return {name: _redact_value(name, entry) for name, entry in value.items()}
    if isinstance(value, list):
        return [_redact_value(key, entry) for entry in value]
    return secrets.redact(f"{key}: {value}").removeprefix(f"{key}: ")
