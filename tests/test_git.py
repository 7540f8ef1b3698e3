"""A store in a project's repository, under the git commands that people run every day."""

import os
import subprocess
from pathlib import Path

import pytest
from conftest import git, holders, memctl
from fakes import github_token

from memctl import Store

FACT = "Uploads retry three times."


def commit(cwd=None):
    git("add", "-A", cwd=cwd)
    git("commit", "--allow-empty", "-m", "x", cwd=cwd)


def facts(cwd=None):
    return [record["summary"] for record in memctl("list", "--json", cwd=cwd).json["records"]]


def everything_in_git(cwd=None):
    return git("log", "--all", "--reflog", "-p", "--text", "-m", cwd=cwd)


@pytest.fixture
def repository():
    """A project with a branch from before `init`, and one personal record."""
    git("init")
    commit()
    git("branch", "old")
    memctl("init")
    Store().remember(FACT)
    Store().search("uploads")


@pytest.mark.parametrize("state", ["uncommitted", "committed", "on the old branch"])
@pytest.mark.parametrize("command", ["clean -fd", "clean -fdx", "clean -fdX", "stash --all"])
def test_personal_records_survive_tidying_and_stay_out_of_commits(repository, state, command):
    if state != "uncommitted":
        commit()
    if state == "on the old branch":
        git("switch", "old")
    git(*command.split())
    git(*command.split())
    commit()
    assert facts() == [FACT]
    assert len(Store().log()) == 1
    assert "Uploads" not in everything_in_git()


def test_a_write_on_an_old_branch_does_not_block_the_way_back(repository):
    commit()
    git("switch", "old")
    Store().remember("Written on the old branch.")
    Store(user="ben").remember("His first record.")
    assert git("status", "--porcelain") == ""
    git("switch", "main")
    assert len(facts()) == 2


def test_an_existing_store_is_protected_at_its_next_write(store):
    store.remember(FACT)
    git("init")
    assert "not yet safe" in memctl("doctor").out
    store.append("log", "One more.")
    git("clean", "-fdx")
    assert FACT in facts()
    assert "not yet safe" not in memctl("doctor").out


def test_the_exclude_file_keeps_its_lines_and_takes_any_folder_name(project):
    git("init")
    Path(".git/info/exclude").write_text("mine.txt")
    Path("mine.txt").touch()
    (folder := project / "odd [name]*").mkdir()
    memctl("init", cwd=folder)
    memctl("remember", FACT, cwd=folder)
    (folder / "memory/.gitignore").rename(folder / "aside")
    listed = git("status", "--porcelain", "--untracked-files=all")
    assert "config.yaml" in listed
    assert "users" not in listed
    assert "mine.txt" not in listed


@pytest.mark.parametrize("command", [("doctor", "--fix"), ("append", "log", "--body", "x")])
def test_a_person_can_still_commit_personal_records(repository, command):
    ignore = Path("memory/.gitignore")
    ignore.write_text(ignore.read_text().replace("/users/\n", ""))
    assert memctl(*command).status == 0
    commit()
    assert "memory/users/ana/topics/uploads-retry-three-times.md" in git("ls-files")
    assert "_index" not in git("ls-files")


def test_a_persons_own_repository_of_records_is_left_alone(store):
    git("init")
    Path("memory/users").mkdir()
    git("init", cwd="memory/users")
    store.remember(FACT)
    commit("memory/users")
    Path("memory/.gitignore").write_text("/_index/\n")
    store.append("log", "x")
    assert "uploads" in git("ls-files", cwd="memory/users")


@pytest.fixture(params=["bare", "main has no store"])
def worktrees(request, tmp_path):
    """Two linked worktrees, in which the store is committed."""
    git("init")
    commit()
    top = Path.cwd()
    if request.param == "bare":
        git("clone", "--bare", ".", top := tmp_path / "bare.git")
    git("worktree", "add", "-b", "one", one := tmp_path / "one", cwd=top)
    Store(one / "memory").space_create("team")
    if not (one / "memory/config.yaml").exists():
        pytest.fail("the store was not made in the worktree")
    commit(one)
    git("worktree", "add", "-b", "two", two := tmp_path / "two", cwd=one)
    return one, two


