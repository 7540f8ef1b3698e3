"""`sync --all`, `--dry-run` and `--auto`, and what `doctor` and the browser view say of syncs."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import git, memctl, snapshot
from terminal import on_terminal
from test_harnesses import fire

from memctl import Store
from memctl.curation import user_config
from memctl.model.hints import Command
from memctl.render.command_line import CommandLineWording


def put(store, path):
    store.put(path, "A fact.", if_version="new")


def branches(remote):
    return git("for-each-ref", cwd=remote)


@pytest.fixture
def three(store, remote):
    """The user's scope, a space and the personal store, each with a remote and a new record."""
    memctl("init", "--personal")
    store.space_create("team", everyone=True)
    store.space_create("local")
    stores = [store, Store(store.root, space="team"), Store(personal=True)]
    for number, one in enumerate(stores):
        git("init", "--bare", f"{remote}{number}")
        one.sync(remote=f"{remote}{number}")
        put(one, f"r{number}")
    return stores


def sent(answer):
    return {one["scope"]: one.get("sent") for one in answer["scopes"]}


@pytest.mark.contract
def test_all_covers_each_scope_that_has_a_remote(store, three):
    answer = memctl("sync", "--all", "--json").json
    assert sent(answer) == {"users/ana": 1, "shared/team": 1, "personal/users/ana": 1}


def test_all_covers_the_same_scopes_from_a_space(three):
    scopes = [one.scope for one in three[1].sync_all()]
    assert scopes == ["users/ana", "shared/team", "personal/users/ana"]


def test_one_failure_does_not_stop_the_others(three, remote):
    shutil.rmtree(f"{remote}1")
    done = memctl("sync", "--all")
    assert done.status == 1
    assert f"failed scope=shared/team remote={remote}1 error=connection_failed\n" in done.out
    assert "sent scope=personal/users/ana path=r2.md\n" in done.out
    assert done.err.startswith("error=connection_failed message=shared/team: ")


def test_a_failure_is_in_the_json_beside_the_results(three, remote):
    shutil.rmtree(f"{remote}0")
    answer = json.loads(memctl("sync", "--all", "--json").out)
    assert answer["ok"] is False
    assert [one.get("error") for one in answer["scopes"]] == ["connection_failed", None, None]


def test_a_warning_of_all_names_the_scope_and_leads_to_it(three):
    Path(three[0].root, "shared/team/key.md").write_text("AKIA" + "QWERTYUIOPASDFGH")
    warning = memctl("sync", "--all").err
    assert warning.startswith("warning: shared/team: ")
    assert "`memctl sync --space team`" in warning


def test_a_dry_run_of_all_changes_nothing(three, remote):
    def everything():
        folders = [f"{three[0].root}/users", f"{three[0].root}/shared", f"{three[2].root}/users"]
        pushed = [branches(f"{remote}{number}") for number in range(3)]
        return [*map(snapshot, folders), pushed, three[0].sync_status()]

    before = everything()
    assert "would-send scope=shared/team path=r1.md\n" in memctl("sync", "--all", "--dry-run").out
    assert everything() == before


def test_a_dry_run_lists_both_directions_and_remembers_no_remote(store, clone, remote):
    other = clone("other")
    put(other, "theirs")
    other.sync()
    put(store, "ours")
    *changes, last = memctl("sync", "--remote", remote, "--dry-run").out.splitlines()
    assert sorted(changes) == ["would-receive path=theirs.md", "would-send path=ours.md"]
    assert last.startswith("would-sync ")
    assert store.sync_status() == []


@pytest.mark.parametrize("flags", ["--all", "--all --remote x", "--auto --dry-run"])
def test_what_makes_no_sense_is_refused(store, flags):
    memctl("sync", *flags.split()).refused("invalid_argument")


# The switch


def test_the_switch_is_one_line_of_the_users_config(store):
    config = Path(user_config.path())
    config.write_text("# Mine.\nauto_sweep: false  # on purpose\n")
    before = snapshot(store.root)
    memctl("sync", "--auto")
    assert config.read_text() == "# Mine.\nauto_sweep: false  # on purpose\nauto_sync: true\n"
    assert snapshot(store.root) == before
    assert memctl("sync", "--no-auto").out == "auto-sync state=off\n"
    assert config.read_text() == "# Mine.\nauto_sweep: false  # on purpose\n"


def test_the_switch_writes_through_a_link(store, tmp_path):
    config = Path(user_config.path())
    config.rename(tmp_path / "dotfile")
    config.symlink_to(tmp_path / "dotfile")
    store.sync_auto()
    assert "auto_sync: true" in (tmp_path / "dotfile").read_text()


def test_a_config_with_a_mistake_is_left_alone(store):
    Path(user_config.path()).write_text("reviewer: [\n")
    memctl("sync", "--auto").refused("invalid_config")
    assert Path(user_config.path()).read_text() == "reviewer: [\n"


