"""Damaged history and journals, hand edits in the middle of a write, and awkward disks."""

import errno
import os
import stat
import sys
from pathlib import Path

import pytest
from conftest import SERVERS, memctl
from fakes import github_token

from memctl import NotFound, Store
from memctl.storage import disk
from memctl.storage.files import journal

pytestmark = pytest.mark.contract

TEXT = "Never deploy on Friday without approval"


def revision_file(store, version):
    (file,) = Path(store.root).glob(f"users/ana/.history/*/*/*-{version}.txt")
    return file


def cut(store, version):
    if "://" in store.root:
        query = "UPDATE memctl.revisions SET text = substr(text, 1, length(text) - 9)"
        SERVERS[0].sql(f"{query} WHERE version = %s", version)
    else:
        file = revision_file(store, version)
        file.write_bytes(file.read_bytes()[:-9])


def remove(store, version):
    if "://" in store.root:
        SERVERS[0].sql("DELETE FROM memctl.revisions WHERE version = %s", version)
    else:
        revision_file(store, version).unlink()


@pytest.mark.parametrize("damage", [cut, remove])
def test_a_damaged_revision_is_named_and_never_served(store, damage):
    first = store.put("a", TEXT, if_version="new")
    appended = store.append("a", "More.")
    last = store.put("a", "Other.", if_version=store.append("a", "Still more.").version)
    damage(store, first.version)
    checked = memctl("doctor")
    assert checked.status != 0
    assert first.version in checked.out
    for version in (first.version, appended.version):
        with pytest.raises(NotFound):
            store.restore("a", version=version, if_version=last.version)
        with pytest.raises(NotFound):
            store.read("a", version=version)


def test_doctor_names_a_missing_newest_revision(store):
    store.append("a", "One.")
    remove(store, version := store.append("a", "Two.").version)
    assert f"missing version {version}" in memctl("doctor").out


@pytest.mark.parametrize("damage", [cut, remove])
@pytest.mark.parametrize("appends", [0, 2])
@pytest.mark.parametrize("write", ["delete", "put"])
def test_a_write_first_makes_the_text_that_it_replaces_restorable(store, damage, appends, write):
    first = store.put("a", TEXT, if_version="new")
    for _ in range(appends):
        store.append("a", "More.")
    damage(store, first.version)
    before = store.read("a")
    if write == "delete":
        store.delete("a", if_version=before.version)
    else:
        store.put("a", "Other.", if_version=before.version)
    assert store.read("a", version=before.version).body == before.body


def test_a_redacted_revision_is_whole_until_it_is_cut(store, scope):
    (scope / "a.md").write_text(f"It is {github_token()}. {TEXT}")
    typed = store.read("a").version
    store.put("a", "In the vault.", if_version=typed)
    assert memctl("doctor").status == 0
    cut(store, typed)
    assert typed in memctl("doctor").out


@pytest.mark.files_only
def test_an_export_has_the_whole_record_where_its_revision_is_cut(store):
    cut(store, store.put("a", TEXT, if_version="new").version)
    memctl("export", "--history", "--output", "out.jsonl")
    other = Store("other")
    other.import_("out.jsonl")
    assert [other.read(record.path).body for record in other.list()] == [TEXT]


@pytest.mark.files_only
def test_a_cut_revision_in_an_export_is_not_imported_as_the_record(store):
    store.put("a", TEXT, if_version="new")
    memctl("export", "--history", "--output", "out.jsonl")
    Path("out.jsonl").write_text(Path("out.jsonl").read_text().replace(" without approval", ""))
    assert "digest" in Store("other").import_("out.jsonl")[0].problem


def test_a_cut_journal_is_named_and_its_texts_are_kept(store, scope):
    store.put("a", "x", if_version="new")
    (scope / ".local/pending").write_text('[["a.md", tr')
    (scope / ".local/staged-0").write_text(TEXT)
    assert "cut short" in memctl("doctor").out
    store.append("a", "y")
    assert "cut short" in memctl("doctor", "--fix").out
    assert [file.read_text() for file in scope.glob(".local/*/staged-0")] == [TEXT]


@pytest.fixture
def after_the_commit_point(monkeypatch):
    """Run an action once, between the next commit point and the renames that follow it."""

    def arrange(action):
        def finish(*arguments):
            monkeypatch.setattr(journal, "_finish", real)
            action()
            return real(*arguments)

        real = journal._finish
        monkeypatch.setattr(journal, "_finish", finish)

    return arrange


