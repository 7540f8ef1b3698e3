"""Read the records of memctl's own export."""

from __future__ import annotations

from collections.abc import Iterator

from memctl.exchange.transfer.incoming import IncomingRecord, JsonFile, Row, time_of
from memctl.model.config import Limits
from memctl.model.document import Document


def own_records(file: JsonFile, limits: Limits) -> Iterator[IncomingRecord]:
    """Read the records of an export. Its revisions and notes are for `import_history`."""
    for row in file.rows:
        if row["type"] != "record":
            continue
        path = str(row["path"])
        unfit = None
        if row["status"] in ("expired", "broken"):
            text, unfit = "", f"it is {row['status']}"
        else:
            text = row["text"]
        yield IncomingRecord(
            source=f"{file.name}#{path}",
            path=path,
            document=Document(text, limits),
            time=time_of(row["updated"]),
            key=path,
            exported_from=str(row.get("scope")),
            unfit=unfit,
        )


def is_own_row(row: Row) -> bool:
    return "memctl" in row
