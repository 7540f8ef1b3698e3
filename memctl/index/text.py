"""The full-text part of a scope's index. It is built by the first search, and by `index`.

FTS5 holds one row a record and picks the candidates; `recall.keywords` scores their lines.
"""

import json
import re
import sqlite3
import zlib
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from memctl.index import forms, rows, schema, terms
from memctl.index.faults import CorruptIndex
from memctl.index.rows import TEXT_OR_NULL
from memctl.model.markdown import passages
from memctl.model.record import Record, default_summary

_BATCH = 500  # records that are added in one transaction
_PAGE = 50  # matches that are fetched at a time
_USUALLY_ENOUGH = 3 * _PAGE
_NO_LIMIT = -1
_RANKED = """SELECT rowid, bm25(postings) AS score FROM postings WHERE postings MATCH :any {}
    ORDER BY score, rowid LIMIT :limit OFFSET :skip"""
_HAS_A_RARE_TERM = "AND +rowid IN (SELECT rowid FROM postings WHERE postings MATCH :rare)"
# FTS5 gives two millionths for a term that most records have, so such terms never add up to this.
_BEYOND_COMMON_TERMS = 0.01
_CITED_LINES = r":\d+(?:-\d+)?$"
_UNSERVED = ("withheld", "broken", "draft", "quarantined")
# Another process may have replaced the record, or added its text, since it was read.
# One statement adds a whole batch, because FTS5 writes out its postings after each statement.
_INSERT = """INSERT INTO texts (path, lines, length, checksum, context, terms)
    SELECT records.path, json_extract(value, '$.lines'), json_extract(value, '$.length'),
        json_extract(value, '$.checksum'), json_extract(value, '$.context'),
        json_extract(value, '$.terms')
    FROM json_each(?) CROSS JOIN records ON records.path = json_extract(value, '$.path')
    WHERE version IS json_extract(value, '$.version')
    AND NOT EXISTS (SELECT 1 FROM texts WHERE texts.path = records.path)"""
_COLUMNS = f"data, records.checksum, {schema.STATUS}, body, terms, context"
_WITH_SERVED_RECORDS = "CROSS JOIN records ON records.path = texts.path WHERE body IS NOT NULL"


class IndexedText(NamedTuple):
    """A record with its search terms."""

    record: Record  # with its body
    lines: list[list[str]]  # the terms of each passage
    context: list[str]  # the terms of its path, front matter and date


class Terms(NamedTuple):
    """A record's terms as the index keeps them."""

    lines: int
    length: int
    context: str  # with spaces between
    terms: str  # a line for each passage


class TermCount(NamedTuple):
    records: int
    occurrences: int


class Statistics(NamedTuple):
    """The size of the text that is searched, and how common some terms are in it."""

    records: int
    lines: int
    length: int  # in terms
    counts: dict[str, TermCount]

    @property
    def common(self) -> set[str]:
        """The terms that most of the records have."""
        return {term for term, count in self.counts.items() if 2 * count.records > self.records}

    def plus(self, other: "Statistics") -> "Statistics":
        """Add the statistics of another scope, which were taken for the same terms."""
        counts = {}
        for term, mine in self.counts.items():
            theirs = other.counts[term]
            counts[term] = TermCount(
                mine.records + theirs.records, mine.occurrences + theirs.occurrences
            )
        return Statistics(
            records=self.records + other.records,
            lines=self.lines + other.lines,
            length=self.length + other.length,
            counts=counts,
        )


class _Words(NamedTuple):
    """The words of a record, before they are stemmed."""

    record: Record
    lines: list[list[str]]
    context: list[str]
    labels: list[str]  # of its labels and topics; these are in `context` too
    line_forms: list[list[str]]  # terms from `forms`, which need no more stemming
    context_forms: list[str]


def label_term(term: str) -> str:
    """Return the term that stands for a word in a label."""
    return f"={term}"


def date_term(prefix: str) -> str:
    """Return the term that stands for a day (2026-03-01) or a month (2026-03)."""
    return f"@{prefix}"


def bring_up_to_date(connection: sqlite3.Connection) -> None:
    """Add the terms of every record that has none yet."""
    create_tables(connection)
    due = _paths_without_text(connection)
    for start in range(0, len(due), _BATCH):
        records = _records_at(connection, due[start : start + _BATCH])
        add(connection, zip(records, terms_of(records), strict=True))


