"""A purge keeps the indexes of other records, and lets other writers in while it is prepared."""

import sqlite3
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import holders
from fakes import INJECTION

from memctl import Store
from memctl.core.past import Past
from memctl.history import erasing, purge, tails
from memctl.index import scrubbing
from memctl.model.revision import path_key
from memctl.storage.disk import Folder
from memctl.storage.files.scope import FileScope

pytestmark = pytest.mark.contract

CANARY = "zanzibarquux"
OTHERS = [f"other-{number}.md" for number in range(4)]
PURGES = {
    "record": lambda store: store.purge("secret"),
    "text": lambda store: store.purge(text=CANARY),
}
EVERY_PURGE = PURGES | {"all": lambda store: store.purge(all=True)}


@pytest.fixture(autouse=True)
def indexed(store, monkeypatch):
    monkeypatch.setattr(tails, "_FEW", 0)
    monkeypatch.setattr("time.time_ns", lambda: 2**62)  # so that no file counts as just changed
    for path in OTHERS:
        store.put(path, f"Builds of {path} use gradle.", if_version="new")
    store.put(
        "secret",
        f"The door code is {CANARY}.",
        if_version="new",
        labels={"k": CANARY},
        when=[f"command:{CANARY}"],
    )
    use_every_index(store)


def use_every_index(store):
    found = store.search("gradle")
    store.recall(prompt="How do builds use gradle here?")
    store.recall(command="gradle build")
    store.log(limit=1)
    return found


def meanwhile(monkeypatch, write, times=1):
    """Let another writer in after the purge has worked out its commit, so many times."""
    original, remaining = erasing._stray_copies, iter(range(times))

    def then_write(*arguments):
        found = original(*arguments)
        if (number := next(remaining, None)) is not None:
            write(number)
        return found

    monkeypatch.setattr(erasing, "_stray_copies", then_write)


def noting_commits(monkeypatch):
    """Return a list that gets the number of records in each commit of a purge."""
    sizes, original = [], erasing._stray_copies

    def noting(survey, commit):
        sizes.append(len(commit.records))
        return original(survey, commit)

    monkeypatch.setattr(erasing, "_stray_copies", noting)
    return sizes


def noting_reads(monkeypatch, is_wanted=lambda: True):
    """Return a list that gets the name of each file of the other records that is opened."""
    opened, read = [], Folder.read
    signs = [*OTHERS, *map(path_key, OTHERS)]

    def noting(folder, name, *rest):
        if is_wanted() and any(sign in name for sign in signs):
            opened.append(name)
        return read(folder, name, *rest)

    monkeypatch.setattr(Folder, "read", noting)
    return opened


@pytest.mark.parametrize("kind", PURGES)
def test_no_index_keeps_a_byte_of_the_text(store, kind):
    for number in range(3):  # each leaves deleted rows, and a segment of the full-text table
        store.append("secret", f"{CANARY} " * 900 + str(number))
        use_every_index(store)
    PURGES[kind](store)
    assert holders(store.root, CANARY[1:-1]) == []
    assert len(use_every_index(store)) == len(OTHERS)


@pytest.mark.files_only
@pytest.mark.parametrize("kind", PURGES)
def test_the_next_commands_build_no_index(store, kind, monkeypatch):
    monkeypatch.setattr(erasing.manifest, "refresh", lambda *_: None)  # it would build one itself
    PURGES[kind](store)
    opened = noting_reads(monkeypatch)
    use_every_index(store)
    assert opened == []


@pytest.mark.files_only
def test_a_row_that_is_out_of_date_goes_too(store):
    scope = Path(store.root, "users/ana")
    for name in ("edited.md", "removed.md"):
        (scope / name).write_text(f"The door code is {CANARY}.")
    use_every_index(store)
    (scope / "edited.md").write_text("Nothing.")
    (scope / "removed.md").unlink()
    store.purge("secret")
    assert holders(store.root, CANARY) == []


@pytest.mark.files_only
def test_an_index_with_an_unknown_table_is_not_kept(store):
    connection = sqlite3.connect(f"{store.root}/_index/users/ana.sqlite")
    connection.executescript(f"CREATE TABLE words AS SELECT '{CANARY}'")
    connection.close()
    store.purge("secret")
    assert holders(store.root, CANARY) == []


def test_a_purge_does_not_put_back_what_a_second_one_has_erased(store, monkeypatch):
    rewritten = scrubbing._rewritten

    def then_purge_again(connection):
        monkeypatch.setattr(scrubbing, "_rewritten", rewritten)
        data = rewritten(connection)
        Store(store.root).purge("secret")
        return data

    monkeypatch.setattr(scrubbing, "_rewritten", then_purge_again)
    monkeypatch.setattr(erasing.manifest, "refresh", lambda *_: None)
    store.purge(OTHERS[0])
    assert holders(store.root, CANARY) == []


