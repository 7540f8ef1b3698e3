"""A sync looks only at what changed, and ends as one that looks at everything."""

import os
import random
import shutil
import subprocess
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from conftest import git, holders, snapshot
from fakes import INJECTION, github_token
from syncing import BRANCH, by_hand, edit, settle

from memctl import MemctlError, Store
from memctl.core.past import Past
from memctl.core.scope import home
from memctl.exchange.sync import in_step, kept
from memctl.exchange.sync.unsent import unsent
from memctl.model.errors import ConnectionFailed

CANARY = "The quokka lives at Zanzibar Street"


def receive_without_sending(store, tmp_path):
    """Sync while the host refuses every push."""
    hook = tmp_path / "remote.git/hooks/pre-receive"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    with suppress(ConnectionFailed):
        store.sync()
    hook.unlink()


@pytest.fixture
def pair(clone):
    """Two machines that both have sixty records."""
    one = clone("one")
    folder = Path(one.root, "users/ana/topics")
    folder.mkdir(parents=True)
    for number in range(60):
        (folder / f"{number}.md").write_text(f"Record {number}.\n")
    one.sync()
    return one, clone("two")


@pytest.fixture
def planned(monkeypatch):
    """The paths whose past is read."""
    paths = set()
    real = Past.__init__

    def noting(self, scope, path, saved=None):
        paths.add(path)
        real(self, scope, path, saved)

    monkeypatch.setattr(Past, "__init__", noting)
    return paths


def copy_of(store):
    return Path(store.root, "_index/users/ana.sync/kept")


