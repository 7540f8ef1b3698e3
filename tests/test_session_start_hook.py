"""The hook that prints the context when a conversation starts."""

import subprocess
import sys
from pathlib import Path

import pytest
from conftest import memctl


@pytest.fixture
def workspace(store, project):
    store.put("a", "one", if_version="new")
    (project / "src/memory").mkdir(parents=True)
    (project / "link").symlink_to("memory/users/ana")
    return project


def test_session_start_prints_the_context_of_the_payloads_project(workspace, tmp_path):
    started = memctl("hook", "session-start", stdin={"cwd": str(workspace)}, cwd=tmp_path)
    assert started.out == memctl("context").out
    assert "path=a.md" in started.out
    assert memctl("hook", "session-start", stdin="not json").out == started.out


def test_session_start_does_not_wait_for_a_silent_pipe(workspace):
    command = [sys.executable, "-m", "memctl", "hook", "session-start"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.wait(timeout=60) == 0
        assert b"path=a.md" in process.stdout.read()


@pytest.mark.parametrize("trouble", ["no store", "config", "user", "flag", "clock"])
def test_session_start_never_stops_the_agent(store, tmp_path, trouble):
    if trouble == "config":
        Path(store.root, "config.yaml").write_text("format: 1\nlimits: [\n")
    flags = {"user": ["--user", "../x"], "flag": ["--harness", "other"]}.get(trouble, [])
    env = {"MEMCTL_NOW": "soon"} if trouble == "clock" else {}
    cwd = tmp_path if trouble == "no store" else None
    result = memctl("hook", "session-start", *flags, env=env, cwd=cwd)
    assert result.status == 0
    assert result.out.startswith("Memory is unavailable")
    assert len((result.out + result.err).splitlines()) == 1
