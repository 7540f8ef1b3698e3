"""The few lines that stand for a record in a list that a person reads."""

import re
from typing import NamedTuple

from memctl.model.markdown import passages
from memctl.model.record import Record, default_summary
from memctl.recall.typed_search import Piece, TypedSearch

_OPENING_CHARS = 2000  # of a body, when nothing is searched for
_LINE_CHARS = 220
_CHARS_BEFORE_MARK = 60
_LINES_SHOWN = 2
_MATCHES_COMPARED = 4
_LINES_MARKED = 40  # marking is slow, so a long record is first sifted for likely lines
_LINE_MARKER = re.compile(r"^\s*(?:#{1,6}|[-*+]|>)\s+")
_BOLD = re.compile(r"(?<!\S)\*\*(\w[^*]*)\*\*")


class Preview(NamedTuple):
    title: list[Piece]
    lines: list[list[Piece]]


def preview(record: Record, search: TypedSearch) -> Preview:
    """Return the summary or else the first line, and then the lines that match or that follow."""
    lines = _lines_of(record, is_whole=bool(search))
    if not lines:
        return Preview([], [])
    title, *others = lines
    shown = _best_matches(others, search)
    if others and not shown:
        shown = [[Piece(" · ".join(others[:_LINES_MARKED]))]]
    return Preview(_shortened(search.marked(title)), [_shortened(line) for line in shown])


def _lines_of(record: Record, is_whole: bool) -> list[str]:
    """Return the record's own summary, if it has one, and its lines."""
    body = record.body or ""
    lines = []
    if record.summary and record.summary != default_summary(body):
        lines.append(record.summary)
    if not is_whole:
        body = body.lstrip()[:_OPENING_CHARS]
    return lines + [_without_markup(passage.text) for passage in passages(body)]


def _without_markup(line: str) -> str:
    line = _BOLD.sub(r"\1", _LINE_MARKER.sub("", line)).strip()
    if line.startswith("|"):
        return ", ".join(cell.strip() for cell in line.strip("|").split("|"))
    return line


def _best_matches(lines: list[str], search: TypedSearch) -> list[list[Piece]]:
    """Return the lines that have the most of the words, in their own order."""
    if not search:
        return []
    if len(lines) > _LINES_MARKED:
        lines = sorted(lines, key=search.likelihood, reverse=True)[:_LINES_MARKED]
    matches: list[list[Piece]] = []
    for pieces in map(search.marked, lines):
        if _count_marks(pieces):
            matches.append(pieces)
        if len(matches) == _MATCHES_COMPARED:
            break
    best = sorted(matches, key=_count_marks, reverse=True)[:_LINES_SHOWN]
    return sorted(best, key=matches.index)


def _count_marks(pieces: list[Piece]) -> int:
    return len({piece.text.lower() for piece in pieces if piece.is_marked})


def _shortened(pieces: list[Piece]) -> list[Piece]:
    """Cut a long line so that its first mark stays in sight."""
    if sum(len(piece.text) for piece in pieces) <= _LINE_CHARS:
        return pieces
    first, *rest = pieces
    if rest and not first.is_marked and len(first.text) > _CHARS_BEFORE_MARK:
        first = Piece(f"…{first.text[-_CHARS_BEFORE_MARK:]}")
    kept: list[Piece] = []
    room = _LINE_CHARS
    for piece in (first, *rest):
        if len(piece.text) > room:
            return [*kept, piece._replace(text=f"{piece.text[:room].rstrip()}…")]
        kept.append(piece)
        room -= len(piece.text)
    return kept
