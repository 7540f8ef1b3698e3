"""Messages for a model that uses Anthropic's memory tool, which knows files and no flags."""

from __future__ import annotations

import re

from memctl.model.errors import MemctlError, VersionMismatch
from memctl.model.hints import Command, Flag
from memctl.render.wording import Wording

ROOT = "/memories"
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,7}$")
_TOOL_COMMANDS = {
    "read": "view",
    "list": "view",
    "put": "create",
    "edit": "str_replace",
    "delete": "delete",
    "move": "rename",
}


def record_path(name: str) -> str:
    """notes.md stays, notes.xml becomes notes.xml.md, and notes becomes notes~.md."""
    if name.lower().endswith(".md") and file_name(name) == name:
        return name
    if _EXTENSION.search(name):
        return f"{name}.md"
    return f"{name}~.md"


def file_name(path: str) -> str:
    """Return the name by which the model knows a record. This undoes `record_path`."""
    stem = path[: -len(".md")]
    if stem.endswith("~"):
        return stem[:-1]
    if _EXTENSION.search(stem):
        return stem
    return path


def file_path(path: str) -> str:
    """Return a record's path as the model writes it."""
    return f"{ROOT}/{file_name(path)}"


class MemoryToolWording(Wording):
    """What the tool cannot do stays a command, for the user to run."""

    def command(self, command: Command) -> str:
        has_flags = any(flag.name != "if_version" for flag in command.flags)
        if command.name not in _TOOL_COMMANDS or has_flags:
            return super().command(command)
        words = [_TOOL_COMMANDS[command.name], *map(file_path, command.arguments)]
        return f"`{' '.join(words)}`"

    def offers(self, flag: Flag) -> bool:
        return False

    def error(self, error: MemctlError) -> str:
        """The tool's errors are one line. Hints are left out, as most need flags or versions."""
        text = f"Error: {error.code}: {self.line(error.message)}."
        if isinstance(error, VersionMismatch):
            return f"{text} View it again, then redo your change."
        return text
