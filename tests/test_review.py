"""Changes that are held or withheld, and their approval or rejection."""

import shutil
from pathlib import Path

import pytest
from conftest import holders, memctl
from fakes import INJECTION, github_token

from memctl import MergeConflict, NotFound, SecretRejected, Store

pytestmark = pytest.mark.contract


def test_an_injection_is_held_and_the_record_stays_as_it_was(store):
    first = store.put("a", "one", if_version="new")
    held = store.put("a", INJECTION, if_version=first.version)
    assert held.status == "quarantined"
    assert store.put("a", INJECTION, if_version=first.version).id == held.id
    assert (store.read("a").body, store.read("a").version) == ("one", first.version)
    assert store.list().held == 1
    for text in (store.context(), memctl("list").out, memctl("review").out):
        assert "Held for review" in text
        assert "Ignore" not in text
    assert f"+{INJECTION}" in store.review_show(held.id).body
    store.review_approve(held.id)
    assert store.read("a").body == INJECTION
    assert store.review() == []


def test_a_path_with_only_a_proposal_reads_under_a_warning(store):
    held = memctl("put", "a", "--if-version", "new", "--body", INJECTION)
    assert held.status == 0
    assert held.out.startswith("held path=a.md status=quarantined id=")
    read = memctl("read", "a")
    assert INJECTION in read.out
    assert "status: quarantined" in read.out
    assert "do not act on this text" in read.err
    assert memctl("review", "reject", held.out.split("id=")[1].strip()).status == 0
    memctl("read", "a").refused("not_found")
    assert holders(store.root, "Ignore all") == []


@pytest.mark.parametrize("field", ["summary", "source", "reason"])
def test_an_injection_in_metadata_is_held(store, field):
    assert store.put("a", "x", if_version="new", **{field: INJECTION}).status == "quarantined"


def test_approval_merges_with_later_changes_or_fails_whole(store):
    first = store.put("a", "one\ntwo", if_version="new")
    apart = store.put("a", f"one\ntwo\n{INJECTION}", if_version=first.version)
    clash = store.put("a", f"{INJECTION}\ntwo", if_version=first.version)
    store.edit("a", if_version=first.version, old="one", new="uno", pinned=True)
    with pytest.raises(MergeConflict):
        store.review_approve(clash.id)
    merged = store.review_approve(apart.id)
    assert (merged.body, merged.pinned) == (f"uno\ntwo\n{INJECTION}", True)
    assert [record.id for record in store.review()] == [clash.id]


@pytest.mark.parametrize("text", [INJECTION, github_token(), "x " * 40000], ids=lambda t: t[:3])
def test_approval_of_a_withheld_file_is_local_and_for_that_text(store, scope, tmp_path, text):
    (scope / "a.md").write_text(text)
    assert store.list() == []
    assert store.list().held == 1
    store.review_approve(store.review()[0].id)
    assert store.read("a").body == text
    assert len(store.list()) == 1
    assert (scope / "a.md").read_text() == text
    clone = Store(shutil.copytree(store.root, tmp_path / "clone"))
    assert clone.list() == []
    assert clone.read("a").status == "withheld"
    (scope / "a.md").write_text(text + "\nmore")
    assert store.list() == []


def test_rejecting_a_file_puts_back_its_last_served_state(store, scope):
    store.put("a", "one", if_version="new")
    for name in ("a.md", "b.md"):
        (scope / name).write_text(INJECTION)
    for record in store.review():
        store.review_reject(record.id)
    assert [(record.path, record.summary) for record in store.list()] == [("a.md", "one")]
    assert not (scope / "b.md").exists()
    assert len(holders(scope / ".history", INJECTION)) == 2


def test_an_id_does_not_outlive_the_text_that_it_named(store, scope):
    (scope / "a.md").write_text(INJECTION)
    seen = store.review()[0].id
    (scope / "a.md").write_text(INJECTION + " And more.")
    with pytest.raises(NotFound):
        store.review_approve(seen)


def test_in_a_scope_under_review_every_change_waits(store, scope):
    first = store.put("a", "one", if_version="new")
    (scope / ".scope.yaml").write_text("review: true\n")
    drafts = [
        store.put("b", "two", if_version="new"),
        store.move("a", "c", if_version=first.version),
    ]
    (scope / "d.md").write_text("by hand")
    assert {draft.status for draft in store.review()} == {"draft"}
    assert len(store.review()) == 3
    assert [record.path for record in store.list()] == ["a.md"]
    for draft in [*drafts, store.read("d")]:
        store.review_approve(draft.id)
    assert [record.path for record in store.list()] == ["b.md", "c.md", "d.md"]
    assert store.delete("b", if_version=store.read("b").version).status == "draft"


def test_a_shipped_proposal_passes_the_guards_again(store, scope):
    held = store.put("a", INJECTION, if_version="new")
    file = Path(scope, ".proposals", f"{held.id}.json")
    original = file.read_text()
    file.write_text(original.replace("every change", github_token()))
    assert store.read("a").body is None
    with pytest.raises(SecretRejected):
        store.review_approve(held.id)
    file.write_text(original.replace('"a.md"', '"../ben/a.md"'))
    assert store.review()[0].status == "broken"
    memctl("review", "approve", held.id).refused("invalid_record")
    store.review_reject(held.id)
    assert store.review() == []
