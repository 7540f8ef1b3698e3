"""With a limit or a time, `log` reads only the end of a large history, and answers the same."""

import os
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from memctl import Store
from memctl.core.past import Pasts
from memctl.history import rewind, tails
from memctl.model.errors import MemctlError
from memctl.model.revision import path_key
from memctl.storage.disk import Folder

pytestmark = pytest.mark.contract

START = datetime(2026, 3, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def every_scope_is_large(monkeypatch):
    monkeypatch.setattr(tails, "_FEW", 0)


def change_something(store, chance, now):
    name, other = chance.sample("abcdefghijkl", 2)
    file = Path(store.root, f"users/ana/{name}.md")
    action = chance.choice(["append"] * 3 + ["move", "delete", "purge", "edit", "edit", "remove"])
    if action == "edit" and file.parent.is_dir():
        file.write_text(f"By hand {chance.random()}.\n")
        os.utime(file, (now.timestamp(),) * 2)
    elif action == "remove" and file.exists():
        file.unlink()
    elif action == "move":
        store.move(name, other, if_version=store.read(name).version)
    elif action == "delete":
        store.delete(name, if_version=store.read(name).version)
    elif action == "purge":
        store.purge(name)
    else:
        store.append(name, f"Line {chance.random()}.")


@pytest.mark.parametrize("seed", range(4))
def test_the_end_of_the_log_is_that_of_the_whole_log(store, at, seed, monkeypatch):
    """The clock sometimes runs backwards. Nothing is saved, so each look meets the hand edits."""
    monkeypatch.setattr("memctl.history.log.save_hand_edits", lambda scope, states: None)
    chance = random.Random(seed)
    for hour in range(45):
        now = START + timedelta(hours=hour - chance.choice([0, 0, 0, 0, 9]))
        at(now.isoformat())
        try:
            change_something(store, chance, now)
        except MemctlError:
            continue
    whole = store.log()
    for limit in (1, 2, 5, 12, 500):
        assert store.log(limit=limit) == whole[:limit]
    for hours in (0, 20, 33, 41, 99):
        since = START + timedelta(hours=hours)
        expected = [one for one in whole if datetime.fromisoformat(one.time) >= since]
        assert store.log(since=since) == expected
        assert store.log(since=since, limit=3) == expected[:3]


@pytest.mark.files_only
def test_only_the_end_is_read_and_hand_edits_are_still_saved(store, scope, monkeypatch):
    for name in "abc":
        store.put(name, "One.", if_version="new")
    (scope / "a.md").write_text("By hand.")
    monkeypatch.setattr(Pasts, "whole", lambda scope: pytest.fail("all of history was read"))
    assert [(one.op, one.path) for one in store.log(limit=2)] == [
        ("outside", "a.md"),
        ("put", "c.md"),
    ]
    assert len(list(scope.glob(".history/*/0/*"))) == 4


def preview(store, steps):
    try:
        return store.rewind(steps=steps, dry_run=True)
    except MemctlError as error:
        return error.message


@pytest.mark.parametrize("seed", range(4))
def test_a_rewind_from_the_end_is_that_from_all_of_history(store, at, seed, monkeypatch):
    chance = random.Random(seed)
    for hour in range(45):
        now = START + timedelta(hours=hour - chance.choice([0, 0, 0, 0, 9]))
        at(now.isoformat())
        with suppress(MemctlError):
            change_something(store, chance, now)
        steps = chance.choice([1, 1, 2, 3, 7, 30])
        monkeypatch.setattr(tails, "_FEW", 1000)
        expected = preview(store, steps)
        monkeypatch.setattr(tails, "_FEW", 0)
        assert preview(store, steps) == expected


def test_the_log_names_successions_that_lie_outside_its_end(store, monkeypatch):
    old = store.put("old", "One.", if_version="new")
    store.put("new", "Two.", if_version="new", supersedes=[f"old.md@{old.version}"])
    found = store.log("old") + store.log("new")
    monkeypatch.setattr(tails, "_FEW", 1000)
    assert found == store.log("old") + store.log("new")
    assert found[0].superseded_by.startswith("new.md@")


def rename_by_hand_and_diff(store, scope):
    (scope / "last.md").rename(scope / "renamed.md")
    assert store.diff("renamed").old is not None


def supersede_and_log(store, scope):
    store.put("next", "Two.", if_version="new", supersedes=[f"last@{store.read('last').version}"])
    store.log(limit=2)


JOBS = {
    "log": lambda store, scope: store.log(limit=1),
    "log of a succession": supersede_and_log,
    "rewind": lambda store, scope: store.rewind(steps=1),
    "diff": rename_by_hand_and_diff,
    "move": lambda store, scope: store.move("last", "b/c", if_version=store.read("last").version),
}


@pytest.mark.files_only
@pytest.mark.parametrize("job", JOBS)
def test_a_small_job_after_a_write_opens_no_other_record(store, scope, job, monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: 2**62)  # so that no file counts as just changed
    for number in range(5):
        store.put(f"other-{number}", f"See [[other-{number + 1}]].", if_version="new")
    store.put("linking", "See [[last]].", if_version="new")
    store.log(limit=1)
    store.list()
    store.put("last", "One.", if_version="new")
    opened, read = [], Folder.read

    def noting(folder, name, *rest):
        opened.append(name)
        return read(folder, name, *rest)

    monkeypatch.setattr(Folder, "read", noting)
    JOBS[job](store, scope)
    others = [f"other-{number}.md" for number in range(5)]
    signs = [*others, *map(path_key, others)]
    assert opened
    assert [name for name in opened if any(sign in name for sign in signs)] == []


def test_a_rewind_undoes_a_write_that_lands_while_it_is_planned(store, monkeypatch):
    store.put("a", "One.", if_version="new")
    store.put("b", "One.", if_version="new")
    store.checkpoint("start")
    store.append("a", "Two.")
    work_out = rewind._work_out

    def then_write(*arguments):
        monkeypatch.setattr(rewind, "_work_out", work_out)
        planned = work_out(*arguments)
        Store(store.root).append("b", "Late.")
        return planned

    monkeypatch.setattr(rewind, "_work_out", then_write)
    assert [effect.path for effect in store.rewind("start").effects] == ["a.md", "b.md"]
    store.rewind(steps=1)
    assert store.read("b").body == "One.\nLate."
