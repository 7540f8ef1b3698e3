"""A faulty index never fails a command, and a mistake in the code never costs the index."""

import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from memctl.core.scope import home
from memctl.index import entries, text
from memctl.index.index import Index, fact_of
from memctl.index.vectors import SavedVectors

DAMAGE = {
    "data that is not JSON": "UPDATE records SET data = 'not json'",
    "data of another shape": "UPDATE records SET data = '[]'",
    "data that was altered": "UPDATE records SET data = replace(data, 'a.md', 'z.md')",
    "no data": "UPDATE records SET data = NULL",
    "bytes for a body": "UPDATE records SET body = x'00ff'",
    "a body that is not UTF-8": "UPDATE records SET body = CAST(x'ff' AS TEXT)",
    "no time": "UPDATE records SET time = NULL WHERE path = 'a.md'",
    "links that are not JSON": "UPDATE records SET refs = '[['",
    "links of another shape": "UPDATE records SET refs = '[1]'",
    "no terms": "UPDATE texts SET terms = NULL",
    "a missing table": "DROP TABLE meta",
    "a missing column": "ALTER TABLE records DROP COLUMN refs",
    "a missing full-text table": "DROP TABLE postings",
    "a full-text table of another format": "UPDATE postings_config SET v = 99",
    "another edition": "PRAGMA user_version = 7",
}


@pytest.fixture
def file(store):
    """The index of a store with three records, with its full-text tables."""
    store.put("a", "The quokka sleeps. See [[b]].", if_version="new", pinned=True)
    store.put("b", "The wombat digs.", if_version="new")
    store.todo_add("Feed the quokka")
    time.sleep(0.1)  # a file that has only just changed is read again each time
    store.search("quokka")
    return Path(store.root, "_index/users/ana.sqlite")


@pytest.fixture
def index(store):
    return Index(home(store._caller))


def answers(store):
    """What each command that reads the index returns."""
    return {
        "context": str(store.context()),
        "list": store.list(),
        "search": store.search("quokka"),
        "links": store.links("a"),
        "sweep": store.sweep(dry_run=True),
    }


def execute(file, statement):
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(statement)


def mark(file):
    """Leave a row that only this file has, as a rebuilt one may get the same inode."""
    execute(file, "INSERT INTO meta VALUES ('mark', '')")


def has_mark(file):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute("SELECT 1 FROM meta WHERE key = 'mark'").fetchone() is not None


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt(store, file, damage):
    expected = answers(store)
    mark(file)
    execute(file, DAMAGE[damage])
    assert answers(store) == expected
    assert not has_mark(file)


def test_no_damaged_page_fails_a_command(store, file):
    expected = answers(store)
    junk = random.Random(0).randbytes(4096)
    for start in range(0, file.stat().st_size, len(junk)):
        store.index()
        with open(file, "r+b") as opened:
            opened.seek(start)
            opened.write(junk)
        assert answers(store) == expected


def test_a_missing_index_is_built_again(store, file):
    expected = answers(store)
    file.unlink()
    assert answers(store) == expected
    assert file.exists()


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_index_is_bypassed_and_kept(store, file, lock):
    mark(file)
    store.put("c", "The numbat hides.", if_version="new")
    with closing(sqlite3.connect(file)) as other:
        other.execute(f"BEGIN {lock}")
        assert [hit.path for hit in store.search("numbat")] == ["c.md"]
    assert has_mark(file)


def test_a_read_only_index_is_bypassed_and_kept(store, file):
    store.put("c", "The numbat hides.", if_version="new")
    with open(file, "r+b") as opened:  # permissions would not stop root
        opened.seek(18)
        opened.write(b"\x03")  # SQLite only reads a file with a later "write version"
    before = file.read_bytes()
    assert [hit.path for hit in store.search("numbat")] == ["c.md"]
    assert file.read_bytes() == before


def test_an_open_index_recovers_from_damage_between_two_questions(index, file):
    with index:
        assert len(index.entries()) == 3
        execute(file, DAMAGE["data that is not JSON"])
        assert [entry.record.path for entry in index.entries()] == ["a.md", "b.md", "todo.md"]


@pytest.mark.parametrize("error", [TypeError, ValueError, KeyError])
def test_an_error_in_the_caller_is_raised_at_once_and_the_index_stays(index, file, error):
    asked = []

    def wanted(record):
        asked.append(record.path)
        raise error("a mistake")

    mark(file)
    with pytest.raises(error, match="a mistake"):
        index.matching(["wombat"], wanted, 10)
    assert asked == ["b.md"]
    assert has_mark(file)


@pytest.mark.parametrize(
    "statement",
    [
        "DELEET FROM records",
        "DELETE FROM recrods",
        "DELETE FROM records WHERE paht = :path",
        "DELETE FROM records WHERE path = :unknown",
        "INSERT INTO records (path) VALUES (:path)",
    ],
)
def test_a_mistake_in_sql_is_raised_and_the_index_stays(store, file, monkeypatch, statement):
    mark(file)
    Path(store.root, "users/ana/b.md").unlink()
    monkeypatch.setattr(entries, "_DELETE", statement)
    with pytest.raises(sqlite3.Error):
        store.list()
    assert has_mark(file)


def test_a_mistake_in_a_full_text_query_is_raised_and_the_index_stays(store, file, monkeypatch):
    mark(file)
    monkeypatch.setattr(text, "quoted", lambda term: f'"{term}')
    with pytest.raises(sqlite3.OperationalError):
        store.search("quokka AND")
    assert has_mark(file)


def test_the_quick_check_finds_damage_and_changes_nothing(index, file):
    assert not index.is_damaged()
    file.write_text("junk" * 999)
    assert index.is_damaged()
    assert file.read_text() == "junk" * 999
    index.discard()
    assert not index.is_damaged()


def test_an_index_that_is_not_saved_answers_without_a_file(store, file):
    file.unlink()
    unsaved = Index(home(store._caller), save=False)
    assert unsaved.paths_of_fact(fact_of("The  wombat\ndigs."))[0] == "b.md"
    assert not file.exists()


def test_damaged_vectors_are_replaced(index, file):
    vectors, fresh = index.vectors(), {"key": SavedVectors("version", b"data")}
    file.with_suffix(".vectors").write_text("junk" * 999)
    assert vectors.load("model") == {}
    vectors.save("model", fresh, gone=())
    vectors.save("model", fresh, gone=())
    assert vectors.load("model") == fresh


def test_a_mistake_in_saving_vectors_is_raised_and_the_others_stay(index, file):
    vectors, fresh = index.vectors(), {"key": SavedVectors("version", b"data")}
    vectors.save("model", fresh, gone=())
    with pytest.raises(sqlite3.Error):
        vectors.save("model", {"other": SavedVectors("version", object())}, gone=())
    assert vectors.load("model") == fresh
