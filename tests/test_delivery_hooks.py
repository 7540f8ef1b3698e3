"""The hooks that deliver a record at the moment of need, as a fresh `init` installs them."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import memctl
from test_harnesses import context_in, fire

from memctl import Store

CENTS, LEDGER = "Totals are whole cents.", "Fetch the ledger first."
LOCKED = "sqlite3.OperationalError: database is locked"
AFTER_TOOL = {
    "bob": "PostToolUse",
    "claude": "PostToolUse",
    "codex": "PostToolUse",
    "gemini": "AfterTool",
    "cursor": "postToolUse",
    "copilot": "postToolUse",
}
PATCH = "*** Begin Patch\n*** Update File: src/pay.py\n+x\n*** End Patch"
TOUCHING_THE_FILE = {
    "bob": {"tool_name": "read_file", "tool_input": {"path": "src/pay.py"}},
    "claude": {"tool_name": "Edit", "tool_input": {"file_path": "src/pay.py"}},
    "codex": {"tool_name": "apply_patch", "tool_input": {"command": PATCH}},
    "gemini": {"tool_name": "read_file", "tool_input": {"file_path": "src/pay.py"}},
    "cursor": {"tool_name": "Shell", "tool_input": {"command": "cd src && cat pay.py"}},
    "copilot": {"toolName": "view", "toolArgs": {"path": "src/pay.py"}},
}


class Agent:
    def __init__(self, project, name="claude"):
        self.project, self.name = project, name
        memctl("init", "--harness", name)
        self.store = Store()
        self.store.put("cents", CENTS, if_version="new", when=["file:src/pay.py"])
        self.store.put("ledger", LEDGER, if_version="new", when=["error:database is locked"])

    def event(self, event, **payload):
        done = fire(self.project, self.name, event, {"session_id": "one"} | payload)
        return context_in(self.name, event, done)

    def touches_the_file(self, **payload):
        return self.event(AFTER_TOOL[self.name], **TOUCHING_THE_FILE[self.name], **payload)

    def runs(self, command, event=None, **payload):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.event(event or AFTER_TOOL[self.name], **call, **payload)


@pytest.fixture
def agent(project):
    return Agent(project)


@pytest.mark.parametrize("name", AFTER_TOOL)
def test_a_file_brings_its_record_once(project, name):
    agent = Agent(project, name)
    assert agent.runs("make") == ""
    assert CENTS in agent.touches_the_file()
    assert agent.touches_the_file() == ""
    assert CENTS in agent.touches_the_file(session_id="two")


@pytest.mark.parametrize(
    ("name", "event", "passed", "failed"),
    [
        ("claude", "PostToolUseFailure", {"tool_response": {"stdout": LOCKED}}, {"error": LOCKED}),
        (
            "gemini",
            None,
            {"tool_response": {"llmContent": f"Output: {LOCKED}"}},
            {"tool_response": {"llmContent": f"Output: {LOCKED}\nExit Code: 1"}},
        ),
        (
            "copilot",
            None,
            {"toolResult": {"textResultForLlm": f"{LOCKED}\n<completed with exit code 0>"}},
            {"toolResult": {"textResultForLlm": f"{LOCKED}\n<completed with exit code 2>"}},
        ),
        (
            "cursor",
            None,
            {"tool_output": json.dumps({"exitCode": 0, "stdout": LOCKED})},
            {"tool_output": json.dumps({"exitCode": 1, "stdout": LOCKED})},
        ),
    ],
)
def test_only_a_failed_command_fires_an_error(project, name, event, passed, failed):
    agent = Agent(project, name)
    assert agent.runs("make", **passed) == ""
    assert LEDGER in agent.runs("make", event, **failed)


def test_the_exit_status_for_codex_comes_from_its_transcript(project, tmp_path):
    agent = Agent(project, "codex")
    items = [{"type": "CommandExecution", "id": f"c{code}", "exit_code": code} for code in (0, 1)]
    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text("".join(json.dumps(one, separators=(",", ":")) + "\n" for one in items))
    payload = {"tool_response": LOCKED, "transcript_path": str(transcript)}
    assert agent.runs("make", tool_use_id="c0", **payload) == ""
    assert LEDGER in agent.runs("make", tool_use_id="c1", **payload)


def test_without_an_exit_status_a_log_that_is_shown_is_no_failure(project):
    agent = Agent(project, "bob")
    assert agent.runs("cd logs && tail old.log", tool_response=LOCKED) == ""
    assert LEDGER in agent.runs("cd db\ncat new.sql | sqlite3", tool_response=LOCKED)


def test_a_record_is_kept_back_while_gemini_would_drop_it(project):
    agent = Agent(project, "gemini")
    assert agent.touches_the_file(tool_response={"error": {"message": "no such file"}}) == ""
    assert CENTS in agent.touches_the_file()


def test_a_record_comes_again_when_it_has_changed(agent):
    agent.touches_the_file()
    agent.store.append("cents", "Never floats.")
    assert "Never floats." in agent.touches_the_file()


def test_a_record_comes_again_after_a_compaction_and_to_a_subagent(agent):
    agent.touches_the_file()
    agent.event("SubagentStart", agent_id="helper")
    assert CENTS in agent.touches_the_file(agent_id="helper")
    agent.event("SessionStart", source="resume")
    assert agent.touches_the_file() == ""
    agent.event("SessionStart", source="compact")
    assert CENTS in agent.touches_the_file()


def test_copilot_has_a_hook_for_compaction(project):
    agent = Agent(project, "copilot")
    agent.touches_the_file()
    assert agent.event("preCompact") == ""
    assert CENTS in agent.touches_the_file()


def test_the_briefing_spares_a_prompt_but_not_a_trigger(agent):
    agent.store.put("tax", "VAT is 19%.", if_version="new", when=["topic:sales tax", "file:tax.py"])
    prompt = "What is the sales tax?"
    assert "19%" in agent.event("SessionStart", source="startup")
    assert agent.event("UserPromptSubmit", prompt=prompt) == ""
    assert "19%" in agent.runs("cat tax.py")
    assert "19%" in agent.event("UserPromptSubmit", prompt=prompt, session_id="two")
    assert agent.event("UserPromptSubmit", prompt=prompt, session_id="two") == ""


def test_parallel_calls_deliver_a_record_once(agent):
    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(lambda _: agent.touches_the_file(), range(4)))
    assert "".join(texts).count(CENTS) == 1


def test_a_trigger_added_by_hand_counts_at_once(agent, project):
    assert agent.runs("make deploy") == ""
    file = project / "memory/users/ana/cents.md"
    file.write_text(file.read_text().replace("file:src/pay.py", "command:make deploy"))
    assert CENTS in agent.runs("make deploy")


@pytest.mark.parametrize("command", ["cd src && cat *.py", "cat link.py"])
def test_the_quick_check_follows_cd_wildcards_and_links(agent, project, command):
    (project / "src").mkdir()
    (project / "src/pay.py").touch()
    (project / "link.py").symlink_to("src/pay.py")
    assert agent.runs("make") == ""
    assert CENTS in agent.runs(command)


def test_the_folder_may_be_the_one_in_which_the_command_ended(agent, project):
    (project / "src").mkdir()
    call = {"tool_name": "Bash", "tool_input": {"command": "cd src && cat pay.py"}}
    assert CENTS in fire(project, "claude", "PostToolUse", call, cwd=project / "src").stdout


def test_a_personal_store_that_is_made_later_counts_at_once(agent):
    assert agent.runs("make deploy") == ""
    memctl("init", "--personal")
    Store(personal=True).remember("Ask first.", when=["command:make deploy"])
    assert "Ask first." in agent.runs("make deploy")


def test_a_call_that_fires_nothing_does_not_open_the_store(agent, project):
    payload = {"session_id": "one", "tool_name": "Bash", "tool_input": {"command": "git status"}}
    command = [sys.executable, "-X", "importtime", ".claude/hooks/after_tool.py", "--wiring", "2"]
    first, second = (
        subprocess.run(command, input=json.dumps(payload), text=True, capture_output=True).stderr
        for _ in range(2)
    )
    assert "memctl.api" in first
    assert "memctl.api" not in second


def test_the_cache_holds_no_stored_text_and_may_be_damaged(agent):
    agent.touches_the_file()
    files = [one for one in Path(os.environ["MEMCTL_CACHE_DIR"]).rglob("*") if one.is_file()]
    cached = b"".join(file.name.encode() + file.read_bytes() for file in files)
    assert cached
    assert [word for word in (b"cents", b"pay", b"locked") if word in cached] == []
    for file in files:
        file.write_bytes(b"damaged")
    assert CENTS in agent.touches_the_file(session_id="two")


def test_a_broken_store_means_silence(agent, project):
    (project / "memory/config.yaml").write_text("format: 999\n")
    assert agent.touches_the_file() == ""
