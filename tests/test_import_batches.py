"""An import commits in batches: it resumes after a kill, and leaves other writers their work."""

import itertools
import json
import shutil
from collections import Counter

import pytest
from conftest import memctl
from faults import interrupted, kill

from memctl import Store, guards
from memctl.core import write
from memctl.exchange.transfer import import_history, import_records

pytestmark = pytest.mark.contract

NOTES = {
    "a.md": "See [[Last one]] and [it](e.txt).",
    "b.md": "---\ntitle: Second\n---\nPlain.",
    "c.md": "Plain too.",
    "d.md": "This leads [nowhere](Second.md), and this to [[Second]].",
    "e.txt": "# Last one\nBack to [[a]].",
}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(import_records, "_BATCH", 2)
    monkeypatch.setattr(import_history, "_BATCH", 2)


@pytest.fixture
def notes(tmp_path):
    folder = tmp_path / "notes"
    folder.mkdir()
    for name, text in NOTES.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def memories(tmp_path):
    file = tmp_path / "history.json"
    events = [
        {"memory_id": "m", "event": "UPDATE", "new_memory": text, "old_memory": None}
        | {"created_at": f"2020-01-0{day}T00:00:00Z", "updated_at": f"2020-01-0{day}T00:00:00Z"}
        for day, text in enumerate(["One.", "One.", "Two.", "Three."], 1)
    ]
    file.write_text(json.dumps(events))
    return file


@pytest.fixture
def exported(store, tmp_path):
    """The move is one operation, whose two paths fall into different batches."""
    other = Store(store.root, user="ben")
    for name in "bca":
        written = other.put(name, f"Text {name}.", if_version="new")
    other.move("a", "z", if_version=written.version)
    other.put("y", "The newest.", if_version="new")
    file = tmp_path / "export.jsonl"
    file.write_text("".join(json.dumps(row) + "\n" for row in other.export(history=True)))
    return file


def contents(store):
    """Return each record's body and links, and the number of revisions at each path."""
    rows = store.export(history=True)
    records = {
        row["path"]: (row["body"], row.get("links")) for row in rows if row["type"] == "record"
    }
    return records, Counter(row["path"] for row in rows if row["type"] == "revision")


def steps(store):
    rows = [row for row in store.export(history=True) if row["type"] == "revision"]
    return {(row["path"], row["number"]): row["step"] for row in rows}


@pytest.mark.files_only
@pytest.mark.parametrize(
    ("source", "look"), [("notes", contents), ("memories", contents), ("exported", steps)]
)
def test_the_same_import_finishes_one_that_was_killed(store, tmp_path, request, source, look):
    path = request.getfixturevalue(source)
    store.put("own", "Mine.", if_version="new")
    shutil.copytree(store.root, tmp_path / "start")
    store.import_(path)
    uninterrupted = look(store)
    for at in itertools.count(1, 7):
        shutil.rmtree(store.root)
        shutil.copytree(tmp_path / "start", store.root)
        if not interrupted(lambda: store.import_(path), at, kill):
            break
        store.import_(path)
        assert look(store) == uninterrupted, f"killed at call {at}"
    assert at > 50


def after_first_batch(action):
    """Return a function for `progress` that acts once, when the first batch has been written."""
    pending = [action]

    def progress(done, total):
        if pending:
            pending.pop()()

    return progress


def test_a_write_between_batches_stands(store, notes):
    progress = after_first_batch(lambda: store.put("c", "Mine.", if_version="new"))
    outcomes = store.import_(notes, progress=progress)
    assert store.read("c").body == "Mine."
    assert [one.source for one in outcomes if one.action != "imported"] == ["notes/c.md"]
    assert [one.action for one in store.import_(notes)].count("imported") == 1
    assert store.read("c").body == "Mine."


def test_another_process_writes_while_a_batch_is_prepared(store, notes, monkeypatch):
    real, results = write._prepare, []

    def prepare(*arguments, **options):
        prepared = real(*arguments, **options)
        if not results:
            results.append(memctl("append", "own", "--body", "More.", "--user", "ana").status)
        return prepared

    store.put("own", "Mine.", if_version="new")
    monkeypatch.setattr(write, "_prepare", prepare)
    store.import_(notes)
    assert results == [0]
    assert steps(store)["own.md", 2] < steps(store)["a.md", 1]


def test_a_write_between_batches_of_history_has_a_step_of_its_own(store, exported):
    def progress(done, total):
        if done > total / 2 and "own.md" not in contents(store)[0]:
            store.put("own", "Mine.", if_version="new")

    store.import_(exported, progress=progress)
    found = steps(store)
    assert found.pop(("own.md", 1)) > max(found.values())


def test_a_second_import_finds_no_more_links(store, notes):
    store.import_(notes)
    assert {one.action for one in store.import_(notes)} == {"unchanged"}


@pytest.fixture
def judged(monkeypatch):
    """The paths of the records that the guards judge from now on."""
    paths, real = [], guards.judge_record

    def judge_record(path, *rest):
        paths.append(path)
        return real(path, *rest)

    monkeypatch.setattr(guards, "judge_record", judge_record)
    return paths


def test_each_record_is_judged_once(store, notes, judged):
    store.import_(notes)
    assert judged == ["a.md", "b.md", "c.md", "d.md", "e.md"]
