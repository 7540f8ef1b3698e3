"""Between the bytes that editors save and the LF text that the core works with."""

from __future__ import annotations

import codecs
import re

from memctl.model import faults
from memctl.model.errors import InvalidRecord
from memctl.model.hints import Command, Message

_MARKS = {  # UTF-32 first: its little-endian mark begins with that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
# Each faulty conversion puts one more CR before the LF. Without an LF, each CR ends a line.
_WITH_CR = r"\r{1,9}\n|\r"


def unix_lines(text: str) -> str:
    """Return the text with LF for each line end."""
    if "\r" not in text:
        return text
    return re.sub(_WITH_CR, "\n", text)


def _detect(data: bytes) -> tuple[bytes, str]:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return mark, encoding
    if b"\0" in (start := data[:200]):
        even, odd = start[::2].count(0), start[1::2].count(0)
        if max(even, odd) > len(start) / 4 + min(even, odd):
            return b"", "utf-16-le" if odd > even else "utf-16-be"
    return b"", "utf-8"


def decode(data: bytes) -> str:
    """The text in `data`. Raises InvalidRecord, naming the line, if it is not Unicode."""
    mark, encoding = _detect(data)
    try:
        text = data[len(mark) :].decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, len(mark) + error.start) + 1
        raise _bad_encoding(line, f"the bytes are not {encoding.upper()} text") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise _bad_encoding(line, "a NUL byte is not text")
    return unix_lines(text)


def _bad_encoding(line: int, cause: str) -> InvalidRecord:
    hint = Message("save the file as UTF-8, then run ", Command("doctor"))
    error = InvalidRecord(f"line {line}: bad encoding: {cause}", hint)
    error.fault = faults.BAD_ENCODING
    return error


def encode(text: str, like: bytes = b"") -> bytes:
    """`text` in the encoding of the file `like`, whose surviving lines keep their line ends."""
    mark, encoding = _detect(like)
    try:
        old = like[len(mark) :].decode(encoding)
    except UnicodeDecodeError:
        return text.encode()
    if "\r" in old:
        ends: dict[str, list[str]] = {}
        pairs = re.findall(rf"([^\r\n]*+)({_WITH_CR}|\n)", old + "\n")
        for line, end in reversed(pairs[:-1]):
            ends.setdefault(line, []).append(end)
        usual = max(("\r\n", "\n", "\r"), key=[end for _, end in pairs[:-1]].count)
        *lines, last = text.split("\n")
        dressed = "".join(line + (ends.get(line) or [usual]).pop() for line in lines) + last
        # A lone CR before an empty line would read back as one line end.
        text = dressed if unix_lines(dressed) == text else text.replace("\n", "\r\n")
    data = mark + text.encode(encoding)
    return data if _detect(data) == (mark, encoding) else text.encode()
