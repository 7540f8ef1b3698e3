"""A record that cites a file becomes stale when the file changes."""

import os

import pytest
from conftest import git, memctl

from memctl import (
    InvalidPath,
    NotFound,
)

pytestmark = pytest.mark.contract


@pytest.mark.files_only
def test_a_record_is_stale_once_a_cited_file_changes(store, project, monkeypatch):
    (project / "src").mkdir()
    (file := project / "src/app.py").write_text("port = 1\n")
    monkeypatch.chdir(project / "src")
    record = store.put("a", "Port is 1.", if_version="new", cites=["app.py"])
    monkeypatch.chdir(project)
    file.write_bytes(b"port = 1\r\n")
    assert list(record.cites) == ["src/app.py"]
    assert not store.read("a").stale
    file.write_text("port = 2\n")
    assert "stale: true" in memctl("read", "a").out
    assert "stale=true" in memctl("list").out
    assert "stale=true" in store.context()
    record = store.edit("a", if_version=store.append("a", "More.").version, pinned=True)
    assert store.read("a").stale
    confirmed = memctl("edit", "a", "--confirm", "--if-version", record.version)
    assert not store.list()[0].stale
    file.unlink()
    assert store.list()[0].stale
    store.put("a", "No more port.", if_version=confirmed.version)
    assert not store.list()[0].stale


def test_citations_stay_inside_the_project(store, scope, tmp_path):
    (tmp_path / "outside").write_text("x")
    os.mkfifo("pipe")
    with pytest.raises(InvalidPath):
        store.put("a", "x", if_version="new", cites=["../outside"])
    with pytest.raises(NotFound):
        store.put("a", "x", if_version="new", cites=["absent.py"])
    (scope / "a.md").write_text("---\ncites: [../outside, /dev/zero, pipe]\n---\nx")
    assert store.edit("a", if_version=store.read("a").version, confirm=True).cites is None


def test_a_worktree_checks_its_own_copy_of_a_cited_file(store, project, tmp_path):
    (project / "app.py").write_text("one")
    store.put("a", "x", if_version="new", cites=["app.py"])
    git("init")
    git("add", ".")
    git("commit", "-m", "x")
    git("worktree", "add", tmp_path / "linked")
    (tmp_path / "linked/app.py").write_text("two")
    assert "stale" in memctl("list", cwd=tmp_path / "linked").out
    assert "stale" not in memctl("list").out
