"""People who share the space `team` through a remote, and whose agent tools run the hooks."""

import os
import time
from contextlib import suppress
from pathlib import Path

from conftest import memctl
from test_harnesses import fire

from memctl import Store, harnesses

_MARK = "HOOK_OF_TEST"  # a variable that every process started by a hook inherits
# It stands for ssh, and opens no connection. Files beside it say how the host behaves.
_SSH = """#!/bin/sh
here=$(dirname "$0")
for command; do :; done
echo "$command" >> "$here/calls"
if [ -e "$here/complaint" ]; then cat "$here/complaint" >&2; exit 255; fi
while [ -e "$here/hangs" ]; do sleep 0.05; done
case "$command" in *receive-pack*) while [ -e "$here/hangs-at-push" ]; do sleep 0.05; done;; esac
exec sh -c "git ${command#git-}"
"""


class Teammate:
    def __init__(self, folder, name, remote, harness="claude"):
        self.project, self.name, self.harness = Path(folder, name), name, harness
        self.project.mkdir()
        assert self.run("init", "--harness", harness, "--no-learn").status == 0
        self.folder = self.project / "memory/shared/team"
        self.team = Store(self.project / "memory", user=name, space="team")
        self.team.sync(remote=remote)

    def run(self, *arguments):
        return memctl(*arguments, cwd=self.project, env={"MEMCTL_USER": self.name})

    def fire(self, hook, **payload):
        """Run an installed hook, and return all that it has printed."""
        event = harnesses.load(self.harness).events[hook]
        env = os.environ | {"MEMCTL_USER": self.name, _MARK: os.environ["HOME"]}
        done = fire(self.project, self.harness, event, {"session_id": "one"} | payload, env=env)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    def start(self):
        return self.fire("session-start", source="startup")

    def stop(self):
        return self.fire("stop")

    def prompt(self, text="Go on."):
        return self.fire("prompt", prompt=text)


def found_team(folder, remote, *names):
    """Return the teammates. The first has made the space, which all may write to and recall."""
    founder = Teammate(folder, names[0], remote)
    founder.folder.mkdir(parents=True, exist_ok=True)
    (founder.folder / ".scope.yaml").write_text("everyone: true\n")
    founder.team.sync()
    return [founder, *(Teammate(folder, name, remote) for name in names[1:])]


class Host:
    """A host for a bare repository, which can be slow or turn its users away."""

    def __init__(self, folder, remote, monkeypatch):
        self.folder = Path(folder, "host")
        self.folder.mkdir()
        (self.folder / "calls").touch()
        (self.folder / "ssh").write_text(_SSH)
        (self.folder / "ssh").chmod(0o700)
        monkeypatch.setenv("GIT_SSH_COMMAND", str(self.folder / "ssh"))
        monkeypatch.setenv("GIT_SSH_VARIANT", "ssh")
        self.url = f"ssh://127.0.0.1{remote}"

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def complain(self, text):
        (self.folder / "complaint").write_text(f"{text}\n")

    def go_offline(self):
        self.complain("ssh: connect to host 127.0.0.1 port 22: Network is unreachable")

    def hang(self, when="hangs"):
        (self.folder / when).touch()

    def recover(self):
        for name in ("complaint", "hangs", "hangs-at-push"):
            (self.folder / name).unlink(missing_ok=True)


def processes_of_hooks():
    """Return the command line of each process that this test's hooks have left running."""
    mark = f"{_MARK}={os.environ['HOME']}\0".encode()
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if mark in (folder / "environ").read_bytes():
                found.append((folder / "cmdline").read_text())
    return found


def workers():
    """A child that a worker has only just forked looks like one, so this looks twice."""
    counts = []
    for _ in range(2):
        counts.append(sum("hooks.worker" in line for line in processes_of_hooks()))
        time.sleep(0.02)
    return min(counts)


def until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("it never happened")


def until_idle():
    """Wait until no process that a hook has started is left."""
    until(lambda: not processes_of_hooks() and not processes_of_hooks())
