"""`search` and `read` reach the notes of conversations, and no other command on records does."""

import pytest
from conftest import memctl, snapshot
from talking import notes_folder

from memctl import NotFound, Store
from memctl.model import times
from memctl.model.happenings import SAID, Happening, Transcript

pytestmark = pytest.mark.contract


def say(store, text, conversation="one"):
    transcript = Transcript("bob", conversation, None, ".")
    store.for_adapters.notes.take_in(transcript, [Happening(SAID, text)], is_stop=True)


@pytest.fixture
def path(store):
    say(store, "Invoices are rounded half down.")
    (file,) = notes_folder().glob("*/*/conversations/*.md")
    return f"conversations/{file.name}"


def test_search_finds_notes_by_their_kind(store, path):
    assert [hit.path for hit in store.search("invoices", kind="conversation")] == [path]


def test_a_plain_search_and_a_listing_leave_notes_out(store, path):
    assert store.search("invoices") == []
    assert store.list() == []
    assert store.list(kind="conversation") == []


def test_a_record_of_that_kind_is_found_beside_the_notes(store, path):
    store.put("talk.md", "We talked about invoices.", if_version="new", kind="conversation")
    assert {hit.path for hit in store.search("invoices", kind="conversation")} == {path, "talk.md"}


def test_a_search_makes_no_folder_for_notes(store):
    assert store.search("invoices", kind="conversation") == []
    assert not notes_folder().exists()


def test_the_index_of_the_notes_is_kept_although_the_user_has_no_records(store, path):
    store.search("invoices", kind="conversation")
    assert list(notes_folder().rglob("*.sqlite"))


@pytest.mark.parametrize("who", [{}, {"agent": "bob"}, {"space": "team"}])
def test_read_gives_the_notes_and_changes_nothing(root, team, path, who):
    before = snapshot(notes_folder())
    record = Store(root, user="ana", **who).read(path, grep="rounded")
    assert record.body == "1: - User: Invoices are rounded half down."
    assert snapshot(notes_folder()) == before


def test_another_user_cannot_read_them(root, path):
    with pytest.raises(NotFound):
        Store(root, user="ben").read(path)


def test_read_names_the_other_parts(store, path, at, warnings):
    at(times.iso(times.now() + times.parse_ttl("2d")))
    say(store, "And credit notes too.")
    store.read(path)
    assert "another part: `memctl read conversations/" in warnings[-1]


def test_notes_that_are_too_old_cannot_be_read(store, path, at):
    at(times.iso(times.now() + times.parse_ttl("91d")))
    with pytest.raises(NotFound):
        store.read(path)


def test_a_write_to_their_path_leaves_the_notes_alone(store, path):
    before = snapshot(notes_folder())
    store.put(path, "A record of my own.", if_version="new")
    assert store.read(path).body.strip() == "A record of my own."
    assert snapshot(notes_folder()) == before


def test_a_prompt_and_the_briefing_draw_on_them(store):
    say(store, "Never round invoice totals up.")
    assert "Never round" in store.recall(prompt="Round the invoice totals.")
    assert "Never round" in store.context(brief=True)


def test_the_command_line_reads_them(root, store, path):
    assert "rounded half down" in memctl("read", path, "--root", root).out