def replacing(file, old, new):
    return lambda: file.write_text(file.read_text().replace(old, new))


def test_a_write_and_a_late_hand_edit_are_both_in_the_record(store, scope, after_the_commit_point):
    store.append("a", "start")
    after_the_commit_point(replacing(scope / "a.md", "start\n", "start\nby hand\n"))
    store.append("a", "by agent")
    assert store.read("a").body == "start\nby hand\nby agent"


@pytest.mark.parametrize("edit", ["same line", "emptied", "removed"])
def test_a_write_stands_where_a_late_hand_edit_clashes(
    store, scope, after_the_commit_point, warnings, edit
):
    file = scope / "a.md"
    token = store.put("a", "start\nrest", if_version="new").version
    actions = {
        "same line": replacing(file, "start", "by hand"),
        "emptied": lambda: file.write_text(""),
        "removed": file.unlink,
    }
    after_the_commit_point(actions[edit])
    store.put("a", "by agent\nrest", if_version=token)
    assert store.read("a").body == "by agent\nrest"
    assert "edited by hand at the same moment" in warnings[-1]
    if edit == "same line":
        assert store.read("a", version=store.log("a")[1].version).body == "by hand\nrest"


def test_a_delete_keeps_a_late_hand_edit_in_history(store, scope, after_the_commit_point):
    token = store.put("a", "start", if_version="new").version
    after_the_commit_point(replacing(scope / "a.md", "start", "by hand"))
    store.delete("a", if_version=token)
    assert store.list() == []
    assert store.restore("a").body == "by hand"


def test_a_purge_erases_a_late_hand_edit(store, scope, after_the_commit_point):
    store.put("a", TEXT, if_version="new")
    after_the_commit_point(replacing(scope / "a.md", "Friday", "Monday"))
    store.purge("a")
    assert not (scope / "a.md").exists()
    assert [entry.op for entry in store.log()] == ["purge"]


@pytest.mark.files_only
def test_a_rename_that_is_refused_for_a_moment_is_tried_again(store, monkeypatch):
    def busy_twice(source, target):
        attempts.append(target)
        if attempts.count(target) <= 2:
            raise PermissionError(errno.EACCES, "in use")
        real(source, target)

    attempts, real = [], os.replace
    monkeypatch.setattr(os, "replace", busy_twice)
    store.append("a", "once")
    assert store.read("a").body == "once"


@pytest.mark.files_only
def test_a_file_system_that_cannot_sync_folders_takes_writes(store, monkeypatch):
    def files_only(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(errno.EINVAL, "Invalid argument")
        real(descriptor)

    real = os.fsync
    monkeypatch.setattr(os, "fsync", files_only)
    assert store.append("a", "x").body == "x"


def test_on_macos_the_drive_is_flushed(monkeypatch):
    import fcntl

    calls = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: calls.append(command))
    disk.Folder(".").replace("a", b"x")
    assert calls == [51, 51]


def test_read_only_files_are_removed_where_that_is_refused_as_on_windows(monkeypatch):
    def as_on_windows(path, *, dir_fd=None):
        if not os.stat(path, dir_fd=dir_fd).st_mode & stat.S_IWUSR:
            raise PermissionError(errno.EACCES, "read-only")
        real(path, dir_fd=dir_fd)

    Path("scratch/objects").mkdir(parents=True)
    Path("scratch/objects/pack").touch(0o444)
    real = os.unlink
    monkeypatch.setattr(os, "unlink", as_on_windows)
    disk.remove_tree("scratch")
    assert not Path("scratch").exists()


@pytest.mark.parametrize("damage", [cut, remove])
def test_restore_never_falls_back_over_a_lost_text(store, damage):
    first = store.put("a", "Older.", if_version="new")
    second = store.put("a", TEXT, if_version=first.version)
    store.delete("a", if_version=second.version)
    damage(store, second.version)
    with pytest.raises(NotFound, match="history has lost it"):
        store.restore("a")


def test_diff_and_blame_say_when_history_has_lost_a_text(store):
    first = store.put("a", TEXT, if_version="new")
    store.put("a", "Other.", if_version=first.version)
    cut(store, first.version)
    for command in ("diff", "blame"):
        assert "history has lost an earlier text" in memctl(command, "a").err
