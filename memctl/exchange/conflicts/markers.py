"""Take apart a text in which git left conflict markers."""

from __future__ import annotations

import re

_MARKER = re.compile(r"(<{7}|\|{7}|>{7})(?: .*)?|={7}")
_OUTSIDE_A_CONFLICT = "both"
# The part of a conflict that a marker opens, by the part in which it stands.
_NEXT_PART = {
    (_OUTSIDE_A_CONFLICT, "<"): "ours",
    ("ours", "|"): "base",
    ("ours", "="): "theirs",
    ("base", "="): "theirs",
    ("theirs", ">"): _OUTSIDE_A_CONFLICT,
}


def split(text: str) -> list[str]:
    """Return our text and theirs, or nothing if the text has no complete conflict.

    A line of equals signs outside a conflict is the underline of a heading, and stays.
    """
    ours, theirs = [], []
    part = _OUTSIDE_A_CONFLICT
    for line in text.split("\n"):
        if _MARKER.fullmatch(line) and (part, line[0]) in _NEXT_PART:
            part = _NEXT_PART[part, line[0]]
            continue
        if part in (_OUTSIDE_A_CONFLICT, "ours"):
            ours.append(line)
        if part in (_OUTSIDE_A_CONFLICT, "theirs"):
            theirs.append(line)
    if part != _OUTSIDE_A_CONFLICT or ours == theirs:
        return []
    return ["\n".join(ours), "\n".join(theirs)]
