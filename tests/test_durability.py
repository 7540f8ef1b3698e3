"""Races between real processes, writers killed at every step, and full disks."""

import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import racer
from conftest import configure, memctl, snapshot
from faults import interrupted, kill, no_space

from memctl import Store
from memctl.core.scope import home

pytestmark = pytest.mark.contract


def test_of_twenty_processes_with_one_token_one_wins(store):
    token = store.put("a", "start", if_version="new").version
    with ThreadPoolExecutor(20) as pool:
        results = list(
            pool.map(
                lambda n: memctl("put", "a", "--if-version", token, "--body", f"w{n}"), range(20)
            )
        )
    (winner,) = [number for number, result in enumerate(results) if result.status == 0]
    assert sum("error=version_mismatch" in result.err for result in results) == 19
    assert store.read("a").body == f"w{winner}"


def test_eight_processes_lose_none_of_their_updates(store):
    store.put("a", "start", if_version="new")
    command = [sys.executable, racer.__file__, store.root]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([*command, str(worker)], **pipes) for worker in range(8)]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 8
    wanted = {f"{worker}-{number}" for worker in range(8) for number in range(25)}
    assert sorted(store.read("a").body.split()[1:]) == sorted(wanted)


def test_first_writers_of_a_new_store_do_not_trip_over_each_other(project):
    def write(number):
        return memctl("append", "log", "--root", "fresh", "--body", f"line{number}").status

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(write, range(8))) == [0] * 8
    assert len(Store(project / "fresh").read("log").body.split()) == 8


def test_a_reader_never_sees_half_a_move(store):
    def shuttle():
        record = store.read("a")
        for to in "baba" * 10:
            record = store.move(record.path, to, if_version=record.version)

    store.put("a", "x", if_version="new")
    with ThreadPoolExecutor(1) as pool:
        mover = pool.submit(shuttle)
        while not mover.done():
            assert len(store.list()) == 1
        mover.result()


def test_a_held_lock_times_out_and_a_dead_one_is_free(store):
    store.put("a", "x", if_version="new")
    configure(store, "format: 1\nlimits:\n  lock_seconds: 1\n")
    code = (
        "from memctl import Store; from memctl.core.scope import home\n"
        "with home(Store()._caller).storage.lock(): print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        memctl("append", "a", "--body", "y").refused("lock_timeout", status=1)
        assert store.read("a").body == "x"
        holder.kill()
    assert store.append("a", "y").body == "x\ny"


def outcome(store):
    """What a caller sees, and the shape of what is on disk."""
    seen = {record.path: store.read(record.path).body for record in store.list()}
    revisions = sorted((r.path, r.number, r.op) for r in home(store._caller).storage.history())
    names = snapshot(Path(store.root, "users/ana"))
    local = sorted(name for name in names if name.startswith(".local/"))
    return seen, revisions, local, len(names)


OPERATIONS = {
    "create": lambda store, _: store.put("new/deep/b", "made", if_version="new"),
    "update": lambda store, token: store.put("old/a", "two", if_version=token),
    "move": lambda store, token: store.move("old/a", "new/b", if_version=token),
    "delete": lambda store, token: store.delete("old/a", if_version=token),
}


@pytest.mark.parametrize("fault", [kill, no_space])
@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.files_only
def test_a_fault_at_any_step_leaves_the_old_state_or_the_new(store, tmp_path, name, fault):
    store.put("old/a", "one", if_version="new")
    with open(Path(store.root, "users/ana/old/a.md"), "a") as file:
        file.write("and a hand edit\n")
    token = store.read("old/a").version
    shutil.copytree(store.root, tmp_path / "start")
    old, seen = outcome(store), []
    for at in itertools.count(1):
        shutil.rmtree(store.root)
        shutil.copytree(tmp_path / "start", store.root)
        struck = interrupted(lambda: OPERATIONS[name](store, token), at, fault)
        seen.append(outcome(store))
        if not struck:
            break
    new = seen[-1]
    assert new != old
    assert new[2] == [".local/lock"]
    assert all(state in (old, new) for state in seen)
    assert seen.count(old) > 5
    assert seen.count(new) > 5


def test_a_hand_edit_after_a_crash_outlives_recovery(store, scope):
    for at in range(1, 300):
        token = store.append("a", "one").version
        assert interrupted(lambda: store.put("a", "two", if_version=token), at, kill)  # noqa: B023
        if (scope / ".local/pending").exists():
            break
    assert (scope / ".local/pending").exists()
    (scope / "a.md").write_text("by hand")
    assert store.read("a").body == "by hand"
    assert os.listdir(scope / ".local") == ["lock"]


def test_a_shipped_marker_cannot_reach_outside_the_scope(store, scope, project):
    (project / "victim.txt").write_text("safe")
    (scope / ".local").mkdir()
    (scope / ".local/staged-1").write_text("evil")
    plan = '[["../../../victim.txt", false, null], ["../../../victim.txt", true, null]]'
    (scope / ".local/pending").write_text(plan)
    assert store.list() == []
    assert (project / "victim.txt").read_text() == "safe"


def on_own_disk(script):
    """Run a shell script with a small disk of its own at ./disk."""
    os.mkdir("disk")
    start = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=400k none disk"
    if (
        not shutil.which("unshare")
        or subprocess.run([*start, mount], capture_output=True).returncode
    ):
        pytest.skip("this machine cannot mount a private tmpfs")
    script = (
        f"{mount}; export MEMCTL_ROOT=disk/memory; memctl append a --body one >/dev/null\n{script}"
    )
    done = subprocess.run([*start, script], capture_output=True, text=True)
    return done.stdout, done.stderr


def test_a_disk_that_is_really_full():
    out, err = on_own_disk(
        """cat /dev/zero > disk/filler 2>/dev/null
        memctl append a --body two; echo "status $?"
        memctl list; ls -A disk/memory/users/ana/.local
        rm disk/filler; memctl append a --body three >/dev/null; memctl read a | tail -n 2"""
    )
    assert err.startswith("error=storage_error")
    assert "No space left" in err
    lines = out.splitlines()
    assert lines[0] == "status 1"
    assert lines[2].endswith("summary=one")
    assert lines[3:] == ["lock", "one", "three"]


def test_a_read_only_store_can_be_read():
    out, err = on_own_disk(
        """memctl list >/dev/null; echo two > disk/memory/users/ana/b.md
        mount -o remount,ro disk
        memctl list; memctl read b; memctl append a --body two"""
    )
    assert "summary=one" in out
    assert "summary=two" in out
    assert out.endswith("body:\ntwo\n")
    assert err.startswith("error=storage_error")
    assert len(err.splitlines()) == 2
