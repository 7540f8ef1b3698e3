"""The example store and the Bob files that this repository holds."""

import json
import shutil
import subprocess

import pytest
from conftest import REPOSITORY, git, memctl

from memctl import Store
from memctl.setup import wiring

CITED = "memctl/harnesses/base.py"


@pytest.fixture
def checkout(project, monkeypatch):
    """A clean checkout with the repository's store, its hooks, and the file that a record cites."""
    private = shutil.ignore_patterns(".git", ".local", ".memctl", "_index")
    for folder in ("memory", ".bob"):
        shutil.copytree(REPOSITORY / folder, project / folder, ignore=private)
    (project / CITED).parent.mkdir(parents=True)
    shutil.copy(REPOSITORY / CITED, project / CITED)
    git("init")
    git("add", ".")
    git("commit", "-m", "Add the example")
    monkeypatch.delenv("MEMCTL_USER")
    monkeypatch.delenv("MEMCTL_CONFIG_DIR")  # the automatic sweep is on, as it is for a newcomer
    return project


def hook(event, **payload):
    """Run the command that .bob/settings.json has for an event, and return what it prints."""
    with open(".bob/settings.json", encoding="utf-8") as file:
        (group,) = json.load(file)["hooks"][event]
    stdin = json.dumps(payload | {"session_id": "one"})
    command = group["hooks"][0]["command"]
    done = subprocess.run(command, shell=True, input=stdin, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def lines_of(path):
    return [line for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]


def test_the_repositorys_own_bob_files_are_the_packaged_ones():
    bob = wiring.named("bob")
    for path, text in wiring.files(bob, wiring.InstallOptions()).items():
        assert (REPOSITORY / path).read_text("utf-8") == text, "run `memctl init`"
    hooks = json.loads((REPOSITORY / bob.settings).read_text())["hooks"]
    assert hooks == {
        event: [group] for event, group in wiring.hook_groups(bob, wiring.InstallOptions()).items()
    }


def test_the_stores_settings_are_those_of_init_but_for_the_example_user(project):
    memctl("init")
    ours, fresh = REPOSITORY / "memory", project / "memory"
    config = (ours / "config.yaml").read_text("utf-8").replace("user: demo-user\n", "")
    assert config == (fresh / "config.yaml").read_text("utf-8")
    assert lines_of(ours / ".gitattributes") == lines_of(fresh / ".gitattributes")
    others = [line for line in lines_of(fresh / ".gitignore") if line != "/users/"]
    assert lines_of(ours / ".gitignore") == ["/users/*", "!/users/demo-user/", *others]


def test_the_example_store_works(checkout):
    listed = memctl("list")
    assert listed.err == ""
    assert "- user=demo-user path=preferences.md" in listed.out
    assert memctl("doctor").status == 0


def test_its_history_is_whole_and_has_no_hand_edit(checkout):
    store = Store()
    assert "outside" not in {entry.op for entry in store.log()}
    assert "Backend developer" in store.read("profile", version="27f2e671cbfebf94").body
    assert store.read("topics/releases").status == "superseded"


def test_its_citation_still_holds(checkout):
    assert Store().list(stale=True) == [], "check the record, then run `memctl edit --confirm`"
    (checkout / CITED).write_text("FIRST_WIRING = 0\n")
    assert [record.path for record in Store().list(stale=True)] == ["topics/first-wiring.md"]


def test_the_start_hook_hands_over_the_pinned_preference_first(checkout):
    briefing = hook("SessionStart", source="startup")
    assert briefing.splitlines()[1].startswith("- preferences.md")
    assert "demo-user is an example, and not a real person" in briefing


@pytest.mark.parametrize(
    ("tool", "arguments", "output", "record"),
    [
        ("read_file", {"path": "docs/commands.md"}, "", "generated-commands"),
        ("read_file", {"path": CITED}, "", "first-wiring"),
        ("execute_command", {"command": "pip install memctl"}, "", "installing"),
        ("execute_command", {"command": "python x.py"}, "No module named 'mcp'", "mcp-extra"),
    ],
)
def test_the_tool_hook_delivers_each_trigger(checkout, tool, arguments, output, record):
    handed = hook("PostToolUse", tool_name=tool, tool_input=arguments, tool_response=output)
    assert f"- topics/{record}.md" in handed


def test_the_prompt_hook_delivers_the_correction_and_not_what_it_replaced(checkout):
    handed = hook("UserPromptSubmit", prompt="Which is release day?")
    assert "on Wednesdays" in handed
    assert "topics/releases.md" not in handed


def test_commands_and_hooks_leave_the_checkout_and_its_git_config_alone(checkout):
    config = (checkout / ".git/config").read_text()
    for command in ("list", "context --brief", "search release", "read profile", "log -p"):
        assert memctl(*command.split()).status == 0
    memctl("doctor")
    hook("SessionStart", source="startup")
    hook("UserPromptSubmit", prompt="No, always keep the release day.")
    hook("PostToolUse", tool_name="read_file", tool_input={"path": "docs/commands.md"})
    hook("Stop", last_assistant_message="Done.")
    assert git("status", "--porcelain") == ""
    assert (checkout / ".git/config").read_text() == config
