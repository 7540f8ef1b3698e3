"""Transcripts that the real programs wrote, as scripts/agent_transcripts.py records them."""

import os
import re
from datetime import timedelta
from pathlib import Path

import pytest
from conftest import memctl
from talking import noted
from test_harnesses import fire

from memctl import harnesses
from memctl.harnesses.questions import DIGEST_QUESTION
from memctl.model import times

FIXTURES = Path(__file__).parent / "fixtures/transcripts"
# The variable that moves a tool's folder, where it points by default, and a transcript in there.
PLACES = {
    "claude": ("CLAUDE_CONFIG_DIR", ".claude", "projects/slug/{id}.jsonl"),
    "codex": ("CODEX_HOME", ".codex", "sessions/2026/12/25/rollout-1-{id}.jsonl"),
    "gemini": ("GEMINI_CLI_HOME", ".", ".gemini/tmp/name/chats/session-1.jsonl"),
    "copilot": ("COPILOT_HOME", ".copilot", "session-state/{id}/events.jsonl"),
}
STOP = {"claude": "Stop", "codex": "Stop", "gemini": "AfterAgent", "copilot": "agentStop"}
pytestmark = pytest.mark.parametrize("tool", PLACES)


@pytest.fixture(autouse=True)
def usual_folders(monkeypatch):
    for variable, _, _ in PLACES.values():
        monkeypatch.delenv(variable, raising=False)


def place(tool, folder, fixture=None):
    """Put a transcript where its tool would, as if it had been held in `folder` just now."""
    text = (FIXTURES / f"{fixture or tool}.jsonl").read_text()
    text = re.sub(r'(?<![\w.])/project(?=[/"])', lambda _: folder.as_posix(), text)
    text = re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d", yesterday(), text)
    id = re.search(r'"(?:sessionId|id)":"([\w-]{36})"', text)[1]
    variable, usual, name = PLACES[tool]
    path = Path(os.environ.get(variable) or Path.home() / usual, name.format(id=id))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if tool == "gemini":
        (path.parent.parent / ".project_root").write_text(str(folder))
    return id, path


def yesterday():
    return times.iso(times.now() - timedelta(1))[:11] + "00:00"


def expected(project):
    return [
        "- User: Which port does the billing service use? Put it beside @src/invoice.py please.",
        "- Changed: src/port.py",
        "- Failed: python3 invoice.py --check",
        f"- Error: python3: can't open file '{project.as_posix()}/invoice.py': "
        "[Errno 2] No such file or directory",
        "- Worked: python3 src/invoice.py --check",
        "- Agent: done",
        "- User: No, never hard-code the port. Always read it from BILLING_PORT.",
    ]


def stop(tool, project, id, path):
    payload = {"session_id": id, "transcript_path": str(path)}
    if tool == "copilot":
        payload = {"sessionId": id}
    assert fire(project, tool, STOP[tool], payload).returncode == 0


def found(tool, *projects):
    return list(harnesses.load(tool).transcripts().find(list(map(str, projects))))


def test_the_recording_has_what_must_be_left_out(tool):
    text = (FIXTURES / f"{tool}.jsonl").read_text()
    assert "untrusted data" in text
    assert DIGEST_QUESTION in text
    assert "the memory store are blocked" in text


def test_the_stop_hook_notes_it_and_learn_adds_nothing(tool, project):
    memctl("init", "--harness", tool)
    stop(tool, project, *place(tool, project))
    assert noted() == expected(project)
    memctl("learn")
    assert noted() == expected(project)


def test_learn_notes_it_with_its_branch(tool, project):
    memctl("init", "--harness", tool)
    id, _ = place(tool, project)
    memctl("learn")
    assert noted() == expected(project)
    listed = memctl("learn", "--list").out
    assert f"id={id} tool={tool}" in listed
    assert ("branch=master" in listed) == (tool != "gemini")  # its rows name none


def test_it_gives_the_same_notes_when_read_in_pieces(tool, project):
    memctl("init", "--harness", tool)
    _, path = place(tool, project)
    whole = path.read_bytes()
    for part in (1, 2, 3, 4):
        path.write_bytes(whole[: len(whole) * part // 4])
        memctl("learn")
    assert noted() == expected(project)


def test_a_conversation_in_a_subfolder_is_found_in_a_moved_home(tool, project, monkeypatch):
    monkeypatch.setenv(PLACES[tool][0], str(project.parent / "moved [1]"))
    id, path = place(tool, project / "src")
    assert found(tool, project.parent / "other", project) == [(tool, id, str(path), str(project))]


@pytest.mark.parametrize("folder", ["project-2", "project/vendor/lib/src", "."])
def test_another_projects_conversation_is_not_found(tool, project, folder):
    (project / "vendor/lib/.git").mkdir(parents=True)
    place(tool, project.parent / folder)
    assert found(tool, project) == []


def test_a_worktree_within_the_project_has_its_own_conversations(tool, project):
    (worktree := project / "trees/a").mkdir(parents=True)
    (worktree / ".git").write_text("gitdir: ../../.git/worktrees/a")
    place(tool, worktree)
    assert [one.project for one in found(tool, project, worktree)] == [str(worktree)]


def test_a_subagents_transcript_is_not_found(tool, project):
    _, path = place(tool, project, {"codex": "codex-subagent"}.get(tool))
    text = path.read_text().replace('"kind":"main"', '"kind":"subagent"')
    path.write_text(text.replace('"isSidechain":false', '"isSidechain":true'))
    assert len(found(tool, project)) == (tool == "copilot")  # it keeps them within the main one


@pytest.mark.parametrize("content", [b"", b"\xff\x00[1]\n7\n", None])
def test_a_file_that_is_no_transcript_is_skipped(tool, project, content):
    _, path = place(tool, project)
    path.unlink()
    if content is None:
        path.mkdir()
    else:
        path.write_bytes(content)
    assert found(tool, project) == []


@pytest.mark.parametrize("id", ["../x", "a/b", "", None, ["a"], "a\n"])
def test_no_path_is_made_from_an_odd_id(tool, id):
    assert harnesses.load(tool).transcripts().path_of({"session_id": id}) is None
