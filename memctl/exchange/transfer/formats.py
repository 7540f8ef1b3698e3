"""The formats that an import reads. To add a JSON format, add a reader to `READERS`."""

from __future__ import annotations

from collections.abc import Callable
from datetime import datetime

from memctl.exchange.transfer import read_export, read_graph, read_mem0
from memctl.exchange.transfer.incoming import IncomingRecord as IncomingRecord
from memctl.exchange.transfer.incoming import JsonFile as JsonFile
from memctl.exchange.transfer.incoming import JsonReader as JsonReader
from memctl.exchange.transfer.incoming import Row as Row
from memctl.model.config import Limits

_ROWS_TO_RECOGNISE = 20

# For each JSON format: how to recognise one of its objects, and its reader.
READERS: list[tuple[Callable[[Row], bool], JsonReader]] = [
    (read_export.is_own_row, read_export.own_records),
    (read_mem0.is_memory, read_mem0.mem0),
    (read_mem0.is_event, read_mem0.mem0_history),
    (read_graph.is_graph_row, read_graph.knowledge_graph),
]


def reader_for(rows: list[Row]) -> JsonReader | None:
    """Return the reader for the first object that any format recognises."""
    for row in rows[:_ROWS_TO_RECOGNISE]:
        for recognises, reader in READERS:
            if recognises(row):
                return reader
    return None


def markdown_records(
    name: str,
    path: str,
    text: str,
    modified: datetime,
    limits: Limits,
    split: bool = False,
    base: str = "",
) -> list[IncomingRecord]:
    """Return the record of a Markdown file. With `split`, or if it is too large, its sections.

    `base` is the folder of the project that the globs in its header start from.
    """
    from memctl.exchange.transfer.read_markdown import MarkdownFile  # its parsers load slowly

    return MarkdownFile(name, path, text, modified, limits, base).records(split)
