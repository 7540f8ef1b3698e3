"""Saving a record's fields, and reading its past from the newest end."""

from pathlib import Path

import pytest

from memctl import Store
from memctl.api import find_site
from memctl.locate import personal_root
from memctl.model.errors import InvalidPath, VersionMismatch
from memctl.model.form import Clash, RecordForm

BY_HAND = """---
# why this is here
owner: ben  # ask first
importance: high
labels:
  area: ci  # not cd
  "a=b": c
expires: 2090-01-01T12:30:00Z
when: ["file:a.py"]
---
one
two
"""


def begin(store, path="a"):
    """Open the form now, and return the function that saves it later."""
    one = store.for_owner.record.open("own", path)
    shown = one.form()

    def save(**fields):
        return store.for_owner.record.save("own", one.version, shown, shown._replace(**fields))

    return save


def change(store, body, **options):
    return store.put("a", body, if_version=store.read("a").version, **options)


def opened(store, path="a", version=""):
    return store.for_owner.record.open("own", path, version)


def test_what_was_not_changed_stays_as_it_was_written(store, scope):
    (scope / "a.md").write_text(BY_HAND)
    begin(store)(summary="New")
    assert set(BY_HAND.splitlines()) <= set((scope / "a.md").read_text().splitlines())


def test_a_new_label_leaves_the_others(store, scope):
    (scope / "a.md").write_text(BY_HAND)
    saved = begin(store)(labels="area=ci\na=b=c\n new = 1 \ntag")
    assert saved.labels == {"area": "ci", "a=b": "c", "new": "1", "tag": ""}
    assert "# not cd" in (scope / "a.md").read_text()


def test_every_field_can_be_set_and_cleared(store, project):
    (project / "app.py").write_text("x = 1\n")
    store.put("a", "Text.", if_version="new")
    fields = {
        "summary": "Short",
        "pinned": "yes",
        "importance": "0.0",
        "expires": "2090-01-01",
        "ttl": "30d",
        "labels": "area=ci",
        "when": "topic:deploys",
        "cites": "app.py",
        "links": "evidence=b.md",
    }
    plain = opened(store).form()
    begin(store)(**fields)
    assert opened(store).form() == plain._replace(**fields)
    begin(store)(**dict.fromkeys(fields, ""))
    assert opened(store).form() == plain


def test_a_citation_is_named_from_the_projects_top(store, project, monkeypatch):
    (project / "web").mkdir()
    for name in ("README.md", "web/README.md"):
        (project / name).write_text("# Setup\nRun it.\n")
    monkeypatch.chdir(project / "web")
    made = store.for_owner.record.create("own", RecordForm("Text.", cites="README.md:2"))
    assert list(made.cites) == ["README.md:2"]


def test_an_unchanged_form_writes_nothing(store):
    store.put("a", "\nText.\n", if_version="new", ttl="30d")
    assert begin(store)().changed is False


def test_a_change_of_details_does_not_vouch_for_a_citation(store, project):
    (project / "app.py").write_text("x = 1\n")
    (project / "lib.py").write_text("y = 1\n")
    store.put("a", "Text.", if_version="new", cites=["app.py"])
    (project / "app.py").write_text("x = 2\n")
    begin(store)(cites="app.py\nlib.py")
    assert [one.status for one in opened(store).citations()] == ["changed", "same"]


@pytest.mark.contract
def test_changes_in_different_places_are_merged_even_after_a_move(store):
    store.put("a", "one\ntwo", if_version="new")
    save = begin(store)
    theirs = change(store, "one\nTWO", labels={"by": "agent"})
    store.move("a", "b", if_version=theirs.version)
    saved = save(body="ONE\ntwo", labels="area=ci")
    assert (saved.path, saved.body) == ("b.md", "ONE\nTWO")
    assert saved.labels == {"by": "agent", "area": "ci"}


def test_a_clash_offers_the_typed_fields_with_the_other_sides_that_fit(store):
    store.put("a", "one", if_version="new")
    save = begin(store)
    change(store, "theirs", pinned=True, labels={"area": "cd"})
    with pytest.raises(Clash) as caught:
        save(body="mine", labels="area=ci")
    assert caught.value.names == ["body", "labels"]
    assert (caught.value.offered.body, caught.value.offered.pinned) == ("mine", "yes")


def test_a_taken_path_is_refused(store):
    store.put("a", "one", if_version="new")
    store.put("b", "two", if_version="new")
    with pytest.raises(InvalidPath):
        begin(store)(path="b")
    with pytest.raises(InvalidPath):
        store.for_owner.record.create("own", RecordForm("three", "b"))


@pytest.mark.contract
def test_each_page_of_history_has_the_texts_that_were_saved(store):
    bodies = []
    for number in range(9):
        if number == 4:
            bodies.append(change(store, "- afresh").body)
        bodies.append(store.append("a", f"- line {number}").body)
    store.move("a", "b", if_version=store.read("a").version)
    pages = [opened(store, "b").steps(skip, 3)[0] for skip in range(0, 12, 3)]
    assert [step.after.body for page in pages for step in page] == [bodies[-1], *bodies[::-1]]


def test_blame_says_where_its_search_ended(store):
    for number in range(4):
        store.append("a", f"- line {number}")
    assert [run.may_be_older for run in opened(store).blame(2)] == [True, False]
    versions = [run.entry.version for run in opened(store).blame(None)]
    assert versions == [origin.revision.version for origin in store.blame("a")]


def test_looking_saves_no_hand_edit(store, scope):
    (scope / "a.md").write_text("By hand.\n")
    one = opened(store)
    one.steps(0, 5), one.blame(5), one.use(), one.preview_erasure()
    assert not (scope / ".history").exists()


@pytest.mark.parametrize("erases", [False, True])
def test_a_retired_record_says_when_a_sweep_will_erase_it(store, at, tmp_path, erases):
    Path(tmp_path, "home/memctl/config.yaml").write_text(f"auto_sweep_erases: {erases}\n")
    at("2030-01-01T00:00:00Z")
    store.archive("a", if_version=store.put("a", "Old.", if_version="new").version)
    erasure = opened(store).erasure()
    assert (erasure.time, erasure.is_automatic) == ("2030-04-01T00:00:00Z", erases)
    at("2030-03-31T23:00:00Z")
    assert store.sweep(dry_run=True).findings == []
    at("2030-04-01T01:00:00Z")
    assert [one.action for one in store.sweep(dry_run=True).findings] == ["erased"]


def test_a_stale_confirmation_spares_a_hand_edit(store, scope):
    store.put("a", "Old.", if_version="new")
    _, seal = opened(store).preview_erasure()
    (scope / "a.md").write_text("New.\n")
    with pytest.raises(VersionMismatch):
        store.for_owner.record.erase("own", "a", seal)


def test_a_personal_record_moves_to_a_space_of_the_project_and_back_by_undo(store):
    find_site(personal_root()).create_store()
    personal = Store(personal=True)
    version = personal.put("a", "Mine.", if_version="new").version
    store.space_create("team")
    owner = store.for_owner
    owner.record.move("personal", "a", version, "space:team")
    assert Store(store.root, space="team").read("a").body == "Mine."
    assert personal.list() == []
    owner.undo.apply()
    assert personal.read("a").body == "Mine."
