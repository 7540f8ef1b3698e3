"""Machines that move one record in different ways end with one record."""

import itertools
import os
import random

import pytest
from conftest import holders, memctl
from syncing import edit, settle


@pytest.fixture
def machines(clone):
    """Three machines that have one record, and another that links to it."""
    one = clone("one")
    one.put("a", "first\nsecond\nthird\nSee [the list](list.md).", if_version="new")
    one.put("list", "Read [this](a.md).\nAnd [[a]].", if_version="new")
    one.sync()
    return one, clone("two"), clone("three")


def move(store, path, to):
    return store.move(path, to, if_version=store.read(path).version)


def paths(store):
    return sorted(record.path for record in store.list())


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_the_latest_of_three_moves_stands_with_every_edit(machines, order):
    for store, to, line in zip(
        machines, ("b", "x/c", "y/z/d"), ("first", "second", "third"), strict=True
    ):
        move(store, "a", to)
        edit(store, line, line.upper(), to)
    settle(*(machines[number] for number in order))
    one = machines[0]
    assert paths(one) == ["list.md", "y/z/d.md"]
    assert one.read("y/z/d").body == "FIRST\nSECOND\nTHIRD\nSee [the list](list.md)."
    assert one.read("list").body == "Read [this](y/z/d.md).\nAnd [[y/z/d]]."
    assert one.review() == []
    assert memctl("doctor", "--root", one.root).status == 0


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    ("ones", "twos"), [("bc", "d"), ("b", "b"), ("bc", "cb"), ("ba", "c"), ("", "bc"), ("b", "ca")]
)
def test_chains_of_moves_end_at_the_last_path(machines, first, ones, twos):
    pair = machines[:2]
    for store, chain, line in zip(pair, (ones, twos), ("first", "third"), strict=True):
        edit(store, line, line.upper())
        for path, to in itertools.pairwise(f"a{chain}"):
            move(store, path, to)
    settle(pair[first], pair[1 - first])
    assert paths(pair[0]) == [f"{twos[-1]}.md", "list.md"]
    assert pair[0].read(twos[-1]).body.startswith("FIRST\nsecond\nTHIRD")
    assert pair[0].read("list").body == f"Read [this]({twos[-1]}.md).\nAnd [[{twos[-1]}]]."
    assert pair[0].review() == []


def test_a_clash_between_moved_copies_waits_in_review(machines):
    one, two, _ = machines
    move(one, "a", "b")
    move(two, "a", "c")
    edit(two, "second", "two's", "c")
    edit(one, "second", "one's", "b")
    settle(one, two)
    assert paths(one) == ["c.md", "list.md"]
    assert "one's" in one.read("c").body
    one.review_approve(one.review()[0].id)
    assert "two's" in one.read("c").body


def test_new_links_to_the_losing_path_are_mended(machines):
    one, two, _ = machines
    move(one, "a", "x/b")
    one.put("x/note", "Near [it](b.md).", if_version="new")
    one.append("x/b", "Back to [the note](note.md).")
    move(two, "a", "c")
    settle(one, two)
    assert two.read("x/note").body == "Near [it](../c.md)."
    assert two.read("c").body.endswith("Back to [the note](x/note.md).")


def test_a_late_edit_at_the_losing_path_follows(machines):
    one, two, _ = machines
    move(one, "a", "b")
    one.sync()
    move(two, "a", "c")
    two.sync()
    edit(one, "third", "3rd", "b")
    settle(one, two)
    assert paths(one) == ["c.md", "list.md"]
    assert "3rd" in one.read("c").body


@pytest.mark.parametrize(("machine", "path"), [(2, "a"), (0, "c")])
def test_a_purge_reaches_both_former_copies(machines, machine, path):
    one, two, three = machines
    move(one, "a", "b")
    move(two, "a", "c")
    settle(one, two)
    machines[machine].purge(path)
    settle(three, one, two)
    assert paths(one) == ["list.md"]
    assert holders(one.root, "second\nthird") == []


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 2))))
def test_random_moves_leave_one_record_with_every_line(machines, seed):
    generator = random.Random(seed)
    lines = set()
    for number in range(30):
        store = generator.choice(machines)
        (path,) = set(paths(store)) - {"list.md"}
        action = generator.choice(["move", "move", "append", "sync", "sync"])
        if action == "sync":
            store.sync()
        elif action == "append":
            store.append(path, f"line {number}.")
            lines.add(f"line {number}.")
        elif (to := generator.choice(["a.md", "b.md", "c.md", "x/d.md", "x/e.md"])) != path:
            move(store, path, to)
    settle(*machines)
    one = machines[0]
    (path,) = set(paths(one)) - {"list.md"}
    assert lines <= set(one.read(path).body.split("\n"))
    assert one.read("list").body.startswith(f"Read [this]({path}).")
    assert one.review() == []
