"""The `learn` command, and the ways in which notes are erased for good."""

import shutil
from datetime import timedelta

import pytest
from conftest import git, holders, memctl, snapshot
from talking import Talk, noted, notes_folder

from memctl import NotFound, Store
from memctl.model import times

SECRET_PLAN = "the zanzibar acquisition"


@pytest.fixture
def talk(project):
    memctl("init", "--harness", "claude")
    return Talk(project)


def meet_the_transcript_again(talk):
    """Offer the same rows in each way in which they can come back."""
    talk.path.write_text('{"type": "summary"}\n' + talk.path.read_text())
    talk.stop()
    fork = Talk(talk.project, "fork")
    fork.path.write_text(talk.path.read_text().replace(f'"{talk.id}"', '"fork"'))
    fork.stop()
    assert memctl("learn").status == 0


def test_learn_takes_in_earlier_conversations_once(talk, tmp_path):
    talk.user("An earlier rule.", days_ago=3)
    Talk(tmp_path / "another").user("Of another project.")
    assert memctl("learn").out.startswith("noted id=one tool=claude entries=1 day=")
    assert memctl("learn").out == "transcripts=1 new=0\n"
    assert noted() == ["- User: An earlier rule."]
    assert Store().learn_list()[0].updated[:10] == times.iso(times.now() - timedelta(3))[:10]


def test_learn_takes_in_the_conversations_of_a_worktree(talk, tmp_path):
    git("init")
    git("commit", "--allow-empty", "-m", "a")
    git("worktree", "add", "-b", "side", tmp_path / "side")
    Talk(tmp_path / "side").user("Said on the side.")
    memctl("learn")
    assert noted() == ["- User: Said on the side."]


def test_a_dry_run_writes_nothing(talk, tmp_path):
    talk.user("An earlier rule.")
    before = snapshot(tmp_path)
    assert memctl("learn", "--dry-run").out.startswith("would-note id=one tool=claude entries=1")
    assert snapshot(tmp_path) == before


def test_the_list_shows_each_conversation_newest_first(talk, project):
    talk.user("Older words.", days_ago=1)
    talk.stop()
    Talk(project, "two").turn("Newer words.")
    listed = memctl("learn", "--list", "--json").json
    assert [(one["id"], one["summary"]) for one in listed] == [
        ("two", "Newer words."),
        ("one", "Older words."),
    ]
    assert "- id=two tool=claude " in memctl("learn", "--list").out


def test_the_controls_each_stand_alone(talk):
    memctl("learn", "--pause", "--list").refused("invalid_argument")


def test_an_unknown_id_is_refused(talk):
    assert "learn --list" in memctl("learn", "--forget", "nope").refused("not_found")


def test_what_is_forgotten_never_comes_back(talk, tmp_path):
    talk.turn(f"Plan {SECRET_PLAN}.")
    assert memctl("learn", "--list").status == 0  # this builds the index
    assert memctl("learn", "--forget", "one").out == "forgot id=one turns=1\n"
    talk.turn("More of zanzibar.")
    assert holders(tmp_path / "home/.local", "zanzibar") == []
    meet_the_transcript_again(talk)
    assert holders(tmp_path / "home/.local", "zanzibar") == []


def test_forgetting_names_the_records_that_quote_the_conversation(talk):
    talk.turn("Always deploy on Tuesdays.")
    path = Store().remember("Deploy on Tuesdays.", quote="always deploy on Tuesdays").path
    assert f"quoted-in path={path}" in memctl("learn", "--forget", "one", "--dry-run").out
    assert noted()


def test_a_pause_outlasts_a_fresh_clone_in_the_same_place(talk, project):
    memctl("learn", "--pause")
    shutil.rmtree(project / "memory")
    memctl("init")
    talk.turn("Hello there.")
    assert noted() == []


def test_what_was_said_before_a_pause_is_kept(talk):
    talk.prompt("Broken off.")
    memctl("learn", "--pause")
    talk.stop()
    assert noted() == ["- User: Broken off."]


def test_a_passage_that_was_purged_on_another_machine_is_not_taken_in(talk, tmp_path):
    Store().put("plan", f"About {SECRET_PLAN}.", if_version="new")
    memctl("purge", "--text", SECRET_PLAN, "--yes", env={"XDG_STATE_HOME": str(tmp_path / "far")})
    talk.turn(f"Plan {SECRET_PLAN}.")
    assert noted()[0] == "- User: Plan [purged]."


def test_a_purge_in_the_personal_store_reaches_the_projects_notes(talk):
    memctl("init", "--personal")
    talk.turn(f"Plan {SECRET_PLAN}.")
    memctl("purge", "--personal", "--text", SECRET_PLAN, "--yes")
    assert noted()[0] == "- User: Plan [purged]."


def test_a_purge_erases_a_passage_that_a_note_has_cut_short(talk):
    talk.turn("Go on.", "word " * 56 + SECRET_PLAN)
    assert noted()[-1].endswith(" the zanzibar ...")
    Store().purge(text=SECRET_PLAN)
    assert noted()[-1].endswith(" word [purged] ...")