def terms_of(records: list[Record]) -> list[Terms]:
    """Return the terms of each record. The words of all are stemmed together."""
    batch = [_words_of(record, record.body or "") for record in records]
    every_word: set[str] = set()
    for words in batch:
        every_word.update(words.context, *words.lines)
    stems = terms.stems(every_word)
    return [_stemmed(words, stems) for words in batch]


def add(connection: sqlite3.Connection, batch: Iterable[tuple[Record, Terms]]) -> None:
    added = [
        {
            "path": record.path,
            "version": record.version,
            "checksum": checksum_of(record, found),
            **found._asdict(),
        }
        for record, found in batch
    ]
    with connection:
        connection.execute(_INSERT, (json.dumps(added, ensure_ascii=False),))


def checksum_of(record: Record, found: Terms) -> int:
    """Return a number that shows damage to a record's body or its terms."""
    parts = (record.version, record.body, *found)
    return zlib.crc32("\0".join(map(str, parts)).encode(errors="replace"))


def has_tables(connection: sqlite3.Connection) -> bool:
    query = "SELECT 1 FROM sqlite_master WHERE name = 'record_removed'"
    return connection.execute(query).fetchone() is not None


def create_tables(connection: sqlite3.Connection) -> None:
    if has_tables(connection):
        return
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for statement in schema.TEXTS:
            connection.execute(statement)


def _paths_without_text(connection: sqlite3.Connection) -> list[str]:
    query = "SELECT (SELECT count(*) FROM records) = (SELECT count(*) FROM texts)"
    (is_complete,) = connection.execute(query).fetchone()
    if is_complete:
        return []
    query = "SELECT path FROM records WHERE path NOT IN (SELECT path FROM texts)"
    return [path for (path,) in rows.checked(connection.execute(query), rows.TEXT)]


def _records_at(connection: sqlite3.Connection, paths: list[str]) -> list[Record]:
    query = """SELECT body, data, checksum FROM records
        WHERE path IN (SELECT value FROM json_each(?))"""
    found = rows.checked(connection.execute(query, (json.dumps(paths),)), TEXT_OR_NULL)
    return [
        rows.decode_record(data, checksum)._replace(body=body) for body, data, checksum in found
    ]


def _words_of(record: Record, body: str) -> _Words:
    from memctl.index.languages import languages_of  # only a new record needs its tables

    texts = [passage.text for passage in passages(body)]
    described = " ".join([*_names_of(record, body), *_front_matter_of(record)])
    labelled = " ".join(_labels_of(record))
    languages = languages_of(f"{body} {described} {labelled}")
    context_forms = forms.terms_of(f"{described} {labelled}", languages)
    labels = terms.words_of(labelled)
    return _Words(
        record=record,
        lines=[terms.words_of(text) for text in texts],
        context=terms.words_of(described) + labels,
        labels=labels,
        line_forms=[forms.terms_of(text, languages) for text in texts],
        context_forms=context_forms + forms.language_terms(languages),
    )


def _names_of(record: Record, body: str) -> list[str]:
    """Return a record's folder, name and summary."""
    folder, _, name = record.path[: -len(".md")].rpartition("/")
    summary = record.summary
    # A name or a summary that only repeats the start of the body would count it twice.
    opening = terms.folded("".join(filter(str.isalnum, body[:80])))
    if body.strip() and opening.startswith(name.replace("-", "")):
        name = ""
    if summary == default_summary(body):
        summary = ""
    return [folder, name, summary]


def _front_matter_of(record: Record) -> list[str]:
    """Return the keys of its labels, its title and the like, what it cites, and its triggers."""
    cited = [re.sub(_CITED_LINES, "", citation) for citation in record.cites or ()]
    triggers = [trigger.partition(":")[2] for trigger in record.when or ()]
    return [*record.labels, *(record.keywords or ()), *cited, *triggers]


def _labels_of(record: Record) -> list[str]:
    """A topic counts as a label does, since both were chosen to find the record by."""
    labels = [value or key for key, value in record.labels.items()]
    topics = [trigger for trigger in record.when or () if trigger.startswith("topic:")]
    return labels + [topic.removeprefix("topic:") for topic in topics]


def _stemmed(words: _Words, stems: Mapping[str, str]) -> Terms:
    record, stem = words.record, stems.__getitem__
    context: set[str] = set()
    if record.status not in _UNSERVED:
        context.update(map(stem, words.context), words.context_forms)
        context.update(label_term(stem(word)) for word in words.labels)
        context.update([date_term(record.updated[:10]), date_term(record.updated[:7])])
    lines = [
        [*map(stem, line), *line_forms]
        for line, line_forms in zip(words.lines, words.line_forms, strict=True)
    ]
    return Terms(
        lines=len(lines),
        length=sum(map(len, lines)),
        context=" ".join(context),
        terms="\n".join(map(" ".join, lines)),
    )


