"""Checkpoints, rewinds and purges."""

import itertools
import shutil

import pytest
from conftest import git, holders, memctl, snapshot
from fakes import INJECTION
from terminal import on_terminal
from test_durability import interrupted, kill

from memctl import InvalidArgument, InvalidPath, NotFound, Store, VersionMismatch

pytestmark = pytest.mark.contract

CANARY = "zanzibarquux"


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
    assert (
        "would-remove path=new.md" in preview
        and f"would-restore path=a.md from={edited.version}" in preview
    )
    memctl("rewind", "before").refused("confirmation_required")
    assert snapshot(scope) == files
    assert memctl("rewind", "before", "--yes").status == 0
    assert bodies(store) == before and store.read("kept").version == kept.version
    assert [entry.op for entry in store.log("b")] == ["rewind", "move", "put"]
    assert store.rewind("before").effects == []
    store.rewind(steps=1)
    assert bodies(store) == after


def test_a_rewind_on_a_terminal_asks_first(store):
    store.put("a", "x", if_version="new")
    status, screen = on_terminal("rewind", "--steps", "1", typed="n\n")
    assert status == 2 and "would-remove path=a.md" in screen and len(store.list()) == 1
    assert on_terminal("rewind", "--steps", "1", typed="y\n")[0] == 0 and store.list() == []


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


@pytest.mark.parametrize("start", ["put", "remember"])
def test_after_a_purge_a_byte_search_finds_nothing(store, scope, start):
    store.put("other", "Unrelated text.", if_version="new")
    text, options = f"{CANARY} lives here", {"reason": CANARY, "labels": {"k": CANARY}}
    record = (
        store.remember(text, **options)
        if start == "remember"
        else store.put("a", text, if_version="new", **options)
    )
    old = record.path
    store.list(), store.context(), store.checkpoint("c")
    record = store.move(old, "b", if_version=store.append(old, f"more {CANARY}").version)
    store.append("b", f"{INJECTION} {CANARY}")
    (scope / "b.md").rename(scope / "c.md")
    heir = store.put(
        "heir", "New fact.", if_version="new", supersedes=[f"c@{store.read('c').version}"]
    )
    with open(scope / "c.md", "a") as file:
        file.write(f"by hand {CANARY}\n")
    store.list()
    memctl("purge", "c").refused("confirmation_required")
    assert memctl("purge", "c", "--dry-run").status == 0 and holders(store.root, CANARY)
    out = memctl("purge", "c", "--yes", "--reason", "asked to").out
    assert holders(store.root, CANARY) == []
    assert "purged path=b.md" in out and "verified=true" in out and "derived path=heir.md" in out
    assert bodies(store) == {"other.md": "Unrelated text.", "heir.md": heir.body}
    for path in (old, "b", "c"):
        with pytest.raises(NotFound, match="purged"):
            store.read(path)
        with pytest.raises(NotFound):
            store.restore(path)
        assert [(entry.op, entry.reason) for entry in store.log(path)] == [("purge", "asked to")]
    lost = [effect.path for effect in store.rewind("c").effects if effect.action == "lost"]
    assert lost == ["a.md" if start == "put" else "(unnamed)"]
    assert memctl("doctor").status == 0
    assert store.put(old, "anew", if_version="new").changed and store.purge(old).revisions == 1


def test_a_path_that_spells_out_the_text_goes_too_however_it_was_made(store):
    store.purge(store.put(f"{CANARY}-lives-here", f"{CANARY} lives here.", if_version="new").path)
    assert holders(store.root, CANARY) == []


def test_a_purge_spares_another_record_that_shared_the_path(store):
    store.move("a", "b", if_version=store.put("a", CANARY, if_version="new").version)
    store.put("a", "second", if_version="new")
    store.append("a", "tenant")
    assert store.purge("b")[:2] == (["b.md"], ["a.md"])
    assert [entry.op for entry in store.log("a")] == ["append", "put"]
    assert holders(store.root, CANARY) == []
    assert bodies(store) == {"a.md": "second\ntenant"} and len(store.blame("a")) == 2


def test_a_purge_names_copies_and_warns_about_git(store, scope):
    team = Store(store.root, space="team")
    for owner in (store, team):
        owner.put("a", f"- The code word is {CANARY}.", if_version="new")
    store.put("b", f"Quoted: The code word is {CANARY}.", if_version="new")
    shutil.copy(scope / "a.md", scope / "a.md~")
    git("init"), git("add", "."), git("commit", "-m", "x")
    report = store.purge("a")
    assert (report.copies, report.in_git) == (["a.md~", "b.md"], False)
    assert "git still tracks" in memctl("purge", "a", "--yes", "--space", "team").err


def test_purging_everything_spares_other_users(store, scope):
    Store(store.root, user="ben").put("a", "Ben's own.", if_version="new")
    store.delete("a", if_version=store.put("a", CANARY, if_version="new").version)
    store.remember(CANARY), store.remember(f"{INJECTION} {CANARY}"), store.list()
    for name in ("hand.md", ".a.md.swp", "CON.md"):
        (scope / name).write_text(CANARY)
    (scope / "link.md").symlink_to("../ben/a.md")
    assert memctl("purge", "--all", "--yes").status == 0
    assert holders(store.root, CANARY) == [] and store.list() == [] and store.review() == []
    assert bodies(Store(store.root, user="ben")) == {"a.md": "Ben's own."}


def test_purged_operations_still_count_as_steps(store):
    store.put("a", "stays", if_version="new")
    store.put("b", CANARY, if_version="new")
    store.purge("b")
    assert [effect[:2] for effect in store.rewind(steps=2).effects] == [("lost", "b.md")]


@pytest.mark.files_only
def test_a_purge_that_is_killed_is_finished_or_never_began(store, tmp_path):
    store.append("a", CANARY), store.append("a", "more"), store.list()
    shutil.copytree(store.root, tmp_path / "start")
    for at in itertools.count(1, 3):
        shutil.rmtree(store.root)
        shutil.copytree(tmp_path / "start", store.root)
        struck = interrupted(lambda: store.purge("a"), at, kill)
        assert len(store.log("a")) == 2 if store.list() else holders(store.root, CANARY) == []
        if not struck:
            break
    assert store.list() == []
