"""Find the header of a foreign Markdown file, and make valid YAML of it.

python-frontmatter detects and splits the header. It does not load YAML here, as that would
retype values and drop comments. A line that has to be rewritten stays, as a comment.
"""

from __future__ import annotations

import json
import re
import textwrap
import tomllib
from contextlib import suppress
from typing import Any, NamedTuple

import frontmatter
from frontmatter.default_handlers import BaseHandler, JSONHandler, YAMLHandler

from memctl.model import yamltext
from memctl.model.config import Limits
from memctl.model.document import Document
from memctl.model.errors import MemctlError
from memctl.model.yamltext import Value, YamlEntry

_KEY = re.compile(r"""(?P<key>[\w$][\w.$-]*|"[^"]+"|'[^']+') *:(?!//)[ \t]*(?P<rest>.*)""")
_ODD_SPACES = dict.fromkeys(map(ord, "\xa0\u2007\u202f\u3000"), " ")
_PROSE = ("description", "title", "name")  # here " #41" is part of the sentence
_BETWEEN_RULES = re.compile(r"---[ \t]*\n(?P<lines>(?:[ \t]*\S.*\n)+?)---[ \t]*(?:\n|\Z)")
# A line that prose does not have: stray syntax, an assignment, or a key that headers often have.
_HEADER_LINE = re.compile(
    r"(?m)^ *(?::(?![\w+-]+:)|[?=,}\]] |[\[{][^\]}\n]*$|[\w.-]+ = \S"
    r"|(?:- )?(?:description|title|name|tags|type|globs|paths|alwaysApply|applyTo) *:)"
)


class _TomlHandler(BaseHandler):
    """The library's own handler for TOML needs another package."""

    FM_BOUNDARY = re.compile(r"^\+\+\+[ \t]*(?:\n|\Z)", re.MULTILINE)

    def load(self, fm: str) -> dict[str, Any]:
        loaded = tomllib.loads(fm, parse_float=str)
        return dict(json.loads(json.dumps(loaded, default=lambda time: time.isoformat())))


class _JsonHandler(JSONHandler):
    FM_BOUNDARY = re.compile(r"^[{}][ \t]*$", re.MULTILINE)

    def split(self, text: str) -> tuple[str, str]:
        """Cut where the object ends. The library would cut at a brace of an inner object."""
        _, end = json.JSONDecoder().raw_decode(text)
        return text[:end], text[end:].removeprefix("\n")

    def load(self, fm: str, **kwargs: object) -> Any:
        return super().load(fm, parse_float=str)


# The library's own boundary would take the empty lines after the header with it.
_YAML = YAMLHandler(re.compile(r"^---[ \t\xa0]*(?:\n|\Z)", re.MULTILINE))
_HANDLERS = (_YAML, _TomlHandler(), _JsonHandler())


class ParsedText(NamedTuple):
    document: Document
    warning: str | None = None
    header_lines: int = 0  # the lines at the start of the body that are an unread header


def read(text: str, limits: Limits) -> ParsedText:
    """Return the text as a document. What cannot be taken for a header stays in the body."""
    as_body = Document("", limits).changed({}, text.removesuffix("\n"))
    start = text.lstrip("\n")
    if not start.startswith(("---", "+++", "{", "}")):
        return ParsedText(as_body)
    handler = frontmatter.detect_format(start, _HANDLERS)
    if handler is None:
        return ParsedText(as_body)
    if not _starts_with_a_key(handler, start):
        return _without_a_first_key(as_body, text)
    header_lines = 0
    try:
        header, body = _split(handler, start)
        if handler is not _YAML and not body.strip():  # the data is all that the file says
            return ParsedText(as_body)
        header_lines = text.removesuffix(body).rstrip("\n").count("\n") + 1
        return ParsedText(Document(f"---\n{_as_yaml(handler, header, limits)}---\n{body}", limits))
    except (ValueError, RecursionError, MemctlError) as error:
        cause = getattr(error, "message", error)
        return ParsedText(as_body, _warning(cause), header_lines)


def _warning(cause: object) -> str:
    return (
        f"its header cannot be read ({cause}), so it is kept as text; "
        "correct it, then import it again"
    )


def _without_a_first_key(as_body: Document, text: str) -> ParsedText:
    """The lines between two rules are either prose or a header that starts badly."""
    start = len(text) - len(text.lstrip("\n"))
    block = _BETWEEN_RULES.match(text, start, start + 4000)
    if block is None or not _HEADER_LINE.search(block["lines"]):
        return ParsedText(as_body)
    header_lines = text[: block.end("lines")].count("\n") + 1
    return ParsedText(as_body, _warning("a line is not of the form key: value"), header_lines)


