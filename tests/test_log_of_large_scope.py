"""With a limit or a time, `log` reads only the end of a large history, and answers the same."""

import os
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from memctl.core.past import Pasts
from memctl.history import tails
from memctl.model.errors import MemctlError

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
