"""Drafts in a space, and the rules, commands and people that decide on them."""

from pathlib import Path

import pytest
from conftest import memctl
from fakes import INJECTION, github_token
from reviewing import answering
from terminal import on_terminal

pytestmark = pytest.mark.contract


def test_a_draft_is_never_silent_and_never_shown(store, team):
    assert "status=draft" in memctl("remember", "Zanzibar is the code name.", "--agent", "bob").out
    prompt = {"prompt": "zanzibar code name"}
    for command in (
        "search zanzibar",
        "list",
        "hook session-start",
        "hook prompt",
        "context --query zanzibar",
    ):
        out = memctl(*command.split(), "--agent", "bob", stdin=prompt).out
        assert "anzibar" not in out
        assert ("Held for review" in out) == (command != "hook prompt")
    assert "drafts=1" in memctl("space", "list").out
    assert "1 held change" in memctl("doctor").out
    assert "Held for review" in store.context()
    assert store.review_approve(store.review()[0].id).changed


def test_five_rewordings_end_as_one_record_with_the_others_traceable(team):
    lessons = [
        "Run the tests before pushing.",
        "Before pushing, run the tests.",
        "Always run tests before you push.",
    ]
    lessons += ["- Remember to run the tests before pushing!", "Run the tests before pushing"]
    for text in [*lessons, "Lunch is at noon."]:
        team.remember(text)
    assert memctl("review", "run", "--space", "team").out == "2 created, 4 combined, 0 removed\n"
    (kept,) = team.search("tests")
    folded = [team.read(name.partition("@")[0]) for name in team.log(kept.path)[0].supersedes]
    assert [(r.status, r.body) for r in folded] == [("superseded", text) for text in lessons[1:]]
    team.remember("Please run the tests before pushing.")
    assert str(team.review_run()) == "0 created, 1 combined, 0 removed"


def test_the_rules_leave_what_is_doubtful(team):
    team.remember("CI uses Node 18.")
    team.append("log", "Built.")
    team.append("log", "Shipped it.")
    assert str(team.review_run()) == "3 created, 0 combined, 0 removed"
    assert team.read("log").body == "Built.\nShipped it."
    team.remember("CI uses Node 22.")
    team.remember(INJECTION)
    team.delete("log", if_version=team.read("log").version)
    assert str(team.review_run()) == "0 created, 0 combined, 0 removed, 3 waiting"


def test_a_command_promotes_rewrites_merges_and_rejects(team):
    team.review_approve(team.put("ci", "CI runs on arm64.", if_version="new").id)
    ids = [
        team.remember(text).id
        for text in ("Keep.", "Reword.", "CI is on arm64 too.", "Chatter.", INJECTION)
    ]
    Path("talk.txt").write_text(f"user: hello {github_token()}")
    decisions = [
        {"action": "promote", "id": ids[0]},
        {"action": "rewrite", "id": ids[1], "body": "Reworded."},
        {"action": "merge", "ids": [ids[2]], "into": "ci.md", "body": "CI runs on arm64 only."},
        {"action": "reject", "id": ids[3]},
    ]
    result = team.review_run(reviewer=answering(decisions=decisions), transcript="talk.txt")
    assert str(result) == "2 created, 1 combined, 1 removed, 1 waiting"
    assert [record.summary for record in team.list()] == [
        "CI runs on arm64 only.",
        "Keep.",
        "Reworded.",
    ]
    request = Path("request.json").read_text()
    assert "user: hello" in request
    assert github_token() not in request
    assert INJECTION not in request


def test_a_reviewer_that_fails_or_oversteps_leaves_the_drafts_waiting(team, warnings):
    draft, suspect = team.remember("A fact.").id, team.remember(INJECTION).id
    promote = {"action": "promote", "id": draft}
    bad = [
        [promote, promote],
        [promote, {"action": "promote", "id": suspect}],
        [{"action": "obey"}],
        [7],
    ]
    bad += [[{"action": "merge", "ids": [draft], "into": "../x.md"}]]
    for command in ("exit 3", "echo nonsense", "sleep 30", *bad):
        line = command if isinstance(command, str) else answering(decisions=command)
        result = memctl("review", "run", "--space", "team", "--reviewer", line, "--timeout", "2")
        result.refused("reviewer_failed", status=1)
    for body in (github_token(), INJECTION):
        team.review_run(
            reviewer=answering(decisions=[{"action": "rewrite", "id": draft, "body": body}])
        )
    assert len(warnings) == 2
    assert len(team.review()) == 2
    assert team.list() == []


def test_a_person_reviews_with_diffs_on_a_terminal(team):
    for text in ("First.", "Second.", "Third.", INJECTION):
        team.remember(text)
    env = {"EDITOR": "echo Edited. >"}
    status, screen = on_terminal("review", "--space", "team", typed="a\nr\ne\na\n", env=env)
    assert status == 0
    assert "+Second." in screen
    assert "2 created, 0 combined, 1 removed" in screen
    assert sorted(record.summary for record in team.list()) == ["Edited.", "First.", INJECTION]


def test_a_digest_only_proposes(store):
    Path("talk.txt").write_text("user: I like tabs")
    memctl("review", "digest", "--transcript", "talk.txt").refused("invalid_argument")
    line = answering(drafts=[{"text": "Likes tabs."}, {"text": github_token()}, {"text": 7}])
    (held,) = store.review_digest("talk.txt", reviewer=line)
    assert store.list() == []
    assert store.review_approve(held.id).provenance == "observed"
