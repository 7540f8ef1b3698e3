"""Find the secrets in a column of a Markdown table or of comma-separated values."""

from __future__ import annotations

from collections.abc import Iterator

from memctl.guards import values
from memctl.guards.labels import HINT, PASSWORD, labels_in
from memctl.guards.rules import Finding

_PADDING = ' *`"\r'
_HEADING_CHARS, _JUDGED_CHARS = 40, 200


def find(text: str) -> list[Finding]:
    separators = [separator for separator in "|," if text.count(separator) > 1]
    if not separators or not any(labels_in(text)):
        return []
    return [finding for separator in separators for finding in _in_tables(text, separator)]


def _in_tables(text: str, separator: str) -> Iterator[Finding]:
    """A table is a run of lines with the same number of cells. Its first line is the heading."""
    heading: list[str] = []
    columns: dict[int, str] | None = None
    position = 0
    for line in text.split("\n"):
        cells = line.split(separator)
        if len(cells) != len(heading):
            heading, columns = cells, None
        elif len(cells) > 1:
            if columns is None:
                columns = _secret_columns(heading)
            if columns:
                yield from _in_row(cells, columns, position)
        position += len(line) + 1


def _secret_columns(heading: list[str]) -> dict[int, str]:
    """The strength of the label in each heading that has one."""
    return {
        column: label.strength
        for column, cell in enumerate(heading)
        if len(cell.strip()) <= _HEADING_CHARS
        for label in labels_in(cell)
        if label.strength != HINT and not cell[label.end :].strip(_PADDING)
    }


def _in_row(cells: list[str], columns: dict[int, str], position: int) -> Iterator[Finding]:
    for column, cell in enumerate(cells):
        value = cell.strip(_PADDING)
        if column in columns and _is_secret(columns[column], value[:_JUDGED_CHARS]):
            start = position + cell.index(value)
            yield Finding(start, start + len(value), f"named-{columns[column]}")
        position += len(cell) + 1


def _is_secret(strength: str, value: str) -> bool:
    if strength == PASSWORD:
        return values.looks_like_a_password(value)
    return values.is_generated(value, 12)
