"""Where a command's results go: plain lines, JSON, or a terminal."""

import io
import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import typer

from memctl.api import Store
from memctl.model import lines
from memctl.model.document import HELD
from memctl.model.errors import MemctlError, NotFound, SecretRejected
from memctl.model.hints import Command, Message
from memctl.model.record import Record


def use_utf8() -> None:
    if not (sys.stdout and sys.stderr):  # the caller has closed one
        nowhere = open(os.devnull, "w")  # noqa: SIM115
        sys.stdout, sys.stderr = sys.stdout or nowhere, sys.stderr or nowhere
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


class Screen:
    context: typer.Context  # of the command that runs

    def __init__(self, *, json: bool) -> None:
        self.warnings: list[str] = []
        self.store: Store | None = None  # once the command has opened it
        self.configure(json=json, agent=None, carried="")

    def configure(self, *, json: bool, agent: str | None, carried: str) -> None:
        """`carried` has the flags that a suggested command needs to reach the same scope."""
        self.json, self._carried = json, carried
        agent = agent or os.environ.get("MEMCTL_AGENT")
        plain = os.environ.get("MEMCTL_PLAIN", "") not in ("", "0")
        self.rich = bool(sys.stdout and sys.stdout.isatty() and not (json or plain or agent))
        self.interactive = self.rich and bool(sys.stdin and sys.stdin.isatty())

    def show(self, data: Any, *text: str) -> None:
        """Print `data` under --json, and otherwise the lines of `text`."""
        if self.json:
            # Only what could act on a terminal is escaped, so that other text stays readable.
            dumped = json.dumps(data, ensure_ascii=False)
            print(re.sub(lines.CONTROLS, lambda m: f"\\u{ord(m[0]):04x}", dumped))
        elif text:
            print("\n".join(text))

    def written(self, record: Record, verb: str = "stored") -> None:
        if record.status in HELD and record.id:
            self.warn(
                Message(
                    f"not in memory yet: {record.problem}. A person decides with ",
                    Command("review show", record.id),
                )
            )
        if verb == "moved" and record.owner[0] == "space" and "--space" not in self._carried:
            self.warn(f"it is now in the space {record.owner[1]}")
        if record.personal and "--personal" not in self._carried:
            self.warn("this went to your personal store, which every project recalls")
        self.show(record._replace(body=None).to_json(), lines.written_line(record, verb))

    def progress(self, title: str) -> AbstractContextManager[Callable[[int, int], None] | None]:
        if not self.rich:
            return nullcontext()
        from memctl.cli import terminal

        return terminal.progress(title)

    def overruling(self, write: Callable[[bool], Record]) -> Record:
        """Run `write`. A person at a terminal may repeat it as a false alarm."""
        try:
            return write(False)
        except SecretRejected as error:
            question = f"Refused ({error.code}): {error.message}.\nIs it a false alarm? Store it"
            if not self.confirm(question):
                raise
        return write(True)

    def confirm(self, question: str) -> bool:
        return self.interactive and typer.confirm(lines.inert(question), err=True)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def flush_warnings(self) -> None:
        for message in self.warnings:
            print(f"warning: {self._safe(message)}", file=sys.stderr)
        self.warnings.clear()

    def fail(self, error: MemctlError) -> int:
        if error.code == "invalid_user":
            self._carried = ""
        if isinstance(error, NotFound) and error.unknown_path and self.store:
            from memctl.cli.paths import suggestion

            error.hint = suggestion(self.store, error.unknown_path) or error.hint
        message, hint = self._safe(error.message), self._safe(error.hint)
        if self.json:
            text = json.dumps({"error": error.code, "message": message, "hint": hint})
        else:
            text = f"error={error.code} message={message}\nhint={hint}"
        print(text, file=sys.stderr)
        if not self.json:
            self.flush_warnings()
        return error.exit_code

    def _safe(self, text: str) -> str:
        """One line with no secret in it, whose commands address the caller's scope."""
        from memctl.guards import safe_line

        command = Message(Command("(?!init|hook|space)(?![^"), "]*--help)[^`]*(?=`)")
        return safe_line(re.sub(command, lambda m: m[0] + self._carried, text[:4000]))
