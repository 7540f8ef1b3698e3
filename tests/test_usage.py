"""The log of deliveries, and where the counts are kept."""

import shutil
from pathlib import Path

import pytest
from conftest import git, memctl, snapshot

from memctl import Store
from memctl.index import usage
from memctl.model.revision import path_key

pytestmark = pytest.mark.contract


def deliver(store, record, trigger="file", conversation="c-1"):
    usage.note_deliveries(store._caller, [(record, trigger)], conversation)


def test_a_delivery_is_logged_and_counts_as_a_read(store, at):
    at("2026-03-02")
    deliver(store, store.put("a", "x", if_version="new"), "error")
    found = store.activity()
    assert found["deliveries"] == {"error": 1}
    assert found["delivered"] == [
        {"time": "2026-03-02T00:00:00Z", "path": "a.md", "trigger": "error", "conversation": "c-1"}
    ]
    assert found["most_read"] == [{"path": "a.md", "reads": 1}]
    assert "trigger=error conversation=c-1" in memctl("activity").out


def test_a_delivered_record_is_not_unread_even_after_the_index_is_lost(store, at):
    at("2026-01-01")
    record = store.put("a", "Run the linter.", if_version="new")
    store.put("b", "Nobody asks.", if_version="new")
    store.list()
    at("2026-11-01")
    deliver(store, record)
    shutil.rmtree(store._caller.storage.derived.top)
    assert [(one.kind, one.path) for one in store.sweep().findings] == [("unread", "b.md")]


@pytest.mark.files_only
@pytest.mark.parametrize(
    "given", ["a\n1\t2026\tsweep\tx", "x" * 10**6, "\ud800", {"a": 1}], ids=type
)
def test_an_odd_conversation_id_is_kept_as_a_hash(store, given):
    deliver(store, store.put("a", "x", if_version="new"), conversation=given)
    (delivery,) = store.activity()["delivered"]
    assert len(delivery["conversation"]) == 16


def test_the_counts_of_an_earlier_version_carry_over(store):
    store.put("a", "x", if_version="new")
    former = Path(store._caller.storage.derived.top)
    (former / "users").mkdir(parents=True, exist_ok=True)
    (former / "users/ana.usage").write_text(f"5\t2026-01-01\tread\t{path_key('a.md')}\n")
    store.read("a")
    shutil.rmtree(former)
    assert store.activity()["most_read"] == [{"path": "a.md", "reads": 6}]


def test_a_purge_removes_the_counts_of_the_record_alone(store):
    deliver(store, store.put("zanzibar", "x", if_version="new"))
    deliver(store, store.put("b", "y", if_version="new"))
    store.purge("zanzibar")
    events = usage.events(store._caller.storage, "users/ana")
    assert {event.detail[:20] for event in events} == {path_key("b.md")}


@pytest.mark.files_only
def test_the_log_stops_growing_and_keeps_the_number_of_reads(store, monkeypatch, at):
    monkeypatch.setattr(usage, "_STEP_BYTES", 2000)
    monkeypatch.setattr(usage, "_KEPT", 10)
    record = store.put("a", "x", if_version="new")
    for year in range(2030, 2330):
        at(f"{year}-01-01")
        deliver(store, record, conversation=f"c-{year}")
    assert Path(store.root, "users/.local/users/ana.usage").stat().st_size < 2200
    assert store.activity()["most_read"] == [{"path": "a.md", "reads": 300}]
    assert store.activity()["delivered"][0]["conversation"] == "c-2329"


@pytest.mark.files_only
def test_a_read_leaves_no_change_for_git_whatever_the_store_ignores(store):
    team = Store(store.root, space="team")
    record = team.put("a", "x", if_version="new")
    Path(store.root, ".gitignore").write_text("/_index/\n")
    git("init")
    git("add", ".")
    git("commit", "-m", "x")
    before = snapshot(Path(store.root, "shared"))
    deliver(team, record)
    assert git("status", "--porcelain") == ""
    assert snapshot(Path(store.root, "shared")) == before
    assert team.activity()["deliveries"] == {"file": 1}
