"""Guards for text, used on the way into the store and on the way out."""

from collections.abc import Callable, Iterable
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
_VERBS = {SECRET: "looks like a secret", INJECTION: "reads like a prompt injection"}
_SCREENED_CHARS, _MESSAGE_CHARS = 1000, 4000
_APART = "\n\0\n"  # between texts that are searched together
_MOST = 100  # findings whose lines are kept


class Verdict(NamedTuple):
    kind: str
    reason: str  # names the rule and the place, never the value
    digest: str  # of all the offending parts: what a person's approval covers
    lines: frozenset[str] = frozenset()  # every line that has a finding


class _Flagged(NamedTuple):
    """One finding in one part."""

    kind: str
    name: str
    text: str
    finding: Finding


def judge(*parts: Part, without_secret: str | None = None) -> Verdict | None:
    """The first secret in any part, or else the first injection.

    `without_secret` is a text in which `secrets.find` has found nothing already.
    """
    texts = [(name, text) for name, text in parts if text]
    unsearched = [(name, text) for name, text in texts if text != without_secret]
    flagged = _flagged(SECRET, secrets.find, unsearched)
    flagged += _flagged(INJECTION, injections.find, texts)
    if not flagged:
        return None
    offending = sorted({one.text for one in flagged})
    lines: frozenset[str] = frozenset()
    if len(flagged) <= _MOST:
        lines = frozenset(_lines_of(one.text, one.finding) for one in flagged)
    return Verdict(flagged[0].kind, _reason(flagged[0]), digest(*offending), lines)


def has_secret(texts: Iterable[str | None]) -> bool:
    """Tell quickly whether `judge` could find a secret in one of the texts."""
    return bool(secrets.find(_APART.join(filter(None, texts))))


def _flagged(
    kind: str, find: Callable[[str], list[Finding]], texts: list[tuple[str, str]]
) -> list[_Flagged]:
    """Most texts are clean, and one search of them all together is the quickest way to tell."""
    if not find(_APART.join(text for _, text in texts)):
        return []
    return [_Flagged(kind, name, text, found) for name, text in texts for found in find(text)]


def _reason(flagged: _Flagged) -> str:
    kind, name, text, finding = flagged
    place = f"the {name}"
    if "\n" in text or name in ("body", "file"):
        line = text.count("\n", 0, finding.start) + 1
        place = f"line {line} of the {name}"
    return f"{place} {_VERBS[kind]} (rule {finding.rule})"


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
    parts = [("body", document.body), *decoded, header, ("path", path)]
    return judge(*parts, without_secret=document.without_secret)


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
