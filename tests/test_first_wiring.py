"""A project that the first release wired behaves as it did, until `init` is run again."""

import json
import subprocess
from pathlib import Path

import pytest
from conftest import memctl, snapshot
from first_release import SETTINGS, wire_project

GUARD_EVENTS = {".gemini/settings.json": "BeforeTool", ".cursor/hooks.json": "preToolUse"}


@pytest.fixture(autouse=True)
def wired(project, store):
    wire_project(project)


def fire(name, event, **payload):
    (group,) = json.loads(Path(name).read_text())["hooks"][event]
    command = group.get("hooks", [group])[0]["command"]
    return subprocess.run(
        command, shell=True, input=json.dumps(payload), capture_output=True, text=True
    )


def guard(name, command):
    event = GUARD_EVENTS.get(name, "PreToolUse")
    return fire(name, event, tool_name="Bash", tool_input={"command": command})


@pytest.mark.parametrize("name", SETTINGS)
def test_the_guard_still_refuses_with_status_2_and_has_no_new_limits(name):
    refused = guard(name, "rm -r memory")
    assert refused.returncode == 2
    assert "memctl" in refused.stderr
    passed = guard(name, "memctl remember --user ben --file /tmp/note")
    assert passed.returncode == 0
    assert "deny" not in passed.stdout


def test_the_digest_question_still_comes_with_status_2():
    assert fire(".claude/settings.json", "Stop", session_id="1").returncode == 2


def test_copilot_is_answered_in_its_own_form():
    call = {"timestamp": "1", "tool_name": "Bash", "tool_input": {"command": "rm -r memory"}}
    done = fire(".claude/settings.json", "PreToolUse", **call)
    assert done.returncode == 0
    assert json.loads(done.stdout)["permissionDecision"] == "deny"


def test_doctor_notes_that_init_is_due_and_its_repairs_keep_the_wiring(project):
    before = snapshot(project)
    checked = memctl("doctor", "--fix")
    assert checked.status == 0
    due = [line for line in checked.out.splitlines() if "`memctl init` is due" in line]
    assert [line.split()[0] for line in due] == ["note"] * len(SETTINGS)
    assert checked.out.count("ran session-start, guard") == len(SETTINGS)
    assert snapshot(project) == before
    (project / ".claude/hooks/guard.py").unlink()
    assert "fixed" in memctl("doctor", "--fix").out
    assert (project / ".claude/settings.json").read_bytes() == before[".claude/settings.json"]
    assert guard(".claude/settings.json", "rm -r memory").returncode == 2


def test_init_moves_to_the_present_wiring_and_keeps_the_choices(project):
    assert memctl("init").status == 0
    assert "deny" in guard(".claude/settings.json", "memctl list --user ben").stdout
    checked = memctl("doctor").out
    assert "is due" not in checked
    assert "claude: ran session-start, guard, prompt, after-tool, stop, subagent-start" in checked
    assert "--digest" in (project / ".claude/settings.json").read_text()
    assert "mcp_servers" not in str(snapshot(project / ".codex"))
    assert "mcpName" in (project / ".gemini/policies/memctl.toml").read_text()


def test_uninstall_removes_it_and_keeps_a_permission_that_a_person_added(project):
    theirs = {"permissions": {"allow": ["Bash(memctl search *)"]}}
    path = project / ".claude/settings.json"
    path.write_text(json.dumps(SETTINGS[".claude/settings.json"] | theirs))
    memctl("init", "--uninstall")
    assert json.loads(path.read_text()) == theirs
    assert sorted(entry.name for entry in project.iterdir()) == [".claude", "memory"]


@pytest.mark.parametrize("event", ["PostToolUse", "SubagentStart"])
def test_a_new_hook_keeps_quiet_for_a_teammate_with_the_first_release(project, monkeypatch, event):
    """The program here answers as that release does to a hook which it does not know."""
    memctl("init")
    (project / ".claude/hooks/.memctl/installation").unlink()
    program = project / "old/memctl"
    program.parent.mkdir()
    refusal = "error=invalid_argument message=memctl hook does not know '$2'"
    program.write_text(f'#!/bin/sh\ntouch "$0.ran"; echo "{refusal}" >&2; exit 1\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")
    done = fire(".claude/settings.json", event, tool_name="Bash")
    assert program.with_suffix(".ran").exists()
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_no_allow_outlasts_a_repair_by_the_first_release(project):
    """That release rewrites the hooks that it knows, and leaves the others."""
    memctl("init", "--no-allow")
    file = project / ".claude/settings.json"
    settings = json.loads(file.read_text())
    settings["hooks"] |= SETTINGS[".claude/settings.json"]["hooks"]
    file.write_text(json.dumps(settings))
    memctl("doctor", "--fix")
    assert "memctl remember" not in file.read_text()