def test_worktrees_share_personal_records_that_outlast_them(worktrees):
    one, two = worktrees
    memctl("remember", FACT, cwd=two)
    assert facts(one) == [FACT]
    git("worktree", "remove", two, cwd=one)
    assert facts(one) == [FACT]
    git("switch", "--detach", "main", cwd=one)
    assert facts(one) == [FACT]


def as_earlier_versions_left_it(worktree, tmp_path, write):
    """Let `write` fill a scope somewhere else, and move that into the worktree."""
    write(Store(tmp_path / "elsewhere"))
    (worktree / "memory/users").mkdir()
    (tmp_path / "elsewhere/users/ana").rename(worktree / "memory/users/ana")


def test_records_inside_worktrees_are_moved_out_and_merged(worktrees, tmp_path):
    one, two = worktrees
    as_earlier_versions_left_it(one, tmp_path, lambda store: store.append("log", "From one."))
    as_earlier_versions_left_it(two, tmp_path, lambda store: store.append("log", "From two."))
    assert facts(one) == ["From one."]
    assert facts(two) == ["From one. From two."]
    git("worktree", "remove", two, cwd=one)
    assert facts(one) == ["From one. From two."]
    assert memctl("doctor", cwd=one).status == 0


def test_what_cannot_be_merged_from_a_worktree_is_kept(worktrees, tmp_path):
    one, two = worktrees
    memctl("remember", FACT, cwd=one)
    as_earlier_versions_left_it(two, tmp_path, lambda store: store.append("log", "From two."))
    (two / "memory/users/ana/key.md").write_text(github_token())
    kept = memctl("list", cwd=two).err.split("they are in ")[1].strip()
    git("worktree", "remove", two, cwd=one)
    assert Path(kept, "key.md").read_text() == github_token()


def test_a_committed_space_follows_the_worktree(repository, tmp_path):
    Store(space="team").append("rules", "- x")
    commit()
    Store(space="local").append("rules", "- uncommitted")
    git("worktree", "add", "-b", "side", side := tmp_path / "side")
    for space in ("team", "local", "fresh"):
        memctl("append", "rules", "--space", space, "--body", "- y", cwd=side)
    assert Store(space="team").read("rules").body == "- x"
    assert "- y" in memctl("search", "y", "--space", "team", cwd=side).out
    assert Store(space="local").read("rules").body == "- uncommitted\n- y"
    assert sorted(os.listdir(side / "memory/shared")) == ["fresh", "team"]
    assert git("status", "--porcelain") == "?? memory/shared/local/\n"
    assert facts(side) == [FACT]


def test_a_worktree_never_changes_a_space_of_another_branch(repository, tmp_path):
    commit()
    git("worktree", "add", "-b", "side", side := tmp_path / "side")
    Store(space="team").append("rules", "- x")
    commit()
    memctl("append", "rules", "--space", "team", "--body", "- y", cwd=side)
    assert git("status", "--porcelain") == ""


def test_a_space_that_git_ignores_outlasts_the_worktree(repository, tmp_path):
    Path(".gitignore").write_text("shared/\n")
    commit()
    git("worktree", "add", "-b", "side", side := tmp_path / "side")
    memctl("append", "rules", "--space", "team", "--body", "- y", cwd=side)
    git("worktree", "remove", side)
    assert Store(space="team").read("rules").body == "- y"
    assert memctl("doctor").status == 0


@pytest.mark.parametrize("rule", ["*.txt", "logs/", ".history"])
def test_doctor_says_when_ignore_rules_hide_part_of_a_space(repository, rule):
    Store(space="team").append("logs/deploys", "- x")
    Path(".gitignore").write_text(f"{rule}\n")
    checked = memctl("doctor")
    assert checked.status != 0
    assert f".gitignore:1:{rule}" in checked.out
    ignore = Path("memory/.gitignore")
    ignore.write_text("!/shared/**\n" + ignore.read_text())
    assert memctl("doctor").status == 0
    assert ".local" not in git("add", "-An")


