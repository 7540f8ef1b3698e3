"""The lab: it passes, each check of the loop can fail, and it leaves nothing behind."""

import json
import os
import subprocess
import sys

import lab
import pytest
from conftest import REPOSITORY, snapshot
from lab_report import Report
from lab_workspace import Workspace

LAB = [sys.executable, REPOSITORY / "scripts/lab.py"]
# The checks of the loop that fail when the hook of an event is turned off.
NEEDS_THE_HOOK = {
    "SessionStart": {
        "the agent starts with no memory",
        "the briefing says where Monday left off",
        "the briefing no longer has them",
        "the briefing has the record",
        "the briefing has no record; Thursday's notes stay",
    },
    "UserPromptSubmit": {
        "the agent is invited to save that",
        "the hooks have taken notes",
        "the file brings the correction",
        "the record is stored",
    },
    "PostToolUse": {"the file brings the correction", "the file brings the record"},
    "Stop": {"the briefing says where Monday left off"},
}


def failed_checks(scenario):
    report = Report()
    lab.play(scenario, report, bob=None)
    return {check["name"] for check in report.checks if not check["passed"]}


@pytest.fixture
def change_hooks(monkeypatch):
    """A function that takes a change, which is then made to the hooks that the lab installs."""
    install = Workspace.install

    def arrange(change):
        def install_and_change(workspace):
            done = install(workspace)
            settings = json.loads(workspace.settings.read_text())
            change(settings["hooks"])
            workspace.settings.write_text(json.dumps(settings))
            return done

        monkeypatch.setattr(Workspace, "install", install_and_change)

    return arrange


@pytest.fixture
def change_commands(monkeypatch):
    """A function that takes texts to replace in each command that the lab runs."""
    shell = Workspace.shell

    def arrange(replacements):
        def changed_shell(workspace, command, stdin=""):
            for old, new in replacements.items():
                command = command.replace(old, new)
            return shell(workspace, command, stdin)

        monkeypatch.setattr(Workspace, "shell", changed_shell)

    return arrange


def test_the_lab_passes_and_leaves_only_its_report(project, tmp_path, monkeypatch):
    for name in ("XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "TMPDIR"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(name, str(tmp_path / name))
    before = snapshot(tmp_path)
    done = subprocess.run([*LAB, "--results", project], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "| User: No, always round invoice totals down." in done.stdout
    (report,) = project.glob("validated-*.json")
    assert list(json.loads(report.read_text())) == ["date", "mode", "memctl", "passed", "checks"]
    assert str(tmp_path) not in report.read_text()
    report.unlink()
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("event", NEEDS_THE_HOOK)
def test_the_loop_fails_with_a_hook_turned_off(change_hooks, event):
    change_hooks(lambda hooks: hooks.pop(event))
    assert failed_checks("loop") >= NEEDS_THE_HOOK[event]


def test_the_direct_writes_are_not_refused_with_the_guard_turned_off(change_hooks):
    change_hooks(lambda hooks: hooks.pop("PreToolUse"))
    assert failed_checks("records") == {
        "a direct write by a file tool",
        "a direct write by the shell",
        "the refusals changed nothing",
    }


def test_the_loop_fails_with_a_hook_that_speaks_on_every_file(change_hooks):
    change_hooks(lambda hooks: hooks["PostToolUse"][0]["hooks"][0].update(command="echo Hello"))
    assert "an unrelated file brings nothing" in failed_checks("loop")


def test_the_loop_fails_if_nothing_is_undone(change_commands):
    change_commands({"--forget ": "--forget no-such-", "--run ": "--run no-such-"})
    assert failed_checks("loop") == {
        "the notes are erased",
        "the briefing no longer has them",
        "the file no longer brings the correction",
        "the record is removed",
        "the briefing has no record; Thursday's notes stay",
        "the file no longer brings the record",
    }


def test_the_loop_fails_if_the_commands_do_something_else(change_commands):
    change_commands(
        {
            "init --harness bob": "init --harness bob; exit 1",
            "memctl list": "memctl remember Saved. && memctl list",
            "memctl remember 'Never": "memctl remember --run other 'Never",
        }
    )
    assert failed_checks("loop") >= {
        "init sets up the project",
        "no record was saved",
        "its history names the conversation",
    }


def test_the_lab_drives_a_bob_program_judges_the_result_and_hides_the_key(project, tmp_path):
    """This stand-in only records its call, so the lab must report failure."""
    (stand_in := tmp_path / "bob").write_text(
        f'#!/bin/sh\necho "$BOB_API_KEY $* $(cat)" | tee -a {tmp_path}/calls'
    )
    stand_in.chmod(0o755)
    env = os.environ | {
        "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
        "BOB_API_KEY": "k3y-k3y",
    }
    command = [*LAB, "--bob", "--scenario", "records", "--results", project]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    report = next(project.glob("validated-*.json")).read_text()
    assert done.returncode == 1
    assert json.loads(report)["mode"] == "bob"
    assert "k3y" not in done.stdout + done.stderr + report
    calls = (tmp_path / "calls").read_text().splitlines()
    assert len(calls) == 3
    assert calls[0].startswith("k3y-k3y run --workspace /")
    assert "--max-cost 0.30 --max-turns 12" in calls[0]
    assert calls[0].endswith("Europe/Berlin.")
