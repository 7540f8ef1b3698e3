"""Messages that suggest commands, kept as data so that each audience can be told in its own words.

A `Message` is made of plain text, commands and flags:

    Message("run ", Command("read", path), ", then retry with ", Flag("merge"))

It is also a `str`, in the spelling that the library's users get. `memctl.render` spells the same
parts for the command line and for MCP. To keep the parts, put a message into another `Message`,
and never into an f-string. The guard hook loads this module, so it imports nothing.
"""

from __future__ import annotations


def shell_word(text: str) -> str:
    """Quote `text` so that a shell takes it as one word, and memctl not as a flag."""
    is_plain = all(char.isalnum() or char in "_-./@:=+," for char in text)
    if not text or not is_plain:
        return "'" + text.replace("'", "'\\''") + "'"
    if text.startswith("-"):
        return f"--path={text}"
    return text


class Flag:
    """An option by its Python name, such as `if_version`. A switch has the value True."""

    def __init__(self, name: str, value: object = True) -> None:
        self.name = name
        self.value = value

    def __str__(self) -> str:
        flag = "--" + self.name.replace("_", "-")
        if self.value is True:
            return flag
        return f"{flag} {shell_word(str(self.value))}"


class Command:
    """A command to run next, such as `Command("review show", id)`."""

    def __init__(self, name: str, /, *arguments: object, **flags: object) -> None:
        self.name = name
        self.arguments = [str(argument) for argument in arguments]
        self.flags = [Flag(flag, value) for flag, value in flags.items()]

    def as_typed(self) -> str:
        """Return the command as a person types it in a shell."""
        words = ["memctl", self.name, *map(shell_word, self.arguments), *map(str, self.flags)]
        return " ".join(words)

    def __str__(self) -> str:
        return f"`{self.as_typed()}`"


class Help:
    """The place where a command is explained."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __str__(self) -> str:
        return f"`memctl {self.name} --help`"


class IfOffered:
    """Advice that is left out for an audience that does not have the flag in it."""

    def __init__(self, text: str, flag: Flag) -> None:
        self.text = text
        self.flag = flag

    def __str__(self) -> str:
        return f"{self.text}{self.flag}"


Part = str | Command | Flag | Help | IfOffered


class Message(str):
    """A hint, a warning or the cause of an error, with the parts that it was made of."""

    parts: list[Part]

    def __new__(cls, *parts: Part) -> Message:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = [inner for part in parts for inner in parts_of(part)]
        return message


class ForUser(Message):
    """A warning of work that nobody asked for. A hook passes it on, so it quotes no stored text."""


def parts_of(text: Part) -> list[Part]:
    """The parts of a message. Any other text is one part."""
    if isinstance(text, Message):
        return text.parts
    return [text]


def see_help(name: str) -> Message:
    """The usual hint for a slip in a command's arguments."""
    return Message("see ", Help(name))
