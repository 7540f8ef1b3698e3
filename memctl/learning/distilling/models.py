"""The program that distils: an agent tool, or the reviewer command of the user's config."""

import os
import re
import shlex
import shutil
import subprocess
from typing import NamedTuple

from memctl.core.scope import Scope
from memctl.curation import program, user_config
from memctl.curation.program import Program
from memctl.harnesses.headless import HEADLESS, Headless, prepared
from memctl.model import values
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Command, Message

REVIEWER = "reviewer"
NAMES = (*HEADLESS, REVIEWER)
_SECONDS = 120.0
_SHELL_WORD = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|[^\s'";|&<>()])+""")
_RELATIVE_PATH = re.compile(r"[\w-]*[./][\w ./-]+")


class ModelProgram(NamedTuple):
    name: str  # as the budget's log has it
    seconds: float
    headless: Headless
    line: str = ""  # the shell command, if it is not an agent tool

    @property
    def keeps_tools(self) -> bool:
        return not self.headless.drops_tools

    def ask(self, request: str) -> str:
        """Run the program in a folder of its own, and return what it prints."""
        with prepared(self.headless) as launch:
            command = self.line or _joined(launch.arguments)
            line = f"{_entering(launch.folder)}{command}"
            return Program(line, self.seconds, environment=self.headless.environment).run(request)


def named(scope: Scope, name: str) -> ModelProgram:
    if name == REVIEWER:
        return _reviewer(scope)
    if name not in HEADLESS:
        message = f"the program that distils must be one of {', '.join(NAMES)}"
        raise InvalidArgument(message, Message("run, for example, ", _learning_with("claude")))
    executable = shutil.which(name)
    if executable is None:
        hint = Message("install it, or name another program, then run ", _learning_with(name))
        raise InvalidArgument(f"{name} is not on the PATH", hint)
    arguments = (os.path.abspath(executable), *HEADLESS[name].arguments[1:])
    seconds = user_config.load().get("reviewer_seconds", values.amount, _SECONDS)
    return ModelProgram(name, seconds, HEADLESS[name]._replace(arguments=arguments))


def _reviewer(scope: Scope) -> ModelProgram:
    """What tools a command has cannot be known. The user chose it, so its results count."""
    configured = program.configured(scope, None)
    if configured is None:
        hint = Message(
            f"add `reviewer: COMMAND` to {user_config.path()}, or run ", _learning_with("claude")
        )
        raise InvalidArgument("no reviewer command is configured", hint)
    if configured.headless:
        return named(scope, configured.line.strip())
    line = _SHELL_WORD.sub(_anchored, configured.line)
    return ModelProgram(configured.name, configured.seconds, Headless((), drops_tools=True), line)


def _learning_with(name: str) -> Command:
    return Command("learn", **{"with": name})


def _anchored(word: re.Match[str]) -> str:
    """Make the path of a file absolute, since the command will run in another folder."""
    path = word[0].strip("'\"")
    if _RELATIVE_PATH.fullmatch(path) and os.path.isfile(path):
        return _joined([os.path.abspath(path)])
    return word[0]


def _joined(arguments: list[str]) -> str:
    if os.name == "nt":
        return subprocess.list2cmdline(arguments)
    return shlex.join(arguments)


def _entering(folder: str) -> str:
    """Return the start of a shell command that runs all the rest in the folder, or not at all."""
    if os.name == "nt":
        return f"cd /d {_joined([folder])} && "
    return f"cd {_joined([folder])} || exit; "
