"""The index of revisions follows history, whoever changes it, and keeps nothing that is purged."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from conftest import git, holders

from memctl import Store
from memctl.storage.files import history_marks
from memctl.storage.files.scope import FileScope

pytestmark = pytest.mark.contract


@pytest.fixture(autouse=True)
def history_counts_as_settled(monkeypatch):
    """Otherwise no look so soon after a write would rely on the scope's clock."""
    monkeypatch.setattr(history_marks, "_SETTLING", 0)


def ask(store, question, *arguments):
    with closing(store.for_adapters.reopen(print).for_owner) as owner:
        return getattr(owner.past, question)(*arguments)


def deleted(store):
    with closing(store.for_owner) as owner:
        return owner.places.revisions("own").deleted()


def written(store, run):
    return [(one.op, one.path) for one in ask(store, "of_run", run)]


def index_file(store, scope="users/ana"):
    return Path(store.root, f"_index/{scope}.revisions")


@pytest.fixture
def run(store):
    return Store(store.root, run="r1")


def test_a_run_is_followed_across_places(store, run):
    store.space_create("team")
    run.put("a", "One.", if_version="new")
    store.put("other", "Not of the run.", if_version="new")
    assert written(store, "r1") == [("put", "a.md")]
    Store(store.root, run="r1", space="team").put("b", "Two.", if_version="new")
    places = [(one.place, one.path) for one in ask(store, "of_run", "r1")]
    assert places == [("space:team", "b.md"), ("own", "a.md")]
    assert {name: one.writes for name, one in ask(store, "runs").items()} == {"r1": 2}


def test_a_move_is_one_write_and_no_deletion(store, run):
    first = store.put("a", "One.", if_version="new")
    run.move("a", "b", if_version=first.version)
    assert written(store, "r1") == [("move", "b.md")]
    assert deleted(store) == []


def test_a_path_is_deleted_until_it_is_written_again(store):
    first = store.put("a", "One.", if_version="new")
    store.delete("a", if_version=first.version)
    assert [one.path for one in deleted(store)] == ["a.md"]
    store.put("a", "Again.", if_version="new")
    assert deleted(store) == []


def test_a_purge_leaves_nothing_in_the_index(store, run):
    record = run.remember("The zanzibar rule.")
    assert written(store, "r1") == [("remember", record.path)]
    store.purge(record.path)
    assert holders(store.root, "zanzibar") == []
    assert written(store, "r1") == []
    assert deleted(store) == []


def test_history_that_a_sync_brings_is_noticed(store, clone, remote):
    """The other machine's steps are lower, so the clock here need not advance."""
    clone("other", run="r1").put("far", "From afar.", if_version="new")
    Store(Path.cwd().parent / "other").sync(remote=remote)
    for name in "abc":
        store.put(name, "Here.", if_version="new")
    assert written(store, "r1") == []
    store.sync(remote=remote)
    assert written(store, "r1") == [("put", "far.md")]


@pytest.mark.files_only
def test_history_that_git_brings_or_takes_is_noticed(store):
    def commit():
        git("add", "memory/shared")
        git("commit", "-m", "memory")

    git("init")
    store.space_create("team")
    Store(store.root, space="team").put("a", "One.", if_version="new")
    commit()
    git("checkout", "-b", "side")
    run = Store(store.root, space="team", run="r1")
    run.append("a", "Two.")
    run.put("zanzibar", "New.", if_version="new")
    commit()
    both = [("put", "zanzibar.md"), ("append", "a.md")]
    assert written(store, "r1") == both
    git("checkout", "main")
    assert written(store, "r1") == []
    assert b"zanzibar" not in index_file(store, "shared/team").read_bytes()
    git("merge", "side")
    assert written(store, "r1") == both


@pytest.mark.files_only
def test_a_long_history_is_followed_into_its_next_folder(store, run, monkeypatch):
    monkeypatch.setattr(history_marks, "_mark", lambda changed: changed)
    for number in range(99):
        store.append("journal", f"Line {number}.")
    for count in (0, 1, 2):
        assert len(written(store, "r1")) == count
        run.append("journal", f"More {count}.")


@pytest.mark.files_only
def test_an_unchanged_scope_is_not_looked_through(store, run, monkeypatch):
    run.put("a", "One.", if_version="new")
    ask(store, "warm_up")
    monkeypatch.setattr(FileScope, "place_marks", lambda *_: pytest.fail("it was"))
    assert written(store, "r1") == [("put", "a.md")]


def spoil_with(statement):
    def spoil(path):
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute(statement)

    return spoil


@pytest.mark.files_only
@pytest.mark.parametrize(
    "spoil",
    [
        Path.unlink,
        lambda path: path.write_bytes(b"no database" * 500),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: (path.unlink(), path.mkdir()),
        spoil_with("DROP TABLE revisions"),
        spoil_with("UPDATE revisions SET path = NULL"),
    ],
)
def test_a_missing_or_damaged_index_gives_the_same_answer(store, run, spoil):
    run.put("a", "One.", if_version="new")
    ask(store, "warm_up")
    spoil(index_file(store))
    assert written(store, "r1") == [("put", "a.md")]


@pytest.mark.files_only
def test_an_index_in_a_clone_is_not_believed(store, run, tmp_path):
    run.put("a", "One.", if_version="new")
    ask(store, "warm_up")
    spoil_with("UPDATE revisions SET path = 'forged.md'")(index_file(store))
    shutil.copytree(store.root, tmp_path / "copy")
    assert written(Store(tmp_path / "copy"), "r1") == [("put", "a.md")]
