"""`init --team`, and what a teammate gets from a clone."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from conftest import configure, git, memctl, snapshot
from teams import SPACE, Person
from terminal import on_terminal

from memctl import Store


def start_hook(person):
    """Run the committed start hook as Claude Code does."""
    settings = json.loads((person.folder / ".claude/settings.json").read_text())
    command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    env = os.environ | person.env | {"CLAUDE_PROJECT_DIR": str(person.folder)}
    payload = json.dumps({"session_id": "one", "cwd": str(person.folder)})
    return subprocess.run(
        command,
        shell=True,
        input=payload,
        cwd=person.folder,
        env=env,
        capture_output=True,
        text=True,
    ).stdout


def test_a_teammate_needs_only_a_clone(tmp_path, host):
    ana = Person(tmp_path, "ana")
    said = ana.run("init", "--team", "crew", "--harness", "claude").out
    assert ana.crew("remember", "Deploys wait for Tuesday.").err == ""
    ana.run("remember", "Ana likes tea.")
    ana.git(*said.split("Commit it: `git ")[1].split("`")[0].split())
    ana.git("commit", "-m", "Share memory")
    assert ana.git("status", "--porcelain") == ""
    assert "likes tea" not in ana.git("log", "-p")
    ana.push()

    ben = Person(tmp_path, "ben")
    briefing = start_hook(ben)
    assert "Deploys wait for Tuesday." in briefing
    assert "Add --space crew for a fact that the whole team should know." in briefing
    assert "hook merge" in ben.git("config", "merge.memctl.driver")
    assert ben.run("remember", "Ben likes coffee.", "--json").json["scope"] == "users/ben"
    assert ben.run("doctor").status == 0
    assert ben.git("status", "--porcelain") == ""
    assert "stored" in ben.crew("remember", "Staging is slow.", "--agent", "bob").out


def test_a_second_init_changes_nothing(ana, ben):
    for person in (ana, ben):
        assert f"unchanged path={SPACE}" in person.run("init", "--team", "crew").out
        assert person.git("status", "--porcelain") == ""


def test_the_first_users_name_is_not_inherited(tmp_path, host):
    ana = Person(tmp_path, "ana")
    ana.run("init")
    (ana.folder / "memory/config.yaml").write_text("format: 1\nuser: anastasia\n")
    ana.run("remember", "Ana likes tea.")
    ana.run("init", "--team", "crew")
    ana.push()
    assert "Ana likes tea." in ana.run("list").out
    assert Person(tmp_path, "ben").run("doctor", "--json").json["user"] == "ben"


def test_doctor_moves_a_name_that_is_put_in_a_teams_config_later(ana):
    config = ana.folder / "memory/config.yaml"
    config.write_text(config.read_text() + "user: anastasia\n")
    assert "every teammate" in ana.run("doctor").out
    ana.run("doctor", "--fix")
    assert ana.git("status", "--porcelain") == ""
    assert ana.run("doctor", "--json").json["user"] == "anastasia"


def test_personal_records_that_were_committed_are_taken_out(store):
    git("init")
    Path("memory/.gitignore").write_text("/_index/\n.local/\n")
    store.remember("Ana likes tea.")
    git("add", "-A")
    assert "git rm -r --cached memory/users" in memctl("init", "--team", "crew").out
    git("rm", "-r", "--cached", "memory/users")
    git("add", "-A")
    assert "users" not in git("ls-files")


def test_init_names_the_rule_that_ignores_the_space():
    git("init")
    Path(".gitignore").write_text("memory/\n")
    assert "Git ignores the space, by .gitignore:1:memory/" in memctl("init", "--team", "crew").out


@pytest.mark.parametrize(
    "flags",
    [["../x"], [""], ["crew", "--personal"], ["crew", "--uninstall"], ["crew", "--dry-run"]],
)
def test_a_refusal_or_a_dry_run_makes_nothing(project, flags):
    done = memctl("init", "--team", *flags)
    assert (done.status == 0) == ("--dry-run" in flags)
    assert snapshot(project) == {}


def test_a_space_with_grants_is_not_opened(store):
    store.space_create("crew")
    memctl("init", "--team", "crew", "--harness", "claude").refused("invalid_argument")
    assert not Path(".claude").exists()


@pytest.mark.contract
def test_everyone_writes_and_recalls_the_space(store):
    store.for_adapters.set_up_team("crew", dry_run=False)
    Store(store.root, user="ben", space="crew").remember("Deploys wait for Tuesday.")
    assert "Deploys wait" in Store(store.root, user="cy").context()
    memctl("space", "create", "crew").refused("invalid_argument")


def test_a_policy_for_teams_allows_the_space(store):
    memctl("init", "--team", "crew")
    rule = "{rule: Share it., match: {kind: decision}, class: persist, scope: team}"
    configure(store, f"format: 1\npolicy:\n  - {rule}\n")
    assert memctl("remember", "We squash.", "--kind", "decision", "--space", "crew").status == 0


def test_a_review_shows_one_short_file_for_a_fact(ana):
    ana.crew("remember", "Deploys wait for Tuesday.")
    ana.commit()
    changed = ana.git("show", "--name-only", "--no-renames", "--format=").split()
    for attribute in ("linguist-generated", "gitlab-generated"):
        marks = ana.git("check-attr", attribute, *changed).splitlines()
        (shown,) = [mark.split(":")[0] for mark in marks if not mark.endswith(": set")]
        assert shown.startswith(f"{SPACE}/topics/deploys-wait-for-tuesday-")
    assert len((ana.folder / shown).read_text().splitlines()) == 7
    history = next(name for name in changed if ".history" in name)
    assert ana.git("check-attr", "merge", history).endswith("union\n")


def test_space_create_says_who_recalls_it(store):
    said = memctl("space", "create", "crew").out
    assert said.startswith("- space=crew access=write records=0 drafts=0 grants=ana:write\n")
    assert "Nobody recalls it yet" in said
    assert "`memctl space set crew --everyone`" in said
    assert "Every user recalls it" in memctl("space", "create", "all", "--everyone").out


@pytest.mark.parametrize(
    ("typed", "written"), [("y\n", ["backend"]), ("n\ny\n", ["bakend"]), ("n\nn\n", [])]
)
def test_a_terminal_asks_before_a_slip_makes_a_space(store, typed, written):
    store.space_create("backend")
    _, seen = on_terminal("remember", "We squash.", "--space", "bakend", typed=typed)
    assert "There is no space bakend. Do you mean backend?" in seen
    assert [space.name for space in store.spaces() if space.records] == written


def test_a_terminal_does_not_offer_to_create_a_space_for_a_read(store):
    status, seen = on_terminal("list", "--space", "crew")
    assert status == 2
    assert "there is no space crew" in seen


def test_a_pipe_is_only_warned_of_a_slip(store):
    store.space_create("backend")
    done = memctl("remember", "We squash.", "--space", "bakend")
    assert done.status == 0
    assert "did you mean backend?" in done.err


def test_a_terminal_does_not_ask_before_a_sync_brings_a_space(store, tmp_path):
    git("init", "--bare", tmp_path / "host.git")
    founder = Store(tmp_path / "founder", user="ben", space="ops")
    founder.append("resets", "Staging is reset every night.")
    founder.sync(remote=str(tmp_path / "host.git"))
    store.append("own", "A record.")
    status, seen = on_terminal("sync", "--space", "ops", "--remote", str(tmp_path / "host.git"))
    assert status == 0
    assert "[y/N]" not in seen
    assert Store(store.root, space="ops").read("resets").body == "Staging is reset every night."


@pytest.mark.parametrize(("team_day", "is_told"), [("01", False), ("03", True)])
def test_a_rewind_by_steps_points_to_a_later_change_in_a_space(at, team_day, is_told):
    memctl("init")
    at("2026-02-01T10:00:00Z")
    memctl("space", "create", "eng")
    at(f"2026-03-{team_day}T10:00:00Z")
    memctl("remember", "We squash.", "--space", "eng")
    at("2026-03-02T10:00:00Z")
    memctl("remember", "Mine only.")
    said = memctl("rewind", "--steps", "1", "--dry-run").err
    assert ("memctl rewind --steps 1 --space eng" in said) == is_told


def test_a_purge_says_how_to_erase_the_copy_in_a_space():
    memctl("init", "--team", "eng")
    memctl("remember", "Zebracorp is a customer.", "--space", "eng")
    memctl("remember", "Call Zebracorp.")
    assert "purge there with --space eng" in memctl("purge", "--text", "Zebracorp", "--yes").err
