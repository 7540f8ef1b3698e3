"""Search finds a record by its front matter, its citations and its triggers."""

from pathlib import Path

import pytest
from conftest import memctl

HEADERS = [
    "title: Zebra crossing",
    "Title: Zebra crossing",
    "description: Rules for zebras",
    "tags: [road, zebra]",
    "aliases:\n  - zebra",
    "symptoms:\n  - 'Error: no zebra found'",
]


def summaries(store, query):
    return [hit.summary for hit in store.search(query)]


@pytest.mark.parametrize("header", HEADERS)
def test_an_imported_note_is_found_by_its_front_matter(store, tmp_path, header):
    note = tmp_path / "2026.md"
    note.write_text(f"---\n{header}\n---\nSeven days.\n")
    memctl("import", str(note))
    (hit,) = store.search("zebra")
    assert hit.matches[0].text == "Seven days."
    memctl("import", str(note))
    assert store.read(hit.path).version == hit.version


def test_a_note_with_only_a_title_is_found(store, tmp_path):
    note = tmp_path / "2026.md"
    note.write_text("---\ntitle: Zebra\n---\n")
    memctl("import", str(note))
    assert [hit.path for hit in store.search("zebra")] == ["2026.md"]


def test_the_record_that_cites_a_file_comes_before_one_that_shares_a_word(store):
    Path("retry.py").write_text("x = 1\n")
    store.remember("Leave the loop alone.", cites=["retry.py"])
    store.remember("We retry twice.")
    assert summaries(store, "retry.py")[0] == "Leave the loop alone."


@pytest.mark.parametrize(
    "trigger", ["topic:zebra crossing", "file:src/zebra/*.py", "command:zebra up", "error:no zebra"]
)
def test_a_record_is_found_by_a_trigger_but_not_by_its_kind(store, trigger):
    store.append("a", "Seven days.", when=[trigger])
    assert summaries(store, "zebra") == ["Seven days."]
    assert summaries(store, trigger.partition(":")[0]) == []


def test_a_topic_counts_for_more_than_another_trigger(store):
    store.remember("Seven days.", when=["topic:zebra"])
    store.remember("Eight days.", when=["command:zebra"])
    assert summaries(store, "zebra") == ["Seven days.", "Eight days."]
