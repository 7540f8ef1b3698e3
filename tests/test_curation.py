"""Spaces, reviewers, the stop hook, labels, policy and activity."""

import json
from pathlib import Path

import pytest
from conftest import configure, holders, memctl
from fakes import INJECTION, github_token
from terminal import on_terminal

from memctl import CrossScope, InvalidArgument, InvalidConfig, NotFound, PolicyDenied, Store

pytestmark = pytest.mark.contract


@pytest.fixture
def team(store, warnings):
    store.space_create("team", review=True)
    store.space_bind("team", "bob")
    return Store(store.root, space="team", warn=warnings.append)


def answering(**answer):
    Path("answer.json").write_text(f"Here you are:\n```json\n{json.dumps(answer)}\n```")
    return "cat > request.json; cat answer.json"


def test_grants(store):
    assert memctl("space", "create", "team").status == 0
    Store(store.root, space="team").put("a", "x", if_version="new")
    ben, his = Store(store.root, user="ben"), Store(store.root, user="ben", space="team")
    assert ben.spaces() == []
    for attempt in (
        his.list,
        lambda: ben.space_grant("team", "ben"),
        lambda: ben.space_create("team"),
    ):
        with pytest.raises(CrossScope):
            attempt()
    memctl("space", "grant", "team", "ben", "--read")
    assert his.read("a").body == "x" and ben.list() == []
    with pytest.raises(CrossScope):
        his.append("a", "y")
    store.space_grant("team", "ben", access="write"), his.append("a", "y")
    assert (
        memctl("space", "list").out
        == "- space=team access=write records=1 drafts=0 grants=ana:write,ben:write\n"
    )
    store.space_revoke("team", "ben"), store.space_set("team", everyone=True)
    assert len(ben.list()) == 1
    for attempt in (lambda: store.space_revoke("team", "ana"), lambda: store.space_remove("team")):
        with pytest.raises(InvalidArgument):
            attempt()
    Store(store.root, space="team").purge(all=True), store.space_remove("team")
    assert store.spaces() == []


def test_an_agent_is_bound_to_one_space(store):
    store.space_create("one"), store.space_create("two"), store.space_bind("one", "bob")
    with pytest.raises(InvalidArgument, match="bound to shared/one"):
        store.space_bind("two", "bob")
    bob = Store(store.root, agent="bob")
    record = bob.remember("A fact.")
    assert record.scope == "shared/one" and len(bob.search("fact")) == 1 and store.list() == []
    assert "--space one" in memctl("read", record.path, "--agent", "bob").refused("not_found")
    for agent in ("bob", "unbound"):
        with pytest.raises(CrossScope):
            Store(store.root, agent=agent, space="two").append("a", "x")
    store.space_unbind("one", "bob")
    assert bob.remember("A fact.").scope == "users/ana"


def test_promoting_a_record(store, team):
    store.space_create("open")
    first = store.put("a", "x", if_version="new", kind="fact")
    assert store.move("a", if_version=first.version, to_space="team").status == "draft"
    assert memctl("move", "a", "--to-space", "open", "--if-version", first.version).status == 0
    assert store.list() == [] and Store(store.root, space="open").read("a").kind == "fact"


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
        assert "anzibar" not in out and ("Held for review" in out) == (command != "hook prompt")
    assert "drafts=1" in memctl("space", "list").out and "1 held change" in memctl("doctor").out
    assert (
        "Held for review" in store.context() and store.review_approve(store.review()[0].id).changed
    )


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
    (
        team.remember("CI uses Node 18."),
        team.append("log", "Built."),
        team.append("log", "Shipped it."),
    )
    assert str(team.review_run()) == "3 created, 0 combined, 0 removed"
    assert team.read("log").body == "Built.\nShipped it."
    (
        team.remember("CI uses Node 22."),
        team.remember(INJECTION),
        team.delete("log", if_version=team.read("log").version),
    )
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
    assert "user: hello" in request and github_token() not in request and INJECTION not in request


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
    assert len(warnings) == 2 and len(team.review()) == 2 and team.list() == []


def test_a_person_reviews_with_diffs_on_a_terminal(team):
    for text in ("First.", "Second.", "Third.", INJECTION):
        team.remember(text)
    env = {"EDITOR": "echo Edited. >"}
    status, screen = on_terminal("review", "--space", "team", typed="a\nr\ne\na\n", env=env)
    assert status == 0 and "+Second." in screen and "2 created, 0 combined, 1 removed" in screen
    assert sorted(record.summary for record in team.list()) == ["Edited.", "First.", INJECTION]


def test_the_stop_hook_runs_the_configured_reviewer(team, tmp_path):
    team.remember("By the rules.")
    assert memctl("hook", "stop", stdin={}).status == 0 and len(team.list()) == 1
    line = answering(decisions=[{"action": "reject", "id": team.remember("By the command.").id}])
    (config := tmp_path / "home/memctl").mkdir(exist_ok=True)
    (config / "config.yaml").write_text("reviewer: exit 1\n")
    assert memctl("hook", "stop", stdin={}).status == 0 and len(team.review()) == 1
    (config / "config.yaml").write_text(f"reviewer: exit 1\nreviewers:\n  team: {line}\n")
    assert memctl("hook", "stop", stdin={}).out == "" and (team.review(), len(team.list())) == (
        [],
        1,
    )


