"""The counts that `activity` reports."""

from pathlib import Path

import pytest
from conftest import holders, memctl
from fakes import github_token
from terminal import on_terminal

pytestmark = pytest.mark.contract


@pytest.mark.files_only
def test_activity_counts_without_content(store, monkeypatch):
    monkeypatch.setenv("MEMCTL_NOW", "2026-03-02")
    read = store.put("read", "x", if_version="new")
    store.put("never", "y", if_version="new")
    store.read("read")
    memctl("read", "read")
    memctl("remember", f"zanzibar {github_token()}")
    store.sweep()
    found = memctl("activity", "--days", "2", "--json").json
    assert found["days"][1] == {"date": "2026-03-02", "writes": 2, "reads": 2}
    assert (found["most_read"], found["never_read"]) == (
        [{"path": "read.md", "reads": 2}],
        ["never.md"],
    )
    assert found["refusals"] == {"secret_rejected": 1}
    assert found["runs"][0]["kind"] == "sweep"
    assert "█" in on_terminal("activity")[1]
    assert holders(store.root, "zanzibar") == []
    (usage := Path(store.root, "users/.local/users/ana.usage")).unlink()
    usage.mkdir()
    assert store.read("read").version == read.version
