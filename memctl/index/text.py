"""The full-text part of a scope's index. It is built by the first search, and by `index`.

FTS5 holds one row a record and picks the candidates; `recall.keywords` scores their lines.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from memctl.index import terms
from memctl.index.entries import STATUS
from memctl.model.markdown import passages
from memctl.model.record import Record, default_summary

_BATCH, _PAGE = 2000, 50
_SCHEMA = """
CREATE TABLE IF NOT EXISTS texts (
    id INTEGER PRIMARY KEY, path TEXT UNIQUE, lines INT, length INT, context TEXT, terms TEXT
);
CREATE INDEX IF NOT EXISTS sizes ON texts (lines, length);
CREATE VIRTUAL TABLE IF NOT EXISTS postings USING fts5(
    terms, context, content=texts, content_rowid=id, tokenize="ascii tokenchars './@:+#_-='"
);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(postings, row);
CREATE TRIGGER IF NOT EXISTS text_added AFTER INSERT ON texts BEGIN
    INSERT INTO postings (rowid, terms, context) VALUES (new.id, new.terms, new.context);
END;
CREATE TRIGGER IF NOT EXISTS text_removed AFTER DELETE ON texts BEGIN
    INSERT INTO postings (postings, rowid, terms, context)
    VALUES ('delete', old.id, old.terms, old.context);
END;
CREATE TRIGGER IF NOT EXISTS record_replaced BEFORE INSERT ON records BEGIN
    DELETE FROM texts WHERE path = new.path;
END;
CREATE TRIGGER IF NOT EXISTS record_removed AFTER DELETE ON records BEGIN
    DELETE FROM texts WHERE path = old.path;
END;
"""


class Text(NamedTuple):
    record: Record  # with its body
    lines: list[list[str]]  # the terms of each passage
    context: list[str]  # the terms of its path, summary, labels and date


class Statistics(NamedTuple):
    records: int
    lines: int
    length: int
    counts: dict[str, tuple[int, int]]  # term -> records that have it, occurrences

    def plus(self, other: Statistics) -> Statistics:
        both = {
            term: (a + other.counts[term][0], b + other.counts[term][1])
            for term, (a, b) in self.counts.items()
        }
        return Statistics(
            self.records + other.records, self.lines + other.lines, self.length + other.length, both
        )


def label_term(term: str) -> str:
    return f"={term}"


def date_term(prefix: str) -> str:
    """For a day (2026-03-01) or a month (2026-03)."""
    return f"@{prefix}"


def refresh(index: sqlite3.Connection) -> None:
    if not index.execute("SELECT 1 FROM sqlite_master WHERE name = 'record_removed'").fetchone():
        index.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
    query = "SELECT (SELECT count(*) FROM records) = (SELECT count(*) FROM texts)"
    if index.execute(query).fetchone()[0]:
        return
    query = "SELECT path FROM records WHERE path NOT IN (SELECT path FROM texts)"
    due = [path for (path,) in index.execute(query)]
    stems: dict[str, str] = {}
    for start in range(0, len(due), _BATCH):
        query = "SELECT data, body FROM records WHERE path IN (SELECT value FROM json_each(?))"
        rows = index.execute(query, (json.dumps(due[start : start + _BATCH]),))
        cut = [_cut(Record(*json.loads(data)), body or "") for data, body in rows]
        every = {word for _, lines, *rest in cut for words in (*lines, *rest) for word in words}
        stems |= terms.stems(every - stems.keys())
        with index:
            index.executemany(
                """INSERT INTO texts (path, lines, length, context, terms)
                SELECT path, ?, ?, ?, ? FROM records WHERE path = ? AND version IS ?
                AND NOT EXISTS (SELECT 1 FROM texts WHERE path = records.path)""",
                [_row(stems.__getitem__, *one) for one in cut],
            )


def _cut(record: Record, body: str) -> tuple[Record, list[list[str]], list[str], list[str]]:
    lines = [terms.words_of(passage.text) for passage in passages(body)]
    folder, _, name = record.path[:-3].rpartition("/")
    # A name or a summary that only repeats the start of the body would count it twice.
    echo = lines and terms.folded("".join(filter(str.isalnum, body[:80]))).startswith(
        name.replace("-", "")
    )
    summary = "" if record.summary == default_summary(body) else record.summary
    labels = terms.words_of(" ".join(value or key for key, value in record.labels.items()))
    context = terms.words_of(" ".join([folder, "" if echo else name, summary, *record.labels]))
    return record, lines, context + labels, labels


def _row(
    stem: Callable[[str], str],
    record: Record,
    lines: list[list[str]],
    words: list[str],
    labels: list[str],
) -> tuple[Any, ...]:
    context = {*map(stem, words), *(label_term(stem(word)) for word in labels)}
    context |= {date_term(record.updated[:10]), date_term(record.updated[:7])}
    joined = "\n".join(" ".join(map(stem, line)) for line in lines)
    served = record.status not in ("withheld", "broken", "draft", "quarantined")
    sizes = len(lines), sum(map(len, lines))
    return *sizes, " ".join(context) if served else "", joined, record.path, record.version


def statistics(index: sqlite3.Connection, wanted: Iterable[str]) -> Statistics:
    query = "SELECT count(*), total(lines), total(length) FROM texts"
    records, lines, length = map(int, index.execute(query).fetchone())
    return Statistics(records, lines, length, counts(index, wanted))


def counts(index: sqlite3.Connection, wanted: Iterable[str]) -> dict[str, tuple[int, int]]:
    query = "SELECT doc, cnt FROM vocabulary WHERE term = ?"
    return {term: index.execute(query, (term,)).fetchone() or (0, 0) for term in wanted}


def matching(
    index: sqlite3.Connection, wanted: Iterable[str], moment: dict[str, Any], most: int = -1
) -> Iterable[Text]:
    """Records with any of the terms, best first. Terms are quoted, so none is an operator."""
    expression = " OR ".join('"' + term.replace('"', '""') + '"' for term in wanted)
    query = "SELECT rowid FROM postings WHERE postings MATCH ? ORDER BY rank LIMIT ?"
    ranked = index.execute(query, (expression, most)).fetchall() if expression else []
    for start in range(0, len(ranked), _PAGE):
        keys = {"key": json.dumps([row for (row,) in ranked[start : start + _PAGE]])}
        source = "json_each(:key) AS ranked CROSS JOIN texts ON texts.id = ranked.value"
        yield from _texts(index, "true ORDER BY ranked.key", moment | keys, source)


def containing(index: sqlite3.Connection, text: str, moment: dict[str, Any]) -> Iterable[Text]:
    return _texts(
        index, "instr(lower(body), lower(:key)) ORDER BY time DESC", moment | {"key": text}
    )


def at_path(index: sqlite3.Connection, path: str, moment: dict[str, Any]) -> Iterable[Text]:
    return _texts(index, "texts.path = :key", moment | {"key": path})


def _texts(
    index: sqlite3.Connection, condition: str, parameters: dict[str, Any], source: str = "texts"
) -> Iterable[Text]:
    query = f"""SELECT data, {STATUS}, body, terms, context FROM {source}
        CROSS JOIN records ON records.path = texts.path WHERE body IS NOT NULL AND {condition}"""
    for data, status, body, joined, context in index.execute(query, parameters):
        record = Record(*json.loads(data))._replace(status=status, body=body)
        yield Text(record, [line.split() for line in joined.split("\n")], context.split())
