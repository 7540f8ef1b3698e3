"""Turn a message's parts into one safe line, and lay out errors and warnings."""

from __future__ import annotations

from memctl.model.errors import MemctlError, RemoteFailed, from_os_error
from memctl.model.hints import Command, Flag, Help, IfOffered, Part, parts_of


class CommandElsewhere(Command):
    """A command to run on another machine, where this caller's flags would be wrong."""


class Wording:
    """Spells a message as the library does. An audience overrides what it calls otherwise."""

    def command(self, command: Command) -> str:
        return str(command)

    def flag(self, flag: Flag) -> str:
        return str(flag)

    def help(self, help: Help) -> str:
        return str(help)

    def offers(self, flag: Flag) -> bool:
        """Tell whether this audience can pass the flag."""
        return True

    def line(self, message: str) -> str:
        """Return the message in this audience's words, as one short line with no secret."""
        from memctl.guards import safe_line

        return safe_line("".join(map(self._spell, parts_of(message))))

    def warning(self, message: str) -> str:
        return f"warning: {self.line(message)}"

    def error_fields(self, error: MemctlError) -> dict[str, str]:
        """Return an error as `--json` prints it."""
        message, hint = self.line(error.message), self.line(error.hint)
        fields = {"error": error.code, "message": message, "hint": hint}
        if isinstance(error, RemoteFailed):
            fields["cause"] = error.cause
        return fields

    def error(self, error: MemctlError) -> str:
        """Return an error as two lines: its code and cause, then what to do next."""
        return "error={error} message={message}\nhint={hint}".format_map(self.error_fields(error))

    def _spell(self, part: Part) -> str:
        if isinstance(part, Command):
            return self.command(part)
        if isinstance(part, Flag):
            return self.flag(part)
        if isinstance(part, Help):
            return self.help(part)
        if isinstance(part, IfOffered):
            return self._if_offered(part)
        return part

    def _if_offered(self, advice: IfOffered) -> str:
        if not self.offers(advice.flag):
            return ""
        return advice.text + self.flag(advice.flag)


def as_memctl_error(failure: MemctlError | OSError) -> MemctlError:
    """Give a failure of the disk its code and its hint."""
    if isinstance(failure, OSError):
        return from_os_error(failure)
    return failure


def without_secrets(text: str) -> str:
    """Put a marker in the place of each secret. This is for names that memctl has refused."""
    from memctl.guards.secrets import redact

    return redact(text)
