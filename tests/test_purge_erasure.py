"""A purge leaves no trace of a record, and reports the copies that it cannot reach."""

import itertools
import shutil

import pytest
from conftest import git, holders, memctl
from fakes import INJECTION
from faults import interrupted, kill

from memctl import NotFound, Store

pytestmark = pytest.mark.contract

CANARY = "zanzibarquux"


def bodies(store):
    return {record.path: store.read(record.path).body for record in store.list()}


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
    store.list()
    store.context()
    store.checkpoint("c")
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
    assert memctl("purge", "c", "--dry-run").status == 0
    assert holders(store.root, CANARY)
    out = memctl("purge", "c", "--yes", "--reason", "asked to").out
    assert holders(store.root, CANARY) == []
    assert "purged path=b.md" in out
    assert "verified=true" in out
    assert "derived path=heir.md" in out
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
    assert store.put(old, "anew", if_version="new").changed
    assert store.purge(old).revisions == 1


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
    assert bodies(store) == {"a.md": "second\ntenant"}
    assert len(store.blame("a")) == 2


def test_a_purge_names_copies_and_warns_about_git(store, scope):
    team = Store(store.root, space="team")
    for owner in (store, team):
        owner.put("a", f"- The code word is {CANARY}.", if_version="new")
    store.put("b", f"Quoted: The code word is {CANARY}.", if_version="new")
    shutil.copy(scope / "a.md", scope / "a.md~")
    git("init")
    git("add", ".")
    git("commit", "-m", "x")
    report = store.purge("a")
    assert (report.copies, report.in_git) == (["a.md~", "b.md"], False)
    assert "git still tracks" in memctl("purge", "a", "--yes", "--space", "team").err


def test_purging_everything_spares_other_users(store, scope):
    Store(store.root, user="ben").put("a", "Ben's own.", if_version="new")
    store.delete("a", if_version=store.put("a", CANARY, if_version="new").version)
    store.remember(CANARY)
    store.remember(f"{INJECTION} {CANARY}")
    store.list()
    for name in ("hand.md", ".a.md.swp", "CON.md"):
        (scope / name).write_text(CANARY)
    (scope / "link.md").symlink_to("../ben/a.md")
    assert memctl("purge", "--all", "--yes").status == 0
    assert holders(store.root, CANARY) == []
    assert store.list() == []
    assert store.review() == []
    assert bodies(Store(store.root, user="ben")) == {"a.md": "Ben's own."}


def test_purged_operations_still_count_as_steps(store):
    store.put("a", "stays", if_version="new")
    store.put("b", CANARY, if_version="new")
    store.purge("b")
    assert [effect[:2] for effect in store.rewind(steps=2).effects] == [("lost", "b.md")]


@pytest.mark.files_only
def test_a_purge_that_is_killed_is_finished_or_never_began(store, tmp_path):
    store.append("a", CANARY)
    store.append("a", "more")
    store.list()
    shutil.copytree(store.root, tmp_path / "start")
    for at in itertools.count(1, 3):
        shutil.rmtree(store.root)
        shutil.copytree(tmp_path / "start", store.root)
        struck = interrupted(lambda: store.purge("a"), at, kill)
        assert len(store.log("a")) == 2 if store.list() else holders(store.root, CANARY) == []
        if not struck:
            break
    assert store.list() == []