@pytest.fixture
def team(repository):
    store = Store(space="team")
    store.append("a", "Title\n=======\n- base")
    commit()
    return store


def conflict(*command):
    with pytest.raises(subprocess.CalledProcessError):
        git(*command)


def mended(team):
    """All that the space says after `doctor --fix`, in its records or in review."""
    assert memctl("doctor", "--fix", "--space", "team").status == 0
    texts = [team.read(record.path).body for record in team.list()]
    assert "<<<<<<<" not in "".join(texts)
    return texts + [team.review_show(held.id).body for held in team.review()]


@pytest.mark.parametrize("is_committed", [False, True])
def test_doctor_keeps_both_sides_of_a_stash(team, is_committed):
    team.append("a", "- stashed")
    git("stash")
    team.append("a", "- other")
    commit()
    conflict("stash", "pop")
    if is_committed:
        commit()
    texts = mended(team)
    assert texts[0].startswith("Title\n=======\n- base\n")
    assert "- other" in texts[0]
    assert "- stashed" in "".join(texts)


@pytest.mark.parametrize("how", ["merge", "rebase", "cherry-pick"])
@pytest.mark.parametrize("by_hand", [False, True])
def test_doctor_keeps_both_sides_of_two_branches(team, how, by_hand):
    for branch in ("left", "right"):
        git("switch", "-c", branch, "main")
        if by_hand:
            with open("memory/shared/team/a.md", "a") as file:
                file.write(f"- {branch}\n")
        else:
            team.append("a", f"- {branch}")
        commit()
    conflict(how, "left")
    (text,) = mended(team)
    assert sorted(text.split("\n")) == ["- base", "- left", "- right", "=======", "Title"]


def test_doctor_keeps_two_facts_that_two_branches_remembered_at_one_path(team):
    said = [f"The user prefers that the agent {what}." for what in ("tests", "asks")]
    for branch, fact in zip(("left", "right"), said, strict=True):
        git("switch", "-c", branch, "main")
        team.remember(fact)
        commit()
    conflict("merge", "left")
    assert set(said) < set(mended(team))
    assert team.review() == []


def test_a_purge_is_not_verified_where_git_cannot_be_asked(team):
    Path(".git/config").write_text("[broken")
    done = memctl("purge", "a", "--space", "team", "--yes")
    assert done.status == 0
    assert "verified" not in done.out
    assert "could not be asked" in done.err
    assert holders("memory", "- base") == []


def test_a_purge_finds_gits_copy_of_a_personal_record(store):
    git("init")
    Path("memory/.gitignore").unlink()
    store.put("a", FACT, if_version="new")
    commit()
    git("rm", "-r", "--cached", "memory/users")
    assert memctl("doctor", "--fix").status == 0
    assert store.purge("a").in_git


def test_doctor_merges_a_conflict_in_a_spaces_settings_and_then_its_records(team):
    team.space_create("team")
    commit()
    for branch, user in (("left", "ben"), ("right", "cy")):
        git("switch", "-c", branch, "main")
        team.space_grant("team", user)
        team.append("a", f"- {branch}")
        commit()
    conflict("merge", "left")
    assert "settings have merge markers" in memctl("doctor").out
    assert memctl("doctor", "--fix").status == 0
    assert team.spaces()[0].grants.keys() == {"ana", "ben", "cy"}
    assert sorted(team.read("a").body.split("\n")[-2:]) == ["- left", "- right"]


def test_doctor_says_when_a_merge_brings_a_purged_passage_back(team):
    team.append("a", "- Sam lives at 77 Pine Road")
    commit()
    git("switch", "-c", "side")
    team.append("a", "- more")
    team.append("other", "- Ship to 77 Pine Road")
    commit()
    git("switch", "main")
    team.purge(text="77 Pine Road")
    commit()
    conflict("merge", "side")
    checked = memctl("doctor", "--fix")
    assert checked.status == 0
    assert "other.md has a passage that was purged" in checked.out
    team.purge(text="77 Pine Road")
    assert "has a passage" not in memctl("doctor").out
    assert holders("memory", "Pine") == []