def test_what_is_said_during_a_pause_never_comes_in(talk, project, tmp_path):
    talk.turn("Before.")
    memctl("learn", "--pause")
    talk.turn(f"Plan {SECRET_PLAN}.", "Zanzibar it is.")
    Talk(project, "unhooked").user("Also zanzibar.")
    memctl("learn").refused("invalid_argument")
    assert "paused" in memctl("doctor").out
    memctl("learn", "--resume")
    talk.turn("After.", "Fine.")
    meet_the_transcript_again(talk)
    assert noted() == ["- User: Before.", "- Agent: Done.", "- User: After.", "- Agent: Fine."]
    assert holders(tmp_path / "home/.local", "anzibar") == []


def test_a_pause_is_one_users_own(talk, project):
    before = snapshot(project / ".claude")
    memctl("learn", "--pause", "--user", "ben")
    talk.turn("Words of ana.")
    assert noted()
    assert snapshot(project / ".claude") == before


def test_a_purged_passage_is_erased_and_stays_out(talk, project, tmp_path):
    talk.turn(f"{'Long words ' * 10}then {SECRET_PLAN}, and keep the rest.")
    talk.runs(f"mail '{SECRET_PLAN}'", error="error: no")
    talk.stop()
    Talk(project, "unhooked").user(f"Again {SECRET_PLAN.upper()}.")
    memctl("learn", "--list")
    out = memctl("purge", "--text", SECRET_PLAN, "--yes").out
    assert "purged-text-notes path=conversations/" in out
    meet_the_transcript_again(talk)
    assert holders(tmp_path / "home/.local", "zanzi") == []
    assert "- User: Again [purged]." in noted()
    assert any(line.endswith("then [purged], and keep the rest.") for line in noted())


def test_a_purge_reaches_words_of_the_turn_that_is_under_way(talk):
    talk.prompt(f"Plan {SECRET_PLAN}.")
    assert Store().purge(text=SECRET_PLAN).conversations
    talk.stop()
    assert noted() == ["- User: Plan [purged]."]


def test_a_purge_of_text_that_is_nowhere_is_still_refused(talk):
    talk.turn("Hello there.")
    with pytest.raises(NotFound):
        Store().purge(text=SECRET_PLAN)


def test_a_purge_of_a_record_names_the_notes_that_have_its_words(talk):
    talk.turn(f"Remember {SECRET_PLAN}")
    Store().put("plan", SECRET_PLAN, if_version="new")
    out = memctl("purge", "plan", "--yes").out
    assert "copy-elsewhere scope=conversations path=conversations/" in out


@pytest.mark.parametrize("by_path", [True, False])
def test_a_purge_can_erase_whole_notes(talk, by_path):
    talk.turn("Hello there.")
    (path,) = Store().learn_list()[0].paths
    target = path if by_path else "--all"
    assert path in memctl("purge", target, "--dry-run").out
    assert noted()
    assert path in memctl("purge", target, "--yes").out
    meet_the_transcript_again(talk)
    assert noted() == []


def test_notes_are_erased_after_90_days_and_stay_so(talk, project, at, tmp_path):
    today = times.now()
    talk.turn(f"Plan {SECRET_PLAN}.")
    at(times.iso(today + timedelta(89)))
    assert len(Store().learn_list()) == 1
    at(times.iso(today + timedelta(91)))
    Talk(project, "two").start()
    assert holders(tmp_path / "home/.local", "zanzibar") == []
    meet_the_transcript_again(talk)
    assert noted() == []


def test_the_notes_of_a_removed_project_are_erased_too(talk, project, at, tmp_path, monkeypatch):
    talk.turn("Hello there.")
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    shutil.rmtree(project)
    memctl("init", "--harness", "claude")
    at(times.iso(times.now() + timedelta(91)))
    Talk(tmp_path / "other", "two").start()
    assert list(notes_folder().rglob("*.md")) == []


def test_all_notes_can_be_forgotten_while_the_records_stay(talk, project, store):
    store.append("kept", "A record.")
    talk.turn(f"Plan {SECRET_PLAN}.")
    other = Talk(project, "two")
    other.turn("Rename the module.")
    other.user(f"Now cost {SECRET_PLAN}.")
    assert memctl("learn", "--forget", "all", "--dry-run").out.endswith("conversations=2\n")
    assert len(store.learn_list()) == 2
    assert sorted(memctl("learn", "--forget", "all", "--json").json["ids"]) == ["one", "two"]
    other.stop()
    assert store.learn_list() == []
    assert holders(notes_folder(), "zanzibar") == []
    assert store.read("kept").body == "A record."


def test_forgetting_all_covers_a_conversation_that_has_no_notes_yet(talk, store):
    talk.prompt(f"Plan {SECRET_PLAN}.")
    talk.user(f"Plan {SECRET_PLAN}.")
    store.learn_forget_all()
    talk.stop()
    assert store.learn_list() == []


def test_uninstalling_says_how_to_erase_the_notes(talk):
    assert "learn --forget all" in memctl("init", "--uninstall").out


def test_a_quotation_during_a_pause_names_the_pause(talk):
    memctl("learn", "--pause")
    talk.turn("We use pnpm here.")
    held = memctl("remember", "Use pnpm.", "--quote", "we use pnpm here")
    assert "paused" in held.out + held.err
