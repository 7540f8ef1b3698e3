"""A revision that ends a run of appends has a copy of their text. No secret travels in it."""

import json
from pathlib import Path

import pytest
from conftest import git
from fakes import github_token
from syncing import tip

from memctl import Store


def end_a_run_of_appends(store, line):
    store.append("a", "first")
    store.append("a", line)
    store.put("a", "Replaced.", if_version=store.read("a").version)


def copies(rows):
    return [row["parent_text"] for row in rows if "parent_text" in row]


def written(rows):
    Path("export.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "export.jsonl"


@pytest.fixture
def token(store):
    """A secret that only the copy in the newest revision has."""
    token = github_token()
    end_a_run_of_appends(store, "placeholder")
    [file] = Path(store.root).glob("users/ana/.history/*/0/3-*.txt")
    file.write_text(file.read_text().replace("placeholder", token))
    assert token in file.read_text()
    return token


def test_a_clean_copy_is_exported_and_imported(store, tmp_path):
    end_a_run_of_appends(store, "second")
    rows = store.export(history=True)
    assert "first\nsecond" in copies(rows)[0]
    other = Store(tmp_path / "other")
    other.import_(written(rows))
    assert copies(other.export(history=True)) == copies(rows)


def test_an_export_drops_a_copy_with_a_secret(store, token):
    rows = store.export(history=True)
    assert token not in json.dumps(rows)
    assert [row["type"] for row in rows].count("revision") == 3


def test_a_sync_drops_a_copy_with_a_secret(store, token, tmp_path):
    git("init", "--bare", remote := tmp_path / "remote.git")
    store.sync(remote=str(remote))
    assert b"Replaced." in tip(remote)
    assert token.encode() not in tip(remote)


def test_an_import_refuses_a_copy_with_a_secret(store, tmp_path):
    end_a_run_of_appends(store, "second")
    rows = store.export(history=True)
    [row] = [row for row in rows if "parent_text" in row]
    row["parent_text"] += github_token()
    other = Store(tmp_path / "other")
    [outcome] = other.import_(written(rows))
    assert outcome.error == "secret_rejected"
    assert other.list() == []
