"""The daily budget for models, its back-off, and the programs that are run."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import pytest

from memctl import Store, locate
from memctl.core.scope import home
from memctl.curation import budget, program, user_config
from memctl.curation.program import Program
from memctl.harnesses.headless import Headless
from memctl.model import times
from memctl.model.errors import InvalidConfig, ReviewerFailed

posix = pytest.mark.skipif(os.name == "nt", reason="needs process groups")


@pytest.fixture
def scope(project):
    return home(Store(project / "memory")._caller)


def allow(text):
    Path(user_config.path()).parent.mkdir(exist_ok=True)
    Path(user_config.path()).write_text(text)


def is_sent(scope, name, size=10, fails=False, automatic=True):
    request = budget.Request("review", "model", size, [name])
    try:
        with suppress(ReviewerFailed), budget.spending(scope, request, automatic=automatic):
            if fails:
                raise ReviewerFailed("no")
    except budget.NotNow:
        return False
    return True


def wait(monkeypatch, **span):
    later = times.now() + timedelta(**span)
    monkeypatch.setattr(times, "now", lambda: later)


def test_calls_and_bytes_are_limited_for_a_day(scope, monkeypatch):
    allow("daily_model_calls: 2\ndaily_model_bytes: 100\n")
    sizes = {"a": 60, "b": 60, "c": 30, "d": 1}
    assert [name for name, size in sizes.items() if is_sent(scope, name, size)] == ["a", "c"]
    assert is_sent(scope, "e", automatic=False)
    wait(monkeypatch, days=1)
    assert is_sent(scope, "b", 60)
    assert not is_sent(scope, "a")


def test_each_failure_doubles_the_pause_and_an_input_has_three_tries(scope, monkeypatch):
    for minutes in (5, 10, 20):
        assert is_sent(scope, "a", fails=True)
        wait(monkeypatch, minutes=minutes - 1)
        assert not is_sent(scope, "b")
        wait(monkeypatch, minutes=2)
    assert not is_sent(scope, "a")
    assert is_sent(scope, "b")


def test_a_damaged_log_stops_only_automatic_calls(scope):
    is_sent(scope, "a")
    Path(locate.state_folder(), "model-calls.json").write_text("{")
    assert is_sent(scope, "b", automatic=False)
    with pytest.raises(InvalidConfig):
        is_sent(scope, "c")


SPENDER = """
import os
from memctl import Store
from memctl.core.scope import home
from memctl.curation import budget
for number in range(10):
    request = budget.Request("review", "model", 1, [f"{os.getpid()}-{number}"])
    try:
        with budget.spending(home(Store("memory")._caller), request, automatic=True):
            print("sent")
    except budget.NotNow:
        pass
"""


def test_processes_share_one_budget():
    allow("daily_model_calls: 12\n")
    command = [sys.executable, "-c", SPENDER]
    spenders = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert sum(one.communicate()[0].count(b"sent") for one in spenders) == 12


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def child_has_ended():
    asked = ["ps", "-o", "stat=", "-p", Path("child").read_text().strip()]
    return subprocess.run(asked, capture_output=True, text=True).stdout.strip()[:1] in ("", "Z")


WITH_CHILD = "sleep 60 & echo $! > child.tmp; mv child.tmp child"


@posix
@pytest.mark.parametrize("ending", ["echo done", "exit 1", "wait"])
def test_a_programs_children_end_with_it(ending):
    with suppress(ReviewerFailed):
        Program(f"{WITH_CHILD}; {ending}", 1).run("")
    assert eventually(child_has_ended)


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_program_ends_when_memctl_is_killed(name):
    line = f"sleep 0.2; {WITH_CHILD}; wait"
    code = f"from memctl.curation.program import Program; Program({line!r}).run('')"
    with subprocess.Popen([sys.executable, "-c", code]) as caller:
        assert eventually(Path("child").exists)
        caller.send_signal(getattr(signal, name))
    assert eventually(child_has_ended)


@posix
def test_an_agent_tool_runs_strictly_in_an_empty_folder(scope, project, monkeypatch):
    fake = project / "bin/claude"
    fake.parent.mkdir()
    fake.write_text('#!/bin/sh\npwd; ls -A; echo "$@"\n')
    fake.chmod(0o755)
    monkeypatch.setenv("PATH", f"{fake.parent}{os.pathsep}{os.environ['PATH']}")
    folder, arguments = program.configured(scope, "claude").run("").splitlines()
    assert not Path(folder).exists()
    assert "--tools" in arguments
    assert program.configured(scope, "claude -p").run("").splitlines()[0] == str(project)


def test_a_request_has_no_mention_that_a_tool_would_expand():
    text = program.request_text("review", "", {"transcript": "see @notes.txt"})
    assert "@" not in text
    assert json.loads(text)["transcript"] == "see @notes.txt"


def test_only_the_name_of_a_command_is_logged():
    assert Program("KEY='two words' /opt/ask --key other").name == "ask"


def test_a_missing_program_is_a_failed_reviewer():
    with pytest.raises(ReviewerFailed, match="not on the PATH"):
        Program("absent", headless=Headless(("memctl-absent",), drops_tools=True)).run("")
