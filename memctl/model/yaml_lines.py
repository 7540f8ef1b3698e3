"""Read the lines of YAML that most headers are made of, such as a sentence or a short list.

Each function returns None for a line that only PyYAML can be trusted with.
"""

from __future__ import annotations

import re

_QUOTED = r"""'(?:[^']++|'')*+'|"[^"\\]*+\""""
# A colon in front of a space would start a mapping, and a # after a space a comment.
_SENTENCE = r"[\w./(](?:[^:# ]++|:(?=[^ ])|#| ++(?=[^#]))*+"
_WORDS = r"\w(?:[\w./@+-]++| ++(?=\w))*+"
_MEMBER = rf"(?:{_QUOTED}|{_WORDS})"
_LIST = rf"\[(?:{_MEMBER}(?:, ?{_MEMBER})*+)?\]"
_LONGEST_KEY = 1000  # characters; PyYAML looks only a little further for the colon

_ENTRY = re.compile(rf"(  )?({_MEMBER}): ({_QUOTED}|{_SENTENCE}|{_LIST})")
_BULLET = re.compile(rf"( *)- ({_QUOTED}|{_SENTENCE})")
_MEMBERS = re.compile(_MEMBER)


def entry(line: str) -> tuple[int, str, str | list[str], bool] | None:
    """Read `key: value`. Returns the indent, the key, the value, and whether that is unquoted."""
    match = _ENTRY.fullmatch(line)
    if match is None or len(match[2]) > _LONGEST_KEY:
        return None
    indent, key, written = match.start(2), _unquoted(match[2]), match[3]
    if written.startswith("["):
        return indent, key, list(map(_unquoted, _MEMBERS.findall(written))), False
    return indent, key, _unquoted(written), written[0] not in "'\""


def bullet(line: str) -> tuple[int, str] | None:
    """Read `- value`. Returns the indent and the value."""
    match = _BULLET.fullmatch(line)
    if match is None:
        return None
    return len(match[1]), _unquoted(match[2])


def _unquoted(written: str) -> str:
    if written.startswith("'"):
        return written[1:-1].replace("''", "'")
    if written.startswith('"'):
        return written[1:-1]
    return written