def test_the_digest_hook_asks_once_and_not_bob(project):
    memctl("init", "--harness", "claude", "--digest"), memctl("init")
    assert "--digest" in (project / ".claude/settings.json").read_text()

    def stop(harness="claude", **payload):
        return memctl("hook", "stop", "--harness", harness, "--digest", stdin=payload)

    assert "memctl remember" in stop(session_id="1").err
    later = [
        stop(session_id="1"),
        stop(session_id="2", stop_hook_active=True),
        stop("bob", session_id="3"),
    ]
    assert [result.status for result in (*later, stop(session_id="4"))] == [0, 0, 0, 2]


def test_a_digest_only_proposes(store):
    Path("talk.txt").write_text("user: I like tabs")
    memctl("review", "digest", "--transcript", "talk.txt").refused("invalid_argument")
    line = answering(drafts=[{"text": "Likes tabs."}, {"text": github_token()}, {"text": 7}])
    (held,) = store.review_digest("talk.txt", reviewer=line)
    assert store.list() == [] and store.review_approve(held.id).provenance == "observed"


def test_declared_labels_are_listed_apart_offered_and_win_ties(store):
    store.put("declared", "Retry twice.", if_version="new", labels={"service": "api"})
    store.put("a-invented", "Retry twice.", if_version="new", labels={"svc": "api"})
    out = memctl("labels", "declare", "service", "--description", "Which one").out
    assert out.endswith(
        "Declared:\n- key=service records=1 description=Which one\nInvented:\n- key=svc records=1\n"
    )
    assert "Label to use: service (Which one)" in store.context()
    assert store.search("retry api")[0].path == "declared.md"
    store.labels_forget("service")
    assert not any(label.declared for label in store.labels()) and store.read("declared").labels
    with pytest.raises(NotFound):
        store.labels_forget("service")


POLICY = """format: 1
policy:
  - {rule: Small talk is not kept., match: {kind: chatter}, class: discard}
  - {rule: Progress goes in a log., match: {path: "progress/*"}, class: summarize}
  - {rule: Moods pass., match: {kind: mood}, class: persist, ttl: 2d, scope: user}
  - {rule: Standards are for all., match: {kind: standard}, scope: global}
"""


def test_policy_is_enforced_on_every_write(store):
    early = store.put("a", "x", if_version="new")
    store.space_create("team"), store.space_create("all", everyone=True)
    configure(store, POLICY)
    store, team, everyone = (Store(store.root, space=name) for name in (None, "team", "all"))
    assert "Policy: Moods pass." in store.context()
    assert "Small talk" in memctl("remember", "Hi.", "--kind", "chatter").refused("policy_denied")
    for attempt in (
        lambda: store.edit("a", if_version=early.version, kind="chatter"),
        lambda: store.move("a", "progress/a", if_version=early.version),
        lambda: store.append("progress/today", "x"),
        lambda: team.remember("Tired.", kind="mood"),
        lambda: team.remember("Use UTC.", kind="standard"),
    ):
        with pytest.raises(PolicyDenied):
            attempt()
    assert everyone.remember("Use UTC.", kind="standard").changed
    assert store.append("progress/today", "x", log=True).changed
    assert [store.remember(f"Mood {t}.", kind="mood", ttl=t).ttl for t in (None, "9d", "1h")] == [
        "2d",
        "2d",
        "1h",
    ]
    configure(store, POLICY.replace("discard", "drop"))
    doctor = memctl("doctor")
    assert (
        doctor.status == 1
        and "policy rule 1" in doctor.out
        and Store(store.root).read("a").body == "x"
    )
    with pytest.raises(InvalidConfig):
        Store(store.root).append("a", "y")


@pytest.mark.files_only
def test_activity_counts_without_content(store, monkeypatch):
    monkeypatch.setenv("MEMCTL_NOW", "2026-03-02")
    read = store.put("read", "x", if_version="new")
    store.put("never", "y", if_version="new"), store.read("read"), memctl("read", "read")
    memctl("remember", f"zanzibar {github_token()}"), store.sweep()
    found = memctl("activity", "--days", "2", "--json").json
    assert found["days"][1] == {"date": "2026-03-02", "writes": 2, "reads": 2}
    assert (found["most_read"], found["never_read"]) == (
        [{"path": "read.md", "reads": 2}],
        ["never.md"],
    )
    assert found["refusals"] == {"secret_rejected": 1} and found["runs"][0]["kind"] == "sweep"
    assert "█" in on_terminal("activity")[1] and holders(store.root, "zanzibar") == []
    (usage := Path(store.root, "_index/users/ana.usage")).unlink()
    usage.mkdir()
    assert store.read("read").version == read.version
