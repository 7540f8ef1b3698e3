"""Judge a call of memctl itself: some commands and flags are for a person."""

from __future__ import annotations

from memctl.harnesses import everyday
from memctl.harnesses.base import FIRST_WIRING
from memctl.hooks.shell_state import ShellState
from memctl.hooks.stores import Blocked
from memctl.hooks.words import word_set
from memctl.model.shell import ShellCommand, unquoted

# Every flag that takes a value is in one of these three sets; a test walks the command line.
PROGRAM_FLAGS = word_set("--reviewer --summarizer --with --remote")  # so can a git URL
FILE_FLAGS = word_set("--file --cites --resume --transcript --output --model")
OTHER_VALUE_FLAGS = word_set(
    "--agent --as-of --body --budget --days --description --expires --folder --format --from "
    "--grep --harness --if-version --importance --into --keep --kind --label --limit --lines "
    "--link --mode --new --old --path --provenance --query --reason --root --run --since --source "
    "--space --status --steps --summary --supersedes --text --timeout --to --to-space --ttl "
    "--turn --unlabel --user --version --when --wiring --prompt --command --error --quote "
    "--team --forget --port"
)
_VALUE_FLAGS = PROGRAM_FLAGS | FILE_FLAGS | OTHER_VALUE_FLAGS
_PERSON_FLAGS = PROGRAM_FLAGS | {"--all-users", "--team"}
_CONTROLS_OF_LEARN = word_set("--pause --resume --forget --with")
_SWITCHES_OF_SYNC = word_set("--auto --no-auto")
# `edit` opens the editor unless another flag says what to change.
_EDITOR_FLAGS = word_set(
    "--path --if-version --reason --redact --root --user --space --agent --personal --json --run"
)


class CommandLine:
    """memctl's arguments, read as its own parser reads them."""

    def __init__(self, arguments: list[str]) -> None:
        words: list[str] = []
        self.options: dict[str, list[str]] = {}
        rest = iter(arguments)
        for word in rest:
            name, sign, value = word.partition("=")
            if word == "--":
                words += rest
            elif not word.startswith("--"):
                words.append(word)
            elif name in _VALUE_FLAGS and not sign:
                self.options.setdefault(name, []).append(next(rest, ""))
            else:
                self.options.setdefault(name, []).append(value)
        self.command, *self.operands = words or [""]

    def values(self, flag: str) -> list[str]:
        return self.options.get(flag, [])

    def input_files(self) -> list[str]:
        """Return the files whose text the command stores."""
        if self.command == "offload":
            return self.values("--file") + self.operands
        return self.values("--file")

    def files(self) -> list[str]:
        named = [file for flag in sorted(FILE_FLAGS) for file in self.values(flag)]
        return named + self.input_files()

    def opens_editor(self) -> bool:
        if self.command != "edit":
            return False
        if "--redact" in self.options and any(self.values("--if-version")[-1:]):
            return False
        return "--resume" in self.options or self.options.keys() <= _EDITOR_FLAGS


def check(shell: ShellState, arguments: list[str], command: ShellCommand) -> None:
    for line in _readings(arguments, command):
        shell.refuse(line.input_files(), writing=False)
        reserved = _reserved_part(line)
        if reserved and "--help" not in line.options:
            raise Blocked(
                f"`memctl {reserved}` is for a person to run. Tell the user what you need and why; "
                "`memctl review` and `memctl list` show the present state."
            )
        if line.command in everyday.COMMANDS and shell.script.call.wiring > FIRST_WIRING:
            _check_everyday(shell, line, command)


def _readings(arguments: list[str], command: ShellCommand) -> list[CommandLine]:
    """A shell splits a variable's value into words if the variable stands outside quotes."""
    readings = [CommandLine(arguments)]
    if command.has_bare_variable:
        written = {unquoted(word) for word in command.words}
        split: list[str] = []
        for word in arguments:
            if word in written:
                split.append(word)
            else:
                split += word.split()
        readings.append(CommandLine(split))
    return readings


def _reserved_part(line: CommandLine) -> str | None:
    """Return the command or flag that is for a person, if the line has one."""
    action = [*line.operands, ""][0]
    if line.command in ("purge", "ui"):
        return line.command
    if (line.command, action) == ("review", "approve"):
        return "review approve"
    if line.command == "learn" and (controls := line.options.keys() & _CONTROLS_OF_LEARN):
        return f"learn {min(controls)}"
    if line.command == "sync" and (switches := line.options.keys() & _SWITCHES_OF_SYNC):
        return f"sync {min(switches)}"
    if line.command == "space" and action not in ("", "list"):
        return f"space {action}"
    return _reserved_flag(line)


def _reserved_flag(line: CommandLine) -> str | None:
    """Return the first flag that is for a person, after the name of its command."""
    for flag in line.options:
        if flag in _PERSON_FLAGS:
            # The command's word is the agent's own text, so only a plain name is repeated.
            name = line.command if line.command.isalpha() else ""
            return f"{name} {flag}".strip()
    return None


def _check_everyday(shell: ShellState, line: CommandLine, command: ShellCommand) -> None:
    """These run unasked, and under Codex outside the sandbox, so they must keep to the project."""
    from memctl.hooks import bounds

    if line.opens_editor() and "--help" not in line.options:
        bounds.refuse("open an editor", "Give --old and --new, or use `memctl put`.")
    bounds.check_substitutions(command)
    bounds.check_variables(shell)
    bounds.check_store(shell, line.values("--root"), "--personal" in line.options)
    for user in line.values("--user"):
        bounds.check_user(shell, user)
    redirected = [path for _, target in command.file_redirects() for path in shell.expand(target)]
    bounds.check_files(shell, line.files() + redirected)
