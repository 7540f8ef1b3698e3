"""Find the links from and to one record, without reading those of all the others."""

import json
from collections.abc import Collection, Iterable
from sqlite3 import Connection
from typing import Any

from memctl.index import rows
from memctl.index.rows import TEXT
from memctl.index.schema import STATUS
from memctl.model.links import Reference, name_meant_by, name_of


def references_around(connection: Connection, path: str) -> dict[str, list[Reference]]:
    """Return all references of the record, and those of others that may mean it."""
    name = name_of(path)
    query = """SELECT path, refs FROM records WHERE refs IS NOT NULL AND (path = :path OR rowid IN (
        SELECT rowid FROM records WHERE targets IS NOT NULL AND instr(targets, :name)
    )) ORDER BY path"""
    found = connection.execute(query, {"path": path, "name": rows.encode_names([name])})
    references = {}
    for source, refs in rows.checked(found, TEXT, TEXT):
        own = rows.decode_references(refs)
        references[source] = [one for one in own if source == path or name_meant_by(one) == name]
    return references


def references_to(connection: Connection, names: Collection[str]) -> dict[str, list[Reference]]:
    """Return the references that may mean a file with one of these names, by their records."""
    query = """SELECT path, refs FROM records WHERE rowid IN (
        SELECT rowid FROM records WHERE targets IS NOT NULL AND instr(targets, :name))"""
    references = {}
    for name in names:
        found = connection.execute(query, {"name": rows.encode_names([name])})
        for source, refs in rows.checked(found, TEXT, TEXT):
            own = rows.decode_references(refs)
            references[source] = [one for one in own if name_meant_by(one) in names]
    return references


def statuses_around(
    connection: Connection, now: dict[str, Any], path: str, references: dict[str, list[Reference]]
) -> dict[str, str]:
    """Return the statuses of the record, of the sources, and of all that a reference may mean."""
    names = {name_of(path), *map(name_meant_by, references.get(path, ()))}
    paths = [*references, *_paths_named(connection, names)]
    query = f"""SELECT path, {STATUS} FROM records
        WHERE path IN (SELECT value FROM json_each(:paths)) ORDER BY path"""
    found = connection.execute(query, now | {"paths": json.dumps(paths)})
    return dict(rows.checked(found, TEXT, TEXT))


def _paths_named(connection: Connection, names: set[str]) -> Iterable[str]:
    found = rows.checked(connection.execute("SELECT path FROM records"), TEXT)
    return [path for (path,) in found if name_of(path) in names]
