"""The stop hook runs the reviewer, and asks the agent for a digest."""

import pytest
from conftest import memctl
from reviewing import answering

pytestmark = pytest.mark.contract


def test_the_stop_hook_runs_the_configured_reviewer(team, tmp_path):
    team.remember("By the rules.")
    assert memctl("hook", "stop", stdin={}).status == 0
    assert len(team.list()) == 1
    line = answering(decisions=[{"action": "reject", "id": team.remember("By the command.").id}])
    (config := tmp_path / "home/memctl").mkdir(exist_ok=True)
    (config / "config.yaml").write_text("reviewer: exit 1\n")
    assert memctl("hook", "stop", stdin={}).status == 0
    assert len(team.review()) == 1
    (config / "config.yaml").write_text(f"reviewer: exit 1\nreviewers:\n  team: {line}\n")
    assert memctl("hook", "stop", stdin={}).out == ""
    assert (team.review(), len(team.list())) == (
        [],
        1,
    )


def test_the_digest_hook_asks_once_and_not_bob(project):
    memctl("init", "--harness", "claude", "--digest")
    memctl("init")
    assert "--digest" in (project / ".claude/settings.json").read_text()

    def stop(harness="claude", **payload):
        return memctl("hook", "stop", "--harness", harness, "--digest", stdin=payload)

    assert "memctl remember" in stop(session_id="1").err
    later = [
        stop(session_id="1"),
        stop(session_id="2", stop_hook_active=True),
        stop("bob", session_id="3"),
    ]
    assert [result.status for result in (*later, stop(session_id="4"))] == [0, 0, 0, 2]