def statistics(connection: sqlite3.Connection, wanted: Iterable[str]) -> Statistics:
    query = "SELECT count(*), total(lines), total(length) FROM texts"
    records, lines, length = map(int, connection.execute(query).fetchone())
    return Statistics(records, lines, length, term_counts(connection, wanted))


def term_counts(connection: sqlite3.Connection, wanted: Iterable[str]) -> dict[str, TermCount]:
    query = "SELECT doc, cnt FROM vocabulary WHERE term = ?"
    counts = {}
    for term in wanted:
        row = connection.execute(query, (term,)).fetchone() or (0, 0)
        counts[term] = TermCount(*row)
    return counts


def matching(
    connection: sqlite3.Connection,
    wanted: Sequence[str],
    now: dict[str, Any],
    most: int | None,
    common: Container[str] = (),
) -> Iterator[IndexedText]:
    """Yield the records that have any of the terms, best first. `common` only saves time."""
    if not wanted:
        return
    ranked = _ranked(connection, wanted, most, common)
    query = f"""SELECT {_COLUMNS} FROM json_each(:ids) AS ranked
        CROSS JOIN texts ON texts.id = ranked.value {_WITH_SERVED_RECORDS} ORDER BY ranked.key"""
    while page := list(islice(ranked, _PAGE)):
        yield from map(_decode, connection.execute(query, now | {"ids": json.dumps(page)}))


def _lowest_score(ranked: list[tuple[int, float]]) -> float:
    """SQLite's ranks are negative, and the best one comes first."""
    _, rank = ranked[-1]
    return -rank


def _ranked(
    connection: sqlite3.Connection, wanted: Sequence[str], most: int | None, common: Container[str]
) -> Iterator[int]:
    """Most callers stop early, so all the matches are sorted only for one who does not."""
    first = most or _USUALLY_ENOUGH
    values = {"any": " OR ".join(map(quoted, wanted)), "limit": first, "skip": 0}
    rare = [term for term in wanted if term not in common]
    best = []
    if 0 < len(rare) < len(wanted):
        values["rare"] = " OR ".join(map(quoted, rare))
        best = connection.execute(_RANKED.format(_HAS_A_RARE_TERM), values).fetchall()
    if len(best) < first or _lowest_score(best) < _BEYOND_COMMON_TERMS:
        best = connection.execute(_RANKED.format(""), values).fetchall()
    yield from (row_id for row_id, _ in best)
    if not most and len(best) == first:
        rest = values | {"limit": _NO_LIMIT, "skip": first}
        yield from [row_id for row_id, _ in connection.execute(_RANKED.format(""), rest)]


def containing(
    connection: sqlite3.Connection, phrase: str, now: dict[str, Any]
) -> Iterator[IndexedText]:
    """Yield the records that have `phrase` anywhere in their body, newest first."""
    query = f"""SELECT {_COLUMNS} FROM texts {_WITH_SERVED_RECORDS}
        AND instr(lower(body), lower(:phrase)) ORDER BY time DESC"""
    return map(_decode, connection.execute(query, now | {"phrase": phrase}))


def at_paths(
    connection: sqlite3.Connection, paths: Iterable[str], now: dict[str, Any]
) -> list[IndexedText]:
    query = f"SELECT {_COLUMNS} FROM texts {_WITH_SERVED_RECORDS} AND texts.path = :path"
    found: list[IndexedText] = []
    for path in paths:
        found += map(_decode, connection.execute(query, now | {"path": path}))
    return found


def quoted(term: str) -> str:
    """Quote a term, so that FTS5 never takes it for an operator. A last * means any ending."""
    if term.endswith("*"):
        return quoted(term.rstrip("*")) + "*"
    return '"' + term.replace('"', '""') + '"'


def _decode(row: rows.Row) -> IndexedText:
    data, checksum, status, body, line_terms, context = row
    if not isinstance(line_terms, str) or not isinstance(context, str):
        raise CorruptIndex("a record's terms are not text")
    return IndexedText(
        record=rows.decode_served(data, checksum, status, body),
        lines=[line.split() for line in line_terms.split("\n")],
        context=context.split(),
    )
