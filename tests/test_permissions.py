"""What `init` allows in each agent tool, and the guard's limits on the allowed commands."""

import asyncio
import errno
import json
import os
import shutil
import sys
import tomllib

import pytest
import typer
from conftest import git, memctl, snapshot
from mcp import Client, StdioServerParameters

from memctl import hooks
from memctl.cli.app import build
from memctl.harnesses import NAMES, everyday
from memctl.hooks import memctl_commands
from memctl.hooks.call import Call
from memctl.model.errors import ConnectionFailed, from_os_error

ALL = ("--harness", ",".join(NAMES))
REFUSED = """\
memctl remember x --root ../other/memory
memctl remember x --root=postgresql://ana@example.invalid/db
MEMCTL_ROOT=../other/memory memctl list
MEMORY_ROOT=fresh memctl remember x
cd ../other && memctl list
memctl list --user ben
memctl list --user ana --user=ben
MEMCTL_USER=ben memctl list
export MEMCTL_USER=ben; memctl list
env MEMCTL_USER=ben memctl list
env -u MEMCTL_USER memctl list
env -i memctl list
unset MEMCTL_USER; memctl list
sudo -u ben memctl list
MEMCTL_USER=ben sh -c 'memctl list'
FLAGS='--user ben'; memctl list $FLAGS
memctl list --{user,agent}=ben
memctl put a --file /etc/hostname
memctl put a --file=../outside.txt
memctl put a --file ~/notes.txt
memctl put a --file link.txt
memctl put a --file ../out*
memctl put a --file "$SOMEWHERE/notes.txt"
memctl put a --kind --body --file ../outside.txt
memctl put a --kind -- --file ../outside.txt
memctl put a --body x --cites ../outside.txt
memctl offload ../outside.txt
memctl offload -- ../outside.txt
memctl offload memory/users/ana/a.md
memctl put a < ../outside.txt
memctl read a > ../outside.txt
memctl read a 2>> ~/.profile
python -m memctl read a &> /tmp/out
memctl edit a
memctl edit a --if-version 1 --reason why
memctl edit a --resume draft.md
EDITOR=id memctl edit a --pin
PYTHONPATH=. memctl list
LD_PRELOAD=./x.so memctl list
PATH=.:$PATH memctl resume
GIT_CONFIG_GLOBAL=x memctl resume
HOME=/elsewhere memctl list --personal
MEMCTL_PERSONAL_ROOT=/elsewhere memctl list --personal
MEMCTL_CONFIG_DIR=. memctl list
memctl remember "Run `make` first"
memctl remember "$(cat ../outside.txt)"
memctl put a --file <(id)
""".splitlines()
PASSED = """\
memctl remember 'Use --root /srv, `make` and $(date) there.'
memctl remember x --root memory --user ana
memctl remember x --personal --space team --agent helper
memctl remember -- --user ben
memctl put a --body --file --if-version new
MEMCTL_USER=ana MEMCTL_AGENT=helper LANG=C memctl list
MEMCTL_ROOT=memory memctl list
PYTHONPATH=src pytest && memctl list
text='--user ben'; memctl remember "$text"
cd src && memctl put a --file ../notes.txt --cites ../notes.txt
memctl put a --file - < notes.txt
memctl read a > copy.txt 2>/dev/null
memctl read a 2>&1 | head
seq 9 | memctl offload
memctl edit a --old /etc/a --new ../b
memctl edit a --redact --if-version 1
memctl edit --help
memctl append a --body "Done on $(date +%F)."
memctl export --output ../backup.jsonl
""".splitlines()
PASSED += ["memctl put a --body \"$(cat <<'EOF'\nIt's `this`.\nEOF\n)\""]


@pytest.fixture
def workspace(store, project, tmp_path):
    store.put("a", "one", if_version="new")
    shutil.copytree(project / "memory", tmp_path / "other/memory")
    (project / "src").mkdir()
    (tmp_path / "outside.txt").write_text("x")
    (project / "link.txt").symlink_to(tmp_path / "outside.txt")
    return project


def is_refused(command, wiring="2", cwd=None, **flags):
    payload = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": cwd and str(cwd)}
    call = Call("guard", {"wiring": wiring, **flags}, payload)
    status = hooks.answer(call).status
    assert call.failures == []
    return status == 2


def is_approved(tool, arguments):
    flags = {"harness": "copilot", "wiring": "2"}
    reply = hooks.answer(Call("permission", flags, {"toolName": tool, "toolInput": arguments}))
    assert reply.out in ("", '{"behavior": "allow"}')
    return bool(reply.out)


def allowed_in_claude(project):
    settings = json.loads((project / ".claude/settings.json").read_text())
    return settings.get("permissions", {}).get("allow", [])


