"""Tickets, by which a call of memctl learns that an agent asked for it.

The guard hook leaves one for each call of memctl that it lets pass. It has checksums of the words
that the shell will not expand, and no text. It goes when the tool call or the turn has ended.
"""

from __future__ import annotations

import os
import time

from memctl.hooks.conversation import checksum, names_in
from memctl.hooks.words import program
from memctl.model.shell import LITERAL, ShellCommand, parse, unquoted

_FRESH_SECONDS = 3600  # a request for permission may wait for the user
_MOST_CALLS = 100  # of one script
_DEEPEST = 3  # scripts within scripts
_EXPANDED = "*"  # stands for a word that the shell makes
_RUNS_SCRIPTS = ("sh", "bash", "zsh", "dash", "ksh", "fish", "eval", "pwsh", "powershell", "cmd")


class Ticket:
    def __init__(self, conversation: str, tool: str, words: list[str], made: float = 0) -> None:
        self.conversation = conversation
        self.tool = tool
        self.words = words
        self.made = made

    @property
    def is_exact(self) -> bool:
        return _EXPANDED not in self.words

    def fits(self, given: list[str]) -> bool:
        """Tell whether `given` has the ticket's literal words, in their order."""
        if self.is_exact:
            return self.words == given
        rest = iter(given)
        return all(word in rest for word in self.words if word != _EXPANDED)


def of_arguments(arguments: list[str]) -> list[str]:
    """A backslash does not count, as each shell treats it in its own way."""
    return [checksum(argument.replace("\\", "")) for argument in arguments]


def of_mcp_call(tool: str, arguments: dict[str, object]) -> list[str]:
    """Each agent tool puts a prefix of its own before the name of an MCP tool."""
    texts = sorted(value for value in arguments.values() if value and isinstance(value, str))
    return of_arguments([tool.rpartition("memory_")[2], *texts])


def of_script(script: str) -> list[list[str]]:
    """Return the words for each call of memctl in a shell script."""
    return _calls_in(parse(script), 0)[:_MOST_CALLS]


def _calls_in(commands: list[ShellCommand], depth: int) -> list[list[str]]:
    calls = []
    for command in commands:
        for inner in command.nested:
            calls += _calls_in(inner, depth)
        names = [program(word) for word in command.words]
        if "memctl" in names[:-1]:
            calls.append(_words_after_memctl(command.words, names))
        elif depth < _DEEPEST and set(names).intersection(_RUNS_SCRIPTS):
            for text in [*command.words, *command.stdin]:
                calls += _calls_in(parse(text), depth + 1)
    return calls


def _words_after_memctl(words: list[str], names: list[str]) -> list[str]:
    start = names.index("memctl") + 1
    if names[start] == "memctl":  # as in `uvx --from memctl memctl`
        start += 1
    is_completed = not {"xargs", "find", "parallel"}.isdisjoint(names[:start])
    found: list[str] = []
    for word in words[start:]:
        if _is_expanded(word) or (is_completed and found):
            found.append(_EXPANDED)
        else:
            found += of_arguments([unquoted(word)])
    if is_completed:
        found.append(_EXPANDED)
    return found


def _is_expanded(word: str) -> bool:
    return any(word.count(char) > word.count(LITERAL + char) for char in "$~*?[{")


def name_for(conversation: str, calls: list[list[str]]) -> str:
    """Return the name of the file with the tickets of one tool call."""
    return f"{checksum(conversation)}-{checksum(calls)}"


def text_of(conversation: str, tool: str, calls: list[list[str]]) -> str:
    return "\n".join([conversation, tool, *map(" ".join, calls)])


def fitting(folder: str, given: list[str]) -> list[Ticket]:
    """Return the fresh tickets that fit. The one with most literal words leads, then the newest."""
    found = [ticket for ticket in _fresh(folder) if ticket.fits(given)]
    found.sort(key=lambda one: (len(one.words) - one.words.count(_EXPANDED), one.made))
    return found[::-1]


def _fresh(folder: str) -> list[Ticket]:
    found = []
    for name in names_in(folder):
        try:
            with open(os.path.join(folder, name), encoding="utf-8") as file:
                made = os.fstat(file.fileno()).st_mtime
                conversation, tool, *calls = file.read().splitlines()
        except (OSError, ValueError):  # it has just gone, or is being written
            continue
        if made > time.time() - _FRESH_SECONDS:
            found += [Ticket(conversation, tool, call.split(), made) for call in calls]
    return found
