"""Checkpoints and rewinds."""

import shutil

import pytest
from conftest import memctl, snapshot
from fakes import INJECTION
from terminal import on_terminal

from memctl import InvalidArgument, InvalidPath, NotFound, Store, VersionMismatch

pytestmark = pytest.mark.contract


def bodies(store):
    return {record.path: store.read(record.path).body for record in store.list()}


def test_a_rewind_to_a_checkpoint_is_whole_and_undoable(store, scope):
    kept = store.put("kept", "same", if_version="new")
    edited, moved, gone = (store.put(name, name, if_version="new") for name in "abc")
    (scope / "hand.md").write_text("by hand")
    store.checkpoint("before")
    before = bodies(store)
    store.put("a", "changed", if_version=edited.version)
    store.move("b", "b2", if_version=moved.version)
    store.delete("c", if_version=gone.version)
    store.put("new", "x", if_version="new")
    (scope / "hand.md").write_text("again")
    after, files = bodies(store), snapshot(scope)
    preview = memctl("rewind", "before", "--dry-run").out
    assert "would-remove path=new.md" in preview
    assert f"would-restore path=a.md from={edited.version}" in preview
    memctl("rewind", "before").refused("confirmation_required")
    assert snapshot(scope) == files
    assert memctl("rewind", "before", "--yes").status == 0
    assert bodies(store) == before
    assert store.read("kept").version == kept.version
    assert [entry.op for entry in store.log("b")] == ["rewind", "move", "put"]
    assert store.rewind("before").effects == []
    store.rewind(steps=1)
    assert bodies(store) == after


def test_a_rewind_on_a_terminal_asks_first(store):
    store.put("a", "x", if_version="new")
    status, screen = on_terminal("rewind", "--steps", "1", typed="n\n")
    assert status == 2
    assert "would-remove path=a.md" in screen
    assert len(store.list()) == 1
    assert on_terminal("rewind", "--steps", "1", typed="y\n")[0] == 0
    assert store.list() == []


def test_a_rewind_does_what_was_previewed_or_nothing(store):
    store.put("a", "x", if_version="new")
    preview = store.rewind(steps=1, dry_run=True)
    store.put("b", "x", if_version="new")
    with pytest.raises(VersionMismatch):
        store.rewind(steps=1, previewed=preview)


def test_checkpoint_names_and_rewind_arguments_are_checked(store):
    store.checkpoint("One")
    for name, error in (("../x", InvalidPath), ("one", InvalidPath), ("One", InvalidArgument)):
        with pytest.raises(error):
            store.checkpoint(name)
    store.checkpoint("One", replace=True)
    assert [checkpoint.name for checkpoint in store.checkpoints()] == ["One"]
    for arguments in ({}, {"steps": 0}, {"steps": 1}, {"steps": 1, "run": "r"}):
        with pytest.raises(InvalidArgument):
            store.rewind(**arguments)
    for arguments in ({"name": "absent"}, {"run": "absent"}):
        with pytest.raises(NotFound):
            store.rewind(**arguments)


def test_a_rewind_does_not_remove_records_whose_history_is_missing(store, scope):
    store.put("a", "x", if_version="new")
    store.checkpoint("c")
    shutil.rmtree(scope / ".history")
    with pytest.raises(NotFound, match="missing from history"):
        store.rewind("c")
    assert len(store.list()) == 1


def test_rewinding_a_run_leaves_other_work_and_refuses_to_trample_it(store, scope):
    first = store.put("a", "one", if_version="new")
    memctl("put", "a", "--if-version", first.version, "--body", "wrong", "--run", "r1")
    store.put("mine", "stays", if_version="new")
    memctl("append", "b", "--body", "wrong", env={"MEMCTL_RUN": "r1"})
    assert memctl("rewind", "--run", "r1", "--yes").status == 0
    assert bodies(store) == {"a.md": "one", "mine.md": "stays"}
    assert store.rewind(run="r1").effects == []
    Store(store.root, run="r2").append("a", "two")
    Store(store.root, run="r2").append("mine", "more")
    (scope / "a.md").write_text("a person's correction")
    before = snapshot(scope)
    with pytest.raises(VersionMismatch, match=r"a\.md was changed outside"):
        store.rewind(run="r2")
    assert snapshot(scope) == before


def test_a_rewind_revives_nothing_that_has_expired_or_was_withheld(store, scope, monkeypatch):
    monkeypatch.setenv("MEMCTL_NOW", "2026-01-01")
    store.put("a", "brief", if_version="new", ttl="1d")
    (scope / "b.md").write_text(INJECTION)
    store.checkpoint("c")
    monkeypatch.setenv("MEMCTL_NOW", "2026-02-01")
    store.put("a", "anew", if_version="new")
    store.put("b", "clean", if_version=store.read("b").version)
    assert [effect[:2] for effect in store.rewind("c").effects] == [
        ("lost", "a.md"),
        ("remove", "a.md"),
        ("lost", "b.md"),
    ]
    assert bodies(store) == {"b.md": "clean"}
