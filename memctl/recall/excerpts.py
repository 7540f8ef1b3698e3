"""Pick the one or two lines that stand for a record beside a prompt."""

import re
from collections.abc import Mapping

from memctl.index import terms
from memctl.index.chunks import chunks_of
from memctl.index.profiles import Mention
from memctl.model.markdown import Passage

_SHORT = 300  # characters; a body up to this size is shown whole
_LEAD_HEADINGS = r"(?i)#+ +(the )?(rule|fix|solution|decision|resolution|workaround)s?\b"


def excerpt(body: str, mentions: list[Mention], weights: Mapping[str, float]) -> list[str]:
    """Return the lead line and the line that matches best, or all of a short body."""
    if len(body.strip()) <= _SHORT:
        return [line.rstrip() for line in body.split("\n") if line.strip()]
    chunks = chunks_of(body)
    lines = [passage for chunk in chunks for passage in chunk]
    if not lines:
        return []
    lead = _lead(lines)
    others = [line for line in _best_chunks(chunks, mentions, weights) if line != lead]
    shown = [lead, *_best_match(others, weights)]
    return [line.text.strip() for line in shown]


def _is_heading(line: Passage) -> bool:
    return line.text.lstrip("#").startswith(" ") and line.text.startswith("#")


def _lead(lines: list[Passage]) -> Passage:
    """Return the first line under a heading such as Rule or Fix, or else the first line."""
    prose = [line for line in lines if not _is_heading(line)]
    for line in prose:
        if any(re.match(_LEAD_HEADINGS, lines[above].text) for above in line.under):
            return line
    return (prose or lines)[0]


def _best_chunks(
    chunks: list[list[Passage]], mentions: list[Mention], weights: Mapping[str, float]
) -> list[Passage]:
    """Return the lines of the three chunks with the most weight, so that few are cut into terms."""
    totals = {str(number): 0.0 for number in range(len(chunks))}
    for _, term, numbers, *_ in mentions:
        for number in totals.keys() & numbers.split():
            totals[number] += weights[term]
    best = sorted(totals, key=totals.__getitem__, reverse=True)[:3]
    return [line for number in best for line in chunks[int(number)]]


def _best_match(lines: list[Passage], weights: Mapping[str, float]) -> list[Passage]:
    """Return the line with the most weight, or none if no line has a term."""
    words = {line: terms.words_of(line.text) for line in lines if not _is_heading(line)}
    stems = terms.stems({word for found in words.values() for word in found})
    totals = {}
    for line, found in words.items():
        shared = weights.keys() & {stems[word] for word in found}
        if shared:
            totals[line] = sum(weights[term] for term in sorted(shared))
    return sorted(totals, key=totals.__getitem__, reverse=True)[:1]
