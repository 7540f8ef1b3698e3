"""Messages for the command line, where a suggested command has to reach the caller's scope."""

from __future__ import annotations

from memctl.locate import without_password
from memctl.model.hints import Command, Flag
from memctl.render.wording import CommandElsewhere, Wording

# These are not about the caller's scope.
_UNSCOPED_COMMANDS = ("init", "hook", "space", "--help", "--version")


class CommandLineWording(Wording):
    """Adds the flags with which the caller chose a store and a scope to each suggested command."""

    def __init__(
        self,
        *,
        root: str | None = None,
        user: str | None = None,
        space: str | None = None,
        personal: bool = False,
    ) -> None:
        if root:
            root = without_password(root)
        given = {"root": root, "user": user, "space": space, "personal": personal}
        self._carried = [Flag(name, value) for name, value in given.items() if value]

    def carries(self, name: str) -> bool:
        """Tell whether the caller gave this flag."""
        return any(flag.name == name for flag in self._carried)

    def command(self, command: Command) -> str:
        words = [command.as_typed(), *map(str, self.flags_for(command))]
        return f"`{' '.join(words)}`"

    def flags_for(self, command: Command) -> list[Flag]:
        """Return the caller's flags that the command needs. Its own flags take precedence."""
        if isinstance(command, CommandElsewhere):
            return []
        if command.name.split()[0] in _UNSCOPED_COMMANDS:
            return []
        settled = {flag.name for flag in command.flags}
        if "personal" in settled:
            settled.add("root")  # each of the two names a store
        if command.name == "sync" and settled & {"all", "auto"}:
            settled.add("space")  # these are about every scope
        return [flag for flag in self._carried if flag.name not in settled]
