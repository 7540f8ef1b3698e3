"""What stays out of git even when a person commits their own records."""

from pathlib import Path

import pytest
from conftest import git, memctl

from memctl import Store


@pytest.mark.parametrize("unignored", [["/users/"], ["/users/", "/_index/"]])
@pytest.mark.parametrize("git_comes_first", [True, False])
def test_a_users_local_folder_is_not_staged_on_a_branch_from_before_init(
    unignored, git_comes_first
):
    if git_comes_first:
        git("init")
    memctl("init")
    rules = Path("memory/.gitignore")
    kept = [line for line in rules.read_text().splitlines() if line not in unignored]
    rules.write_text("\n".join(kept) + "\n")
    git("init")
    git("commit", "--allow-empty", "-m", "before init")
    git("branch", "old")
    Store().remember("Uploads retry three times.")
    git("add", "-A")
    git("commit", "-m", "with personal records")
    assert "memory/users/ana/topics/" in git("ls-files")

    git("switch", "old")
    git("add", "-A")
    assert Path("memory/users/ana/.local/lock").exists()
    assert ".local" not in git("ls-files")
