"""Work out the profile of a record: the terms of its head, of its chunks and of its topics."""

import json
from collections import Counter
from collections.abc import Mapping
from itertools import chain
from sqlite3 import Connection
from typing import NamedTuple

from memctl.index import languages, rows, terms
from memctl.index.chunks import chunks_of, is_heading, lead_of
from memctl.index.profiles import CHUNK_BREAK, Quotable, pairs_of
from memctl.model.markdown import Passage
from memctl.model.record import OFFLOAD, Record, default_summary

_BATCH = 200  # records that are added in one transaction
_OPENING_WORDS = 12
_TOPIC = "topic:"
# Another process may have replaced the record, or added its profile, since it was read.
_INSERT = """INSERT INTO profiles (path, length, topics)
    SELECT path, :length, :topics FROM records WHERE path = :path AND checksum = :checksum
    AND NOT EXISTS (SELECT 1 FROM profiles WHERE path = records.path)"""


class _Words(NamedTuple):
    """The words of a record, before they are stemmed."""

    head: list[str]
    chunks: list[list[str]]
    topics: list[list[str]]
    quotable: Quotable


def add_missing(connection: Connection) -> None:
    query = "SELECT path FROM records WHERE path NOT IN (SELECT path FROM profiles)"
    due = [path for (path,) in rows.checked(connection.execute(query), rows.TEXT)]
    for start in range(0, len(due), _BATCH):
        _add(connection, due[start : start + _BATCH])


def _add(connection: Connection, paths: list[str]) -> None:
    query = """SELECT path, body, data, checksum FROM records
        WHERE path IN (SELECT value FROM json_each(?))"""
    found = connection.execute(query, (json.dumps(paths),))
    batch = {}
    every_word: set[str] = set()
    for path, body, data, checksum in rows.checked(found, rows.TEXT, rows.TEXT_OR_NULL):
        words = _words_of(rows.decode_record(data, checksum), body)
        batch[path, checksum] = words
        every_word.update(words.head, *words.chunks, *words.topics)
    stems = terms.stems(every_word)
    with connection:
        for (path, checksum), words in batch.items():
            values = {"path": path, "checksum": checksum} | _profile_of(words, stems)
            added = connection.execute(_INSERT, values)
            if added.rowcount:
                mentions = _mentions_of(added.lastrowid, words, stems)
                connection.executemany("INSERT INTO mentions VALUES (?, ?, ?, ?, ?)", mentions)
                lead, chunks = words.quotable
                row = (added.lastrowid, lead, CHUNK_BREAK.join(chunks))
                connection.execute("INSERT INTO quotables VALUES (?, ?, ?)", row)


def _words_of(record: Record, body: str | None) -> _Words:
    if body is None or record.kind == OFFLOAD:
        return _Words([], [], [], Quotable("", []))
    chunks = chunks_of(body)
    texts = ["\n".join(passage.text for passage in chunk) for chunk in chunks]
    phrases = [one.removeprefix(_TOPIC) for one in record.when or () if one.startswith(_TOPIC)]
    head = "\n".join([*_head_of(record, body), *phrases])
    empty = _stop_words_for(body)
    return _Words(
        head=_key_words(head, empty),
        chunks=[_key_words(text, empty) for text in texts],
        topics=[_phrase_words(phrase) for phrase in phrases],
        quotable=Quotable(lead_of(chunks), [_prose_of(chunk) for chunk in chunks]),
    )


def _head_of(record: Record, body: str) -> list[str]:
    """Return the texts that say what a record is about. Its opening words are one."""
    name = record.path.removesuffix(".md").rpartition("/")[2]
    head = [name, *(record.keywords or ())]
    if record.summary != default_summary(body):
        head.append(record.summary)
    first_line = body.lstrip().partition("\n")[0]
    head += first_line.split()[:_OPENING_WORDS]
    return head


def _prose_of(chunk: list[Passage]) -> str:
    """Return the lines that are no headings. A space stands for none, so no chunk is empty."""
    lines = [line.text.strip() for line in chunk if not is_heading(line)]
    return "\n".join(filter(None, lines)) or " "


def _stop_words_for(body: str) -> frozenset[str]:
    """Return the small words of English, and of any other language that the body is in."""
    others = [languages.SMALL_WORDS.get(name, "") for name in languages.languages_of(body)]
    return terms.STOP_WORDS.union(terms.folded(" ".join(others)).split())


def _key_words(text: str, stop_words: frozenset[str]) -> list[str]:
    return [word for word in terms.words_of(text) if word not in stop_words]


def _phrase_words(phrase: str) -> list[str]:
    """Return the words that a prompt must have. A hyphen counts as a space."""
    return terms.words_of(phrase.replace("-", " "), asking=True)


def _profile_of(words: _Words, stems: Mapping[str, str]) -> dict[str, object]:
    phrases = [" ".join(stems[word] for word in phrase) for phrase in words.topics if phrase]
    return {"length": sum(map(len, words.chunks)), "topics": "\n".join(phrases)}


def _mentions_of(profile: int | None, words: _Words, stems: Mapping[str, str]) -> list[rows.Row]:
    head = {stems[word] for word in words.head}
    counts = Counter(stems[word] for word in chain.from_iterable(words.chunks))
    chunks: dict[str, list[str]] = {term: [] for term in (*head, *counts)}
    for number, chunk in enumerate(words.chunks):
        for term in {stems[word] for word in chunk}:
            chunks[term].append(str(number))
    found: list[rows.Row] = [
        (term, profile, term in head, counts[term], " ".join(numbers))
        for term, numbers in chunks.items()
    ]
    pairs: set[str] = set()
    for run in (words.head, *words.chunks):
        pairs.update(pairs_of(stems[word] for word in run))
    found += [(pair, profile, False, 0, "") for pair in pairs]
    return sorted(found)  # SQLite adds rows faster in the order of their key
