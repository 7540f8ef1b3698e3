"""log, diff, blame, the past, expiry, merging, retirement and citations."""

import os
import time
from datetime import UTC, datetime

import pytest
from conftest import git, memctl, snapshot
from fakes import INJECTION, github_token

from memctl import (
    InvalidArgument,
    InvalidPath,
    MergeConflict,
    NotFound,
    SecretRejected,
    Store,
    VersionMismatch,
)

pytestmark = pytest.mark.contract


@pytest.fixture
def at(monkeypatch):
    return lambda when: monkeypatch.setenv("MEMCTL_NOW", when)


def test_log_diff_and_blame_follow_a_move_and_count_hand_edits(store, scope):
    first = store.put("a", "- one\n- two", if_version="new", reason="start", source="chat")
    bob = Store(store.root, agent="bob", run="r1")
    second = bob.append("a", "three", provenance="observed", source="ci log")
    moved = store.move("a", "b", if_version=second.version)
    (scope / "b.md").write_text((scope / "b.md").read_text().replace("two", "deux"))
    before, edited = (scope / "b.md").read_bytes(), store.read("b")
    log = store.log("b")
    assert [(e.version, e.actor, e.op) for e in log] == [
        (edited.version, "outside", "outside"),
        (moved.version, "ana", "move"),
        (second.version, "ana/bob", "append"),
        (first.version, "ana", "put"),
    ]
    assert (log[1].moved_from, log[2].run, log[3].reason, log[3].source) == (
        "a.md",
        "r1",
        "start",
        "chat",
    )
    assert store.log() == store.log("a") == log
    assert [(o.text, o.revision.actor, o.provenance) for o in store.blame("b")] == [
        ("- one", "ana", "stated"),
        ("- deux", "outside", "stated"),
        ("- observed: three", "ana/bob", "observed"),
    ]
    assert store.diff("b").text.splitlines()[-3:] == ["-- two", "+- deux", " - observed: three"]
    assert "+- observed: three" in store.diff("b", old=first.version[:6], new=second.version).text
    assert store.read("b", version=first.version).body == "- one\n- two"
    assert (scope / "b.md").read_bytes() == before
    store.append("b", "- four")
    assert store.log("b")[1:] == log


def test_a_new_record_at_a_vacated_path_has_its_own_history(store):
    store.move("a", "b", if_version=store.put("a", "old", if_version="new").version)
    store.put("a", "new", if_version="new")
    assert ([e.op for e in store.log("a")], [e.op for e in store.log("b")]) == (
        ["put"],
        ["move", "put"],
    )


def test_history_commands_print_plain_lines_and_json(store, at):
    at("2026-03-01T10:00:00Z")
    version = store.put("a", "one", if_version="new", reason="why\nnot", source="a b").version
    stamp = f"version={version} time=2026-03-01T10:00:00Z actor=ana"
    assert memctl("log").out.splitlines()[1:] == [
        f'- {stamp} op=put path=a.md source="a b" reason=why not'
    ]
    assert memctl("blame", "a").out.splitlines()[1:] == [
        f'- line=1 {stamp} provenance=stated source="a b" text=one'
    ]
    assert memctl("log", "a", "--json").json["revisions"][0]["version"] == version
    assert memctl("diff", "a", "--json").json["diff"].endswith("+one")
    for command in ("log", "diff", "blame", "restore"):
        memctl(command, "absent").refused("not_found")


def test_history_passes_the_guards_on_the_way_out(store, scope):
    first = store.put("a", "fine", if_version="new", reason="fine")
    store.put("a", "later", if_version=first.version)
    file = next(scope.glob(".history/*/0/1-*"))
    file.write_text(
        file.read_text().replace('"fine"', f'"{INJECTION}"').replace("fine", github_token())
    )
    for command in ("log", "diff a", f"read a --version {first.version}", "blame a --json"):
        result = memctl(*command.split())
        assert (
            result.status == 0 and github_token() not in result.out and INJECTION not in result.out
        )
    with pytest.raises(SecretRejected):
        store.restore("a", version=first.version, if_version=store.read("a").version)


def test_as_of(store, at):
    at("2026-03-01T10:00:00.5Z")
    first = store.put("a", "one", if_version="new")
    at("2026-03-05T10:00:00Z")
    second = store.put("a", "two", if_version=first.version)
    store.put("b", "brief", if_version="new", ttl="1d")
    at("2026-03-07T10:00:00Z")
    store.delete("a", if_version=second.version)
    for when in (
        first.updated,
        "2026-03-01",
        "1 March 2026",
        "3 days ago",
        datetime(2026, 3, 2, tzinfo=UTC),
    ):
        assert store.read("a", as_of=when).body == "one"
    assert [r.summary for r in store.list(as_of="2026-03-05T11:00+01:00")] == ["two", "brief"]
    assert [r.summary for r in store.list(as_of="yesterday")] == ["two"]
    for when, cause in (("2026-02-28", "yet"), ("now", "deleted")):
        with pytest.raises(NotFound, match=cause):
            store.read("a", as_of=when)
    with pytest.raises(InvalidArgument):
        store.list(as_of="03/04/2026")
    assert [entry.op for entry in store.log(since="2026-03-05")] == ["delete", "put", "put"]


