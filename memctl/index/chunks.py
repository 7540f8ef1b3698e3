"""Cut a record's body into chunks: runs of lines that are about a paragraph long."""

import re

from memctl.model.markdown import Passage, passages

_BYTES = 320  # about 45 words of English, and about as much in a script without spaces
_LEAD_HEADING = r"(?i)#+ +(the )?(rule|fix|solution|decision|resolution|workaround)s?\b"


def chunks_of(body: str) -> list[list[Passage]]:
    """Return the body's lines in runs. A run ends with the line that gives it enough text."""
    found: list[list[Passage]] = []
    size = _BYTES
    for passage in passages(body):
        if size >= _BYTES:
            found.append([])
            size = 0
        found[-1].append(passage)
        size += len(passage.text.strip().encode(errors="replace"))
    return found


def is_heading(line: Passage) -> bool:
    return re.match("#+ ", line.text) is not None


def lead_of(chunks: list[list[Passage]]) -> str:
    """Return the first line under a heading such as Rule or Fix, or else the first line."""
    lines = [line for chunk in chunks for line in chunk]
    leading = {at for at, line in enumerate(lines) if re.match(_LEAD_HEADING, line.text)}
    prose = [line for line in lines if not is_heading(line)]
    for line in prose:
        if leading.intersection(line.under):
            return line.text.strip()
    if not lines:
        return ""
    return (prose or lines)[0].text.strip()
