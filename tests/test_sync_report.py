"""What a sync says after a purge."""

import pytest
from conftest import git, memctl


@pytest.fixture
def synced(store, tmp_path):
    git("init", "--bare", remote := tmp_path / "remote.git")
    store.put("sam", "Lives at Zanzibar Street, and prefers e-mail.", if_version="new")
    store.put("other", "Something else.", if_version="new")
    store.sync(remote=str(remote))
    memctl("purge", "--text", "Zanzibar Street", "--yes")
    return store


def test_a_record_that_lost_a_passage_is_not_counted_as_purged(synced):
    result = memctl("sync")
    assert "purged-text path=sam.md" in result.out
    assert "purged path=" not in result.out
    assert " purged=0 " in result.out
    assert "may keep purged text" in result.err


def test_the_advice_about_old_commits_is_given_once_for_both_kinds_of_purge(synced, warnings):
    synced.purge("other")
    actions = {change.path: change.action for change in synced.sync().changes if change.reason}
    assert actions["sam.md"] == "purged-text"
    assert sum("may keep purged text" in warning for warning in warnings) == 1
