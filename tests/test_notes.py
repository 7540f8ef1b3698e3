"""The notes that the stop hook takes of a conversation."""

import pytest
from conftest import memctl
from talking import Talk, noted


@pytest.fixture
def talk(project):
    memctl("init", "--harness", "claude")
    return Talk(project)


def test_a_turn_is_noted_without_its_tool_output(talk):
    talk.user("Run the tests,\nand use pnpm.")
    talk.agent("I will look first.")
    talk.runs("npm test", error="Exit code 1\n> test\nsh: 1: vitest: not found\nmore output")
    talk.runs("git status")
    talk.runs("pnpm test")
    talk.edits("src/pay.ts")
    talk.edits("src/refused.ts", error="denied")
    talk.agent("The tests pass.")
    done = talk.stop(last_assistant_message="The tests pass.")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert noted() == [
        "- User: Run the tests, and use pnpm.",
        "- Failed: npm test",
        "- Error: sh: 1: vitest: not found",
        "- Worked: pnpm test",
        "- Changed: src/pay.ts",
        "- Agent: The tests pass.",
    ]
