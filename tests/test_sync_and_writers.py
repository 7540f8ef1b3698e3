"""A sync plans without the lock. What is written meanwhile is kept, and does not starve it."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import holders, memctl
from syncing import settle

from memctl import MemctlError, Store
from memctl.exchange.sync import planning
from memctl.storage.files import jobs, journal


@pytest.fixture
def behind(store, remote, clone):
    """A machine to which sixty records and a line of `log` are on their way."""
    store.append("log", "Start.")
    store.sync(remote=remote)
    other = clone("other")
    for number in range(60):
        Path(other.root, f"users/ana/{number}.md").write_text(f"Record {number}.\n")
    other.append("log", "Theirs.")
    other.sync()
    return other


def after_each_plan(monkeypatch, action):
    """Return a list that gets the size of each plan, and what the action returned after it."""
    plans = []
    real = planning.plan

    def plan(gathering):
        made = real(gathering)
        plans.append((len(made.here.records), action()))
        return made

    monkeypatch.setattr(planning, "plan", plan)
    return plans


def writer(store, path):
    """Return a function that appends a line from another thread, unless the lock is held."""
    impatient = Store(store.root, user="ana")
    impatient._caller = impatient._caller._replace(
        limits=impatient._caller.limits._replace(lock_seconds=1)
    )
    numbers = itertools.count()

    def write():
        line = f"Line {next(numbers)}."
        with ThreadPoolExecutor(1) as pool:
            error = pool.submit(impatient.append, path, line).exception()
        assert error is None or error.code == "lock_timeout"
        return None if error else line

    return write


@pytest.mark.contract
def test_a_write_elsewhere_neither_waits_nor_repeats_the_plan(store, behind, monkeypatch):
    with monkeypatch.context() as patch:
        plans = after_each_plan(patch, writer(store, "mine"))
        store.sync()
    assert plans == [(61, "Line 0.")]
    assert [change[:2] for change in store.sync().changes] == [("sent", "mine.md")]


@pytest.mark.contract
def test_a_record_that_is_written_all_the_time_waits_for_a_small_plan(store, behind, monkeypatch):
    with monkeypatch.context() as patch:
        plans = after_each_plan(patch, writer(store, "log"))
        store.sync()
    assert [size for size, line in plans if line is None] == [1]
    assert len(store.list()) == 61
    settle(store, behind)
    lines = {"Start.", "Theirs.", *(line for _, line in plans if line)}
    assert set(behind.read("log").body.split("\n")) == lines


def test_a_passage_that_is_purged_meanwhile_does_not_come_in(store, behind, monkeypatch):
    store.append("mine", "The quokka.")
    behind.append("theirs", "The quokka.")
    behind.sync()
    with monkeypatch.context() as patch:
        purges = iter([lambda: store.purge(text="quokka")])
        after_each_plan(patch, lambda: next(purges, lambda: None)())
        with pytest.raises(MemctlError, match="a purge interrupted"):
            store.sync()
    settle(store, behind)
    assert holders(store.root, "quokka") == []


@pytest.mark.parametrize("what", [["a"], ["--text", "Zanzibar"]])
def test_an_index_built_while_a_purge_is_planned_is_gone_before_its_commit(
    clone, monkeypatch, what
):
    one = clone("one")
    one.append("a", "Lives at Zanzibar Street.")
    one.sync()
    two = clone("two")
    memctl("purge", *what, "--yes", "--root", one.root)
    one.sync()
    stage, run = jobs.FileJob.stage, journal.run

    def stage_and_search(job, commit):
        stage(job, commit)
        two.search("Lives")

    def run_and_die(*arguments):
        run(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(jobs.FileJob, "stage", stage_and_search)
    monkeypatch.setattr(journal, "run", run_and_die)
    with pytest.raises(KeyboardInterrupt):
        two.sync()
    files = [path for path in Path(two.root).rglob("*") if path.is_file()]
    assert [path for path in files if b"zanzibar" in path.read_bytes().lower()] == []
