"""Count, filter and page the records of a scope in SQL, for a person who looks through them."""

import json
from collections import Counter
from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple

from memctl.index import rows, terms, text
from memctl.index.rows import NUMBER, TEXT, TEXT_OR_NULL
from memctl.index.schema import STATUS
from memctl.model.record import Record

Now = dict[str, Any]  # the parameters of STATUS

_HAS_LABEL = """rowid IN (
    SELECT records.rowid FROM records INDEXED BY labelled, json_each(labels) AS label
    WHERE labels IS NOT NULL AND :label IN (label.key, label.key || '=' || label.value)
)"""
_WITH_TERMS = """SELECT path FROM postings CROSS JOIN texts ON texts.id = postings.rowid
    WHERE postings MATCH :{name}"""
# LIKE is quick, and GLOB then makes sure that the letters begin a word.
_WITH_LONGER_WORD = """SELECT path FROM postings CROSS JOIN texts ON texts.id = postings.rowid
    CROSS JOIN records USING (path) WHERE postings MATCH :{name}_shorter
    AND (body LIKE '%' || :{name}_typed || '%' OR data LIKE '%' || :{name}_typed || '%')
    AND lower(' ' || path || ' ' || json_extract(data, '$[{summary}]') || ' ' || body)
    GLOB '*[^a-z]' || :{name}_typed || '*'
"""


class Word(NamedTuple):
    """A word that a record must have, in any of its forms."""

    typed: str
    stem: str
    is_unfinished: bool


class Selection(NamedTuple):
    """What a record must be like. An empty field asks for nothing."""

    status: str = ""
    kind: str = ""
    label: str = ""  # KEY or KEY=VALUE
    words: Sequence[Word] = ()
    phrase: str = ""  # which its body has, letter for letter
    among: Sequence[str] | None = None  # paths
    not_among: Sequence[str] = ()


class Position(NamedTuple):
    time: str
    step: int
    path: str


def tally(connection: Connection, now: Now) -> Counter[tuple[str, str]]:
    """Return the number of records for each pair of a status and a kind."""
    query = f"SELECT {STATUS}, kind, count(*) FROM records GROUP BY 1, 2"
    found = rows.checked(connection.execute(query, now), TEXT, TEXT)
    return Counter({(status, kind): number for status, kind, number in found})


def label_values(connection: Connection, now: Now, status: str) -> dict[str, Counter[str]]:
    """Return how often each key has each value, among the records of one status or of any."""
    query = f"""SELECT label.key, label.value, count(*)
        FROM records INDEXED BY labelled, json_each(labels) AS label
        WHERE labels IS NOT NULL AND :status IN ('', {STATUS}) GROUP BY 1, 2"""
    found = rows.checked(connection.execute(query, now | {"status": status}), TEXT, TEXT)
    values: dict[str, Counter[str]] = {}
    for key, value, number in found:
        values.setdefault(key, Counter())[value] = number
    return values


def citations(connection: Connection, now: Now, status: str) -> list[tuple[str, str, list[str]]]:
    """Return each citation's key and fingerprint, with the paths of the records that have it."""
    query = f"""SELECT cited.key, cited.value, records.path
        FROM records INDEXED BY citing, json_each(cites) AS cited
        WHERE cites IS NOT NULL AND :status IN ('', {STATUS})"""
    found = rows.checked(connection.execute(query, now | {"status": status}), TEXT, TEXT, TEXT)
    paths: dict[tuple[str, str], list[str]] = {}
    for key, fingerprint, path in found:
        paths.setdefault((key, fingerprint), []).append(path)
    return [(*citation, citing) for citation, citing in paths.items()]


def newest(
    connection: Connection, now: Now, selection: Selection, most: int
) -> tuple[int, list[Position]]:
    """Return how many records are selected, and the `most` newest of them."""
    values = dict(now, most=most)
    conditions = [*_filters(selection, values), *_searches(selection, values)]
    query = f"""WITH selected AS (
            SELECT time, step, path FROM records WHERE {" AND ".join(conditions) or "1"}
        )
        SELECT time, step, path, (SELECT count(*) FROM selected) FROM selected
        ORDER BY time DESC, step DESC, path DESC LIMIT :most"""
    found = rows.checked(connection.execute(query, values), TEXT, NUMBER, TEXT)
    if not found:
        return 0, []
    return found[0][-1], [Position(*row[:-1]) for row in found]


def _filters(selection: Selection, values: dict[str, Any]) -> list[str]:
    """Return the conditions that need no text, and add their parameters to `values`."""
    values.update(status=selection.status, kind=selection.kind, label=selection.label)
    values.update(among=json.dumps(selection.among), not_among=json.dumps(selection.not_among))
    is_asked = {
        f"{STATUS} = :status": selection.status,
        "kind = :kind": selection.kind,
        _HAS_LABEL: selection.label,
        "path IN (SELECT value FROM json_each(:among))": selection.among is not None,
        "path NOT IN (SELECT value FROM json_each(:not_among))": selection.not_among,
    }
    return [condition for condition, asked in is_asked.items() if asked]


def _searches(selection: Selection, values: dict[str, Any]) -> list[str]:
    """Return the conditions on a record's text, and add their parameters to `values`.

    The plus makes SQLite scan a small index, where it would fetch each matching row.
    """
    conditions = []
    if selection.phrase:
        values["phrase"] = selection.phrase
        conditions.append("instr(lower(body), lower(:phrase))")
    if stems := [text.quoted(word.stem) for word in selection.words if not word.is_unfinished]:
        values["stems"] = " AND ".join(stems)
        conditions.append(f"+path IN ({_WITH_TERMS.format(name='stems')})")
    for number, word in enumerate(selection.words):
        if word.is_unfinished:
            conditions.append(f"+path IN ({_beginning(word, f'word{number}', values)})")
    return conditions


def _beginning(word: Word, name: str, values: dict[str, Any]) -> str:
    """Return a query for the paths of the records in which a word begins so.

    The index has stems, and "migrati" is longer than that of "migration". So the records that
    have such a stem are read.
    """
    values[name] = f"{text.quoted(word.typed)}* OR {text.quoted(word.stem)}"
    query = _WITH_TERMS.format(name=name)
    shorter = " OR ".join(map(text.quoted, terms.stems_short_of(word.typed)))
    if not shorter:
        return query
    values[f"{name}_shorter"] = f"({shorter}) NOT ({values[name]})"
    values[f"{name}_typed"] = word.typed
    longer = _WITH_LONGER_WORD.format(name=name, summary=Record._fields.index("summary"))
    return f"{query} UNION ALL {longer}"


def records_at(connection: Connection, now: Now, paths: Sequence[str]) -> list[Record]:
    """Return the records at some paths, in that order, each with its body if it may be read."""
    query = f"""SELECT {STATUS}, body, data, checksum FROM json_each(:paths) AS asked
        CROSS JOIN records ON records.path = asked.value ORDER BY asked.key"""
    found = connection.execute(query, now | {"paths": json.dumps(paths)})
    return [
        rows.decode_record(data, checksum)._replace(status=status, body=body)
        for status, body, data, checksum in rows.checked(found, TEXT, TEXT_OR_NULL)
    ]