def _starts_with_a_key(handler: BaseHandler, text: str) -> bool:
    """Tell a header from prose that follows a horizontal rule."""
    if handler is not _YAML:
        return True
    lines = text[:4000].translate(_ODD_SPACES).split("\n")[1:]
    if lines and lines[0].strip() == "---":
        return True
    first = next((line.strip() for line in lines if line.strip()[:1] not in "#"), "")
    return bool(_KEY.match(first)) or first.startswith(("{", "<<<<<<< "))


def _split(handler: BaseHandler, text: str) -> tuple[str, str]:
    try:
        return handler.split(text)
    except ValueError:
        raise ValueError("it is malformed or has no closing line") from None


def _as_yaml(handler: BaseHandler, header: str, limits: Limits) -> str:
    if len(header.encode(errors="replace")) > limits.header_bytes:
        raise ValueError(f"it is over header_bytes, {limits.header_bytes}")
    depth = limits.header_depth
    if handler is not _YAML:
        return _commented(header) + yamltext.update("", handler.load(header), depth)
    if _is_read_as_meant(header, depth):
        return header
    return "".join(_mended(entry, depth) for entry in _entries(header))


def _is_read_as_meant(text: str, depth: int) -> bool:
    if re.search(r"(?m)^[ \w-]*:?[\xa0\u2007\u202f\u3000]", text):
        return False
    try:
        return not any(map(_is_misread, yamltext.parse(text, depth)))
    except yamltext.YamlError:
        return False


def _is_misread(item: YamlEntry) -> bool:
    """Tell whether YAML takes for a comment or a structure what the writer meant as text."""
    key = item.key.lower()
    if key in _PROSE:
        return (item.plain and bool(item.comment)) or not isinstance(item.value, str)
    if key == "tags" and item.value == "":
        return bool(re.match(r" *#\w", item.comment))
    return any(map(_is_misread, item.children))


def _entries(header: str) -> list[str]:
    """Cut a header in front of each key that is not indented."""
    entries = [""]
    for line in header.removesuffix("\n").split("\n"):
        if _KEY.match(line.translate(_ODD_SPACES)):
            entries.append("")
        entries[-1] += f"{line}\n"
    return list(filter(None, entries))


def _mended(entry: str, depth: int) -> str:
    if _is_read_as_meant(entry, depth):
        return entry
    key, value = _lenient_entry(entry.translate(_ODD_SPACES).expandtabs(2), depth)
    return _commented(entry) + yamltext.update("", {key: value}, depth)


def _lenient_entry(entry: str, depth: int) -> tuple[str, Value]:
    """Read one entry as tools do that take the rest of a line for its value."""
    with suppress(ValueError):
        (item,) = yamltext.parse(entry, depth)
        if not _is_misread(item):
            return item.key, item.value
    first, *others = entry.split("\n")
    others = [line for line in others if line.strip()[:1] not in "#"]
    found = _KEY.fullmatch(first)
    if depth < 1 or found is None or not all(line[0] in " -]" for line in others):
        raise ValueError("a line is not of the form key: value")
    key = found["key"].strip("'\"")
    if others and not found["rest"]:
        return key, _lenient_block(key, textwrap.dedent("\n".join(others)), depth - 1)
    return key, _lenient_text(key, " ".join(map(str.strip, [found["rest"], *others])))


def _lenient_block(key: str, block: str, depth: int) -> Value:
    lines = block.split("\n")
    if all(line.startswith("- ") for line in lines):
        return [_lenient_text(key, line[2:].strip()) for line in lines]
    if _KEY.match(block):
        return dict(_lenient_entry(entry, depth) for entry in _entries(block))
    return _lenient_text(key, " ".join(block.split()))


def _lenient_text(key: str, text: str) -> str:
    if key.lower() not in _PROSE and not text.startswith("#"):
        text = text.partition(" #")[0].rstrip()
    closing = {"[": "]", "{": "}", '"': '"', "'": "'"}.get(text[:1])
    if closing and closing not in text[1:]:
        raise ValueError(f"a closing {closing} is missing")
    if closing in ("'", '"') and text.endswith(text[0]) and f"{closing}," not in text:
        return text[1:-1]
    return text


def _commented(text: str) -> str:
    return "".join(f"# {line}\n" for line in text.split("\n") if line.strip())
