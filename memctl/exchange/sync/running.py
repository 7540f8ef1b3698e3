"""How git is run for a sync: its settings, its time limit and its errors."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from memctl.curation import processes
from memctl.exchange.sync import environment, project, refusals
from memctl.exchange.sync.choosing import Remote
from memctl.model.errors import ConnectionFailed, RemoteFailed
from memctl.model.hints import Command, Message

_SECONDS = 600  # for one command
_WAITS_FOR_A_LOCK = (0.1, 0.2, 0.4, 0.8, 1.6)
_SETTINGS = (
    "gc.auto=0",
    "maintenance.auto=false",
    "protocol.ext.allow=never",
    "push.gpgSign=no",
    f"core.hooksPath={os.devnull}",
)
# These use the project's config, in which a path to a key or a program may be relative.
_RUN_IN_PROJECT = ("ls-remote", "clone", "fetch", "push", "commit-tree")


class GitSettings(NamedTuple):
    """How the caller of a sync wants git to behave."""

    seconds: float | None = None  # the time limit for all git commands of one sync together
    unattended: bool = False  # nothing may ask a question or open a window


ATTENDED = GitSettings()


class Git:
    """Runs the git commands of one sync, on the bare repository at `folder`.

    A command names the remote as `remote.shown`. The environment leads from that to the real URL.
    """

    def __init__(self, folder: str, remote: Remote, settings: GitSettings = ATTENDED) -> None:
        self.folder = os.path.abspath(folder)
        self.remote = remote
        self.settings = settings
        self._environment = environment.for_git(remote, settings.unattended)
        self._started = time.monotonic()

    def run(
        self,
        verb: str,
        *arguments: str,
        stdin: bytes = b"",
        variables: Mapping[str, str] | None = None,
    ) -> bytes:
        """Run a git command, and return its output."""
        done = self.attempt(verb, *arguments, stdin=stdin, variables=variables)
        if done.returncode:
            raise refusals.error_for(verb, self.complaint(done))
        return done.stdout

    def attempt(
        self,
        verb: str,
        *arguments: str,
        stdin: bytes | None = b"",
        variables: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        """Run a git command that may fail. With None for `stdin`, it has that of memctl."""
        command = ["git"]
        for setting in _SETTINGS:
            command += ["-c", setting]
        variables = dict(variables or {})
        if verb != "clone":
            variables["GIT_DIR"] = self.folder
        start = self.folder
        if verb in _RUN_IN_PROJECT:
            start = self.remote.project.top or self.folder
        try:
            done = self.program([*command, verb, *arguments], stdin, variables, start)
        except FileNotFoundError:
            self._require_folder()
            raise project.git_is_missing() from None
        if done.returncode:
            self._require_folder()
        return done

    def program(
        self, command: Sequence[str], stdin: bytes | None, variables: Mapping[str, str], start: str
    ) -> subprocess.CompletedProcess[bytes]:
        """Run git or one of its helpers in the folder `start`, within the time limit."""
        options: dict[str, Any] = {"cwd": start, "env": self._environment | dict(variables)}
        options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if stdin is not None:
            options["stdin"] = subprocess.PIPE
        starter = processes.started if self.settings.unattended else _started_on_terminal
        with starter(command, **options) as process:
            try:
                output, errors = process.communicate(stdin, self._seconds_left())
            except subprocess.TimeoutExpired:
                message = f"git was stopped after {self.settings.seconds or _SECONDS:g} seconds"
                raise RemoteFailed(message, refusals.TRY_AGAIN, "too_slow") from None
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def complaint(self, done: subprocess.CompletedProcess[bytes]) -> str:
        """Return what a command printed on standard error, less the secrets that it was given."""
        said = done.stderr.decode(errors="replace")
        for secret in environment.secrets(self.remote):
            said = said.replace(secret, "***")
        return said

    def push(self, refspec: str, has_moved: Callable[[], bool]) -> bool:
        """Returns False if someone else was quicker, which `has_moved` asks the remote."""
        try:
            self.run("push", "-q", "--no-verify", "--", self.remote.shown, refspec)
        except refusals.PushRejected as error:
            waits = _WAITS_FOR_A_LOCK if error.is_locked else ()
            for seconds in (0, *waits):
                time.sleep(seconds)
                if has_moved():
                    return False
            raise
        except RemoteFailed as error:
            if error.cause == "other" and has_moved():  # hosts have many words for a race
                return False
            raise
        return True

    def _seconds_left(self) -> float:
        if self.settings.seconds is None:
            return _SECONDS
        return self.settings.seconds - (time.monotonic() - self._started)

    def _require_folder(self) -> None:
        if not os.path.isdir(self.folder):
            hint = Message("run ", Command("sync"))
            raise ConnectionFailed("a purge interrupted the sync", hint) from None


@contextmanager
def _started_on_terminal(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """To ask for a passphrase, git has to stay in memctl's process group."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for pid in _descendants(process.pid):
                    with suppress(OSError):
                        os.kill(pid, signal.SIGKILL)
                process.kill()


def _descendants(pid: int) -> list[int]:
    children = [int(word) for word in _children(pid).split()]
    return children + [further for child in children for further in _descendants(child)]


def _children(pid: int) -> bytes:
    """Linux lists them in a file, and other systems have pgrep."""
    with suppress(OSError), open(f"/proc/{pid}/task/{pid}/children", "rb") as file:
        return file.read()
    with suppress(OSError, subprocess.TimeoutExpired):
        return subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, timeout=5).stdout
    return b""