def test_order_comes_from_parents_even_if_the_clock_goes_back(store, at):
    at("2026-03-05")
    first = store.put("a", "one", if_version="new")
    at("2026-03-01")
    store.put("a", "two", if_version=first.version)
    assert store.log("a")[1].version == first.version
    assert store.read("a").body == store.read("a", as_of="2026-03-06").body == "two"


def test_expiry_by_the_clock(store, at):
    at("2026-03-01")
    first = store.put("a", "one", if_version="new")
    store.put("a", "two", if_version=first.version, ttl="10d")
    store.put("b", "x", if_version="new", expires="2026-03-12")
    at("2026-03-10")
    assert store.append("a", "three").expires == "2026-03-20T00:00:00Z"
    at("2026-03-19")
    assert [record.path for record in store.list()] == ["a.md"]
    at("2026-03-20")
    with pytest.raises(NotFound, match="expired"):
        store.read("a")
    assert store.context() == "No memory records.\n" and len(store.list(status="expired")) == 2
    assert store.put("a", "anew", if_version="new").ttl is None
    assert store.restore("b").expires is None and store.read("b").body == "x"


def test_expiry_in_turns(store):
    first = memctl("put", "tier", "--if-version", "new", "--body", "free", "--turn", "2")
    memctl(
        "put",
        "tier",
        "--if-version",
        first.version,
        "--body",
        "paid",
        "--turn",
        "5",
        "--ttl",
        "4turns",
    )
    assert [store.read("tier", turn=turn).body for turn in (2, 4, 5, 9)] == [
        "free",
        "free",
        "paid",
        "paid",
    ]
    memctl("read", "tier", "--turn", "1").refused("not_found")
    assert "expired" in memctl("read", "tier", "--turn", "10").refused("not_found")
    store.append("other", "x", turn=9)
    assert store.read("tier").body == "paid"
    with pytest.raises(InvalidArgument, match="lower"):
        store.append("other", "x", turn=8)
    store.append("other", "x", turn=10)
    assert [record.path for record in store.list()] == ["other.md"]
    assert len(store.list(turn=9)) == 2
    assert store.put("tier", "trial", if_version="new").status == "active"


@pytest.mark.parametrize("ttl", ["soon", "-1d", "1.5d", "9999999y", "d"])
def test_a_bad_lifetime_is_refused(store, ttl):
    with pytest.raises(InvalidArgument, match="ttl"):
        store.put("a", "x", if_version="new", ttl=ttl)


def test_put_merge_keeps_both_changes_or_writes_nothing(store, scope):
    base = store.put("a", "one\ntwo\nthree", if_version="new").version
    store.put("a", "one\nTWO\nthree\ntheirs", if_version=base, pinned=True)
    (scope / "a.md").write_text((scope / "a.md").read_text().replace("three", "by hand"))
    merged = store.put("a", "ONE\ntwo\nthree", if_version=base, merge=True, labels={"k": "v"})
    assert (merged.body, merged.pinned, merged.labels) == (
        "ONE\nTWO\nby hand\ntheirs",
        True,
        {"k": "v"},
    )
    before = snapshot(scope)
    with pytest.raises(MergeConflict, match=r'line 1: it was "one".*"ONE".*"un"'):
        store.put("a", "un\ntwo\nthree", if_version=base, merge=True)
    with pytest.raises(VersionMismatch):
        store.put("a", "x", if_version="0" * 16, merge=True)
    assert snapshot(scope) == before


def test_supersede_is_one_step(store):
    old = store.remember("CI uses Node 18.")
    with pytest.raises(VersionMismatch):
        store.remember("CI uses Node 22.", supersedes=[f"{old.path}@{'0' * 16}"])
    assert len(store.list()) == 1
    new = memctl(
        "remember", "CI uses Node 22.", "--supersedes", f"{old.path}@{old.version}", "--json"
    ).json
    assert [record.summary for record in store.list()] == ["CI uses Node 22."]
    assert store.read(old.path).status == "superseded"
    assert store.log(new["path"])[0].supersedes == [f"{old.path}@{old.version}"]
    assert store.log(old.path)[0].superseded_by == f"{new['path']}@{new['version']}"
    store.rewind(steps=1)
    assert [record.summary for record in store.list()] == ["CI uses Node 18."]


def test_a_held_fact_retires_nothing_until_it_is_approved(store):
    old = store.put("a", "one", if_version="new")
    held = store.put("b", INJECTION, if_version="new", supersedes=[f"a@{old.version}"])
    assert store.read("a").status == "active"
    store.review_approve(held.id)
    assert store.read("a").status == "superseded" and store.log("b")[0].supersedes


