"""The sweep erases retired records only when they are surely overdue, and never new work."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from conftest import holders, memctl
from fakes import INJECTION
from syncing import settle

from memctl.history import purge

pytestmark = pytest.mark.contract

TODAY = datetime.now(UTC)


@pytest.fixture
def on_day(monkeypatch):
    def set_clock(day):
        monkeypatch.setenv("MEMCTL_NOW", (TODAY + timedelta(day)).isoformat())

    return set_clock


def archive(store, path="a"):
    return store.archive(path, if_version=store.read(path).version)


def erased(store):
    return [one.path for one in store.sweep().findings if one.action == "erased"]


@pytest.mark.parametrize("evidence", ["its own write", "another write", "a sweep"])
def test_a_clock_that_was_behind_does_not_shorten_retention(store, on_day, evidence):
    on_day(0 if evidence == "its own write" else -400)
    store.put("a", "Kept.", if_version="new")
    on_day(0)
    if evidence == "another write":
        store.put("b", "Other.", if_version="new")
    if evidence == "a sweep":
        store.sweep()
        for held in store.review():
            store.review_reject(held.id)
    on_day(-399)
    archive(store)
    for day, expected in ((0, []), (89, []), (91, ["a.md"])):
        on_day(day)
        assert erased(store) == expected


def test_a_record_that_is_restored_before_the_lock_is_taken_stays(store, on_day, monkeypatch):
    def restore_first(*arguments):
        store.restore("a", if_version=store.read("a").version)
        return real(*arguments)

    store.put("a", "Kept.", if_version="new")
    archive(store)
    on_day(100)
    real = purge.erase_overdue
    monkeypatch.setattr(purge, "erase_overdue", restore_first)
    assert erased(store) == []
    assert store.read("a").status == "active"


def test_a_record_with_a_held_change_stays(store, on_day):
    store.put("a", "Kept.", if_version="new")
    archive(store)
    on_day(100)
    held = store.append("a", INJECTION)
    assert erased(store) == []
    store.review_reject(held.id)
    assert erased(store) == ["a.md"]


@pytest.fixture
def machines(clone, on_day):
    """Three machines with a record that was archived 100 days ago."""
    stores = [clone(name) for name in ("one", "two", "three")]
    on_day(-100)
    stores[0].put("a", "Old note.", if_version="new")
    archive(stores[0])
    on_day(0)
    settle(*stores)
    return stores


def restore(store):
    store.restore("a", if_version=store.read("a").version)
    store.append("a", "New work.")


def edit_by_hand(store):
    with open(Path(store.root, "users/ana/a.md"), "a") as file:
        file.write("New work.\n")


def move(store):
    store.move("a", "b", if_version=store.read("a").version)
    store.append("b", "New work.")


def rename_by_hand(store):
    edit_by_hand(store)
    Path(store.root, "users/ana/a.md").rename(Path(store.root, "users/ana/b.md"))


@pytest.mark.parametrize("work", [restore, edit_by_hand, move, rename_by_hand])
@pytest.mark.parametrize("sweep_travels_first", [False, True])
def test_retention_gives_way_to_work_on_another_machine(machines, work, sweep_travels_first):
    one, two, three = machines
    work(two)
    assert erased(one) == ["a.md"]
    settle(*((one, three, two) if sweep_travels_first else (two, one, three)))
    for store in machines:
        record = store.read("a" if work in (restore, edit_by_hand) else "b")
        assert record.body == "Old note.\nNew work."
    assert memctl("doctor", "--root", three.root).status == 0


def test_retention_gives_way_to_a_draft_on_another_machine(machines):
    one, two, _ = machines
    held = two.append("a", INJECTION)
    one.sweep()
    settle(*machines)
    assert one.review_approve(held.id).body == f"Old note.\n{INJECTION}"


def test_retention_travels_where_nobody_has_worked_on_the_record(machines):
    one, two, _ = machines
    two.delete("a", if_version=two.read("a").version)
    one.sweep()
    settle(*machines)
    assert [holders(store.root, "Old note") for store in machines] == [[], [], []]


def test_a_persons_purge_erases_what_retention_had_to_spare(machines):
    one, two, _ = machines
    restore(two)
    one.sweep()
    settle(*machines)
    two.append("a", "Later work.")
    one.purge("a")
    settle(*machines)
    assert holders(two.root, "Old note") == []
    assert holders(two.root, " work.") == []
