"""What hooks do unasked: they count turns, and start the worker that sweeps."""

import os
import sys
import time
from datetime import timedelta
from pathlib import Path

import pytest
from conftest import git, memctl
from talking import Talk

from memctl import Store, locate
from memctl.curation import background, unattended, user_config
from memctl.hooks import failures, upkeep, worker
from memctl.hooks.call import Call
from memctl.model import sidefiles, times
from memctl.storage.disk import Folder


@pytest.fixture
def talk(project):
    memctl("init", "--harness", "claude", "--no-learn")
    return Talk(project)


def paths(store):
    return [record.path for record in store.list()]


def answer(store, count):
    for _ in range(count):
        store.for_adapters.runs.count_answer()


def test_a_ttl_in_turns_follows_the_answers(talk):
    Store().put("soon", "Soon over.", if_version="new", ttl="1turns")
    talk.stop()
    talk.stop(agent_id="sub")
    talk.stop(stop_hook_active=True)
    assert paths(Store()) == ["soon.md"]
    talk.stop()
    assert paths(Store()) == []


def test_a_record_that_memctl_did_not_write_is_counted_too(talk, project):
    path = project / "memory" / Store().put("kept", "Kept.", if_version="new").scope / "soon.md"
    path.write_text("---\nttl: 1turns\n---\nSoon over.\n")
    talk.start()
    talk.stop()
    assert paths(Store()) == ["kept.md", "soon.md"]
    talk.stop()
    assert paths(Store()) == ["kept.md"]


def test_the_stop_hook_looks_where_the_countdowns_are():
    assert upkeep.COUNTDOWNS == sidefiles.COUNTDOWNS


@pytest.mark.contract
def test_a_record_lasts_its_own_answer_and_three_more(store):
    store.put("soon", "Soon over.", if_version="new", ttl="3turns")
    answer(store, 3)
    assert len(store.log()) == 1
    answer(store, 1)
    assert paths(store) == []
    store.restore("soon")
    answer(store, 3)
    assert paths(store) == ["soon.md"]


@pytest.mark.contract
def test_a_caller_who_counts_is_left_alone(store):
    store.put("soon", "Soon over.", if_version="new", ttl="6turns")
    answer(store, 6)
    store.put("other", "Counted.", if_version="new", turn=5, ttl="1turns")
    answer(store, 3)
    assert paths(store) == ["other.md", "soon.md"]


def test_the_end_of_a_ttl_is_no_step_to_rewind(store):
    store.put("soon", "Soon over.", if_version="new", ttl="1turns")
    store.put("slip", "A slip.", if_version="new")
    answer(store, 2)
    store.rewind(steps=1)
    assert paths(store) == []


def test_answers_change_nothing_that_is_committed(store):
    git("init")
    store.space_create("team")
    Store(store.root, user="ana", space="team").put("a", "Soon.", if_version="new", ttl="1turns")
    git("add", ".")
    git("commit", "-m", "a")
    answer(store, 3)
    assert git("status", "--porcelain") == ""


def test_a_store_that_cannot_be_opened_still_gets_the_question(project):
    memctl("init", "--harness", "claude", "--digest")
    (project / "memory/config.yaml").write_text("format: 1\nlimits: 3\n")
    done = Talk(project).stop()
    assert done.returncode == 0
    assert "Before you finish" in done.stdout
    assert [one.cause for one in failures.recent(str(project))] == ["invalid_config"]


def fill(store):
    """Twelve records, of which one is a repeat and one is archived."""
    for number in range(10):
        store.put(f"host{number}", f"Host{number} is word{number}.", if_version="new")
    store.put("twin", "Host1 is word1.", if_version="new")
    old = store.put("old", "Long gone.", if_version="new")
    store.archive("old", if_version=old.version)


def later(at, days):
    at(times.iso(times.now() + timedelta(days)))


@pytest.fixture(autouse=True)
def default_config(isolated):
    os.unlink(user_config.path())


def allow(text):
    path = Path(user_config.path())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def until(condition):
    for _ in range(600):
        if condition():
            return True
        time.sleep(0.05)
    return False


def test_a_sweep_is_due_with_two_records_unless_the_user_has_turned_it_off(store):
    store.remember("One fact.")
    assert not store.for_adapters.runs.has_work()
    store.remember("Another fact.")
    assert store.for_adapters.runs.has_work()
    allow("auto_sweep: false")
    assert not store.for_adapters.runs.has_work()


def test_a_hook_starts_the_sweep_that_is_due(talk, at):
    fill(Store())
    talk.start()
    later(at, 1)
    talk.start()
    assert until(lambda: len(paths(Store())) == 10)


@pytest.mark.contract
def test_it_erases_nothing_and_asks_no_model_and_a_persons_sweep_still_does(store, at, project):
    fill(store)
    allow("reviewer: touch asked\n")
    later(at, 100)
    unattended.run(store._caller)
    assert store.log("old")[0].op == "archive"
    assert not (project / "asked").exists()
    erased = [one.path for one in store.sweep(if_due=True).findings if one.action == "erased"]
    assert erased == ["old.md"]
    assert (project / "asked").exists()


def test_the_user_may_allow_both(store, at, project):
    fill(store)
    allow("reviewer: touch asked\nauto_sweep_erases: true\nauto_sweep_reflects: true\n")
    later(at, 100)
    unattended.run(store._caller)
    assert store.log()[0].op == "purge"
    assert (project / "asked").exists()


def test_its_model_call_keeps_to_the_budget(store, project):
    fill(store)
    allow("reviewer: touch asked\nauto_sweep_reflects: true\ndaily_model_calls: 0\n")
    unattended.run(store._caller)
    assert not (project / "asked").exists()


@pytest.fixture
def due(store, at):
    fill(store)
    store.for_adapters.runs.has_work()
    later(at, 1)
    return store


def start_worker(seconds=60):
    return worker.start(Call("stop", {"harness": "claude", "user": "ana"}, {}), seconds)


def test_a_failure_is_logged_and_not_tried_again_at_once(due, project):
    allow("auto_sweep_erases: perhaps\n")
    start_worker().wait()
    assert [(one.hook, one.cause) for one in failures.recent(str(project))] == [
        ("worker", "invalid_config")
    ]
    assert not due.for_adapters.runs.has_work()


def test_a_second_worker_does_nothing(due):
    with Folder(locate.user_folder("cache")).locked(background._LOCK, 0):
        start_worker().wait()
    assert len(paths(due)) == 11


def is_running(process):
    stat = Path(f"/proc/{process}/stat")
    try:
        return ") Z " not in stat.read_text()
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for the process in /proc")
def test_the_time_limit_ends_the_model_too(due, project):
    allow("reviewer: echo $$ > model; exec sleep 100\nauto_sweep_reflects: true\n")
    process = start_worker(seconds=5)
    assert os.getsid(process.pid) == process.pid
    process.wait()
    assert until(lambda: not is_running((project / "model").read_text().strip()))
    assert failures.recent(str(project))[0].cause.startswith("OverTime")