@pytest.mark.parametrize("kind", EVERY_PURGE)
def test_a_write_in_between_to_another_record_stays(store, kind, monkeypatch):
    meanwhile(monkeypatch, lambda _: Store(store.root).put("late", "Stays.", if_version="new"))
    EVERY_PURGE[kind](store)
    assert store.read("late").body == "Stays."
    assert holders(store.root, CANARY) == []
    assert store.append("late", "More.").version == store.log(limit=1)[0].version


WRITES = {
    "append": lambda store: store.append("secret", f"Again {CANARY}."),
    "held": lambda store: store.append("secret", f"{INJECTION} {CANARY}"),
    "move": lambda store: store.move("secret", "moved", if_version=store.read("secret").version),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("kind", EVERY_PURGE)
def test_a_write_in_between_keeps_no_purged_text_alive(store, kind, write, monkeypatch):
    meanwhile(monkeypatch, lambda _: WRITES[write](Store(store.root)))
    EVERY_PURGE[kind](store)
    assert holders(store.root, CANARY) == []


def test_a_passage_that_is_written_in_between_goes_and_the_rest_stays(store, monkeypatch):
    meanwhile(monkeypatch, lambda _: Store(store.root).append(OTHERS[0], f"Ask {CANARY} first."))
    assert store.purge(text=CANARY).paths == [OTHERS[0], "secret.md"]
    assert store.read(OTHERS[0]).body.endswith("Ask [purged] first.")


def test_a_path_that_is_made_in_between_is_renamed_in_older_links(store, monkeypatch):
    store.put("linking", "See [[ask-big-bob]].", if_version="new")
    store.append("secret", "Ask big bob.")
    meanwhile(monkeypatch, lambda _: Store(store.root).put("ask-big-bob", "Hi.", if_version="new"))
    store.purge(text="big bob")
    assert holders(store.root, "big-bob") == []


def test_a_link_that_is_written_in_between_follows_a_renamed_path(store, monkeypatch):
    store.put("ask-big-bob", "Hi.", if_version="new")
    meanwhile(monkeypatch, lambda _: Store(store.root).append("late", "See [[ask-big-bob]]."))
    store.purge(text="big bob")
    assert holders(store.root, "big-bob") == []


def test_a_record_is_found_where_no_move_leads_to_it_any_more(store, monkeypatch):
    store.move("secret", "moved", if_version=store.read("secret").version)
    start = Past.__init__

    def without_moves(past, *arguments):
        start(past, *arguments)
        past.revisions = past.saved = [one._replace(moved=None) for one in past.revisions]

    monkeypatch.setattr(Past, "__init__", without_moves)
    assert store.purge("moved", dry_run=True).paths == ["moved.md", "secret.md"]


@pytest.mark.files_only
@pytest.mark.parametrize("busy_path", ["secret", "busy"])
@pytest.mark.parametrize("kind", PURGES)
def test_no_other_record_is_read_under_the_lock(store, kind, busy_path, monkeypatch):
    """A writer gets in at each attempt. If that is at the purged path, the last is locked."""
    lock, depth = FileScope.lock, []

    @contextmanager
    def counted(storage):
        with lock(storage):
            depth.append(1)
            try:
                yield
            finally:
                depth.pop()

    def write(number):
        if not depth:
            Store(store.root).append(busy_path, f"Line {number}.")

    monkeypatch.setattr(FileScope, "lock", counted)
    meanwhile(monkeypatch, write, times=99)
    opened = noting_reads(monkeypatch, lambda: bool(depth))
    PURGES[kind](store)
    assert opened == []
    assert holders(store.root, CANARY) == []


def test_a_whole_scope_goes_in_batches_with_the_report_of_its_preview(store, monkeypatch):
    monkeypatch.setattr(purge, "_BATCH", 2)
    store.move("secret", "moved", if_version=store.read("secret").version)
    store.put("secret", "Another record.", if_version="new")
    store.append("moved", f"{INJECTION} {CANARY}")
    preview = store.purge(all=True, dry_run=True)
    commits = noting_commits(monkeypatch)
    assert store.purge(all=True) == preview
    assert len(commits) == 3
    assert store.list() == []
    assert holders(store.root, CANARY) == []
    assert holders(store.root, "gradle") == []


def test_retention_works_in_batches(store, at, monkeypatch):
    monkeypatch.setattr(purge, "_BATCH", 3)
    for path in OTHERS:
        store.archive(path, if_version=store.read(path).version)
    commits = noting_commits(monkeypatch)
    at("2099-01-01")
    store.sweep()
    assert commits == [3, 1]
    assert holders(store.root, "gradle") == []
