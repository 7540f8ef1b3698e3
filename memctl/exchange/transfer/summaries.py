"""Choose the line that stands for an imported text in listings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import PurePosixPath

from memctl import guards
from memctl.exchange.transfer.incoming import NOTHING_SAID
from memctl.exchange.transfer.plain_blocks import blocks
from memctl.model.record import default_summary

_LOOKED_AT = 8000  # characters
_AGENT = (
    r"(?:claude|gemini|copilot|codex|cursor|cline|roo|windsurf|kiro|agents?|assistants?|ai|llms?)"
)
_STOCK_SENTENCE = re.compile(
    r"(?:this|these|the following) (?:[\w.]+ ){0,2}(?:file|document|guide|instructions|guidelines)"
    rf" (?:provides?|contains?|gives?|offers?|serves?|helps?|guides?|is|are)\b.*\b{_AGENT}\b"
    r"|this (?:file|document) (?:provides|tracks|records|documents|outlines|describes|captures)\b"
    rf"|(?:guidance|guidelines|instructions|context) (?:for|to) (?:\w+ ){{0,2}}{_AGENT}\b[^:]*$"
    r"|it is (?:optional, but recommended|intended to be updated)"
    r"|i am \w+, an expert software engineer|my memory resets|this isn.t a limitation"
    r"|use this file to provide|for more details, visit"
    r"|(?:last updated|updated|created|date|version) ?:|.{0,30}log of updates made"
    r"|\[?todo\]?\W*$|\[toc\]|@\S+$",
    re.IGNORECASE,
)
_STOCK_TITLE = re.compile(
    rf"(?:(?:{_AGENT}|github|code|coding|cli|md|project|repository|repo|custom|for|instructions?"
    r"|guidelines|guidance|guide|rules|context|memory|memories|added|bank|brief|active|product|tech"
    r"|system|patterns|progress|decision|log|overview|introduction|notes|readme|index|contents"
    r"|table|of|untitled) ?)*"
)
_HIDDEN = re.compile(r"(?s)<!--.*?(?:-->|\Z)|%%.*?%%")
_PICTURE = re.compile(r"!\[\[[^\]]*\]\]|!\[[^\]]*\](?:\([^)]*\)|\[[^\]]*\])")
_LINK = re.compile(r"\[([^\[\]]*)\](?:\([^)]*\)|\[[^\]]*\])")
_TAG = re.compile(
    r"</?(?:a|b|i|p|br|div|span|img|h\d|em|strong|center|details|summary|picture|source|sub)\b[^<>]*>"
)
_MARKER = re.compile(r"^(?:\[[ xX]\] |\[!\w+\]\s*|#+ )|\*\*")
_WORD = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\b[A-Z]\.)\s+(?![a-z])")


def of_header(header: dict[str, object], path: str) -> str | None:
    """Return the description or the title, if either says anything."""
    description, title = header.get("description"), header.get("title")
    if isinstance(description, str) and _is_said(description) and not _is_name(description, path):
        return " ".join(description.split())
    if isinstance(title, str) and _is_real_title(title, path):
        return default_summary(guards.secrets.redact(title))
    return None


def of_body(body: str, path: str, without_secret: str | None = None) -> str:
    """Return the title, or else the first real sentence. `without_secret` needs no redaction."""
    texts = _texts(body, without_secret)
    first = list(islice(texts, 1))
    for tag, text in first:
        if tag == "h1" and _is_real_title(text, path):
            return default_summary(guards.secrets.redact(text))
    return default_summary(_first_said(chain(first, texts), path) or NOTHING_SAID)


def is_looked_at_whole(body: str) -> bool:
    return len(body) <= _LOOKED_AT


def of_section(title: str, text: str, path: str) -> str:
    """Return the section's heading with its first real sentence."""
    said = [_first_said(_texts(text), path)]
    title = _plain(guards.secrets.redact(title))
    if _is_real_title(title, path):
        said.insert(0, title.rstrip(":"))
    return default_summary(": ".join(filter(None, said)) or NOTHING_SAID)


def says_nothing(text: str, path: str) -> bool:
    """Tell whether a text has only stock sentences, comments and the like."""
    return not _first_said(_texts(text), path)


def _first_said(found: Iterable[tuple[str, str]], path: str) -> str:
    """Return the first real sentence. Failing that, a heading, a table or code will do."""
    others = []
    for tag, text in found:
        if tag != "p":
            others.append(text)
            continue
        for sentence in _SENTENCE_END.split(text):
            if _is_said(sentence) and not _is_name(sentence, path):
                return sentence
    return "; ".join([text for text in others if _is_real_title(text, path)][:8])


def _texts(body: str, without_secret: str | None = None) -> Iterator[tuple[str, str]]:
    """Yield the tag and the plain text of each block at the start of a body."""
    if "<!--" in body or "%%" in body:
        body = _HIDDEN.sub("", body)
    start = body[:_LOOKED_AT]
    if start != without_secret:
        # A secret that is cut short would no longer be recognised.
        start = guards.secrets.redact(start)
    for tag, content in blocks(start):
        if text := _plain(content):
            yield tag, text


def _plain(text: str) -> str:
    text = _LINK.sub(r"\1", _PICTURE.sub("", text))
    return " ".join(_MARKER.sub("", _TAG.sub("", text).strip()).split())


def _is_said(sentence: str) -> bool:
    return bool(_WORD.search(sentence)) and not _STOCK_SENTENCE.match(sentence.lstrip("*_ "))


def _is_real_title(title: str, path: str) -> bool:
    return (
        _is_said(title)
        and not _is_name(title, path)
        and not _STOCK_TITLE.fullmatch(_words(title)[:80])
    )


def _is_name(text: str, path: str) -> bool:
    """Tell whether the text is just the name of the file."""
    letters = _words(text).replace(" ", "")
    if len(letters) > len(path) + len("mdc"):
        return False
    name = _words(PurePosixPath(path).stem).replace(" ", "")
    return letters in (name, f"{name}md", f"{name}mdc")


def _words(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))
