"""Ask an outside command, usually a model. A flag or the user's config names it, never a store."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
from contextlib import suppress
from typing import Any, NamedTuple

from memctl import locate
from memctl.core.scope import Scope
from memctl.guards.secrets import redact
from memctl.model import values
from memctl.model.config import SettingsFile
from memctl.model.encoding import decode
from memctl.model.errors import InvalidArgument, ReviewerFailed
from memctl.model.hints import see_help

BUSY = "MEMCTL_REVIEWING"  # tells the hooks of an agent CLI that acts as the reviewer to rest
_SECONDS = 120.0
_ANSWER_BYTES, _TRANSCRIPT_BYTES = 4 << 20, 400_000


class Program(NamedTuple):
    line: str
    seconds: float = _SECONDS

    def run(self, text: str) -> str:
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as answer,
            tempfile.TemporaryFile() as complaints,
        ):
            given.write(text.encode(errors="replace"))
            given.seek(0)
            env = os.environ | {BUSY: "1"}
            with subprocess.Popen(
                self.line,
                shell=True,
                stdin=given,
                stdout=answer,
                stderr=complaints,
                env=env,
                start_new_session=True,
            ) as process:
                try:
                    process.wait(self.seconds)
                except subprocess.TimeoutExpired:
                    raise ReviewerFailed(
                        f"the command took over {self.seconds:g} seconds"
                    ) from None
                finally:
                    if process.poll() is None and os.name == "nt":
                        process.kill()
                    elif process.poll() is None:
                        os.killpg(process.pid, signal.SIGKILL)
            answer.seek(0)
            if process.returncode:
                complaints.seek(max(complaints.seek(0, os.SEEK_END) - 4000, 0))
                said = redact(complaints.read().decode(errors="replace")).strip()[-200:]
                raise ReviewerFailed(
                    f"the command exited {process.returncode}: {said or 'no message'}"
                )
            if len(data := answer.read(_ANSWER_BYTES + 1)) > _ANSWER_BYTES:
                raise ReviewerFailed("the command's answer is over 4 MiB")
        return data.decode(errors="replace")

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


def configured(scope: Scope, given: str | None, seconds: float | None = None) -> Program | None:
    """The flag, else the space's reviewer in the user's config, else the default there."""
    path, text = os.path.join(locate.user_folder("config"), "config.yaml"), ""
    with suppress(FileNotFoundError), open(path, "rb") as file:
        text = decode(file.read())
    config = SettingsFile(text, path)
    own = config.get("reviewers", values.pairs, dict[str, str]()).get(
        scope.name.removeprefix("shared/")
    )
    line = given or own or config.get("reviewer", values.text, "")
    seconds = seconds or config.get("reviewer_seconds", values.amount, _SECONDS)
    return Program(line, seconds) if line and line != "rules" else None


def transcript(path: str | os.PathLike[str]) -> str:
    """The end of a conversation, without its secrets. The command gets this copy, not the file."""
    try:
        with open(path, "rb") as file:
            if file.seekable():
                file.seek(max(os.fstat(file.fileno()).st_size - _TRANSCRIPT_BYTES, 0))
            return redact(file.read(_TRANSCRIPT_BYTES).decode(errors="replace"))
    except OSError as error:
        raise InvalidArgument(f"cannot read {path}: {error.strerror}", see_help("review")) from None
