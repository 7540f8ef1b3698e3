"""A large commit is prepared and staged without the lock, and is still all or nothing."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import memctl, snapshot
from faults import interrupted, kill, no_space

from memctl import StorageError, Store
from memctl.core import revising
from memctl.core.change import Change
from memctl.core.scope import home
from memctl.core.state import State
from memctl.core.transactions import transact_prepared
from memctl.core.write_checks import author_of
from memctl.model.document import Document

pytestmark = pytest.mark.contract


def commit_of(scope, bodies):
    """Return the commit that gives each path its body, or removes it for None."""
    changes = []
    for path, body in bodies.items():
        document = None if body is None else Document(f"{body}\n", scope.limits)
        changes.append(Change(State.load(scope, path), document, "put"))
    clock = scope.storage.clock()
    return revising.revise(scope, changes, author_of(scope, {}, clock), {}, clock)[0]


def run_job(store, bodies, meanwhile=lambda attempt: None, still_holds=None):
    """Return the number of times that the commit was prepared."""
    scope = home(store._caller)
    attempts = itertools.count(1)

    def prepare():
        commit = commit_of(scope, bodies)
        attempt = next(attempts)
        meanwhile(attempt)
        return commit, attempt

    return transact_prepared(scope, prepare, still_holds)


def bodies_in(store):
    return {
        record.path: store.read(record.path).body for record in Store(store.root, user="ana").list()
    }


def write_once(*arguments):
    def meanwhile(attempt):
        if attempt == 1:
            assert memctl(*arguments, "--user", "ana").status == 0

    return meanwhile


def test_a_new_scope_is_prepared_only_once(store):
    assert run_job(store, {"a.md": "one", "deep/er/b.md": "two"}) == 1
    assert bodies_in(store) == {"a.md": "one", "deep/er/b.md": "two"}


@pytest.mark.parametrize("is_new", [True, False])
def test_another_write_gets_in_and_the_job_begins_again(store, is_new):
    if not is_new:
        store.append("first", "x")
    meanwhile = write_once("append", "other", "--body", "y", "--root", store._address)
    assert run_job(store, {"a.md": "one"}, meanwhile) == 2
    assert bodies_in(store).items() >= {"a.md": "one", "other.md": "y"}.items()


def test_a_commit_of_notes_alone_disturbs_a_job(store):
    store.append("first", "x")
    meanwhile = write_once("checkpoint", "mark", "--root", store._address)
    assert run_job(store, {"a.md": "one"}, meanwhile) == 2


def test_a_job_that_still_holds_is_not_prepared_again_and_keeps_the_later_clock(store):
    store.append("first", "x")

    def meanwhile(attempt):
        for number in range(3):
            store.append("topics/other", f"line {number}")

    assert run_job(store, {"topics/a.md": "one"}, meanwhile, lambda commit: True) == 1
    assert home(store._caller).storage.clock().step == 4
    assert set(bodies_in(store)) == {"first.md", "topics/a.md", "topics/other.md"}


def test_a_write_to_one_of_the_jobs_records_is_never_overwritten_unseen(store):
    store.append("a", "x")
    meanwhile = write_once("append", "a", "--body", "y", "--root", store._address)
    assert run_job(store, {"a.md": "one"}, meanwhile, lambda commit: True) == 2
    assert [entry.op for entry in store.log("a")] == ["put", "append", "append"]


def test_busy_writers_cannot_starve_a_job(store):
    store.append("first", "x")

    def meanwhile(attempt):
        if attempt < 5:
            store.append("other", f"line {attempt}")

    assert run_job(store, {"a.md": "one"}, meanwhile) == 5
    assert store.read("a").body == "one"


def test_an_error_counts_only_if_nobody_wrote_meanwhile(store):
    store.append("first", "x")
    attempts = []

    def prepare():
        attempts.append(len(attempts))
        if len(attempts) == 1:
            store.append("other", "y")
        raise StorageError(f"attempt {len(attempts)}")

    with pytest.raises(StorageError, match="attempt 2"):
        transact_prepared(home(store._caller), prepare)


@pytest.mark.files_only
def test_a_job_with_nothing_to_commit_leaves_nothing(store):
    assert transact_prepared(home(store._caller), lambda: (None, "done")) == "done"
    assert not Path(store.root, "users/ana").exists()


@pytest.mark.files_only
def test_a_folder_that_a_person_makes_after_staging_keeps_its_files(store, scope):
    store.append("first", "x")
    storage = home(store._caller).storage
    commit = commit_of(home(store._caller), {"new/a.md": "one"})
    with storage.job() as job:
        job.stage(commit)
        (scope / "new").mkdir()
        (scope / "new/mine.md").write_text("by hand")
        with storage.lock():
            job.commit(commit)
    assert bodies_in(store) == {"first.md": "x", "new/a.md": "one", "new/mine.md": "by hand"}


@pytest.mark.parametrize("fault", [kill, no_space])
@pytest.mark.files_only
def test_a_fault_at_any_step_leaves_the_old_state_or_the_new(store, tmp_path, fault):
    def outcome():
        bodies = bodies_in(store)
        names = snapshot(Path(store.root, "users/ana"))
        return bodies, sorted(os.listdir(f"{store.root}/users/ana/.local")), len(names)

    def job():
        try:
            run_job(store, {"old/a.md": "two", "gone/b.md": None, "new/deep/c.md": "made"})
        except OSError as error:
            raise StorageError(str(error)) from error

    store.put("old/a", "one", if_version="new")
    store.put("gone/b", "one", if_version="new")
    shutil.copytree(store.root, tmp_path / "start")
    old, seen = outcome(), []
    for at in itertools.count(1):
        shutil.rmtree(store.root)
        shutil.copytree(tmp_path / "start", store.root)
        struck = interrupted(job, at, fault)
        seen.append(outcome())
        if not struck:
            break
    new = seen[-1]
    assert new[:2] == ({"old/a.md": "two", "new/deep/c.md": "made"}, ["lock"])
    assert all(state in (old, new) for state in seen)
    assert seen.count(old) > 5
    assert seen.count(new) > 5


@pytest.mark.files_only
def test_a_shipped_plan_cannot_take_files_from_outside_the_scope(store, scope, project):
    (project / "a.md").write_text("private")
    (scope / ".local").mkdir()
    plan = '[["a.md", ".local/job-1/../../../../..", null], ["b/a.md", "../../..", null]]'
    (scope / ".local/pending").write_text(plan)
    assert store.list() == []
    assert (project / "a.md").read_text() == "private"


BUSY = """
import sys, time
from memctl import Store
from memctl.core.scope import home
scope = home(Store(sys.argv[1], user="ana")._caller)
print(flush=True)
while scope.storage.get("stop.md") is None:
    with scope.storage.lock():
        time.sleep(0.05)
