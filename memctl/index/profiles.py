"""The part of a scope's index that the prompt hook reads: which record has which term, and where.

A prompt is scored from these rows alone, so its cost does not grow with the records' length.
"""

from collections.abc import Iterable
from itertools import pairwise
from sqlite3 import Connection
from typing import Final, NamedTuple

from memctl.index import rows, schema
from memctl.index.rows import TEXT

CHUNK_BREAK = "\n\n"

# A record's path, a term, the chunks that have it, whether the head has it, how often the body
# has it, and the body's length. It is a plain tuple, because a prompt can have thousands.
Mention = tuple[str, str, str, int, int, int]
PATH: Final = 0  # positions in a mention
TERM: Final = 1


class Quotable(NamedTuple):
    """The lines of a record that may be shown beside a prompt."""

    lead: str
    chunks: list[str]  # each has its lines, without the headings


def pairs_of(terms: Iterable[str]) -> list[str]:
    """Return a term for each two neighbours. Only such terms have a space in them."""
    return [f"{first} {second}" for first, second in pairwise(terms)]


def is_complete(connection: Connection) -> bool:
    """Whether every record has its profile."""
    query = "SELECT (SELECT count(*) FROM records) = (SELECT count(*) FROM profiles)"
    return bool(connection.execute(query).fetchone()[0])


def create_tables(connection: Connection) -> None:
    query = "SELECT 1 FROM sqlite_master WHERE name = 'profiles'"
    if connection.execute(query).fetchone():
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if connection.execute(query).fetchone():
            return  # another process was first
        for statement in schema.PROFILES:
            connection.execute(statement)


def quotable(connection: Connection, path: str) -> Quotable:
    query = "SELECT lead, lines FROM profiles CROSS JOIN quotables ON profile = id WHERE path = ?"
    for lead, lines in rows.checked(connection.execute(query, (path,)), TEXT, TEXT):
        return Quotable(lead, lines.split(CHUNK_BREAK))
    return Quotable("", [])  # the record has gone since it was scored
