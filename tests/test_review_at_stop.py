"""What the stop hook's reviewer is sent, and what `activity` and the listings then show."""

import json
from pathlib import Path

import pytest
from conftest import memctl
from fakes import INJECTION
from reviewing import answering
from talking import Talk
from terminal import on_terminal

from memctl import Store
from memctl.core.conversations import notes_scope
from memctl.core.scope import home
from memctl.curation import docket, user_config, waiting
from memctl.curation.program import ShownConversation
from memctl.index import usage
from memctl.learning import excerpts
from memctl.learning.distilling import rejections
from memctl.records import remember


@pytest.fixture
def talk(project):
    memctl("init", "--harness", "claude")
    memctl("space", "create", "team", "--review")
    return Talk(project)


@pytest.fixture
def space(talk):
    return Store(space="team")


def name_reviewer(line, more=""):
    Path(user_config.path()).parent.mkdir(exist_ok=True)
    Path(user_config.path()).write_text(f"reviewer: {line}\n{more}")


def take_request():
    """Return what the reviewer got since the last call of this function."""
    file = Path("request.json")
    if not file.exists():
        return None
    request = json.loads(file.read_text())
    file.unlink()
    return request


def test_drafts_are_published_only_by_a_named_reviewer(talk, space):
    space.remember("Deploys go out on Tuesdays.")
    talk.turn("Hello.")
    assert space.list() == []
    assert "has no reviewer" in memctl("doctor").out
    name_reviewer("rules")
    talk.turn("Again.")
    assert len(space.list()) == 1
    assert "has no reviewer" not in memctl("doctor").out


def test_an_undecided_draft_is_sent_once_with_the_cleaned_conversation(talk, space):
    name_reviewer(answering(decisions=[]))
    first = space.remember("Deploys go out on Tuesdays.").id
    talk.user("We deploy on Tuesdays. <private>Kiwi</private>")
    talk.runs("make ship", error="Error: no target")
    talk.turn("Go on.")
    assert take_request()["transcript"].splitlines() == [
        "- User: We deploy on Tuesdays.",
        "- Failed: make ship",
        "- User: Go on.",
        "- Agent: Done.",
    ]
    talk.turn("More.")
    assert take_request() is None
    second = space.remember("Lunch is at noon.").id
    talk.turn("Still more.")
    assert [draft["id"] for draft in take_request()["drafts"]] == [second]
    space.review_run()
    assert [draft["id"] for draft in take_request()["drafts"]] == [first, second]
    oldest = Store().activity()["sent"][-1]
    assert (oldest["program"], oldest["task"], oldest["outcome"]) == ("cat", "review", "answered")
    assert (oldest["conversations"], oldest["drafts"]) == (["one"], [first])
    assert "Sent to a model (today 3 of 20 calls" in memctl("activity").out


@pytest.mark.parametrize("flags", [["--pause"], ["--forget", "one"]])
def test_nothing_is_sent_of_a_paused_or_forgotten_conversation(talk, space, flags):
    talk.turn("Before.")
    memctl("learn", *flags)
    name_reviewer(answering(decisions=[]))
    space.remember("Deploys go out on Tuesdays.")
    talk.turn("After.")
    assert take_request()["transcript"] is None


def test_without_notes_the_transcript_is_cleaned_and_a_pause_stays_out(talk, space):
    memctl("init", "--no-learn")
    memctl("learn", "--pause")
    talk.user("During the pause.")
    memctl("learn", "--resume")
    name_reviewer(answering(decisions=[]))
    space.remember("Deploys go out on Tuesdays.")
    talk.turn("After.")
    assert take_request()["transcript"] == "- User: After.\n- Agent: Done."


def test_a_failed_reviewer_rests_unless_a_person_asks(talk, space):
    name_reviewer("cat > request.json; exit 1")
    space.remember("Deploys go out on Tuesdays.")
    talk.turn("One.")
    assert take_request()
    talk.turn("Two.")
    assert take_request() is None
    assert "its reviewer failed" in memctl("doctor").out
    memctl("review", "run").refused("reviewer_failed", status=1)
    assert take_request()


def test_only_the_drafts_that_fit_the_budget_are_sent(talk, space):
    name_reviewer(answering(decisions=[]), "daily_model_bytes: 4000\n")
    first = space.remember("Apples " * 300).id
    space.remember("Pears " * 300)
    talk.turn("One.")
    assert [draft["id"] for draft in take_request()["drafts"]] == [first]
    talk.turn("Two.")
    assert take_request() is None


def test_no_reviewer_starts_after_the_shared_deadline(space, monkeypatch):
    name_reviewer(answering(decisions=[]))
    space.remember("Deploys go out on Tuesdays.")
    monkeypatch.setattr(waiting, "SECONDS", 0)
    reviews = waiting.review_waiting(space._caller, lambda: ShownConversation(None), True)
    assert [result.waiting for _, result in reviews] == [1]
    assert take_request() is None


def test_a_long_transcript_keeps_its_first_and_last_turns(talk, space):
    for number in range(150):
        talk.user(f"Turn {number}. " + "Words and more words. " * 15)
        talk.agent("An answer. " * 20)
    space.remember("Deploys go out on Tuesdays.")
    space.review_run(reviewer=answering(decisions=[]), transcript=talk.path)
    sent = take_request()["transcript"]
    assert len(sent) <= excerpts.MOST_BYTES
    assert sent.startswith("- User: Turn 0.")
    assert "- User: Turn 149." in sent


