"""Merging a put, superseding a record and restoring one."""

import pytest
from conftest import memctl, snapshot
from fakes import INJECTION

from memctl import (
    MergeConflict,
    VersionMismatch,
)

pytestmark = pytest.mark.contract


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
    assert store.read("a").status == "superseded"
    assert store.log("b")[0].supersedes


def test_restore_makes_a_new_revision_of_an_old_deleted_or_retired_record(store):
    first = store.put("a", "one", if_version="new", kind="fact")
    archived = store.archive("a", if_version=store.append("a", "two").version)
    assert store.list() == []
    assert "--if-version" in memctl("restore", "a").refused("invalid_argument")
    back = store.restore("a", if_version=archived.version)
    assert (back.status, back.body) == ("active", "one\ntwo")
    older = store.restore("a", version=first.version, if_version=back.version)
    assert older.body == "one"
    assert older.version != first.version
    store.delete("a", if_version=older.version)
    assert memctl("restore", "a", "--if-version", "new").out.startswith("restored path=a.md")
    assert (store.read("a").body, store.read("a").kind) == ("one", "fact")
