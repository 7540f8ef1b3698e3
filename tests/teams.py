"""A team as it really is: a bare remote, and people with their own names, homes and clones."""

import os
import subprocess
from pathlib import Path

import pytest
from conftest import git, memctl

from memctl import Store

SPACE = "memory/shared/crew"


class Person:
    def __init__(self, top, name):
        self.name = name
        self.folder = top / name
        home = top / f"home-{name}"
        home.mkdir()
        (home / ".gitconfig").write_text(f"[user]\nname = {name}\nemail = {name}@example.com\n")
        (home / "config.yaml").write_text("auto_sweep: false\n")
        self.env = {"HOME": str(home), "MEMCTL_CONFIG_DIR": str(home), "GIT_EDITOR": "true"}
        self.env |= {"MEMCTL_CACHE_DIR": str(home / "cache"), "MEMCTL_USER": "", "LOGNAME": name}
        git("clone", top / "host.git", self.folder)

    def run(self, *arguments, **options):
        return memctl(*arguments, env=self.env, cwd=self.folder, **options)

    def crew(self, *arguments):
        """Run a command in the team's space. It has to succeed."""
        done = self.run(*arguments, "--space", "crew")
        assert done.status == 0, done.out + done.err
        return done

    def store(self):
        return Store(self.folder / "memory", user=self.name, space="crew")

    def try_git(self, *arguments, env=None):
        environment = os.environ | self.env | (env or {})
        return subprocess.run(
            ["git", *arguments], cwd=self.folder, env=environment, capture_output=True, text=True
        )

    def git(self, *arguments):
        done = self.try_git(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", f"Work by {self.name}")

    def push(self, branch="main"):
        self.commit()
        self.git("push", "origin", f"HEAD:refs/heads/{branch}")

    def file(self, path):
        return Path(self.folder, SPACE, path)


@pytest.fixture
def host(tmp_path):
    git("init", "--bare", tmp_path / "host.git")
    return tmp_path / "host.git"


@pytest.fixture
def ana(tmp_path, host):
    """She has set up the space `crew`, and pushed it."""
    person = Person(tmp_path, "ana")
    assert person.run("init", "--team", "crew").status == 0
    person.store().append("rules", "- Squash merges.")
    person.push()
    return person


@pytest.fixture
def ben(tmp_path, ana):
    """He has only cloned."""
    return Person(tmp_path, "ben")