def test_it_says_what_is_missing(store):
    no_remote, no_hooks = memctl("sync", "--auto", "--json").json["missing"]
    assert "memctl sync --remote URL" in no_remote
    assert "memctl init --harness NAME" in no_hooks


def test_it_says_that_hooks_of_the_first_wiring_do_not_sync(project, remote):
    memctl("init", "--harness", "claude")
    settings = project / ".claude/settings.json"
    settings.write_text(settings.read_text().replace(" --wiring 2", ""))
    assert "are from an earlier memctl" in memctl("sync", "--auto", "--remote", remote).err


def test_with_a_remote_it_syncs_first_and_says_what_it_covers(remote):
    memctl("init", "--harness", "claude")
    put(Store(), "a")
    answer = memctl("sync", "--remote", remote, "--auto", "--json").json
    assert answer["sent"] == 1
    assert answer["covers"] == [{"scope": "users/ana", "remote": remote}]
    assert answer["missing"] == []


@pytest.mark.parametrize(
    ("flag", "is_refused"), [("auto", True), ("no-auto", True), ("all", False)]
)
def test_an_agent_may_not_switch_it(project, flag, is_refused):
    memctl("init", "--harness", "claude")
    payload = {"tool_name": "Bash", "tool_input": {"command": f"memctl sync --{flag}"}}
    reply = fire(project, "claude", "PreToolUse", payload).stdout
    assert ("is for a person to run" in reply) == is_refused


# Status


def sync_findings():
    checks = memctl("doctor", "--json").json["checks"]
    return [f"{one['level']} {one['message']}" for one in checks if one["topic"] == "sync"]


def test_doctor_says_nothing_of_sync_without_a_remote(store):
    assert sync_findings() == []


@pytest.mark.contract
def test_doctor_shows_what_is_unsent_the_last_sync_and_the_last_failure(store, remote, at):
    at("2026-03-01T09:30:00Z")
    store.sync(remote=remote)
    put(store, "a")
    at("2026-03-02T10:00:00Z")
    shutil.rmtree(remote)
    memctl("sync")
    assert sync_findings() == [
        "ok automatic sync is off; `memctl sync --auto` turns it on",
        f"note users/ana with {remote}: last synced 2026-03-01 09:30 UTC; "
        "1 unsent change (a.md); run `memctl sync`",
        "note users/ana: the attempt of 2026-03-02 10:00 UTC failed: the remote cannot be reached; "
        "`memctl sync` shows the details",
    ]


def test_a_mistyped_remote_is_no_failure_of_the_usual_one(store, remote):
    store.sync(remote=remote)
    put(store, "a")
    store.sync()
    memctl("sync", "--remote", f"{remote}x").refused("connection_failed", 1)
    assert store.sync_status()[0].failure is None


def test_home_shows_each_scope_that_has_a_remote(three, remote, ui):
    shutil.rmtree(f"{remote}1")
    three[0].sync_all()
    three[0].sync_auto()
    card = ui.go().page.get_by_role("region", name="Sync")
    own, team, personal, _ = card.locator("li").all_inner_texts()
    assert "automatic" in card.locator(".card-top").inner_text()
    assert "This project nothing unsent" in own
    assert "Last synced just now" in own
    assert "team failed 1 unsent" in team
    assert "the remote cannot be reached" in team
    assert "All projects" in personal


def test_a_person_at_a_terminal_is_reminded_once_of_what_is_unsent(store, remote):
    store.sync(remote=remote)
    assert "1 unsent change in users/ana" in on_terminal("remember", "We use pnpm.")[1]
    assert "unsent" not in on_terminal("remember", "Deploys are on Tuesdays.")[1]


def test_a_program_gets_no_reminder(store, remote):
    store.sync(remote=remote)
    assert memctl("remember", "We use pnpm.").err == ""


def test_log_shows_a_delete_beside_another_machines_move_of_the_record(clone):
    one = clone("one")
    version = one.put("a", "A fact.", if_version="new").version
    one.sync()
    other = clone("other")
    one.delete("a", if_version=version)
    other.move("a", "b", if_version=version)
    for store in (one, other, one):
        store.sync()
    assert {"delete", "move"} <= {entry.op for entry in one.log()}


@pytest.mark.parametrize("flag", ["all", "auto"])
def test_advice_about_every_scope_names_no_space(flag):
    wording = CommandLineWording(user="ben", space="ops")
    assert wording.command(Command("sync", **{flag: True})) == f"`memctl sync --{flag} --user ben`"


@pytest.mark.parametrize("words", ["sync --remote", "init --team", "sweep --all-users"])
def test_the_guard_names_the_command_with_its_flag(store, project, words):
    store.append("a", "A.")
    command = {"command": f"memctl {words} x"}
    payload = {"tool_name": "Bash", "tool_input": command, "cwd": str(project)}
    result = memctl("hook", "guard", stdin=payload)
    assert f"`memctl {words}` is for a person" in result.out + result.err
