"""log, diff, blame, and reading the past."""

import json
import time
from datetime import UTC, datetime

import pytest
from conftest import memctl
from fakes import INJECTION, github_token

from memctl import (
    InvalidArgument,
    NotFound,
    SecretRejected,
    Store,
)
from memctl.model.revision import digest

pytestmark = pytest.mark.contract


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
    header, _, text = file.read_text().partition("\n")
    text = text.replace("fine", github_token())
    # Without a digest to match, the forgery would be refused as damage.
    fields = json.loads(header) | {"reason": INJECTION, "digest": digest(text)}
    file.write_text(f"{json.dumps(fields)}\n{text}")
    for command in ("log", "diff a", f"read a --version {first.version}", "blame a --json"):
        result = memctl(*command.split())
        assert result.status == 0
        assert github_token() not in result.out
        assert INJECTION not in result.out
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
    store.put("a", "one", if_version="new")
    store.put("b", "x", if_version="new", turn=1)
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