def test_allowed_commands_keep_to_the_project_its_store_and_its_user(workspace):
    assert [command for command in REFUSED if not is_refused(command)] == []
    assert [command for command in PASSED if is_refused(command)] == []


def test_the_first_wiring_has_no_such_limits(workspace):
    refused = [command for command in REFUSED if is_refused(command, wiring="1")]
    assert refused == ["memctl offload memory/users/ana/a.md"]


def test_the_project_is_the_stubs_whatever_folder_the_command_runs_in(workspace, tmp_path):
    assert is_refused("memctl list", cwd=tmp_path / "other", project=str(workspace))
    assert is_refused("memctl offload outside.txt", cwd=tmp_path, project=str(workspace))


def test_a_worktree_belongs_to_the_project(workspace, tmp_path):
    git("init")
    git("commit", "--allow-empty", "-m", "x")
    git("worktree", "add", "../linked")
    linked = tmp_path / "linked"
    command = f"memctl put a --file notes.txt --root '{workspace}/memory'"
    assert not is_refused(command, cwd=linked, project=str(workspace))
    assert not is_refused(command, cwd=linked, project=str(linked))


def test_the_root_of_the_hooks_and_the_user_of_the_config_may_be_named(workspace, monkeypatch):
    assert not is_refused("memctl list --root ../other/memory", root="../other/memory")
    monkeypatch.delenv("MEMCTL_USER")
    (workspace / "memory/config.yaml").write_text("format: 1\nuser: 'kim'  # default\n")
    assert not is_refused("memctl list --user kim")
    assert is_refused("memctl list --user ana")


