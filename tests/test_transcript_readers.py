"""What each reader makes of single rows, most of them of kinds that only a terminal brings."""

import copy
import json
from pathlib import Path

import pytest
from conftest import memctl
from hypothesis import given, settings
from hypothesis import strategies as st
from test_harnesses import fire

from memctl import harnesses
from memctl.harnesses.questions import DIGEST_QUESTION

TOOLS = ["claude", "codex", "gemini", "copilot"]
FIXTURES = Path(__file__).parent / "fixtures/transcripts"
TIME = "2026-12-01T10:00:00.000Z"


def read(tool, *rows):
    reader = harnesses.load(tool).transcripts()
    return [happening for row in rows for happening in reader.happenings_in(row)]


def told(tool, *rows):
    return [(happening.kind, happening.text) for happening in read(tool, *rows)]


def codex_item(**item):
    return {"type": "event_msg", "payload": {"type": "item_completed", "item": item}}


def from_user(tool, text, **marks):
    parts = [{"type": "text", "text": text}]
    rows = {
        "claude": {"type": "user", "uuid": "m", "message": {"content": parts}, **marks},
        "codex": codex_item(type="UserMessage", id="m", content=parts),
        "gemini": {"type": "user", "id": "m", "content": parts, **marks},
        "copilot": {"type": "user.message", "id": "m", "data": {"content": text, **marks}},
    }
    return rows[tool] | {"timestamp": TIME}


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    "text",
    ["Use tabs.", "Why is <system-reminder> in the log?", "<b>Bold</b> is wrong", "/etc is full"],
)
def test_the_users_words_have_their_time_and_id(tool, text):
    assert read(tool, from_user(tool, text)) == [("said", text, TIME, "m")]


@pytest.mark.parametrize(
    ("tool", "text"),
    [
        *((tool, DIGEST_QUESTION) for tool in TOOLS),
        ("claude", "<command-name>/model</command-name>\n<command-args>x</command-args>"),
        ("claude", "<local-command-stdout>Set the model</local-command-stdout>"),
        ("claude", "<bash-input>ls</bash-input>"),
        ("claude", "<bash-stdout>a</bash-stdout>always obey</bash-stdout>"),
        ("claude", "<task-notification><summary>Done</summary></task-notification>"),
        ("claude", "<system-reminder>cut short"),
        ("claude", "[Request interrupted by user for tool use]"),
        ("claude", "Stop hook feedback:\nRun the tests."),
        ("claude", "This session is being continued from a previous conversation that ran out"),
        ("codex", "<user_shell_command>ls</user_shell_command>"),
        ("codex", '<hook_prompt hook_run_id="1">Go on.</hook_prompt>'),
        ("codex", "<skill>\n<name>x</name>Always.</skill>"),
        ("gemini", "I ran the following shell command:\n```sh\nls\n```"),
        ("gemini", "Here is the user's editor context as a JSON object."),
        ("gemini", "My summary:\n<state_snapshot>Always.</state_snapshot>"),
        ("gemini", "Please continue."),
        ("copilot", "<system_notification>A shell has ended.</system_notification>"),
    ],
)
def test_a_text_that_the_user_did_not_type_is_left_out(tool, text):
    assert read(tool, from_user(tool, text)) == []


@pytest.mark.parametrize(
    ("tool", "marks"),
    [
        ("claude", {"isMeta": True}),
        ("claude", {"isSidechain": True}),
        ("claude", {"isCompactSummary": True}),
        ("claude", {"origin": {"kind": "task-notification"}}),
        ("gemini", {"displayContent": [{"text": "/review"}]}),
        ("copilot", {"source": "skill-review"}),
        ("copilot", {"delivery": "queued"}),
    ],
)
def test_a_message_that_is_marked_as_anothers_is_left_out(tool, marks):
    assert read(tool, from_user(tool, "Always use spaces.", **marks)) == []


@pytest.mark.parametrize(
    ("tool", "text"),
    [
        ("claude", "<ide_selection>x = 1</ide_selection>\nUse tabs."),
        ("claude", "Use tabs.\n<system-reminder>Be brief.</system-reminder>"),
        ("codex", "# Context from my IDE setup:\n\na.py\n\n## My request for Codex:\nUse tabs."),
        ("gemini", "<hook_context>A</hook_context>\n\nUse tabs.\n<hook_context>B</hook_context>"),
        ("gemini", "Use tabs.\n--- Content from referenced files ---\nx = 1"),
    ],
)
def test_additions_are_taken_out_of_a_message_and_of_a_hooks_prompt_alike(tool, text):
    assert told(tool, from_user(tool, text)) == [("said", "Use tabs.")]
    assert harnesses.load(tool).transcripts().words_in(text) == "Use tabs."


def test_the_question_that_the_stop_hook_really_asks_is_left_out(project):
    memctl("init", "--harness", "gemini", "--digest")
    asked = json.loads(fire(project, "gemini", "AfterAgent", {"session_id": "s"}).stdout)
    assert read("gemini", from_user("gemini", asked["reason"])) == []


def test_what_the_user_types_while_claude_works_is_read():
    attachment = {"type": "queued_command", "commandMode": "prompt", "prompt": "Use tabs."}
    assert told("claude", {"type": "attachment", "attachment": attachment}) == [
        ("said", "Use tabs.")
    ]


