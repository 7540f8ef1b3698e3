"""The project's remotes by name, and the yes that personal memory needs to go to one."""

import os
from pathlib import Path

import pytest
from conftest import git, memctl, snapshot
from hosts import branches, failure, script
from syncing import BRANCH
from terminal import on_terminal

from memctl import Store
from memctl.core.scope import home
from memctl.exchange.sync import addresses, remotes
from memctl.model.errors import ConfirmationRequired, InvalidArgument

OF_TEAM = "memctl/shared/team"


@pytest.fixture(autouse=True)
def origin(store, remote):
    git("init")
    git("remote", "add", "origin", remote)
    store.append("a", "My own.")


@pytest.fixture
def space(store, warnings):
    team = Store(store.root, space="team", warn=warnings.append)
    team.append("a", "Ours.")
    return team


@pytest.fixture
def second(tmp_path):
    git("init", "--bare", tmp_path / "second.git")
    return str(tmp_path / "second.git")


@pytest.mark.contract
def test_a_remote_is_known_by_its_name(store, space, remote):
    space.sync(remote=remote)  # which adds a line to info/exclude
    before = snapshot(".git")
    assert space.sync(remote="origin").remote == remote
    assert branches(remote) == [OF_TEAM]
    assert snapshot(".git") == before


def test_a_relative_url_starts_at_the_top_of_the_project(space, remote, monkeypatch):
    git("remote", "set-url", "origin", "../remote.git")
    os.mkdir("src")
    monkeypatch.chdir("src")
    assert space.sync(remote="origin").remote == remote


def test_a_linked_worktree_has_the_remotes_and_a_config_of_its_own(space, remote, monkeypatch):
    git("remote", "set-url", "origin", "../remote.git")
    git("commit", "--allow-empty", "-m", "x")
    git("config", "extensions.worktreeConfig", "true")
    git("worktree", "add", "../trees/one")
    monkeypatch.chdir("../trees/one")
    git("config", "--worktree", "user.email", "tree@example.com")
    Store(space="team").sync(remote="origin")
    assert git("log", "--format=%ae", OF_TEAM, cwd=remote) == "tree@example.com\n"


@pytest.mark.parametrize("rule", ["pushurl", "pushInsteadOf"])
def test_a_push_goes_where_the_project_would_push(space, remote, second, rule):
    if rule == "pushurl":
        git("remote", "set-url", "--push", "origin", second)
    else:
        git("config", f"url.{second}.pushInsteadOf", remote)
    memctl("sync", "--space", "team", "--remote", "origin")
    git("update-ref", "-d", f"refs/heads/{OF_TEAM}", cwd=second)
    space.sync()
    assert branches(second) == [OF_TEAM]
    assert branches(remote) == []


def test_a_url_that_is_given_has_no_pushurl(space, remote):
    git("remote", "set-url", "--push", "origin", "DISABLED")
    space.sync(remote=remote)
    assert branches(remote) == [OF_TEAM]


@pytest.mark.parametrize("given", ["origin", "work:remote.git"])
def test_the_projects_insteadof_applies(space, remote, tmp_path, given):
    git("config", f"url.{tmp_path}/.insteadOf", "work:")
    git("remote", "set-url", "origin", "work:remote.git")
    assert space.sync(remote=given).remote == "work:remote.git"
    assert branches(remote) == [OF_TEAM]


def test_settings_in_the_environment_outrank_the_projects(space, monkeypatch):
    git("config", "protocol.file.allow", "always")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "protocol.file.allow")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "never")
    assert "not allowed" in failure(space.sync, remote="origin").message


def test_the_projects_hooks_do_not_run(space, remote):
    os.mkdir("hooks")
    script("hooks/reference-transaction", "exit 1")
    git("config", "core.hooksPath", os.path.abspath("hooks"))
    space.sync(remote="origin")
    assert branches(remote) == [OF_TEAM]


@pytest.mark.parametrize("folder", ["origin", "origin.git"])
def test_a_repository_in_a_folder_of_that_name_comes_first(store, remote, warnings, folder):
    git("init", "--bare", folder)
    store.sync(remote="origin")
    assert branches(folder) == [BRANCH]
    assert branches(remote) == []
    assert "give its URL" in warnings[0]


def test_a_plain_folder_of_that_name_is_passed_over(space, remote):
    os.mkdir("origin")
    assert space.sync(remote="origin").remote == remote


def test_a_remote_that_is_given_another_url_is_not_followed(space, remote, second):
    space.sync(remote="origin")
    git("remote", "set-url", "origin", second)
    assert space.sync().remote == remote


def test_a_mistyped_name_points_to_the_list_of_remotes(space):
    assert "`git remote`" in failure(space.sync, remote="orign").hint


