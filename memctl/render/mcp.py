"""Messages for a model that calls MCP tools, in the names of those tools and their arguments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from memctl.model import lines
from memctl.model.hints import Command, Flag, Help
from memctl.render.command_line import CommandLineWording


class McpWording(CommandLineWording):
    """What no tool can do stays a command, for the user to run.

    `tools` has the arguments of each tool. `space` and `personal` are those of the call.
    """

    def __init__(
        self, tools: Mapping[str, Sequence[str]], *, space: str = "", personal: bool = False
    ) -> None:
        super().__init__(space=space, personal=personal)
        self._tools = tools

    def command(self, command: Command) -> str:
        tool = _tool_for(command.name)
        known = self._tools.get(tool)
        if known is None or any(flag.name not in known for flag in command.flags):
            return super().command(command)
        flags = [*command.flags, *self.flags_for(command)]
        named = lines.fields(**{flag.name: flag.value for flag in flags if flag.name in known})
        words = [tool, *map(lines.word, command.arguments), named]
        return f"`{' '.join(words).rstrip()}`"

    def flag(self, flag: Flag) -> str:
        if not self.offers(flag):
            return super().flag(flag)
        if flag.value is True:
            return flag.name
        return lines.fields(**{flag.name: flag.value})

    def help(self, help: Help) -> str:
        if _tool_for(help.name) in self._tools:
            return "the tool's description"
        return super().help(help)

    def offers(self, flag: Flag) -> bool:
        return any(flag.name in arguments for arguments in self._tools.values())


def _tool_for(command_name: str) -> str:
    return f"memory_{command_name}"