def objects_in(folder):
    """Return the content of every object in a folder of git's objects, reachable or not."""
    if not Path(folder).exists():
        return b""
    git("init", "--bare", "reader.git")
    env = os.environ | {"GIT_OBJECT_DIRECTORY": str(folder)}
    command = ["git", "--git-dir=reader.git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, env=env, capture_output=True, check=True).stdout


def has_canary(store):
    return bool(holders(store.root, "quokka")) or b"quokka" in objects_in(
        copy_of(store) / "objects"
    )


def effects(store):
    return [change[:2] for change in store.sync().changes]


def test_only_the_changed_record_is_read(pair, planned):
    one, two = pair
    one.append("topics/7", "More.")
    planned.clear()
    assert effects(one) == [("sent", "topics/7.md")]
    assert effects(two) == [("received", "topics/7.md")]
    assert planned == {"topics/7.md"}


def test_only_the_changed_objects_cross(pair, tmp_path, monkeypatch):
    one, two = pair
    one.append("topics/7", "More.")
    before = kept.object_files(str(tmp_path / "remote.git"))
    one.sync()
    assert len(kept.object_files(str(tmp_path / "remote.git"))) == len(before) + 8
    monkeypatch.setenv("GIT_TRACE_PACKFILE", str(tmp_path / "crossed.pack"))
    two.sync()
    count = int.from_bytes((tmp_path / "crossed.pack").read_bytes()[8:12])
    assert count == 8  # a commit, five folders, the record and its revision
    (tmp_path / "crossed.pack").write_bytes(b"")
    two.sync()
    assert not (tmp_path / "crossed.pack").read_bytes()


@pytest.mark.parametrize("kind", ["LITERAL", "GLOB", "ICASE"])
def test_the_users_way_with_pathspecs_changes_nothing(pair, monkeypatch, kind):
    monkeypatch.setenv(f"GIT_{kind}_PATHSPECS", "1")
    one, two = pair
    one.append("topics/7", "More.")
    one.sync()
    assert effects(two) == [("received", "topics/7.md")]


def test_the_copy_does_not_grow_without_bound(pair, monkeypatch):
    monkeypatch.setattr(kept, "_MOST_FILES", 20)
    one, two = pair
    for number in range(6):
        one.append("log", f"Line {number}.")
        one.sync()
        two.sync()
        assert all(len(kept.object_files(copy_of(store))) <= 20 for store in pair)
    assert len(two.read("log").body.split("\n")) == 6


@pytest.mark.parametrize("what", ["record", "passage", "draft"])
def test_a_purge_leaves_no_text_in_any_copy(pair, what, tmp_path):
    one, two = pair
    one.put("a", f"{CANARY}. {INJECTION if what == 'draft' else ''}", if_version="new")
    settle(one, two)
    assert b"quokka" in objects_in(copy_of(two) / "objects")
    if what == "passage":
        one.purge(text=CANARY)
    else:
        one.purge("a")
    assert not has_canary(one)
    one.sync(dry_run=True)
    assert not has_canary(one)
    receive_without_sending(one, tmp_path)
    assert not has_canary(one)
    for store in pair:
        store.sync()
        assert not has_canary(store)


def test_a_secret_on_the_remote_is_not_kept(pair, remote):
    one, _ = pair
    by_hand(remote, lambda top: (top / "key.md").write_text(github_token()))
    assert effects(one) == [("refused", "key.md")]
    assert not copy_of(one).exists()


def spoil_objects(top):
    for file in (top / "ana.sync/kept/objects").rglob("*"):
        if file.is_file():
            size = file.stat().st_size
            file.unlink()
            file.write_bytes(b"x" * size)


def replace_with_folders(top):
    for name in ("ana.sync.note", "ana.sync.seal", "ana.sync/kept/list.json"):
        (top / name).unlink()
        (top / name).mkdir()


def replace_with_a_link(top):
    shutil.move(top / "ana.sync", "elsewhere")
    (top / "ana.sync").symlink_to(Path("elsewhere").resolve())


@pytest.mark.parametrize(
    "spoil",
    [
        spoil_objects,
        replace_with_folders,
        replace_with_a_link,
        lambda top: shutil.rmtree(top / "ana.sync/kept/objects"),
        lambda top: (top / "ana.sync/kept/list.json").write_text("[]"),
        lambda top: (top / "ana.sync.note").unlink(),
        lambda top: os.truncate(top / "ana.sync.note", 500),
    ],
)
def test_a_damaged_copy_or_note_costs_one_full_sync(pair, spoil, planned):
    one, two = pair
    one.append("topics/1", "One's.")
    one.sync()
    two.append("topics/2", "Two's.")
    spoil(Path(two.root, "_index/users"))
    assert effects(two) == [("received", "topics/1.md"), ("sent", "topics/2.md")]
    planned.clear()
    two.sync()
    assert planned <= {"topics/1.md", "topics/2.md"}


def test_what_a_clone_brings_is_not_trusted(pair, remote, tmp_path, planned):
    shutil.copytree(pair[0].root, tmp_path / "cloned")
    cloned = Store(tmp_path / "cloned")
    for folder in (copy_of(cloned), copy_of(cloned).parent):
        (folder / "config").write_text("[this is no config")
    assert in_step.load(home(cloned._caller)) == in_step.InStep()
    planned.clear()
    assert cloned.sync(remote=remote).changes == []
    assert len(planned) == 60


@pytest.mark.parametrize("how", ["rewound", "deleted", "another"])
def test_a_remote_that_lost_a_change_gets_it_again(pair, remote, tmp_path, how):
    one, _ = pair
    one.append("late", "Late.")
    one.sync()
    if how == "rewound":
        git("update-ref", f"refs/heads/{BRANCH}", f"{BRANCH}^", cwd=remote)
        git("gc", "--prune=now", cwd=remote)
    elif how == "deleted":
        git("branch", "-D", BRANCH, cwd=remote)
    else:
        git("init", "--bare", remote := str(tmp_path / "another.git"))
    one.sync(remote=remote)
    assert "Late." in git("show", f"{BRANCH}:late.md", cwd=remote)


def test_a_refused_path_is_told_each_time_until_it_is_mended(pair, remote):
    one, _ = pair
    own = Path(one.root, "users/ana/own.md")
    own.write_text(github_token())
    by_hand(remote, lambda top: (top / "theirs.md").write_bytes(b"\xff\xfa"))
    by_hand(remote, lambda top: (top / "link").symlink_to("topics"))
    for _ in range(3):
        assert sorted(effects(one)) == [
            ("refused", name) for name in ("link", "own.md", "theirs.md")
        ]
    assert unsent(home(one._caller)).refused == ["own.md"]
    own.write_text("Mended.")
    assert unsent(home(one._caller)).paths == ["own.md"]
    by_hand(remote, lambda top: (top / "theirs.md").write_text("Mended."))
    assert sorted(effects(one)) == [
        ("received", "theirs.md"),
        ("refused", "link"),
        ("sent", "own.md"),
    ]


def test_a_long_history_is_followed(pair):
    one, two = pair
    for number in range(102):
        one.append("log", f"Line {number}.")
    settle(one, two)
    old = one.read("log")
    edit(one, "Line 5.", "Line five.", "log")
    one.delete("log", if_version=one.read("log").version)
    settle(one, two)
    one.restore("log", version=old.version)
    one.delete("log", if_version=one.read("log").version)  # this leaves no file to tell of it
    assert unsent(home(one._caller)).paths == ["log.md"]
    assert settle(one, two) == []


@pytest.mark.contract
def test_unsent_follows_changes_and_syncs(store, remote, clone, tmp_path):
    def waiting():
        return unsent(home(store._caller))

    store.append("a", "First.")
    assert waiting()[:3] == (["a.md"], False, False)
    store.sync(remote=remote)
    other = clone("other")
    other.append("b", "Theirs.")
    other.sync()
    store.sync()
    assert waiting().is_empty
    store.append("a", "Second.")
    store.checkpoint("now")
    receive_without_sending(store, tmp_path)
    assert store.read("b").body == "Theirs."
    assert waiting()[:3] == (["a.md"], True, False)
    assert effects(store) == [("sent", "a.md"), ("sent", ".checkpoints/now.json")]
    assert waiting().is_empty
    store.purge("b")
    assert waiting().paths == ["b.md"]
    store.sync()
    assert waiting().is_empty


def act(store, generator, number):
    """Do something at random, as a person or an agent would."""
    path, other = generator.sample(["a", "b", "c", "x/d", "x/e", "X/f"], 2)
    file = Path(store.root, "users/ana", f"{path}.md")
    actions = [
        lambda: store.append(path, f"line{number}x [[{other}]]"),
        lambda: store.append(path, f"line{number}x"),
        lambda: store.put(path, f"line{number}x", if_version=store.read(path).version),
        lambda: store.move(path, other, if_version=store.read(path).version),
        lambda: store.move(path, f"m{number}", if_version=store.read(path).version),
        lambda: store.delete(path, if_version=store.read(path).version),
        lambda: store.archive(path, if_version=store.read(path).version),
        lambda: store.remember(f"The user prefers that the agent says line{number}x."),
        lambda: store.append(path, INJECTION),
        lambda: [store.review_approve(held.id) for held in store.review()[:1]],
        lambda: [store.review_reject(held.id) for held in store.review()[:1]],
        lambda: store.purge(path),
        lambda: store.purge(text=f"line{generator.randrange(number + 1)}x"),
        lambda: store.sweep(),
        lambda: file.write_text(f"{file.read_text()}hand{number}x\n"),
        lambda: file.write_text(github_token()),
        lambda: file.rename(file.with_name(f"r{number}.md")),
        lambda: file.unlink(),
    ]
    try:
        generator.choice(actions[:2] * 3 + actions)()
    except (MemctlError, FileNotFoundError):
        return


def outcome(store, remote):
    """Sync, and return the report and both sides' files. A revision's name has its version."""
    changes = sorted(change[:2] for change in store.sync(remote=str(remote)).changes)
    changes = [one for one in changes if one[0] != "withheld"]  # approvals do not hold in a copy
    here = {}
    for name, data in snapshot(Path(store.root, "users/ana")).items():
        if data is not None and not name.startswith((".local", ".clock")):
            here[name] = None if name.startswith(".history") else data
    listed = git("ls-tree", "-r", BRANCH, cwd=remote).splitlines()
    there = [line.partition("\t")[2] if "\t.history" in line else line for line in listed]
    return changes, here, there


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 2))))
def test_each_sync_ends_as_a_full_one_would(clone, remote, tmp_path, monkeypatch, seed):
    generator = random.Random(seed)
    stores = [clone(name) for name in ("one", "two", "three")]
    stores[0].append("a", "start")
    settle(*stores)
    now = datetime.now(UTC)
    for number in range(70):
        now += timedelta(days=generator.choice([0, 0, 0, 40]), minutes=1)
        monkeypatch.setenv("MEMCTL_NOW", now.isoformat())
        store = generator.choice(stores)
        act(store, generator, number)
        if generator.random() < 0.05:
            receive_without_sending(store, tmp_path)
        elif generator.random() < 0.3:
            twin = tmp_path / f"twin{number}"
            shutil.copytree(store.root, twin / "store", ignore=shutil.ignore_patterns("_index"))
            shutil.copytree(remote, twin / "remote.git")
            full = outcome(Store(twin / "store", warn=lambda _: None), twin / "remote.git")
            assert outcome(store, remote) == full
