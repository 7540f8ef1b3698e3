"""What the profiles say about the terms of a prompt.

A common term is in most records. So terms are only counted at first, and their mentions are then
fetched for the few records that could score enough.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from memctl.index import rows
from memctl.index.faults import CorruptIndex
from memctl.index.profiles import Mention
from memctl.index.rows import NUMBER, TEXT
from memctl.index.schema import MAY_BE_INACTIVE, STATUS
from memctl.model.record import OFFLOAD

IN_HEAD = 1.5  # a term can be worth this many times more in a record's head than elsewhere

_LEFT_OUT = f"""SELECT id FROM profiles WHERE path IN (
    SELECT path FROM records INDEXED BY unsure WHERE {MAY_BE_INACTIVE} AND {STATUS} != 'active'
    UNION SELECT path FROM records WHERE kind = '{OFFLOAD}'
)"""
_COUNT = "SELECT count(*) FROM mentions WHERE term = :term"
_NOT_LEFT_OUT = " AND profile NOT IN (SELECT value FROM json_each(:left_out))"
_PROMISING = f"""SELECT profile FROM json_each(:worth) AS worth
    CROSS JOIN mentions ON term = worth.key GROUP BY profile
    HAVING total(CASE WHEN in_head THEN {IN_HEAD} * worth.value ELSE worth.value END) >= :least"""
_NAMED = "SELECT id FROM profiles WHERE path IN (SELECT value FROM json_each(:paths))"
_MENTIONS = f"""SELECT path, term, chunks, in_head, count, length
    FROM profiles CROSS JOIN mentions ON profile = id
    WHERE id IN ({_PROMISING} UNION {_NAMED}) AND term IN (SELECT value FROM json_each(:terms))
    AND (SELECT {STATUS} FROM records WHERE records.path = profiles.path) = 'active'
    ORDER BY id, term"""


class Census(NamedTuple):
    """It is about a scope's active records."""

    records: int
    having: dict[str, int]  # the number of records with each term
    topics: dict[str, str]  # by path: the terms of each `topic:` phrase, one phrase to a line


class Sieve(NamedTuple):
    """It lets a record through if the terms in it are worth `least`, or if it is named."""

    worth: Mapping[str, float]
    least: float
    paths: Sequence[str]


def census(connection: Connection, terms: Iterable[str], now: dict[str, object]) -> Census:
    left_out = {profile for (profile,) in connection.execute(_LEFT_OUT, now)}
    (records,) = connection.execute("SELECT count(*) FROM profiles").fetchone()
    query = _COUNT
    if left_out:
        query += _NOT_LEFT_OUT
    values = {"left_out": json.dumps(list(left_out))}
    having = {
        term: connection.execute(query, values | {"term": term}).fetchone()[0] for term in terms
    }
    found = connection.execute("SELECT id, path, topics FROM profiles WHERE topics != ''")
    topics = {
        path: phrases
        for profile, path, phrases in rows.checked(found, NUMBER, TEXT, TEXT)
        if profile not in left_out
    }
    return Census(records - len(left_out), having, topics)


def mentions(
    connection: Connection, terms: Sequence[str], sieve: Sieve, now: dict[str, object]
) -> list[Mention]:
    """Return each mention of the terms, by the active records that pass the sieve."""
    values = {
        "terms": json.dumps(terms),
        "worth": json.dumps(sieve.worth),
        "least": sieve.least,
        "paths": json.dumps(sieve.paths),
    }
    found = connection.execute(_MENTIONS, now | values)
    result: list[Mention] = rows.checked(found, TEXT, TEXT, TEXT, NUMBER, NUMBER, NUMBER)
    if any(count < 0 or length < count for *_, count, length in result):
        raise CorruptIndex("a term's count is impossible")
    return result
