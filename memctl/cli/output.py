"""Where a command's results go: plain lines, JSON, or a terminal."""

import io
import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, redirect_stdout, suppress
from typing import TYPE_CHECKING, Any, TextIO

import typer

from memctl import locate
from memctl.api import Store
from memctl.model import lines
from memctl.model.errors import InvalidUser, MemctlError, NotFound, SecretRejected
from memctl.model.hints import Command, Message
from memctl.model.options import Audit
from memctl.model.record import HELD, Record
from memctl.render.command_line import CommandLineWording
from memctl.render.records import space_of, written_line

if TYPE_CHECKING:
    from memctl.cli.pager import KeptOutput


def use_utf8() -> None:
    """Print UTF-8 with plain line feeds, whatever the locale and the system."""
    if not (sys.stdout and sys.stderr):  # the caller has closed one
        nowhere = open(os.devnull, "w")  # noqa: SIM115
        sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


class Screen:
    """The output of one command. Warnings are kept until its result has been printed."""

    context: typer.Context  # of the command that runs

    def __init__(self, arguments: list[str]) -> None:
        self.arguments = arguments
        self.warnings: list[str] = []
        self.store: Store | None = None  # once the command has opened it
        self.wording = CommandLineWording()
        self._kept: KeptOutput | None = None
        # The arguments may not parse, and that error has to be JSON as well.
        self.configure(json="--json" in arguments, agent=None, root=None)

    def configure(self, *, json: bool, agent: str | None, root: str | None) -> None:
        """Choose between JSON, plain lines and rich output. An agent never gets rich output."""
        self.json = json
        is_agent = bool(agent or os.environ.get("MEMCTL_AGENT"))
        wants_plain = os.environ.get("MEMCTL_PLAIN", "") not in ("", "0")
        self.rich = _is_terminal(sys.stdout) and not (json or wants_plain or is_agent)
        if self.rich and _is_run_by_agent(root, self.arguments):
            self.rich = False
        self.interactive = self.rich and _is_terminal(sys.stdin)
        self.can_ask = self.interactive and _is_terminal(sys.stderr)  # where questions appear

    def page(self) -> None:
        """On a terminal, keep what is printed from now on, for a pager if it turns out long."""
        if self.rich and self._kept is None:
            from memctl.cli.pager import KeptOutput

            self._kept = KeptOutput()

    def end_page(self) -> None:
        """Show what was kept. Whatever is printed after this goes straight out."""
        kept, self._kept = self._kept, None
        if kept is not None:
            kept.release()

    def show(self, data: Any, *text: str) -> None:
        """Print `data` under --json, and otherwise the lines of `text`."""
        if self.json:
            # Only what could act on a terminal is escaped, so that other text stays readable.
            dumped = json.dumps(data, ensure_ascii=False)
            print(re.sub(lines.CONTROLS, lambda found: f"\\u{ord(found[0]):04x}", dumped))
        elif text:
            print("\n".join(text))

    def show_rows(self, data: Any, title: str, rows: list[str], if_none: str) -> None:
        """Like `show`, for rows under a title. Without rows, `if_none` is all that is printed."""
        if rows:
            self.show(data, title, *rows)
        else:
            self.show(data, if_none)

    def written(self, record: Record, verb: str = "stored") -> None:
        """Print what a write did, and warn if the record is not where the caller would look."""
        if record.status in HELD and record.id:
            cause = Message("not in memory yet: ", record.problem or "")
            self.warn(Message(cause, ". A person decides with ", Command("review show", record.id)))
        if verb == "moved" and space_of(record) and not self.wording.carries("space"):
            self.warn(f"it is now in the space {space_of(record)}")
        if record.personal and not self.wording.carries("personal"):
            self.warn("this went to your personal store, which every project recalls")
        self.show(record._replace(body=None).to_json(), written_line(record, verb))
        if self.rich:
            self._mention_unsent()

    def _mention_unsent(self) -> None:
        """A person who syncs by hand is reminded, but not after each write."""
        if self.store is None or not locate.has_remotes():
            return
        with suppress(MemctlError, OSError):  # the write has worked, and `doctor` explains this
            syncing = self.store.for_adapters.syncing
            if not syncing.is_automatic and (reminder := syncing.take_reminder()):
                self.warn(reminder)

    def progress(self, title: str) -> AbstractContextManager[Callable[[int, int], None] | None]:
        """Show a bar on a terminal. The context gives the function that moves it, or None."""
        if not self.rich:
            return nullcontext()
        from memctl.cli import terminal

        return terminal.progress(title)

    def write_or_ask(self, write: Callable[..., Record], options: Audit) -> Record:
        """Call `write` with the options. If it finds a secret, a person may overrule that."""
        try:
            return write(**options, false_alarm=False)
        except SecretRejected as error:
            question = f"Refused ({error.code}): {error.message}.\nIs it a false alarm? Store it"
            if not self.confirm(question):
                raise
        return write(**options, false_alarm=True)

    def confirm(self, question: str) -> bool:
        """Ask the person at the terminal. Where there is none, the answer is no."""
        if not self.interactive:
            return False
        try:
            with redirect_stdout(sys.stderr):  # or the prompt's last space is kept for the pager
                return typer.confirm(lines.inert(question), err=True)
        except typer.Abort:
            print(file=sys.stderr)  # the shell's prompt gets a line of its own
            raise

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def flush_warnings(self) -> None:
        for message in self.warnings:
            print(self.wording.warning(message), file=sys.stderr)
        self.warnings.clear()

    def fail(self, error: MemctlError) -> int:
        """Print an error, and return the exit status that goes with it."""
        self.end_page()
        if isinstance(error, InvalidUser):  # a suggested command must not repeat the bad name
            self.wording = CommandLineWording()
        if isinstance(error, NotFound) and error.unknown_path and self.store:
            from memctl.cli.paths import suggestion

            error.hint = suggestion(self.store, error.unknown_path) or error.hint
        if self.json:
            print(json.dumps(self.wording.error_fields(error)), file=sys.stderr)
        else:
            print(self.wording.error(error), file=sys.stderr)
            self.flush_warnings()
        return error.exit_code


def _is_run_by_agent(root: str | None, arguments: list[str]) -> bool:
    """Some agent tools give their commands a terminal, where a question would wait for ever."""
    from memctl.hooks import runs

    if any(map(os.environ.get, runs.AGENT_SIGNS)):
        return True
    with suppress(MemctlError, OSError):  # the command itself reports a store that is wrong
        return runs.of_command(root, arguments) is not None
    return False


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()
