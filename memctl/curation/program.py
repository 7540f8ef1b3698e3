"""Ask an outside command, usually a model. A flag or the user's config names it, never a store."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any, NamedTuple

from memctl.core.scope import Scope
from memctl.curation import budget, processes, user_config
from memctl.guards.secrets import redact
from memctl.harnesses.headless import HEADLESS, Headless, prepared, without_mentions
from memctl.model import values
from memctl.model.errors import InvalidArgument, ReviewerFailed
from memctl.model.hints import see_help

BUSY = "MEMCTL_REVIEWING"  # turns memctl's hooks off in an agent tool that acts as the reviewer
_SECONDS = 120.0
_ANSWER_BYTES, _TRANSCRIPT_BYTES = 4 << 20, 400_000


class ShownConversation(NamedTuple):
    """What a command is shown of a conversation."""

    text: str | None
    conversations: Sequence[str] = ()  # its id, if that is known


class Program(NamedTuple):
    """A command that reads a request on its standard input and prints an answer.

    `line` is run by the shell in the working folder. With `headless`, it only names an agent tool,
    which is run in its strictest mode and in a folder of its own.
    """

    line: str
    seconds: float = _SECONDS
    headless: Headless | None = None
    environment: Mapping[str, str] | None = None  # variables to add

    @property
    def name(self) -> str:
        """The name of the executable. The rest of a command line may hold a key."""
        with suppress(ValueError):  # its quotes do not match
            for word in shlex.split(self.line, posix=os.name != "nt"):
                if "=" not in word:
                    return redact(os.path.basename(word))[:40]
        return "command"

    def run(self, text: str) -> str:
        """Files stand in for pipes, which a child of the command could hold open for ever."""
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as answer,
            tempfile.TemporaryFile() as complaints,
        ):
            given.write(text.encode(errors="replace"))
            given.seek(0)
            if code := self._exit_code(stdin=given, stdout=answer, stderr=complaints):
                said = filter(None, [_last_words(complaints), _last_words(answer)])
                complaint = "; ".join(said) or "no message"
                raise ReviewerFailed(f"the command exited {code}: {complaint}")
            answer.seek(0)
            data = answer.read(_ANSWER_BYTES + 1)
        if len(data) > _ANSWER_BYTES:
            raise ReviewerFailed("the command's answer is over 4 MiB")
        return data.decode(errors="replace")

    def _exit_code(self, **streams: IO[bytes]) -> int:
        environment = {**os.environ, **(self.environment or {}), BUSY: "1"}
        with ExitStack() as stack:
            command: str | list[str] = self.line
            folder = None
            if self.headless:
                launch = stack.enter_context(prepared(self.headless))
                name, *arguments = launch.arguments
                command = [_executable(name), *arguments]
                folder = launch.folder
                environment |= {**self.headless.environment, "PWD": folder}
            try:
                return processes.run(command, self.seconds, cwd=folder, env=environment, **streams)
            except subprocess.TimeoutExpired:
                raise ReviewerFailed(f"the command took over {self.seconds:g} seconds") from None
            except (FileNotFoundError, PermissionError) as error:
                raise ReviewerFailed(f"{self.name} cannot be run: {error.strerror}") from None

    def ask(
        self, task: str, prompt: str, request: dict[str, Any], key: str
    ) -> list[dict[str, Any]]:
        """The list under `key` in the answer. Models wrap JSON in prose, so that is cut off."""
        answer = self.run(request_text(task, prompt, request))
        with suppress(ValueError, RecursionError, KeyError, TypeError):
            found = json.loads(answer[answer.find("{") : answer.rfind("}") + 1])[key]
            if isinstance(found, list) and all(isinstance(one, dict) for one in found):
                return found
        raise ReviewerFailed(f"the command's answer is not a JSON object with a list of {key}")

    def ask_and_count(
        self, scope: Scope, task: str, prompt: str, request: dict[str, Any], key: str
    ) -> list[dict[str, Any]]:
        """Ask on a person's behalf. The call is logged and counted, and never held back."""
        size = len(request_text(task, prompt, request))
        sent = budget.Request(task, self.name, size, seconds=self.seconds)
        with budget.spending(scope, sent, automatic=False):
            return self.ask(task, prompt, request, key)


def _executable(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise ReviewerFailed(f"{name} is not on the PATH")
    return os.path.abspath(path)


def request_text(task: str, prompt: str, request: dict[str, Any]) -> str:
    """Return what a command reads. It is ASCII, so its length is its size."""
    return without_mentions(json.dumps({"task": task, "instructions": prompt, **request}, indent=1))


def _last_words(output: IO[bytes]) -> str:
    """Return the end of a command's output. More is read, so that a secret is seen whole."""
    size = output.seek(0, os.SEEK_END)
    output.seek(max(size - 4000, 0))
    return redact(output.read().decode(errors="replace")).strip()[-200:]


def configured(scope: Scope, given: str | None, seconds: float | None = None) -> Program | None:
    """Return the given command, else the space's in the user's config, else the default there.

    None means that the built-in rules review.
    """
    named = user_config.reviewer_for(scope.name)
    line = given or named
    seconds = seconds or user_config.load().get("reviewer_seconds", values.amount, _SECONDS)
    if not line or line == "rules":
        return None
    if headless := HEADLESS.get(line.strip()):
        return Program(line, seconds, headless)
    return Program(line, seconds)


def end_of(path: str | os.PathLike[str]) -> ShownConversation:
    """The end of a conversation, without its secrets. The command gets this copy, not the file."""
    try:
        with open(path, "rb") as file:
            if file.seekable():
                file.seek(max(os.fstat(file.fileno()).st_size - _TRANSCRIPT_BYTES, 0))
            return ShownConversation(redact(file.read(_TRANSCRIPT_BYTES).decode(errors="replace")))
    except OSError as error:
        raise InvalidArgument(f"cannot read {path}: {error.strerror}", see_help("review")) from None
