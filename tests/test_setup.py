"""init, doctor and the skill."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import frontmatter
import pytest
from conftest import git, memctl, snapshot

INIT = ("init", "--harness", "bob")
THEIRS = {"type": "command", "command": "./lint.sh"}
SETTINGS = [
    json.dumps({"theme": "dünkel", "hooks": {"PreToolUse": [{"hooks": [THEIRS]}]}}, indent="\t"),
    '\ufeff{\r\n    "hooks": {"SessionStart": [], "Stop": []},  "n": 1.50\r\n}',
    '{"hooks": {}}',
    "{}",
    "",
]


def run_hook(project, event, payload="{}", env=None):
    settings = json.loads((project / ".bob/settings.json").read_bytes())
    command = settings["hooks"][event][-1]["hooks"][0]["command"]
    options = {"shell": True, "capture_output": True, "text": True, "cwd": project, "env": env}
    return subprocess.run(command, input=payload, **options)


def test_init_keeps_personal_records_out_of_git_and_says_so(project):
    git("init")
    out = memctl(*INIT).out
    assert "memory/users/" in out
    memctl("remember", "mine")
    memctl("append", "a", "--body", "ours", "--space", "team")
    memctl("list")
    git("add", ".")
    tracked = git("ls-files").split()
    assert "memory/shared/team/a.md" in tracked
    assert not [name for name in tracked if re.search(r"users/|_index|\.local|\.memctl", name)]
    assert not [name for name in tracked if str(project.parent).encode() in Path(name).read_bytes()]
    assert "user:" not in (project / "memory/config.yaml").read_text()


def test_the_settings_keep_to_bobs_strict_schema(project):
    memctl(*INIT)
    hooks = json.loads((project / ".bob/settings.json").read_text())["hooks"]
    assert list(hooks) == ["SessionStart", "PreToolUse", "UserPromptSubmit", "PostToolUse", "Stop"]
    for (group,) in hooks.values():
        assert group.keys() <= {"matcher", "hooks"}
        assert group["hooks"][0].keys() == {"type", "command", "timeout"}
    matcher = hooks["PreToolUse"][0]["matcher"]
    assert re.search(matcher, "execute_command")
    assert not re.search(matcher, "mcp__x__write_file")


@pytest.mark.parametrize("settings", [None, *SETTINGS])
def test_install_twice_then_uninstall_leaves_everything_as_it_was(project, settings):
    memctl("init")
    if settings is not None:
        (project / ".bob").mkdir()
        (project / ".bob/settings.json").write_bytes(settings.encode())
    before = snapshot(project)
    assert memctl(*INIT).status == 0
    installed = snapshot(project)
    assert ("lint.sh" in (settings or "")) == (b"lint.sh" in installed[".bob/settings.json"])
    assert "created" not in memctl(*INIT).out
    assert snapshot(project) == installed
    assert memctl(*INIT, "--uninstall").status == 0
    assert snapshot(project) == before


def test_uninstall_keeps_what_was_added_since(project):
    memctl(*INIT)
    path = project / ".bob/settings.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["PreToolUse"][0]["hooks"].append(THEIRS)
    path.write_text(json.dumps(settings))
    memctl("init", "--uninstall")
    assert [group["hooks"] for group in json.loads(path.read_text())["hooks"]["PreToolUse"]] == [
        [THEIRS]
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [("settings.json", "{oops"), ("settings.json", '{"hooks": []}'), ("hooks/guard.py", "mine")],
)
def test_what_init_cannot_merge_is_left_alone(project, name, text):
    (project / ".bob/hooks").mkdir(parents=True)
    (project / ".bob" / name).write_text(text)
    before = snapshot(project)
    assert name in memctl(*INIT).refused("invalid_config")
    assert snapshot(project) == before


def test_a_source_folder_called_memory_is_not_taken(project):
    (project / "memory").mkdir()
    (project / "memory/cache.py").write_text("")
    memctl(*INIT)
    memctl("remember", "a fact")
    assert os.listdir(project / "memory") == ["cache.py"]
    assert "a fact" in run_hook(project, "SessionStart").stdout


def test_hooks_reach_a_store_in_an_unusual_place(project):
    memctl(*INIT, "--root", "my notes")
    memctl("remember", "a fact", "--root", "my notes")
    assert "a fact" in run_hook(project, "SessionStart").stdout
    call = json.dumps({"tool_name": "write_file", "tool_input": {"path": "my notes/x.md"}})
    assert run_hook(project, "PreToolUse", call).returncode == 2


def test_the_stubs_use_the_recorded_installation_then_path_then_say_so(project, tmp_path):
    memctl(*INIT)
    memctl("remember", "a fact")
    (bare := tmp_path / "bin").mkdir()
    (bare / "python3").symlink_to(os.path.realpath(sys.executable))
    without = os.environ | {"PATH": str(bare)}
    assert "a fact" in run_hook(project, "SessionStart", env=without).stdout
    record = project / ".bob/hooks/.memctl/installation"
    record.write_text(record.read_text().replace(sys.implementation.cache_tag, "other-python"))
    assert "a fact" in run_hook(project, "SessionStart", env=without).stdout
    shutil.rmtree(record.parent)
    assert "a fact" in run_hook(project, "SessionStart").stdout
    started = run_hook(project, "SessionStart", env=without)
    assert started.returncode == 0
    assert "not installed" in started.stdout
    guarded = run_hook(project, "PreToolUse", env=without)
    assert (guarded.returncode, guarded.stdout, guarded.stderr) == (0, "", "")


def test_doctor_explains_changes_nothing_and_fixes_what_is_safe(project):
    git("init")
    memctl(*INIT)
    memctl("remember", "a fact")
    memctl("list")
    healthy = memctl("doctor")
    assert healthy.status == 0
    assert "problem" not in healthy.out
    assert "nearest store" in healthy.out
    assert "ana (set by MEMCTL_USER)" in healthy.out
    scope = project / "memory/users/ana"
    (project / ".bob/hooks/guard.py").unlink()
    (project / ".bob/settings.json").write_text('{"theme": 1}')
    (project / "memory/.gitignore").unlink()
    (project / ".git/info/exclude").write_text("")
    (project / "memory/_index/users/ana.sqlite").write_text("junk" * 99)
    (scope / ".local/plan").write_text("[")
    (scope / "bad.md").write_text("---\nkind: [\n---\n")
    scope.chmod(0o755)
    before = snapshot(project)
    sick = memctl("doctor")
    assert sick.status == 1
    assert snapshot(project) == before
    for text in (
        "guard.py",
        "PreToolUse",
        "not ignored",
        "index",
        "interrupted",
        "bad.md",
        "accounts",
    ):
        assert text in sick.out
    assert memctl("doctor", "--fix").status == 1
    assert (scope / "bad.md").read_text() == "---\nkind: [\n---\n"
    (scope / "bad.md").unlink()
    assert memctl("doctor").out == healthy.out


def test_damaged_history_is_reported_and_does_not_stop_a_write(store, scope):
    store.put("a", "one", if_version="new")
    next(scope.glob(".history/*/*/*")).write_text("{")
    assert "damaged" in memctl("doctor").out
    assert store.put("a", "two", if_version=store.read("a").version).body == "two"


def test_the_skill_is_valid_and_its_examples_run(project):
    memctl(*INIT)
    skill = frontmatter.load(project / ".bob/skills/agent-memory/SKILL.md")
    assert skill["name"] == "agent-memory"
    assert len(skill["description"]) <= 1024
    assert len(skill.content.split()) < 480
    both = skill.content + (project / ".bob/skills/agent-memory/reference.md").read_text()
    commands = "".join(re.findall(r"```sh\n(.*?)```", both, re.DOTALL)).splitlines()
    assert len(commands) >= 8
    version = None
    for command in commands:
        call = json.dumps({"tool_name": "execute_command", "tool_input": {"command": command}})
        assert run_hook(project, "PreToolUse", call).returncode == 0
        done = subprocess.run(
            command.replace("VERSION", str(version)), shell=True, capture_output=True, text=True
        )
        assert done.returncode == 0, (command, done.stderr)
        version = [version, *re.findall(r"version(?:=|: )(\w{16})", done.stdout)][-1]
