"""A log's body: dated entries, one bullet each."""

from __future__ import annotations

import re
from datetime import datetime

from memctl.model import times

PINNED = "[pinned]"


def entry(text: str, time: datetime, *, pinned: bool) -> str:
    """Further lines are indented, so that they stay part of the entry."""
    opening = re.match(r"(?:[-*+] +)?((?:stated|observed|derived): )?", text)
    assert opening
    said = text[opening.end() :].strip("\n").replace("\n", "\n  ")
    return f"- {opening[1] or ''}{times.stamp(time)} {f'{PINNED} ' * pinned}{said}"
