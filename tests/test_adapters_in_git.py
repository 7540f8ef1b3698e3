"""Hooks and commands in worktrees, on old branches, beside `git clean` and with a remote."""

from pathlib import Path

import pytest
from conftest import git, memctl

from memctl import Store


def commit():
    git("add", "-A")
    git("commit", "--allow-empty", "-m", "x")


@pytest.fixture
def repository():
    """A project with a committed store, and a branch from before `init`."""
    git("init")
    commit()
    git("branch", "old")
    memctl("init")
    Store().remember("Uploads retry three times.")
    commit()


@pytest.fixture
def worktree(repository, tmp_path):
    """A linked worktree with two committed spaces: `team` for everyone, `vetted` with review."""
    Store().space_create("team", everyone=True)
    Store().space_create("vetted", review=True)
    commit()
    git("worktree", "add", "-b", "side", tmp_path / "side")
    return tmp_path / "side"


@pytest.mark.parametrize("hook", ["session-start", "prompt"])
def test_a_hook_recalls_the_spaces_of_its_worktree(worktree, hook):
    Store(space="team").append("main", "Kafka brokers run in Oslo.")
    memctl("append", "side", "--space", "team", "--body", "Kafka brokers: Lima.", cwd=worktree)
    payload = {"cwd": str(worktree), "prompt": "kafka brokers"}
    recalled = memctl("hook", hook, "--harness", "claude", stdin=payload).out
    assert "Lima" in recalled
    assert "Oslo" not in recalled


@pytest.mark.parametrize("space", ["vetted", "uncommitted"])
def test_the_stop_hook_reviews_drafts_in_both_folders_of_a_worktrees_store(worktree, space):
    Store().space_create("uncommitted", review=True)
    assert "held" in memctl("remember", "Use tabs.", "--space", space, cwd=worktree).out
    memctl("hook", "stop", stdin={"cwd": str(worktree)})
    assert "Use tabs." in memctl("list", "--space", space, cwd=worktree).out


def test_list_finds_the_store_on_a_branch_from_before_init(repository):
    git("switch", "old")
    listed = memctl("list")
    assert "Uploads retry" in listed.out
    assert listed.err == ""


def test_list_finds_the_store_from_a_worktree_when_no_branch_has_it(repository, tmp_path):
    git("worktree", "add", "-b", "side", tmp_path / "side", "old")
    git("switch", "old")
    assert memctl("list", cwd=tmp_path / "side").err == ""


def test_list_still_warns_where_there_is_no_store():
    assert "there is no store" in memctl("list", "--root", "nowhere").err


def is_blocked(command, wiring="2", cwd=None):
    payload = {"tool_name": "execute_command", "tool_input": {"command": command}}
    return memctl("hook", "guard", "--wiring", wiring, stdin=payload, cwd=cwd).status == 2


@pytest.mark.parametrize(
    "command",
    [
        "git clean -fd",
        "git clean -fdx",
        "git clean -f memory",
        "git clean -fd memory/shared/team",
        "git -C src clean -fd ..",
        "git clean -f",
        "git clean -nd",
        "git clean -fdX",
        "git clean -fd src",
        "git clean -fd -e memory",
        "git -C src clean -fd",
    ],
)
def test_the_guard_blocks_the_cleans_that_delete_an_uncommitted_space(repository, command):
    Path("src").mkdir()
    Path("src/main.py").write_text("")
    commit()
    Store(space="team").append("rules", "- x")
    was_blocked = is_blocked(command)
    git(*command.split()[1:])
    assert was_blocked == (not Path("memory/shared/team/rules.md").exists())


def test_the_guard_lets_git_clean_beside_a_committed_space(repository):
    Store(space="team").append("rules", "- x")
    commit()
    assert not is_blocked("git clean -fd")


def test_the_guard_lets_git_clean_beside_an_ignored_space(repository):
    Store(space="team").append("rules", "- x")
    Path(".gitignore").write_text("memory/shared/\n")
    assert not is_blocked("git clean -fd")
    assert is_blocked("git clean -fdx")


def test_the_guard_sees_an_uncommitted_space_of_a_worktree(worktree):
    assert not is_blocked("git clean -fd", cwd=worktree)
    memctl("append", "rules", "--space", "fresh", "--body", "- x", cwd=worktree)
    assert is_blocked("git clean -fd", cwd=worktree)


def test_the_first_wiring_lets_git_clean_as_it_did(repository):
    Store(space="team").append("rules", "- x")
    assert not is_blocked("git clean -fd", wiring="1")


def test_sync_names_an_erased_passage_and_does_not_count_it_as_purged(store, tmp_path):
    git("init", "--bare", remote := tmp_path / "remote.git")
    store.put("a", "Sam lives at 12 Elm Street and likes tea.", if_version="new")
    store.sync(remote=str(remote))
    other = tmp_path / "other"
    memctl("sync", "--root", other, "--remote", remote)
    store.purge(text="12 Elm Street")
    store.sync()
    printed = memctl("sync", "--root", other).out
    assert "purged-text path=a.md" in printed
    assert " purged=0 " in printed
