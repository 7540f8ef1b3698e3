"""Narrow questions about all of a scope's records, none of which decodes a row."""

from collections.abc import Collection, Iterable

from memctl.index import neighbours, rows
from memctl.index.index import Index
from memctl.index.rows import NUMBER, TEXT, TEXT_OR_NULL
from memctl.index.schema import STATUS
from memctl.model.links import Reference
from memctl.model.record import Record


def active_paths(index: Index) -> list[str]:
    query = f"SELECT path FROM records INDEXED BY outline WHERE {STATUS} = 'active'"
    return sorted(index._select(query, _paths))


def all_paths(index: Index) -> list[str]:
    return index._select("SELECT path FROM records", _paths)


def references_to(index: Index, names: Collection[str]) -> dict[str, list[Reference]]:
    """Return the references that may mean a file with one of these names, by their records."""
    return index._ask(lambda connection: neighbours.references_to(connection, names))


def count_with_history(index: Index) -> int:
    query = "SELECT count(*) FROM records WHERE step > 0"
    count: int = index._select(query, lambda found: rows.checked(found, NUMBER))[0][0]
    return count


def without_history(index: Index) -> list[tuple[str, str]]:
    """Return the path and the time of each file that was made by hand and is not yet saved."""
    query = "SELECT path, time FROM records WHERE step = 0 AND time != ''"
    return index._select(query, lambda found: rows.checked(found, TEXT, TEXT))


def newest(index: Index, most: int, start: str, end: str) -> list[tuple[str, str, str | None]]:
    """Return the path, time and version of the records with history that changed last."""
    query = """SELECT path, time, version FROM records WHERE rowid IN (
        SELECT rowid FROM records WHERE step > 0 AND time >= :start AND time < :end
        ORDER BY time DESC LIMIT :most)"""

    def decode(found: Iterable[rows.Row]) -> list[rows.Row]:
        return rows.checked(found, TEXT, TEXT, TEXT_OR_NULL)

    return index._select(query, decode, most=most, start=start, end=end)


def quoting(index: Index) -> list[tuple[str, str]]:
    """Return the path of each record that quotes a conversation, with that one's id.

    Most rows end in nulls from that field on, which is quicker to see than to parse them.
    """
    field = Record._fields.index("conversation")
    nulls = ",null" * (len(Record._fields) - field) + "]"
    query = f"""SELECT path, json_extract(data, '$[{field}]') AS id FROM records
        WHERE substr(CAST(data AS BLOB), -{len(nulls)}) != :nulls AND id != '' ORDER BY +path"""
    return index._select(query, lambda found: rows.checked(found, TEXT, TEXT), nulls=nulls.encode())


def _paths(found: Iterable[rows.Row]) -> list[str]:
    return [path for (path,) in rows.checked(found, TEXT)]