def test_a_url_in_the_config_that_git_would_take_for_an_option_is_refused(space):
    git("config", "remote.origin.url", "-oBatchMode=yes:x")
    with pytest.raises(InvalidArgument):
        space.sync(remote="origin")


def test_a_broken_config_is_named(space, remote):
    Path(".git/config").write_text("[core")
    assert "git config --list" in failure(space.sync, remote=remote).hint


def test_personal_memory_has_no_remote_by_default():
    assert "has no remote yet" in memctl("sync").refused("invalid_argument")


@pytest.mark.contract
@pytest.mark.parametrize(
    "spelling", ["origin", "{}.git", "{}", "{}.git/", "file://{}.git", "../link", "work:remote"]
)
def test_personal_memory_is_kept_from_the_projects_remote(store, remote, tmp_path, spelling):
    (tmp_path / "link").symlink_to(remote)
    git("config", f"url.{tmp_path}/.insteadOf", "work:")
    with pytest.raises(ConfirmationRequired):
        store.sync(remote=spelling.format(tmp_path / "remote"))
    assert branches(remote) == []
    assert remotes.remembered(home(store._caller)) is None


@pytest.mark.parametrize("key", ["remote.origin.pushurl", "remote.upstream.url"])
def test_each_url_of_each_remote_counts(store, second, key):
    git("config", key, second)
    with pytest.raises(ConfirmationRequired):
        store.sync(remote=second)


@pytest.mark.parametrize("given", ["origin", "../remote.git"])
def test_the_personal_store_is_kept_from_it_too(given):
    memctl("init", "--personal")
    memctl("sync", "--personal", "--remote", given).refused("confirmation_required")


def test_the_project_is_that_of_the_store_from_any_folder(store, remote, tmp_path):
    result = memctl("sync", "--root", store.root, "--remote", remote, cwd=tmp_path)
    assert "--yes" in result.refused("confirmation_required")


def test_a_yes_by_flag_holds_from_then_on(store, remote):
    assert memctl("sync", "--remote", "origin", "--yes").status == 0
    assert branches(remote) == [BRANCH]
    assert store.sync(remote="origin").changes == []


@pytest.mark.parametrize(("typed", "sent"), [("y\n", [BRANCH]), ("n\n", []), ("\n", [])])
def test_a_person_is_warned_and_asked(remote, typed, sent):
    _, screen = on_terminal("sync", "--remote", "origin", typed=typed)
    assert "Everyone who can read it could read your personal memory" in screen
    assert branches(remote) == sent


@pytest.mark.parametrize("again", [None, "origin"])
def test_a_remote_that_is_remembered_already_needs_no_yes(store, remote, again):
    remotes.remember(home(store._caller), f"file://{remote}")
    store.sync(remote=again)
    assert branches(remote) == [BRANCH]


def test_a_preview_warns_and_sends_nothing(store, remote, warnings):
    store.sync(remote="origin", dry_run=True)
    assert "whoever can read origin" in warnings[0]
    assert branches(remote) == []
    assert remotes.remembered(home(store._caller)) is None


def test_a_refused_remote_leaves_the_private_one_in_good_standing(store, second):
    store.sync(remote=second)
    before = store.sync_status()
    memctl("sync", "--remote", "origin").refused("confirmation_required")
    assert store.sync_status() == before


def test_a_private_repository_needs_no_yes(store, second):
    store.sync(remote=second)
    assert branches(second) == [BRANCH]


def test_an_agent_cannot_say_yes(project):
    command = "memctl sync --yes --remote origin"
    payload = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(project)}
    result = memctl("hook", "guard", stdin=payload)
    assert "is for a person to run" in result.out + result.err


@pytest.fixture
def ssh_alias(tmp_path, monkeypatch):
    """ssh finds its config without HOME, so a stand-in on the PATH names the file."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "ssh_config").write_text("Host work\n  HostName git.example\n")
    real = f'PATH="{os.environ["PATH"]}" exec ssh'
    script(tmp_path / "bin/ssh", f'{real} -F {tmp_path}/ssh_config "$@"')
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("url", "is_same"),
    [
        ("https://git.example/org/app", True),
        ("https://ana:pw@GIT.example:443/Org/App.git/", True),
        ("https://www.git.example/org/x/../%61pp", True),
        ("ssh://git@ssh.git.example:443/org/app.git", True),
        ("ssh://git.example/srv/git/org/app", True),
        ("git://git.example/org//app", True),
        ("work:org/app", True),
        ("git@git.example:ana/app.git", False),
        ("git@git.example:org/app-memory.git", False),
        ("https://other.example/org/app.git", False),
        ("/org/app.git", False),
    ],
)
def test_spellings_of_one_repository(ssh_alias, url, is_same):
    assert addresses.are_one_repository(url, "git@git.example:org/app.git") == is_same