def test_the_root_of_the_environment_may_not_be_dropped(workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMCTL_ROOT", str(tmp_path / "other/memory"))
    assert not is_refused("memctl list")
    assert is_refused("MEMCTL_ROOT= memctl list")


def test_the_allowed_mcp_tools_are_those_of_the_server(store):
    async def names():
        server = StdioServerParameters(command=sys.executable, args=["-m", "memctl", "mcp"])
        async with Client(server) as client:
            return {tool.name for tool in (await client.list_tools()).tools}

    assert asyncio.run(names()) == set(everyday.MCP_TOOLS)


def parameters():
    for name, command in typer.main.get_command(build()).commands.items():
        for parameter in command.params:
            if not getattr(parameter, "is_flag", False):
                yield name, parameter


def test_the_guard_knows_every_flag_that_takes_a_value():
    """A new flag fails here until someone has decided whether it runs a program or names a file."""
    flags = {flag for _, one in parameters() for flag in one.opts if flag.startswith("-")}
    known = (
        memctl_commands.PROGRAM_FLAGS
        | memctl_commands.FILE_FLAGS
        | memctl_commands.OTHER_VALUE_FLAGS
    )
    assert flags - known == set()
    commands = typer.main.get_command(build()).commands.values()
    switches = {f for c in commands for one in c.params for f in one.opts if is_switch(one)}
    # `edit --resume` takes a file. `learn --resume` is refused whatever follows it.
    assert switches & known == {"--resume"}


def is_switch(parameter):
    return getattr(parameter, "is_flag", False)


def test_every_flag_that_runs_a_program_is_refused_and_on_no_allowed_command(workspace):
    running = [(name, one.opts[0]) for name, one in parameters() if one.metavar in ("CMD", "URL")]
    assert ("rollup", "--summarizer") in running
    for name, flag in running:
        assert name not in everyday.COMMANDS
        assert is_refused(f"memctl {name} {flag} id", wiring="1")


def test_every_file_that_an_allowed_command_takes_is_checked(workspace):
    for name, parameter in parameters():
        if name in everyday.COMMANDS and "FILE" in (parameter.metavar or ""):
            flag = parameter.opts[0] if parameter.opts[0].startswith("-") else ""
            assert is_refused(f"memctl {name} {flag} /etc/hostname"), (name, flag)


def test_init_allows_named_commands_and_says_so(project):
    out = memctl("init", *ALL, "--mcp").out
    assert out.count("--no-allow") == len(NAMES)
    assert set(everyday.COMMANDS) <= set(typer.main.get_command(build()).commands)
    allowed = allowed_in_claude(project)
    assert {"Bash(memctl remember *)", "mcp__memctl__memory_delete"} <= set(allowed)
    assert [rule for rule in allowed if "purge" in rule or "memctl *" in rule] == []
    assert '["memctl", ["remember", ' in (project / ".codex/rules/memctl.rules").read_text()
    codex = tomllib.loads((project / ".codex/config.toml").read_text())["mcp_servers"]["memctl"]
    assert codex["default_tools_approval_mode"] == "approve"
    shell, _, mcp = tomllib.loads((project / ".gemini/policies/memctl.toml").read_text())["rule"]
    assert "memctl remember" in shell["commandPrefix"]
    assert "memory_edit" in mcp["toolName"]


def test_gemini_keeps_its_other_commands_and_the_users_own_policies(project):
    memctl("init", "--harness", "gemini")
    settings = json.loads((project / ".gemini/settings.json").read_text())
    assert "tools" not in settings
    assert "~/.gemini/policies" in settings["policyPaths"]


def test_no_allow_writes_none_takes_them_back_and_is_remembered(project):
    memctl("init", *ALL, "--mcp", "--no-allow")
    without = snapshot(project)
    assert allowed_in_claude(project) == []
    assert not (project / ".codex/rules").exists()
    assert b"permissionRequest" not in without[".github/hooks/memctl.json"]
    memctl("init")
    memctl("doctor", "--fix")
    assert snapshot(project) == without
    memctl("init", "--allow")
    assert allowed_in_claude(project)
    memctl("init", "--no-allow")
    committed = {name: data for name, data in snapshot(project).items() if ".memctl" not in name}
    assert committed == {name: data for name, data in without.items() if ".memctl" not in name}


@pytest.mark.parametrize("undo", ["--uninstall", "--no-allow"])
def test_a_persons_own_permissions_stay(project, undo):
    (project / ".claude").mkdir()
    path = project / ".claude/settings.json"
    path.write_text('{"permissions": {"allow": ["Bash(memctl search *)"]}}')
    memctl("init")
    memctl("init")
    path.write_text(path.read_text().replace('"allow": [', '"allow": ["Bash(make *)",'))
    memctl("init", undo)
    assert allowed_in_claude(project) == ["Bash(make *)", "Bash(memctl search *)"]


def test_a_teammate_can_uninstall_everything(project):
    memctl("init", *ALL, "--mcp", "--recall")
    for local in project.glob(".*/*/.memctl"):
        shutil.rmtree(local)
    memctl("init", "--uninstall")
    assert os.listdir(project) == ["memory"]


def test_a_server_that_two_tools_share_stays_for_the_other(project):
    memctl("init", "--harness", "claude,copilot", "--mcp")
    memctl("init", "--uninstall", "--harness", "claude")
    assert "memctl" in (project / ".mcp.json").read_text()
    memctl("init", "--uninstall")
    assert os.listdir(project) == ["memory"]


def test_an_earlier_codex_server_gains_the_identity_and_keeps_its_tuning(project):
    (project / ".codex").mkdir()
    path = project / ".codex/config.toml"
    path.write_text(
        '[mcp_servers.memctl]\ncommand = "memctl"  # mine\nargs = ["mcp"]\nenv_vars = ["A"]\n'
        'default_tools_approval_mode = "prompt"\n'
    )
    memctl("init")
    server = tomllib.loads(path.read_text())["mcp_servers"]["memctl"]
    assert {"A", "MEMCTL_USER"} <= set(server["env_vars"])
    assert server["default_tools_approval_mode"] == "prompt"
    assert "# mine" in path.read_text()


def test_permissions_of_the_wrong_shape_are_left_alone(project):
    (project / ".claude").mkdir()
    (project / ".claude/settings.json").write_text('{"permissions": {"allow": "all"}}')
    assert "allow in .claude/settings.json" in memctl("init").refused("invalid_config")


def test_copilot_approves_only_a_lone_everyday_command(workspace):
    assert is_approved("bash", {"command": "memctl remember 'a; b' --source \"the user's words\""})
    assert is_approved("powershell", {"command": "memctl list"})
    assert is_approved("memctl/memory_delete", {})
    assert not is_approved("memctl-other/memory_delete", {})
    assert not is_approved("powershell", {"command": "memctl remember 'a\u2019; id; \u2018b'"})
    others = [
        "memctl list; id",
        "memctl list\nid",
        "memctl list && id",
        "memctl list | id",
        "memctl list > src/a.py",
        'memctl remember "$(id)"',
        "memctl remember 'unclosed",
        "memctl sync",
        "./memctl list",
        "id",
    ]
    assert [one for one in others + REFUSED if is_approved("bash", {"command": one})] == []


def test_a_refusal_by_a_sandbox_is_named(monkeypatch):
    for name in ("CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "SANDBOX_RUNTIME"):
        monkeypatch.delenv(name, raising=False)
    assert "sandbox" in from_os_error(OSError(errno.EROFS, "Read-only file system")).hint
    assert "sandbox" not in from_os_error(OSError(errno.EPERM, "Not permitted")).hint
    assert ConnectionFailed("no answer", "check the password").hint == "check the password"
    monkeypatch.setenv("CODEX_SANDBOX_NETWORK_DISABLED", "1")
    assert "sandbox" in from_os_error(OSError(errno.EPERM, "Not permitted")).hint
    assert "sandbox" not in from_os_error(OSError(errno.ENOSPC, "No space")).hint
    assert "sandbox" in ConnectionFailed("no answer", "check the password").hint