"""


@pytest.mark.files_only
def test_a_process_that_takes_the_lock_again_and_again_lets_a_writer_in(store):
    store.append("first", "x")
    with subprocess.Popen([sys.executable, "-c", BUSY, store.root], stdout=subprocess.PIPE) as busy:
        try:
            busy.stdout.readline()
            store.append("stop", "now")
            assert busy.wait(30) == 0
        finally:
            busy.kill()


@pytest.mark.files_only
def test_a_reader_that_a_commit_overlaps_reads_again_without_the_lock(store):
    store.append("first", "x")
    reads = []

    def read():
        if not reads:
            store.append("first", "y")
        with home(store._caller).storage.lock():  # this would time out if the reader had it
            reads.append(store.root)

    home(store._caller).storage.view(read)
    assert len(reads) == 2


@pytest.mark.files_only
@pytest.mark.parametrize(
    "name", [".git/config", "a/.GIT/config", ".git./HEAD", ".g\u200cit/config"]
)
def test_a_shipped_plan_cannot_make_a_repository(store, scope, name):
    (scope / ".local").mkdir()
    (scope / ".local/staged-0").write_text("[core]\n\tfsmonitor = planted\n")
    (scope / ".local/pending").write_text(json.dumps([[name, True, None]]))
    assert store.list() == []
    assert os.listdir(scope) == [".local"]


def test_before_commit_gets_the_commit_while_the_old_text_stands(store):
    store.append("a", "old")
    scope = home(store._caller)
    seen = []

    def look(commit):
        seen.append((list(commit.records), scope.storage.get("a.md").text.endswith("old\n")))

    transact_prepared(scope, lambda: (commit_of(scope, {"a.md": "new"}), None), before_commit=look)
    assert seen == [(["a.md"], True)]
