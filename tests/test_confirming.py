"""The sweep asks whether a stale record is still true, and only a person answers."""

import json
from pathlib import Path

import pytest
from conftest import memctl
from terminal import on_terminal

from memctl import MergeConflict, Store

pytestmark = pytest.mark.contract


def question(store):
    """Make a stale record, and return the id under which the sweep asks about it."""
    Path("app.py").write_text("port = 1\n")
    store.put("a", "The port is set in app.py.", if_version="new", cites=["app.py#port"])
    Path("app.py").write_text("port = 2\n")
    (finding,) = store.sweep().findings
    return finding.id


def test_approving_renews_the_citations_as_they_are_then(store):
    id = question(store)
    Path("app.py").write_text("port = 3\n")
    assert store.review_approve(id).status == "active"
    assert not store.read("a").stale
    assert store.log("a")[0].op == "confirm"
    assert store.review() == []


def test_a_confirmed_record_is_asked_about_after_the_next_change(store):
    store.review_approve(question(store))
    Path("app.py").write_text("port = 3\n")
    assert [finding.kind for finding in store.sweep().findings] == ["stale"]


def test_the_question_shows_the_record_and_both_answers(store):
    shown = memctl("review", "show", question(store))
    assert "The port is set in app.py." in shown.out
    assert "still true: `memctl review approve" in shown.err
    assert f"memctl archive a.md --if-version {store.read('a').version}" in shown.err


def test_no_reviewer_is_asked(store):
    question(store)
    dockets = []
    assert store.review_run(reviewer=dockets.append).waiting == 1
    assert dockets == []


def test_an_archived_record_cannot_be_confirmed_and_its_question_goes(store):
    id = question(store)
    store.archive("a", if_version=store.read("a").version)
    with pytest.raises(MergeConflict):
        store.review_approve(id)
    store.sweep()
    assert store.review() == []


def test_a_proposal_to_archive_from_an_earlier_version_still_archives(store, scope):
    id = question(store)
    file = scope / f".proposals/{id}.json"
    proposal = json.loads(file.read_text())
    text = (scope / "a.md").read_text().replace("---\n", "---\nstatus: archived\n", 1)
    proposal["changes"][0] |= {"op": "sweep", "text": text}
    file.write_text(json.dumps(proposal))
    assert store.review_approve(id).status == "archived"


@pytest.mark.files_only
@pytest.mark.parametrize("space", [None, "team"])
@pytest.mark.parametrize(
    ("typed", "status", "stale"),
    [("t", "active", None), ("a", "archived", True), ("r", "active", True)],
)
def test_the_answers_on_a_terminal(store, space, typed, status, stale):
    store.space_create("team")
    store.space_grant("team", "ana", access="write")
    owner = Store(store.root, space=space)
    question(owner)
    assert "still (t)rue" in on_terminal("review", typed=f"{typed}\n")[1]
    record = owner.read("a")
    assert (record.status, record.stale) == (status, stale)
    assert owner.review() == []


def test_list_filters_by_staleness(store):
    question(store)
    store.put("b", "Another port.", if_version="new")
    assert [one["path"] for one in memctl("list", "--stale", "--json").json["records"]] == ["a.md"]
    assert [record.path for record in store.list(stale=False)] == ["b.md"]
    body = store.read("a").body
    assert [hit.path for hit in store.search(body, stale=True)] == ["a.md"]
    assert "a.md" not in [hit.path for hit in store.search(body, stale=False)]
