"""Read a shell script for the commands that it runs and the files that it touches."""

import os
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from memctl.model import shell
from memctl.model.events import folder_after_cd, plain_words

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
# Their arguments are text or names. They are neither commands that run nor files that are read.
_ONLY_MENTION = ("echo", "printf", "memctl", "ls", "mkdir", "which", "type", "man", "cd", "pushd")
# These run the command that their arguments name.
_RUNNER_NAMES = """sudo doas env time timeout nice nohup command exec xargs watch npx bunx pnpx uvx
pipx uv poetry pdm hatch pipenv bundle python python3 py run
if then else elif do while until ! {"""
_RUNNERS = frozenset(_RUNNER_NAMES.split())
_ASSIGNMENT = re.compile(r"\w+=")
_SHORT_OPTIONS = re.compile(r"-[A-Za-z]{1,4}")  # as in `rm -rf`
_DEEPEST_SHELL = 3
_MOST_FILES = 200


class SimpleCommand(NamedTuple):
    """One simple command."""

    words: list[str]  # from the program on
    redirects: list[str]  # the files that its input or output goes to
    folder: str


def runs_in(script: str, folder: str, depth: int = 0) -> list[SimpleCommand]:
    """Return the simple commands of a script, also those that it hands to another shell."""
    try:
        commands = list(_flattened(shell.parse(script)))
    except RecursionError:
        return []
    runs = []
    for command in commands:
        words = _without_assignments([shell.unquoted(word) for word in command.words])
        targets = [shell.unquoted(target) for _, target in command.file_redirects()]
        runs.append(SimpleCommand(words, targets, folder))
        if words[:1] in (["cd"], ["pushd"]) and words[1:]:
            folder = folder_after_cd(folder, words[-1])
        if depth < _DEEPEST_SHELL and (inner := _script_for_shell(words)):
            runs += runs_in(inner, folder, depth + 1)
    return runs


def _flattened(commands: list[shell.ShellCommand]) -> Iterator[shell.ShellCommand]:
    for command in commands:
        for nested in command.nested:
            yield from _flattened(nested)
        yield command


def _without_assignments(words: list[str]) -> list[str]:
    for at, word in enumerate(words):
        if not _ASSIGNMENT.match(word):
            return words[at:]
    return []


def _script_for_shell(words: list[str]) -> str | None:
    """Return the script of a command such as `bash -lc SCRIPT`."""
    if not any(_program(words[at]) in _SHELLS for at in _program_places(words)):
        return None
    for option, script in pairwise(words):
        if option.startswith("-") and option.endswith("c"):
            return script
    return None


def _program(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".exe")


# Files


def files_of(runs: list[SimpleCommand]) -> list[str]:
    """Return the full paths that the commands may have read, edited or created."""
    paths = (path for run in runs for path in _files_of(run))
    return list(islice(paths, _MOST_FILES))


def _files_of(run: SimpleCommand) -> Iterator[str]:
    for target in run.redirects:
        yield os.path.join(run.folder, os.path.expanduser(target))
    if not run.words or _program(run.words[0]) in _ONLY_MENTION:
        return
    for word in run.words:
        name = word.rpartition("=")[2]  # as in --config=app.toml
        if name and not name.startswith("-"):
            yield from _files_named(name, run.folder)


def _files_named(word: str, folder: str) -> Iterator[str]:
    path = os.path.join(folder, os.path.expanduser(word))
    if os.path.isfile(path):
        yield path
    elif "*" in word:
        import glob

        pattern = os.path.join(glob.escape(folder), os.path.expanduser(word))
        yield from filter(os.path.isfile, glob.iglob(pattern))
    elif not os.path.isdir(path) and _looks_like_a_file(word):
        yield path  # the command may have removed it


def _looks_like_a_file(word: str) -> bool:
    return " " not in word and "://" not in word and os.path.splitext(word)[1][1:].isalpha()


# Commands


def matches(wanted: str, runs: list[SimpleCommand]) -> bool:
    """Tell whether the runs include the command `wanted`, or each one if it is a pipeline."""
    wanted = " ".join(word.rstrip("*") for word in wanted.split())  # more may follow in any case
    parts = [run.words for run in runs_in(wanted, "", _DEEPEST_SHELL) if run.words]
    return bool(parts) and all(any(_is_run(part, run.words) for run in runs) for part in parts)


def clues(wanted: str) -> list[str]:
    """Return words that every matching script has."""
    words = []
    for run in runs_in(wanted, "", _DEEPEST_SHELL):
        if run.words:
            arguments = [word for word in run.words[1:] if not _SHORT_OPTIONS.fullmatch(word)]
            words += plain_words(" ".join([_program(run.words[0]), *arguments]))
    return words


def _is_run(wanted: list[str], words: list[str]) -> bool:
    return any(
        _program(words[at]) == _program(wanted[0]) and _has_arguments(wanted[1:], words[at + 1 :])
        for at in _program_places(words)
    )


def _program_places(words: list[str]) -> Iterator[int]:
    """Yield each place at which a program may stand: the first, and those after a runner."""
    may_be_a_value = False
    for at, word in enumerate(words):
        yield at
        is_option = word.startswith("-")
        is_setting = word[:1].isdigit() or _ASSIGNMENT.match(word)  # as in `timeout 5`
        if not (_program(word) in _RUNNERS or is_option or is_setting or may_be_a_value):
            return
        may_be_a_value = is_option and word != "-m"  # Python's -m names the program


def _has_arguments(wanted: list[str], given: list[str]) -> bool:
    """Options may stand anywhere. The other words come in order, with only options between."""
    if not _options_in(wanted) <= _options_in(given):
        return False
    missing = [word for word in wanted if not word.startswith("-")]
    may_be_a_value = False
    for word in given:
        if not missing:
            break
        if word == missing[0]:
            missing.pop(0)
        elif not word.startswith("-") and not may_be_a_value:
            return False
        may_be_a_value = word.startswith("-") and "=" not in word
    return not missing


def _options_in(words: list[str]) -> set[str]:
    """Return the options. `-rf` is the same as `-f -r`, and `--a=b` also counts as `--a`."""
    options = set()
    for word in words:
        if _SHORT_OPTIONS.fullmatch(word):
            options |= {f"-{letter}" for letter in word[1:]}
        elif word.startswith("-"):
            options |= {word, word.partition("=")[0]}
    return options
