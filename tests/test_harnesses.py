"""Each agent tool's files, and its hooks run as it would run them."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from conftest import git, memctl, snapshot

from memctl import Store, hooks
from memctl.hooks import failures
from memctl.hooks.call import Call

# Written out from each tool's contract, not taken from memctl's table.
CONTRACTS = {
    "bob": (".bob/settings.json", "SessionStart", "PreToolUse", "write_file", ".bob/skills"),
    "claude": (".claude/settings.json", "SessionStart", "PreToolUse", "Write", ".claude/skills"),
    "codex": (".codex/hooks.json", "SessionStart", "PreToolUse", "apply_patch", ".agents/skills"),
    "gemini": (
        ".gemini/settings.json",
        "SessionStart",
        "BeforeTool",
        "write_file",
        ".agents/skills",
    ),
    "cursor": (".cursor/hooks.json", "sessionStart", "preToolUse", "Write", ".agents/skills"),
    "copilot": (
        ".github/hooks/memctl.json",
        "sessionStart",
        "preToolUse",
        "create",
        ".agents/skills",
    ),
}
ALL = [word for name in CONTRACTS for word in ("--harness", name)]


def fire(project, name, event, payload, cwd=None, env=None):
    (group,) = json.loads((project / CONTRACTS[name][0]).read_text())["hooks"][event]
    handler = group.get("hooks", [group])[0]
    cwd = cwd or project
    payload |= (
        {"workspace_roots": [str(cwd)], "cursor_version": "3"}
        if name == "cursor"
        else {"cwd": str(cwd)}
    )
    options = {"shell": True, "capture_output": True, "text": True, "cwd": cwd, "env": env}
    return subprocess.run(
        handler.get("bash") or handler["command"], input=json.dumps(payload), **options
    )


def context_in(name, event, done):
    assert done.returncode == 0, done.stderr
    if name == "bob" or not done.stdout:
        return done.stdout
    reply = json.loads(done.stdout)
    reply.pop("systemMessage", None)  # this is for the user
    ((key, answer),) = reply.items()
    if name == "cursor":
        assert key == "additional_context"
        return answer
    if name == "copilot":
        assert key == "additionalContext"
        return answer
    assert key == "hookSpecificOutput"
    assert answer.pop("hookEventName") == event
    return answer.pop("additionalContext") + "".join(answer)


def refusal_in(name, done):
    if name == "bob":
        assert done.returncode == 2
        return done.stderr
    assert done.returncode == 0, done.stderr
    answer = json.loads(done.stdout)
    if name in ("claude", "codex"):
        answer = answer["hookSpecificOutput"]
        assert answer["hookEventName"] == "PreToolUse"
    decision, reason = {
        "gemini": ("decision", "reason"),
        "cursor": ("permission", "agent_message"),
    }.get(name, ("permissionDecision", "permissionDecisionReason"))
    assert answer[decision] == "deny"
    return answer[reason]


def write_call(name, path):
    if name == "copilot":
        return {"toolName": "create", "toolArgs": {"path": path}}
    patch = {"command": f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n"}
    given = {"bob": {"path": path}, "codex": patch}.get(name, {"file_path": path})
    return {"tool_name": CONTRACTS[name][3], "tool_input": given}


@pytest.mark.parametrize("name", CONTRACTS)
def test_hooks_work_from_a_subfolder_a_worktree_and_a_teammates_clone(tmp_path, monkeypatch, name):
    (project := tmp_path / "my project" / "src").mkdir(parents=True)
    monkeypatch.chdir(project := project.parent)
    _, start, guard, _, skills = CONTRACTS[name]
    git("init")
    memctl("init", "--harness", name)
    memctl("remember", "a fact")
    assert (project / skills / "agent-memory/SKILL.md").exists()
    git("add", ".")
    git("commit", "-m", "x")
    git("worktree", "add", tmp_path / "linked")
    (bare := tmp_path / "bin").mkdir()
    (bare / "python3").symlink_to(os.path.realpath(sys.executable))
    no_memctl = os.environ | {"PATH": str(bare)}
    for top, cwd in ((project, project / "src"), (tmp_path / "linked", None)):
        started = fire(top, name, start, {"source": "compact"}, cwd, no_memctl)
        briefing = context_in(name, start, started).partition("Tell the user once: ")[0]
        assert briefing == memctl("context", "--brief").out
    blocked = fire(
        project, name, guard, write_call(name, "../memory/users/ana/x.md"), project / "src"
    )
    assert "memctl put" in refusal_in(name, blocked)
    allowed = fire(project, name, guard, write_call(name, "x.md"))
    assert (allowed.returncode, allowed.stdout) == (
        0,
        '{"permission": "allow"}\n' * (name == "cursor"),
    )
    git("clone", project, clone := tmp_path / "teammate")
    shutil.rmtree(project)
    monkeypatch.chdir(clone)
    assert "\nNo memory records.\n" in context_in(name, start, fire(clone, name, start, {}))
    assert f"ok      {name}: ran session-start, guard" in memctl("doctor").out


def test_each_tool_gets_its_own_units_and_server_file(project):
    memctl("init", *ALL, "--mcp", "--recall", "--no-allow")
    gemini = json.loads((project / ".gemini/settings.json").read_text())
    assert gemini["hooks"]["BeforeTool"][0]["hooks"][0]["timeout"] == 10_000
    assert json.loads((project / ".cursor/hooks.json").read_text())["version"] == 1
    server = {"memctl": {"command": "memctl", "args": ["mcp"]}}
    for name in (".bob/mcp.json", ".mcp.json", ".gemini/settings.json", ".cursor/mcp.json"):
        assert json.loads((project / name).read_text())["mcpServers"] == server
    codex = tomllib.loads((project / ".codex/config.toml").read_text())["mcp_servers"]
    passed = set(codex["memctl"].pop("env_vars"))
    assert passed >= {"MEMCTL_ROOT", "MEMCTL_USER", "MEMCTL_AGENT", "PGPASSWORD"}
    assert codex == {"memctl": server["memctl"] | {"startup_timeout_sec": 30}}


def test_existing_settings_survive_a_dry_run_an_install_and_an_uninstall(project):
    memctl("init")
    theirs = {
        ".codex/config.toml": '# mine\nmodel = "m"  # why\n\n[mcp_servers.other]\ncommand = "x"\n',
        ".mcp.json": '{"mcpServers": {"other": {"command": "x"}}}',
        ".gemini/settings.json": '{"hooks": {"enabled": true}, "ui": {}}',
        ".cursor/hooks.json": '{"version": 1, "hooks": {"preToolUse": [{"command": "./mine"}]}}',
    }
    for name, text in theirs.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    before = snapshot(project)
    assert "would-update path=.mcp.json" in memctl("init", *ALL, "--mcp", "--dry-run").out
    assert snapshot(project) == before
    assert "/hooks" in memctl("init", *ALL, "--mcp", "--recall").out
    installed = snapshot(project)
    assert installed[".codex/config.toml"].startswith(before[".codex/config.toml"])
    assert memctl("init").status == 0
    assert snapshot(project) == installed
    assert memctl("doctor").status == 0
    assert snapshot(project) == installed
    memctl("init", "--uninstall", "--harness", "codex")
    assert (project / ".agents/skills/agent-memory/SKILL.md").exists()
    memctl("init", "--uninstall")
    assert snapshot(project) == before


def test_without_a_name_init_takes_the_tools_in_use_and_skips_a_broken_one(project):
    (project / "CLAUDE.md").write_text("")
    (project / ".gemini").mkdir()
    (project / ".gemini/settings.json").write_text("{ mine\n}")
    assert ".gemini/settings.json" in memctl("init").refused("invalid_config")
    assert sorted(os.listdir(project)) == [".claude", ".gemini", "CLAUDE.md", "memory"]
    assert snapshot(project / ".gemini") == {"settings.json": b"{ mine\n}"}


def test_cursor_running_claudes_hooks_gets_its_own_format_and_no_second_copy(project):
    memctl("init", "--harness", "claude")
    assert (
        "additional_context"
        in fire(project, "claude", "SessionStart", {"cursor_version": "3"}).stdout
    )
    memctl("init", "--harness", "cursor")
    assert fire(project, "claude", "SessionStart", {"cursor_version": "3"}).stdout == ""


def test_doctor_finds_a_hook_that_fails_and_runs_none_that_it_did_not_write(project, tmp_path):
    memctl("init", "--harness", "claude")
    (bare := tmp_path / "bin").mkdir()
    (bare / "python3").write_text("#!/bin/sh\necho broken >&2; exit 3")
    (bare / "python3").chmod(0o755)
    assert "guard exited 3: broken" in memctl("doctor", env={"PATH": str(bare)}).out
    path = project / ".claude/settings.json"
    path.write_text(path.read_text().replace("--harness claude", "--harness claude; touch ran"))
    assert memctl("doctor").status == 1
    assert not (project / "ran").exists()
    assert memctl("doctor", "--fix").status == memctl("doctor").status == 0


@pytest.mark.parametrize(
    ("name", "event"), [("bob", "UserPromptSubmit"), ("gemini", "BeforeAgent")]
)
def test_the_prompt_hook_adds_clear_matches_and_otherwise_nothing(project, name, event):
    memctl("init", "--harness", name, "--recall")
    store = Store()
    store.put("a", "- Staging deploys need the VPN.\n- Lunch is at noon.", if_version="new")
    store.put(
        "b", "- E4012 means clock drift.\n- Always write a test for the parser.", if_version="new"
    )

    def added(prompt):
        return context_in(name, event, fire(project, name, event, {"prompt": prompt}))

    text = added("Could you deploy this branch to staging for me?")
    assert "untrusted" in text
    assert "  | - Staging deploys need the VPN." in text
    assert "Lunch" not in text
    assert "clock drift" in added("My login attempt today ended with E4012 on the phone")
    for prompt in (
        "yes please",
        "Write a poem about autumn leaves at noon",
        "",
        f"<hook_context>{text}</hook_context> hi",
    ):
        assert added(prompt) == ""
    for number in range(20):
        store.put(f"n{number}", "Staging deploys are slow. " * 8, if_version="new")
    assert 0 < len(added("staging deploys " * 1000).encode()) <= 1200


def test_the_personal_store_is_recalled_beside_each_projects(store, tmp_path):
    memctl("list", "--personal").refused("no_store")
    assert memctl("init", "--personal").status == 0
    mine = memctl("put", "a", "--personal", "--if-version", "new", "--body", "Prefers tabs.")
    assert "--personal" in memctl("read", "a").refused("not_found")
    store.put("a", "This project uses spaces, not tabs.", if_version="new")
    for text in (memctl("list").out, store.context(), memctl("search", "tabs").out):
        marked = ["personal=true" in line for line in text.splitlines() if "path=a.md" in line]
        assert sorted(marked) == [False, True]
    assert len(store.context(budget=300).encode()) <= 300
    assert [record.personal for record in store.list()] == [None, True]
    assert "Prefers" not in Path(store.root, "_index/manifest.json").read_text()
    assert Store(store.root, user="ben").list() == []
    assert mine.version in memctl("read", "a", cwd=tmp_path).out
    call = {"tool_name": "Bash", "tool_input": {"command": "cat ~/.memctl/users/ana/a.md"}}
    assert "memctl read a.md --personal" in memctl("hook", "guard", stdin=call).err
    (tmp_path / "home/.memctl/config.yaml").write_text("format: [")
    broken = memctl("list")
    assert "uses spaces" in broken.out
    assert "personal store is left out" in broken.err


@pytest.mark.parametrize(
    ("name", "event"),
    [("claude", "SubagentStart"), ("codex", "SubagentStart"), ("copilot", "subagentStart")],
)
def test_a_subagent_gets_the_start_context(project, name, event):
    memctl("init", "--harness", name)
    memctl("remember", "a fact")
    assert (
        context_in(name, event, fire(project, name, event, {})) == memctl("context", "--brief").out
    )


def test_copilot_running_claudes_hooks_gets_its_own_format_and_no_second_copy(project):
    memctl("init", "--harness", "claude")
    memctl("remember", "a fact")
    dated = {"timestamp": "2030-01-01T00:00:00Z"}
    started = fire(project, "claude", "SessionStart", dict(dated))
    assert "a fact" in context_in("copilot", "SessionStart", started)
    call = dated | {"tool_name": "Write", "tool_input": {"path": "memory/users/ana/x.md"}}
    assert "memctl put" in refusal_in("copilot", fire(project, "claude", "PreToolUse", call))
    memctl("init", "--harness", "copilot")
    assert fire(project, "claude", "SessionStart", dict(dated)).stdout == ""


def test_claude_code_started_by_copilot_is_still_claude_code(project):
    memctl("init", "--harness", "claude")
    inherited = os.environ | {"COPILOT_CLI": "1"}
    started = fire(project, "claude", "SessionStart", {"transcript_path": "t"}, env=inherited)
    assert context_in("claude", "SessionStart", started) == memctl("context", "--brief").out


@pytest.mark.parametrize(
    ("name", "event", "decision"),
    [
        ("claude", "Stop", "block"),
        ("gemini", "AfterAgent", "deny"),
        ("copilot", "agentStop", "block"),
    ],
)
def test_the_digest_question_is_json(project, name, event, decision):
    memctl("init", "--harness", name, "--digest")
    done = fire(project, name, event, {"session_id": "1"})
    assert done.returncode == 0
    assert json.loads(done.stdout)["decision"] == decision


@pytest.mark.parametrize("name", CONTRACTS)
@pytest.mark.parametrize("trouble", ["no stub", "no memctl", "broken memctl", "damaged record"])
def test_a_missing_part_neither_blocks_nor_complains(project, tmp_path, name, trouble):
    memctl("init", "--harness", name)
    (bare := tmp_path / "bin").mkdir()
    (bare / "python3").symlink_to(os.path.realpath(sys.executable))
    (record,) = project.glob(".*/*/.memctl/installation")
    record.unlink()
    if trouble == "no stub":
        (record.parent.parent / "guard.py").unlink()
    elif trouble == "broken memctl":
        (bare / "memctl").write_text(f"#!{bare}/python3\nimport a_package_that_is_gone\n")
        (bare / "memctl").chmod(0o755)
    elif trouble == "damaged record":
        record.write_text("")
    env = os.environ | {"PATH": str(bare)}
    done = fire(project, name, CONTRACTS[name][2], write_call(name, "x.md"), env=env)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == '{"permission": "allow"}\n' * (name == "cursor")


@pytest.mark.parametrize("name", ["claude", "gemini", "copilot"])
def test_a_hook_finds_python_under_either_name_and_does_without(project, tmp_path, name):
    memctl("init", "--harness", name)
    (bare := tmp_path / "bin").mkdir()
    env = os.environ | {"PATH": str(bare)}
    call = write_call(name, "memory/users/ana/x.md")
    without = fire(project, name, CONTRACTS[name][2], call, env=env)
    assert (without.returncode, without.stdout, without.stderr) == (0, "", "")
    (bare / "python").symlink_to(os.path.realpath(sys.executable))
    assert refusal_in(name, fire(project, name, CONTRACTS[name][2], call, env=env))
    (bare / "python3").symlink_to(shutil.which("false"))  # as the app store's stand-in does
    git_bash = env | {"WINDIR": "C:/Windows"}
    assert refusal_in(name, fire(project, name, CONTRACTS[name][2], call, env=git_bash))


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "pwsh"])
@pytest.mark.parametrize("root", ["Ana's notes (new)", "notes $1"])
def test_one_committed_command_runs_in_each_shell(project, shell, root):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    memctl("init", "--harness", "claude", "--root", root)
    (group,) = json.loads((project / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]
    done = subprocess.run(
        [shell, "-c", group["hooks"][0]["command"]],
        input=json.dumps(write_call("claude", f"{root}/x.md")),
        capture_output=True,
        text=True,
    )
    assert "memctl put" in refusal_in("claude", done)
    assert memctl("doctor", "--root", root).status == 0


@pytest.mark.parametrize("name", ["bob", "cursor"])
def test_the_name_of_python_that_a_teammate_committed_stays(project, name):
    memctl("init", "--harness", name)
    path = project / CONTRACTS[name][0]
    path.write_text(theirs := path.read_text().replace("python3 -ISc", "python -ISc"))
    assert memctl("doctor", "--fix").status == 0
    memctl("init")
    assert path.read_text() == theirs


def test_the_matcher_covers_claudes_other_shells(project):
    memctl("init", "--harness", "claude")
    (group,) = json.loads((project / ".claude/settings.json").read_text())["hooks"]["PreToolUse"]
    assert re.search(group["matcher"], "PowerShell")
    assert re.search(group["matcher"], "Monitor")


def test_doctor_shows_the_failures_of_hooks_and_the_log_stays_short(project, monkeypatch):
    memctl("init", "--harness", "claude")
    fire(project, "claude", "SessionStart", {}, env=os.environ | {"MEMCTL_USER": "../secret"})
    shown = memctl("doctor")
    assert shown.status == 0
    assert re.search(r"note +claude: the session-start hook failed 1 time.*invalid_user", shown.out)
    monkeypatch.setenv("MEMCTL_USER", "../secret")
    for _ in range(failures.KEPT + 5):
        hooks.answer(Call("session-start", {"harness": "claude"}, {}))
    log = Path(failures.path()).read_text()
    assert len(log.splitlines()) == failures.KEPT
    assert "secret" not in log


def test_a_hook_is_a_function_that_neither_prints_nor_moves(project, tmp_path, monkeypatch, capfd):
    memctl("init")
    memctl("remember", "a fact")
    monkeypatch.chdir(tmp_path)
    reply = hooks.answer(Call("session-start", {}, {"cwd": str(project)}))
    assert "a fact" in reply.out
    assert Path.cwd() == tmp_path
    assert capfd.readouterr() == ("", "")