def test_restore_makes_a_new_revision_of_an_old_deleted_or_retired_record(store):
    first = store.put("a", "one", if_version="new", kind="fact")
    archived = store.archive("a", if_version=store.append("a", "two").version)
    assert store.list() == []
    assert "--if-version" in memctl("restore", "a").refused("invalid_argument")
    back = store.restore("a", if_version=archived.version)
    assert (back.status, back.body) == ("active", "one\ntwo")
    older = store.restore("a", version=first.version, if_version=back.version)
    assert older.body == "one" and older.version != first.version
    store.delete("a", if_version=older.version)
    assert memctl("restore", "a", "--if-version", "new").out.startswith("restored path=a.md")
    assert (store.read("a").body, store.read("a").kind) == ("one", "fact")


@pytest.mark.files_only
def test_a_record_is_stale_once_a_cited_file_changes(store, project, monkeypatch):
    (project / "src").mkdir()
    (file := project / "src/app.py").write_text("port = 1\n")
    monkeypatch.chdir(project / "src")
    record = store.put("a", "Port is 1.", if_version="new", cites=["app.py"])
    monkeypatch.chdir(project)
    file.write_bytes(b"port = 1\r\n")
    assert list(record.cites) == ["src/app.py"] and not store.read("a").stale
    file.write_text("port = 2\n")
    assert "stale: true" in memctl("read", "a").out
    assert "stale=true" in memctl("list").out and "stale=true" in store.context()
    record = store.edit("a", if_version=store.append("a", "More.").version, pinned=True)
    assert store.read("a").stale
    confirmed = memctl("edit", "a", "--confirm", "--if-version", record.version)
    assert not store.list()[0].stale
    file.unlink()
    assert store.list()[0].stale
    store.put("a", "No more port.", if_version=confirmed.version)
    assert not store.list()[0].stale


def test_citations_stay_inside_the_project(store, scope, tmp_path):
    (tmp_path / "outside").write_text("x")
    os.mkfifo("pipe")
    with pytest.raises(InvalidPath):
        store.put("a", "x", if_version="new", cites=["../outside"])
    with pytest.raises(NotFound):
        store.put("a", "x", if_version="new", cites=["absent.py"])
    (scope / "a.md").write_text("---\ncites: [../outside, /dev/zero, pipe]\n---\nx")
    assert store.edit("a", if_version=store.read("a").version, confirm=True).cites is None


def test_a_worktree_checks_its_own_copy_of_a_cited_file(store, project, tmp_path):
    (project / "app.py").write_text("one")
    store.put("a", "x", if_version="new", cites=["app.py"])
    (
        git("init"),
        git("add", "."),
        git("commit", "-m", "x"),
        git("worktree", "add", tmp_path / "linked"),
    )
    (tmp_path / "linked/app.py").write_text("two")
    assert (
        "stale" in memctl("list", cwd=tmp_path / "linked").out and "stale" not in memctl("list").out
    )


def test_an_unsaved_hand_edit_takes_its_place_in_time(store, scope):
    store.put("a", "one", if_version="new")
    time.sleep(0.02)
    (scope / "a.md").write_text("by hand")
    time.sleep(0.02)
    store.put("b", "later", if_version="new")
    assert [(entry.path, entry.op) for entry in store.log()] == [
        ("b.md", "put"),
        ("a.md", "outside"),
        ("a.md", "put"),
    ]
    store.rewind(steps=1)
    assert [record.summary for record in store.list()] == ["by hand"]


def test_a_hand_delete_does_not_pass_for_the_latest_change(store, scope):
    store.put("a", "one", if_version="new"), store.put("b", "x", if_version="new", turn=1)
    (scope / "b.md").unlink()
    store.append("a", "oops", turn=9)
    assert [effect[:2] for effect in store.rewind(steps=1, dry_run=True).effects] == [
        ("restore", "a.md")
    ]
    assert [entry.turn for entry in store.log("b")] == [1, 1]


def test_a_hand_edit_that_was_read_stays_in_history(store, scope):
    (scope / "a.md").write_text("one\ntwo")
    seen = store.read("a")
    (scope / "a.md").write_text("one\nTWO")
    assert store.read("a", version=seen.version).body == "one\ntwo"
    assert store.put("a", "ONE\ntwo", if_version=seen.version, merge=True).body == "ONE\nTWO"


def test_blame_sees_through_a_restore_and_a_rename_by_hand(store, scope):
    first = store.put("a", "one\ntwo", if_version="new", source="chat")
    guess = store.edit("a", if_version=first.version, old="two", new="guess", provenance="derived")
    store.delete("a", if_version=guess.version)
    assert store.restore("a").version == store.log("a")[0].version
    (scope / "a.md").rename(scope / "b.md")
    origins = [(line.revision.version, line.provenance) for line in store.blame("b")]
    assert origins == [(first.version, "stated"), (guess.version, "derived")]
    assert guess.version in [entry.restores for entry in store.log("b")]
