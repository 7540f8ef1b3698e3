"""Find and redact credentials and personal numbers in text."""

from __future__ import annotations

import re

from memctl.guards import formats, named, personal, tables, vendors
from memctl.guards.readings import readings
from memctl.guards.rules import Finding

_PIECE, _OVERLAP = 1 << 17, 1 << 14


def find(text: str) -> list[Finding]:
    """Every secret, in order of position. Findings that overlap count as one."""
    found: list[Finding] = []
    for reading in readings(text):
        found += map(reading.in_original, _find_in_plain(reading.text))
    return _merged(found)


def find_in_pieces(text: str) -> list[Finding]:
    """Like `find`, but quicker for a long text, since most pieces of it trigger few rules.

    The pieces overlap, so that a name and its value, or the lines of a key, are seen together.
    """
    found: list[Finding] = []
    start = 0
    while start < len(text):
        next_start = _end_of_line(text, start + _PIECE)
        piece = text[start : _end_of_line(text, next_start + _OVERLAP)]
        found += [Finding(start + one.start, start + one.end, one.rule) for one in find(piece)]
        start = next_start
    return _merged(found)


def _end_of_line(text: str, position: int) -> int:
    return text.find("\n", position) + 1 or len(text)


def _find_in_plain(text: str) -> list[Finding]:
    """The most telling rules come first, since the first at a place gives its name."""
    finders = (vendors.find, formats.find, named.find, tables.find, personal.find)
    found = [finding for finder in finders for finding in finder(text)]
    return [finding for finding in found if not _is_in_marker(text, finding)]


def _is_in_marker(text: str, finding: Finding) -> bool:
    """A marker has a colon, so the rule's name after it can look like a value."""
    if not text.endswith("[REDACTED:", 0, finding.start):
        return False
    return bool(re.fullmatch(r"1?[a-z-]{3,24}\]", text[finding.start : finding.end]))


def _merged(findings: list[Finding]) -> list[Finding]:
    merged: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.start):
        if merged and finding.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, finding.end))
        else:
            merged.append(finding)
    return merged


def redact(text: str) -> str:
    """`text` with a marker in place of each secret."""
    return with_markers(text, find(text))


def with_markers(text: str, findings: list[Finding]) -> str:
    """`text` with a marker in place of each finding that `find` has returned for it."""
    pieces, position = [], 0
    for start, end, rule in findings:
        pieces += [text[position:start], f"[REDACTED:{rule}]"]
        position = end
    return "".join([*pieces, text[position:]])
