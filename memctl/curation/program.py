"""Ask an outside command, usually a model. A flag or the user's config names it, never a store."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from typing import IO, Any, NamedTuple

from memctl import locate
from memctl.core.scope import Scope
from memctl.guards.secrets import redact
from memctl.model import values
from memctl.model.config import SettingsFile
from memctl.model.encoding import decode
from memctl.model.errors import InvalidArgument, ReviewerFailed
from memctl.model.hints import see_help

BUSY = "MEMCTL_REVIEWING"  # turns memctl's hooks off in an agent tool that acts as the reviewer
_SECONDS = 120.0
_ANSWER_BYTES, _TRANSCRIPT_BYTES = 4 << 20, 400_000


class Program(NamedTuple):
    """A shell command that reads a request on its standard input and prints an answer."""

    line: str
    seconds: float = _SECONDS

    def run(self, text: str) -> str:
        """Files stand in for pipes, which a child of the command could hold open for ever."""
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as answer,
            tempfile.TemporaryFile() as complaints,
        ):
            given.write(text.encode(errors="replace"))
            given.seek(0)
            with subprocess.Popen(
                self.line,
                shell=True,
                stdin=given,
                stdout=answer,
                stderr=complaints,
                env=os.environ | {BUSY: "1"},
                start_new_session=True,
            ) as process:
                self._wait_for(process)
            if process.returncode:
                complaint = _last_words(complaints) or "no message"
                raise ReviewerFailed(f"the command exited {process.returncode}: {complaint}")
            answer.seek(0)
            data = answer.read(_ANSWER_BYTES + 1)
        if len(data) > _ANSWER_BYTES:
            raise ReviewerFailed("the command's answer is over 4 MiB")
        return data.decode(errors="replace")

    def _wait_for(self, process: subprocess.Popen[bytes]) -> None:
        """A command that takes too long, or is interrupted, is killed with its children."""
        try:
            process.wait(self.seconds)
        except subprocess.TimeoutExpired:
            raise ReviewerFailed(f"the command took over {self.seconds:g} seconds") from None
        finally:
            if process.poll() is None:
                _kill(process)

    def ask(
        self, task: str, prompt: str, request: dict[str, Any], key: str
    ) -> list[dict[str, Any]]:
        """The list under `key` in the answer. Models wrap JSON in prose, so that is cut off."""
        answer = self.run(json.dumps({"task": task, "instructions": prompt, **request}, indent=1))
        with suppress(ValueError, RecursionError, KeyError, TypeError):
            found = json.loads(answer[answer.find("{") : answer.rfind("}") + 1])[key]
            if isinstance(found, list) and all(isinstance(one, dict) for one in found):
                return found
        raise ReviewerFailed(f"the command's answer is not a JSON object with a list of {key}")


def _kill(process: subprocess.Popen[bytes]) -> None:
    if os.name == "nt":
        process.kill()
    else:
        os.killpg(process.pid, signal.SIGKILL)


def _last_words(complaints: IO[bytes]) -> str:
    """Return the end of a command's error output. More is read, so that a secret is seen whole."""
    size = complaints.seek(0, os.SEEK_END)
    complaints.seek(max(size - 4000, 0))
    return redact(complaints.read().decode(errors="replace")).strip()[-200:]


def configured(scope: Scope, given: str | None, seconds: float | None = None) -> Program | None:
    """Return the given command, else the space's in the user's config, else the default there.

    None means that the built-in rules review.
    """
    config = _user_config()
    by_space = config.get("reviewers", values.pairs, dict[str, str]())
    for_space = by_space.get(scope.name.removeprefix("shared/"))
    line = given or for_space or config.get("reviewer", values.text, "")
    seconds = seconds or config.get("reviewer_seconds", values.amount, _SECONDS)
    if not line or line == "rules":
        return None
    return Program(line, seconds)


def _user_config() -> SettingsFile:
    path = os.path.join(locate.user_folder("config"), "config.yaml")
    try:
        with open(path, "rb") as file:
            return SettingsFile(decode(file.read()), path)
    except FileNotFoundError:
        return SettingsFile("", path)


def transcript(path: str | os.PathLike[str]) -> str:
    """The end of a conversation, without its secrets. The command gets this copy, not the file."""
    try:
        with open(path, "rb") as file:
            if file.seekable():
                file.seek(max(os.fstat(file.fileno()).st_size - _TRANSCRIPT_BYTES, 0))
            return redact(file.read(_TRANSCRIPT_BYTES).decode(errors="replace"))
    except OSError as error:
        raise InvalidArgument(f"cannot read {path}: {error.strerror}", see_help("review")) from None
