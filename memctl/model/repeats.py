"""Find the lines that a body has more than once."""

import re

from memctl.model.document import PROVENANCES
from memctl.model.markdown import fenced_lines

_HEADING = r"\s*#|(\*\*|__)[^*_]+\1\s*$"  # a line in bold serves as one too
_BULLET_AND_LABEL = rf"^\s*[-*+] +(?:(?:{'|'.join(PROVENANCES)}): )?"


def added_again(body: str, old_lines: int) -> list[str]:
    """Return the lines after the first `old_lines` that say what one of those says."""
    wordings = _wordings(body)
    known = set(wordings[:old_lines])
    return [wording for wording in wordings[old_lines:] if wording and wording in known]


def without_repeats(body: str) -> tuple[str, list[str]]:
    """Return the body with each line once in its section, and the lines that were dropped."""
    lines = body.split("\n")
    kept, dropped = [], []
    seen: set[str] = set()
    for line, next_line, wording in zip(lines, [*lines[1:], ""], _wordings(body), strict=True):
        if wording.endswith(":") or (wording and re.match(_HEADING, line)):
            seen.clear()
        elif wording and _stands_alone(line, next_line):
            if wording in seen:
                dropped.append(line)
                continue
            seen.add(wording)
        kept.append(line)
    return "\n".join(kept), dropped


def _stands_alone(line: str, next_line: str) -> bool:
    """A row of a table, an indented line and the line above one get their meaning from others."""
    return not line.startswith((" ", "\t", "|")) and not next_line.startswith((" ", "\t"))


def _wordings(body: str) -> list[str]:
    """Return what each line says, without its bullet. Code, rules and blank lines say nothing."""
    wordings = []
    for line, is_code in fenced_lines(body):
        if is_code or not any(map(str.isalnum, line)):
            wordings.append("")
        else:
            wordings.append(" ".join(re.sub(_BULLET_AND_LABEL, "", line).split()))
    return wordings
