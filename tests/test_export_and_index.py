"""An export takes the index's word for a file that has not changed, and for no other."""

import pytest

from memctl import guards
from memctl.storage.files import scan

pytestmark = pytest.mark.contract

SECRET = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


@pytest.fixture
def filled(store, monkeypatch):
    monkeypatch.setattr(scan, "_FINE_TICK", -1)  # a fresh file's mark counts at once
    store.put("a", "One.", if_version="new", labels={"k": "v"}, when=["file:*.py"])
    store.put("b", "Two.", if_version="new")
    store.append("b", "Three.")
    return store


@pytest.mark.parametrize("history", [False, True])
def test_the_rows_are_the_same_with_an_index(filled, history):
    filled.put("short-lived", "Soon gone.", if_version="new", ttl="1d")
    without = filled.export(history=history)
    filled.index()
    assert filled.export(history=history) == without


def test_an_indexed_record_is_not_judged_again(filled, monkeypatch):
    filled.index()
    monkeypatch.delattr(guards, "judge_record")
    assert [row["body"] for row in filled.export()] == ["One.", "Two.\nThree."]


@pytest.mark.files_only
@pytest.mark.parametrize("history", [False, True])
@pytest.mark.parametrize("is_indexed_again", [False, True])
def test_a_secret_that_a_hand_edit_adds_is_redacted(scope, filled, history, is_indexed_again):
    filled.index()
    file = scope / "a.md"
    file.write_text(file.read_text().replace("---\n", f"---\ntoken: {SECRET}\n", 1))
    if is_indexed_again:
        filled.index()
    assert SECRET not in str(filled.export(history=history))


@pytest.mark.files_only
def test_a_damaged_index_is_passed_over(filled, project):
    expected = filled.export()
    filled.index()
    (file,) = project.parent.rglob("ana.sqlite")
    file.write_bytes(file.read_bytes()[:5000])
    assert filled.export() == expected


def test_progress_counts_the_paths(filled):
    calls = []
    filled.export(history=True, progress=lambda *call: calls.append(call))
    assert calls == [(1, 2), (2, 2)]