def test_listings_say_what_a_draft_proposes_but_not_what_is_quarantined(space):
    space.remember("Lunch is at noon.", kind="habit", provenance="observed")
    space.remember(INJECTION)
    line = "\n  draft_kind=habit draft_provenance=observed draft_summary=Lunch is at noon.\n"
    for command in (["review"], ["list", "--status", "all", "--space", "team"]):
        assert line in memctl(*command).out
        draft, suspect = memctl(*command, "--json").json["records"]
        assert (draft["kind"], draft["summary"], draft["draft_kind"]) == ("topics", "", "habit")
        assert "draft_summary" not in suspect


def test_a_hand_edit_under_review_is_described_too(space):
    Path("memory/shared/team/lunch.md").write_text("Lunch is at noon.\n")
    assert space.review()[0].draft_summary == "Lunch is at noon."
    assert space.list(status="draft")[0].draft_summary == "Lunch is at noon."


def test_activity_counts_conversations_and_those_that_taught(talk, project):
    talk.turn("We use pnpm here.")
    Talk(project, "two").turn("What time is it?")
    stored = Store().remember("The project uses pnpm.", quote="we use pnpm here")
    Store(run="nightly").remember("A script wrote this.")
    found = Store().activity()["conversations"]
    assert (found["count"], found["taught"], found["share"]) == (2, 1, 0.5)
    assert found["days"][-1]["tools"] == {"claude": 2}
    assert {row["id"]: row["records"] for row in found["rows"]} == {
        "one": [{"scope": "users/ana", "path": stored.path}],
        "two": [],
    }
    assert "Conversations: 2, of which 1 taught something (50%)" in memctl("activity").out


def test_activity_has_the_delivery_of_notes_to_a_user_without_records(talk):
    talk.turn("We use pnpm here.")
    store = Store()
    (path,) = store.learn_list()[0].paths
    usage.note_deliveries(store._caller, [(store.read(path), "prompt")], "two")
    found = store.activity()
    assert [(one["path"], one["conversation"]) for one in found["delivered"]] == [(path, "two")]
    rows = found["conversations"]["rows"]
    assert {row["id"]: (row["recalled"], row["deliveries"]) for row in rows} == {
        "one": (1, 0),
        "two": (0, 1),
    }


def test_a_conversation_without_notes_is_known_by_its_writes(talk):
    store = Store()
    store.for_adapters.runs.join("three", "codex")
    store.remember("The project uses pnpm.")
    (row,) = Store().activity()["conversations"]["rows"]
    assert (row["id"], row["tool"], row["taught"]) == ("three", "codex", True)


def test_a_reviewer_does_not_see_a_distilled_draft_whose_words_were_not_said(space):
    remember.store(home(space._caller), "A guess.", (), {}, "reflection", docket.NOT_SAID)
    space.review_run(reviewer=answering(decisions=[]))
    assert take_request() is None


def decisions():
    return [(one["by"], one["action"], one["reason"]) for one in Store().activity()["decisions"]]


def test_activity_has_each_decision_once_with_its_reason(space):
    space.remember("CI uses Node 18.")
    space.review_run()
    clash = space.remember("CI uses Node 22.").id
    space.review_run()
    space.review_run()
    space.review_reject(clash, reason="not yet")
    chatter = {"action": "reject", "id": space.remember("Hi.").id, "reason": INJECTION}
    space.review_run(reviewer=answering(decisions=[chatter]))
    assert decisions() == [
        ("reviewer", "reject", "[withheld]"),
        ("person", "reject", "not yet"),
        ("rules", "leave", "it resembles or contradicts another draft or record"),
        ("rules", "promote", "it only adds, and clashes with nothing"),
    ]
    assert f"by=person action=reject id={clash} reason=not yet" in memctl("activity").out


@pytest.mark.parametrize("target", [["--text", "Zanzibar"], ["zanzibar.md"], ["--all"]])
def test_a_purge_leaves_no_word_or_path_in_the_decisions(space, target):
    draft = space.put("zanzibar", "The code name is Zanzibar.", if_version="new").id
    promote = {"action": "promote", "id": draft, "reason": "Zanzibar was said"}
    space.review_run(reviewer=answering(decisions=[promote]))
    assert memctl("purge", *target, "--space", "team", "--yes").status == 0
    assert "anzibar" not in json.dumps([one["reason"] for one in Store().activity()["decisions"]])
    assert "anzibar" not in Path("memory/users/.local/shared/team.usage").read_text()


def test_a_purge_reaches_words_that_only_a_reason_has(space):
    space.review_reject(space.remember("A name.").id, reason="it is Zanzibar")
    memctl("purge", "--text", "Zanzibar", "--space", "team", "--yes")
    assert decisions() == [("person", "reject", None)]


def test_only_a_persons_rejection_is_kept_for_distilling(space):
    def kept():
        return len(rejections.rejected(notes_scope(space._caller)))

    reject = {"action": "reject", "id": space.remember("Lunch is at noon.").id}
    space.review_run(reviewer=answering(decisions=[reject]))
    assert kept() == 0
    space.review_reject(space.remember("Deploys go out on Tuesdays.").id)
    assert kept() == 1
    space.remember("CI uses Node 18.")
    on_terminal("review", "--space", "team", typed="r\n")
    assert kept() == 2
    assert decisions()[0][0] == "person"
