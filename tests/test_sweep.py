"""The sweep: repeats, contradictions, overdue records and reflections."""

import json
import sys
from pathlib import Path

import pytest
from conftest import holders, memctl, snapshot
from pairs import PAIRS

from memctl import Store
from memctl.curation import likeness

pytestmark = pytest.mark.contract


def kinds(result):
    return sorted((one.action, one.kind, one.path) for one in result.findings)


def test_precision_and_recall_on_labelled_pairs_and_no_wrong_merge(project):
    """Prints its figures under `pytest -s`."""
    said = []
    for number, (first, second, label) in enumerate(PAIRS):
        store = Store(project / f"store-{number}")
        store.put("a", first, if_version="new")
        store.put("b", second, if_version="new")
        found = store.sweep().findings
        assert len(store.list()) == 2
        assert len(found) <= 1
        assert label == "duplicate" or likeness.compare(first, second) != likeness.SAME, first
        said.append((label, found[0].kind if found else None))
    figures = {}
    for name in ("duplicate", "contradiction", "either"):
        marks = [[bool(x) if name == "either" else x == name for x in pair] for pair in said]
        right = sum(all(pair) for pair in marks)
        figures[name] = right / sum(got for _, got in marks), right / sum(true for true, _ in marks)
    print(len(said), {name: [round(x, 2) for x in pair] for name, pair in figures.items()})
    assert len(said) >= 100
    assert min(figures["either"]) >= 0.8
    assert min(map(min, figures.values())) >= 0.6


def test_only_exact_repeats_are_merged_and_a_rejection_stands(store, scope):
    for path in ("a", "b", "people/kim"):
        store.put(path, "Prefers e-mail.", if_version="new")
    store.put("old", "- CI uses Node 18.\n- Lunch is at noon.", if_version="new")
    store.put("new", "CI uses Node 22.", if_version="new")
    before = snapshot(scope)
    expected = [
        ("merged", "repeat", "b.md"),
        ("proposed", "contradiction", "old.md"),
        ("proposed", "duplicate", "people/kim.md"),
    ]
    assert kinds(store.sweep(dry_run=True)) == expected
    assert snapshot(scope) == before
    assert kinds(store.sweep()) == expected
    assert store.read("b").status == "superseded"
    assert str(store.review_run()) == "0 created, 0 combined, 0 removed, 2 waiting"
    for held in store.review():
        store.review_approve(held.id) if held.path == "old.md" else store.review_reject(held.id)
    assert store.read("old").body == "- Lunch is at noon."
    assert store.sweep().findings == []
    assert store.sweep().skipped == "nothing new"
    store.put("later", "CI uses Node 24.", if_version="new")
    assert (result := store.sweep()).new == 1
    assert kinds(result) == [("proposed", "contradiction", "new.md")]


def test_time_brings_proposals_but_retires_nothing(store, project, at):
    at("2026-01-01")
    (project / "app.py").write_text("one")
    store.put("cited", "Port is set there.", if_version="new", cites=["app.py"])
    store.put("plan", "The launch is next week.", if_version="new")
    store.put("dusty", "Nobody asks about this.", if_version="new")
    assert store.sweep().findings == []
    assert "not due" in memctl("sweep", "--if-due").out
    (project / "app.py").write_text("two")
    at("2026-12-01")
    store.read("plan")
    store.search("port")
    found = store.sweep(if_due=True)
    assert [kind[1:] for kind in kinds(found)] == [
        ("aged", "plan.md"),
        ("stale", "cited.md"),
        ("unread", "dusty.md"),
    ]
    assert len(store.list()) == 3
    aged = next(one for one in found.findings if one.kind == "aged")
    assert store.review_approve(aged.id).body == "The launch is next week (written 2026-01-01)."


def test_retired_records_are_erased_after_ninety_days(store, scope, at):
    at("2020-01-01")
    store.archive("a", if_version=store.put("a", "zanzibar", if_version="new").version)
    at("2020-03-30")
    assert store.sweep().findings == []
    at("2020-04-02")
    (scope / "dropped.md").write_text(
        "---\nstatus: archived\nupdated: 2001-01-01\n---\nJust arrived."
    )
    assert kinds(store.sweep()) == [("erased", "retired", "a.md")]
    assert holders(store.root, "zanzibar") == []
    assert (scope / "dropped.md").exists()


def test_a_reflection_is_derived_and_links_to_its_evidence(store):
    store.put("a", "The parser test timed out.", if_version="new")
    answers = [
        {"text": "Slow suites hide hangs.", "evidence": ["a.md"]},
        {"text": "Made up.", "evidence": ["x.md"]},
    ]
    Path("answer.json").write_text(json.dumps({"reflections": answers}))
    (found,) = store.sweep(
        reviewer=f"{sys.executable} -c \"print(open('answer.json').read())\""
    ).findings
    record = store.review_approve(found.id)
    assert (record.provenance, record.kind, record.links) == (
        "derived",
        "reflection",
        {"evidence": ["a.md"]},
    )
    assert store.purge("a").derived == [record.path]