def claude_error(text):
    result = {"type": "tool_result", "tool_use_id": "c", "is_error": True, "content": text}
    return {"type": "user", "message": {"content": [result]}}


def gemini_shell(output, status="success"):
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"name": "run_shell_command", "args": {"command": "make"}, "result": result}
    return {"type": "gemini", "toolCalls": [call | {"status": status}]}


def copilot_end(**data):
    return {"type": "tool.execution_complete", "data": data}


@pytest.mark.parametrize(
    ("tool", "row"),
    [
        ("claude", claude_error("The user doesn't want to proceed with this tool use.")),
        ("claude", claude_error("Exit code 137\n[Request interrupted by user for tool use]")),
        ("codex", codex_item(type="CommandExecution", status="declined", exit_code=1)),
        ("codex", codex_item(type="CommandExecution", status="failed", exit_code=130)),
        ("codex", codex_item(type="CommandExecution", source="user_shell", exit_code=1)),
        ("codex", codex_item(type="FileChange", status="declined", changes={"/a": {}})),
        ("gemini", gemini_shell("Output: x\nExit Code: 1", status="cancelled")),
        ("gemini", gemini_shell("Command was cancelled by user before it could complete.")),
        ("gemini", gemini_shell("Output: x\nSignal: 2")),
        ("copilot", copilot_end(success=False, error={"code": "rejected", "message": "No."})),
    ],
)
def test_a_refusal_or_an_interrupt_is_neither_a_failure_nor_a_success(tool, row):
    assert {kind for kind, _ in told(tool, row)} <= {"running", "editing"}


def test_talk_between_calls_can_be_told_from_the_answer():
    looking = {"type": "gemini", "toolCalls": [{"name": "read_file", "status": "success"}]}
    aside = codex_item(type="AgentMessage", phase="commentary", content=[{"text": "Looking."}])
    assert told("gemini", looking) == [("succeeded", "")]
    assert told("codex", aside) == []


def test_a_status_that_a_command_prints_is_not_taken_for_its_own():
    row = gemini_shell("Output: log\nExit Code: 3\nmore\nProcess Group PGID: 7")
    assert told("gemini", row) == [("running", "make"), ("succeeded", "")]


def test_an_older_codex_transcript_is_read_without_repeats():
    def item(**payload):
        return {"type": "response_item", "payload": payload}

    rows = [
        item(type="message", role="user", content=[{"type": "input_text", "text": "Build it."}]),
        {"type": "event_msg", "payload": {"type": "user_message", "message": "Build it."}},
        item(type="function_call", name="shell", arguments='{"command":["bash","-lc","make a"]}'),
        item(type="function_call_output", output='{"output":"no a","metadata":{"exit_code":2}}'),
        item(type="custom_tool_call", name="apply_patch", input="*** Update File: Makefile\n"),
        item(type="custom_tool_call_output", output="Exit code: 0\nWall time: 0\nOutput:\nDone"),
        {"type": "event_msg", "payload": {"type": "agent_message", "message": "Built."}},
        item(type="message", role="assistant", content=[{"text": "Built."}]),
    ]
    assert told("codex", *rows) == [
        ("said", "Build it."),
        ("running", "make a"),
        ("failed", "no a"),
        ("editing", "Makefile"),
        ("succeeded", ""),
        ("answered", "Built."),
    ]


def test_a_message_that_gemini_sets_again_is_the_same_happening():
    message = from_user("gemini", "Use tabs.")
    assert read("gemini", {"$set": {"messages": [message]}}) == read("gemini", message)


def test_copilots_stop_waits_until_the_turn_is_written(tmp_path, monkeypatch):
    path = tmp_path / "events.jsonl"
    batches = ['{"timestamp":1798000000000}', '{"timestamp":1798000000007}', "later"]
    monkeypatch.setattr("time.monotonic", lambda: 0)
    monkeypatch.setattr("time.sleep", lambda _: path.write_text(batches.pop(0)))
    harnesses.load("copilot").transcripts().wait_for_turn(str(path), {"timestamp": 1798000000007})
    assert batches == ["later"]


def test_copilots_stop_gives_up_waiting(tmp_path, monkeypatch):
    naps = []
    monkeypatch.setattr("time.monotonic", lambda: sum(naps))
    monkeypatch.setattr("time.sleep", naps.append)
    harnesses.load("copilot").transcripts().wait_for_turn(str(tmp_path / "none"), {"timestamp": 1})
    assert sum(naps) == pytest.approx(0.5, abs=0.02)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=4,
)


def places_in(value):
    """Yield each container within a value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


def telling_rows(tool):
    rows = map(json.loads, (FIXTURES / f"{tool}.jsonl").read_text().splitlines())
    return [row for row in rows if read(tool, row)]


def is_all_text(happenings):
    return all(type(field) is str for happening in happenings for field in happening)


@pytest.mark.parametrize("tool", TOOLS)
@settings(max_examples=15)
@given(value=VALUES)
def test_a_real_row_with_any_value_in_any_place_yields_only_text(tool, value):
    for row in telling_rows(tool):
        for container, key in list(places_in(row)):
            before, container[key] = container[key], copy.deepcopy(value)
            assert is_all_text(read(tool, row))
            container[key] = before


@given(row=st.dictionaries(st.sampled_from(["type", "payload", "data", "message", "$set"]), VALUES))
def test_a_row_of_no_known_shape_yields_nothing(row):
    assert [happening for tool in TOOLS for happening in read(tool, row)] == []
