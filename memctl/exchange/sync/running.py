"""How git is run for a sync: its settings, its environment, its time limit and its errors."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from typing import NamedTuple

from memctl.locate import without_password
from memctl.model.errors import ConnectionFailed, InvalidArgument, RemoteFailed
from memctl.model.hints import Command, Message

_SECONDS = 600  # for one command
# Set while a git hook runs, these would turn a command on the surrounding project.
_OF_THE_PROJECT = re.compile(
    "GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES"
    "|NAMESPACE|PREFIX|SHALLOW_FILE|GRAFT_FILE|QUARANTINE_PATH)"
)
_SETTINGS = (
    "gc.auto=0",
    "maintenance.auto=false",
    "protocol.ext.allow=never",
    "push.gpgSign=no",
    f"core.hooksPath={os.devnull}",
)
_TRY_AGAIN = "the store is intact; check the remote and your access, then run the same sync again"


class GitSettings(NamedTuple):
    """How the caller of a sync wants git to behave."""

    seconds: float | None = None  # the time limit for all git commands of one sync together
    unattended: bool = False  # nothing may ask a question or open a window


ATTENDED = GitSettings()


class Git:
    """Runs the git commands of one sync, in the bare repository at `folder`."""

    def __init__(self, folder: str, settings: GitSettings = ATTENDED) -> None:
        self.folder = folder
        self.settings = settings
        self._started = time.monotonic()

    def run(self, verb: str, *arguments: str, stdin: bytes = b"") -> bytes:
        """Run a git command, and return its output."""
        command = ["git"]
        for setting in _SETTINGS:
            command += ["-c", setting]
        try:
            done = subprocess.run(
                [*command, verb, *arguments],
                cwd=self.folder,
                env=self._environment(verb),
                input=stdin,
                capture_output=True,
                timeout=self._seconds_left(),
                start_new_session=self.settings.unattended,
            )
        except subprocess.TimeoutExpired:
            raise RemoteFailed(f"git {verb} took too long", _TRY_AGAIN, "too_slow") from None
        except FileNotFoundError as error:
            if error.filename == self.folder:
                hint = Message("run ", Command("sync"))
                raise ConnectionFailed("a purge interrupted the sync", hint) from None
            hint = Message("install it, then run ", Command("sync"))
            raise InvalidArgument("sync needs git", hint) from None
        if done.returncode:
            said = without_password(done.stderr.decode(errors="replace"))
            raise RemoteFailed(f"git {verb}: {' '.join(said.split())[:400]}", _TRY_AGAIN, "other")
        return done.stdout

    def _seconds_left(self) -> float:
        if self.settings.seconds is None:
            return _SECONDS
        return self.settings.seconds - (time.monotonic() - self._started)

    def _environment(self, verb: str) -> dict[str, str]:
        inherited = os.environ.items()
        env = {name: value for name, value in inherited if not _OF_THE_PROJECT.fullmatch(name)}
        if verb != "clone":
            env["GIT_DIR"] = self.folder
        if self.settings.unattended or not (sys.stdin and sys.stdin.isatty()):
            env["GIT_TERMINAL_PROMPT"] = "0"
        return env
