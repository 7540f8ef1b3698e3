"""What an agent did in one tool call, as far as triggers care.

The hook that follows every tool call loads this module, so it imports nothing but `os`.
"""

import os

_MOST_CHARS = 40_000  # of a command or of its output
# What these print is the content of something else, such as a log of old errors.
_LOOKING = "cat head tail sed grep rg less nl sort uniq wc echo memctl cd ls pwd which"
_LOOKING_IN_GIT = ("log", "show", "diff", "grep", "blame", "status")


class ToolEvent:
    def __init__(
        self,
        folder: str,
        files: list[str] | None = None,
        command: str = "",
        failure: str = "",
    ) -> None:
        self.folder = folder  # where relative paths start
        self.files = files or []  # read, edited or created
        self.command = _both_ends(command)  # a shell script
        self.failure = _both_ends(failure)  # the output of a call that failed


def _both_ends(text: str) -> str:
    """Return a long text without its middle. An error is stated first or last."""
    if len(text) <= _MOST_CHARS:
        return text
    half = _MOST_CHARS // 2
    return f"{text[:half]}\n{text[-half:]}"


def only_looks(script: str) -> bool:
    """Tell whether a shell script only shows things, and does no work of its own."""
    for separator in ("&&", "||", " | ", ";"):
        script = script.replace(separator, "\n")
    return all(map(_command_only_looks, script.split("\n")))


def _command_only_looks(command: str) -> bool:
    program, subcommand, *_ = [*command.split(), "", ""]
    if program == "git":
        return subcommand in _LOOKING_IN_GIT
    return not program or program in _LOOKING.split()


def folder_after_cd(folder: str, target: str) -> str:
    """Some agent tools report the folder in which a command ended, so the `cd` is done already."""
    entered = os.path.join(folder, os.path.expanduser(target))
    is_there = os.path.normpath(folder).endswith(os.sep + os.path.normpath(target))
    if is_there and not os.path.isdir(entered):
        return folder
    return entered


def plain_words(text: str) -> list[str]:
    """Return the runs of letters and digits in `text`, in lower case."""
    text = without_colours(text).lower()
    separators = {ord(char): " " for char in set(text) if not char.isalnum()}
    return text.translate(separators).split()


def without_colours(text: str) -> str:
    if "\x1b" not in text:
        return text
    import re

    return re.sub(r"\x1b\[[0-9;]{0,40}[A-Za-z]", "", text)
