"""The notes of a conversation, as records: their paths, their labels and their lines.

A conversation has one record for each day on which it went on, and more if a day's notes are
long. Each entry is one line, so no text can pass for another speaker's.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from memctl.model.revision import digest
from memctl.model.variants import is_variant

KIND = "conversation"
FOLDER = "conversations"
KEPT_DAYS = 90
# The keys of a record's labels. They give the conversation's id, its agent tool and its branch.
ID_LABEL, TOOL_LABEL, BRANCH_LABEL = "conversation", "tool", "git-branch"

USER = "User"
AGENT = "Agent"  # the start of an answer
CHANGED = "Changed"  # a file's path, from the top of the project
FAILED = "Failed"  # a command
ERROR = "Error"  # one line of that command's output; it serves only for matching
WORKED = "Worked"  # a variant of a command that failed

_LINE = re.compile(rf"- ({USER}|{AGENT}|{CHANGED}|{FAILED}|{ERROR}|{WORKED}): (.+)")
_PATH = re.compile(rf"{FOLDER}/(\d{{4}}-\d\d-\d\d)-([0-9a-f]{{10}})(?:-(\d+))?\.md")


class Entry(NamedTuple):
    kind: str
    text: str

    @property
    def line(self) -> str:
        return f"- {self.kind}: {self.text}"


class NotesPart(NamedTuple):
    """What the path of a conversation's record says. Parts sort by their age."""

    day: str
    key: str
    number: int = 1

    @property
    def path(self) -> str:
        if self.number == 1:
            return f"{FOLDER}/{self.day}-{self.key}.md"
        return f"{FOLDER}/{self.day}-{self.key}-{self.number}.md"


class FailedCommand(NamedTuple):
    command: str
    error: str = ""
    worked: str = ""  # empty if no variant is known to have worked


def key_of(conversation: str) -> str:
    """Return the short name of a conversation, which is safe in a path whatever its id is."""
    return digest(conversation)[:10]


def part_at(path: str) -> NotesPart | None:
    found = _PATH.fullmatch(path)
    if found is None:
        return None
    return NotesPart(found[1], found[2], int(found[3] or 1))


def entries_in(body: str) -> list[Entry]:
    matches = (_LINE.fullmatch(line) for line in body.split("\n"))
    return [Entry(found[1], found[2]) for found in matches if found]


def failures_in(entries: Iterable[Entry]) -> list[FailedCommand]:
    """Return each command that failed, with its error line and the variant that then worked."""
    failures: list[FailedCommand] = []
    for kind, text in entries:
        if kind == FAILED:
            failures.append(FailedCommand(text))
        elif kind == ERROR and failures:
            failures[-1] = failures[-1]._replace(error=text)
        elif kind == WORKED:
            failures = [_mended_by(text, failure) for failure in failures]
    return failures


def _mended_by(command: str, failure: FailedCommand) -> FailedCommand:
    if failure.worked or not is_variant(command, failure.command):
        return failure
    return failure._replace(worked=command)
