"""Notes of conversations with Bob and Cursor, which come from their hooks' payloads."""

import json
import shutil

import pytest
from conftest import memctl
from talking import noted
from test_harnesses import fire

from memctl.hooks import noting
from memctl.hooks.call import Call


def cursor(project, event, **payload):
    return fire(project, "cursor", event, {"conversation_id": "c", **payload})


def bob(project, event, **payload):
    return fire(project, "bob", event, {"session_id": "b", **payload})


def shell(command, status=0, error=""):
    output = json.dumps({"exitCode": status, "stdout": "", "stderr": error})
    return {"tool_name": "Shell", "tool_input": {"command": command}, "tool_output": output}


EXPECTED = [
    "- User: Use pnpm here.",
    "- Changed: src/a.js",
    "- Failed: npm run build",
    "- Error: npm: not found",
    "- Worked: pnpm run build",
    "- Agent: It builds.",
]


def test_a_conversation_with_cursor_is_noted(project):
    memctl("init", "--harness", "cursor")
    cursor(project, "beforeSubmitPrompt", prompt="Use pnpm here.")
    cursor(project, "postToolUse", tool_name="Read", tool_input={"file_path": "src/b.js"})
    cursor(project, "postToolUse", tool_name="Write", tool_input={"file_path": "src/a.js"})
    cursor(project, "postToolUseFailure", tool_name="Write", tool_input={"file_path": "src/c.js"})
    cursor(project, "postToolUseFailure", **shell("make"), failure_type="permission_denied")
    cursor(project, "postToolUseFailure", **shell("make"), is_interrupt=True)
    cursor(project, "postToolUse", **shell("npm run build", 127, "npm: not found"))
    cursor(project, "postToolUse", **shell("pnpm run build"))
    cursor(project, "afterAgentResponse", text="It builds.")
    cursor(project, "stop", status="completed")
    assert noted() == EXPECTED


def test_a_conversation_with_bob_is_noted(project):
    def tool(name, response, **arguments):
        bob(project, "PostToolUse", tool_name=name, tool_input=arguments, tool_response=response)

    memctl("init", "--harness", "bob")
    bob(project, "UserPromptSubmit", prompt="Use pnpm here.")
    tool("apply_diff", "Applied.", path="src/a.js")
    tool("apply_diff", "Error: no match", path="src/c.js")
    tool("execute_command", "Exit code: 127\nnpm: not found", command="npm run build")
    tool("execute_command", "built", command="pnpm run build")
    bob(project, "Stop", last_assistant_message="It builds.")
    assert noted() == EXPECTED


@pytest.mark.parametrize("trouble", ["none", "no store", "bad config", "odd prompt"])
def test_cursors_prompt_always_goes_on(project, trouble):
    memctl("init", "--harness", "cursor")
    if trouble == "no store":
        shutil.rmtree(project / "memory")
    if trouble == "bad config":
        (project / "memory/config.yaml").write_text("format: [")
    prompt = {"odd prompt": [7]}.get(trouble, "Hello.")
    done = cursor(project, "beforeSubmitPrompt", prompt=prompt)
    assert (done.returncode, json.loads(done.stdout)) == (0, {"continue": True})


def test_no_learn_takes_the_hooks_for_notes_away(project):
    memctl("init", "--harness", "cursor")
    memctl("init", "--harness", "cursor", "--no-learn")
    cursor(project, "postToolUse", tool_name="Write", tool_input={"file_path": "src/a.js"})
    events = json.loads((project / ".cursor/hooks.json").read_text())["hooks"]
    assert not events.get("beforeSubmitPrompt")
    assert not events.get("afterAgentResponse")
    assert noted() == []


def test_a_command_that_works_opens_the_store_only_soon_after_a_failure(project, monkeypatch):
    opened = []
    open_store = Call.open_store
    monkeypatch.setattr(
        Call, "open_store", lambda call, warn: opened.append(call) or open_store(call, warn)
    )

    def opens_store():
        opened.clear()
        payload = {"conversation_id": "c", **shell("make all")}
        noting.after_tool(Call("after-tool", {"harness": "cursor", "wiring": "2"}, payload))
        return bool(opened)

    memctl("init", "--harness", "cursor")
    assert not opens_store()
    cursor(project, "postToolUseFailure", **shell("npm test"), error_message="npm: not found")
    cursor(project, "stop")
    assert opens_store()
    cursor(project, "stop")
    assert not opens_store()
