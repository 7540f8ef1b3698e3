"""The text that a command takes from its arguments, a file or a pipe."""

import re
import sys
from typing import Annotated, NamedTuple

from memctl.api import Store
from memctl.cli.groups import Group
from memctl.cli.options import Str, flag
from memctl.cli.output import Screen
from memctl.model.errors import InvalidArgument, InvalidRecord
from memctl.model.hints import Help, Message

_HOW_TO_GIVE = "give it with --body TEXT or --file FILE, or pipe it in"
_WIDEST_ENCODING = 8  # the bytes that one line end takes as CRLF in UTF-32


class TextSource(NamedTuple):
    """The values of --body and --file."""

    body: Str
    file: Str

    def read(self, store: Store) -> str:
        """Return the text of the flag, the file or the pipe, without a file's last line end."""
        if self.body is not None and self.file is not None:
            raise InvalidArgument("the text is given twice", _HOW_TO_GIVE)
        if self.body is not None:
            return self.body
        most = _WIDEST_ENCODING * store.for_adapters.limits.record_bytes
        data = self._bytes(most + 1)
        if len(data) > most:
            raise store.for_adapters.text_too_large()
        text = self._decoded(data).removesuffix("\n")
        if not text.strip():
            raise InvalidArgument("there is no text to store", _HOW_TO_GIVE)
        return text

    def _bytes(self, most: int) -> bytes:
        """A terminal is read only if `--file -` asks for that."""
        try:
            if self.file is not None and self.file != "-":
                with open(self.file, "rb") as file:
                    return file.read(most)
            if sys.stdin is None or (sys.stdin.isatty() and not self.file):
                return b""
            return sys.stdin.buffer.read(most)
        except OSError as error:
            message = f"cannot read {self.file}: {error.strerror}"
            raise InvalidArgument(message, _HOW_TO_GIVE) from None

    def _decoded(self, data: bytes) -> str:
        from memctl.model.encoding import decode

        try:
            return decode(data)
        except InvalidRecord as error:
            message = Message(f"{self.file or 'stdin'} ", error.message)
            hint = "convert it to UTF-8, then run the command again"
            raise InvalidRecord(message, hint) from None


def _text_source(
    body: Annotated[Str, flag("--body", "TEXT", "The text. Or use --file, or a pipe.")] = None,
    file: Annotated[Str, flag("--file", "FILE", "Take the text from this file.")] = None,
) -> TextSource:
    return TextSource(body, file)


Body = Annotated[TextSource, Group(_text_source)]


def bulk_input(file: Str, most: int) -> bytes:
    """Read a file or the pipe. The result is one byte over `most` if the input is too long."""
    if file is not None and file != "-":
        try:
            with open(file, "rb") as stream:
                return stream.read(most + 1)
        except OSError as error:
            message = f"cannot read {file}: {error.strerror}"
            raise InvalidArgument(message, "check the name") from None
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    return sys.stdin.buffer.read(most + 1)


def free_text(words: list[str] | None, screen: Screen) -> Str:
    """Join arguments that may start with a dash. One that looks like a mistyped flag is refused."""
    if not words:
        return None
    if "--" not in screen.arguments:
        for word in words:
            if re.fullmatch(r"--[a-z][a-z-]*(=.*)?", word):
                raise unknown_flag(word.partition("=")[0], screen)
    return " ".join(words)


def unknown_flag(name: str, screen: Screen) -> InvalidArgument:
    from difflib import get_close_matches

    known = [spelling for option in screen.context.command.params for spelling in option.opts]
    message = f"No such option: {name}"
    if near := get_close_matches(name, known, 1, 0.7):
        return InvalidArgument(message, f"did you mean {near[0]}?")
    help = Help(str(screen.context.info_name))
    return InvalidArgument(message, Message("see ", help, "; if it is text, put -- before it"))
