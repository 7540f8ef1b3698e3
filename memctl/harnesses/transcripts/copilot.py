"""The transcripts of Copilot CLI: `session-state/ID/events.jsonl` in its folder."""

import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence

from memctl.harnesses.outputs import end_of_file
from memctl.harnesses.transcripts import Reader, finding
from memctl.harnesses.transcripts.rows import (
    Row,
    decoded,
    end_of_command,
    own_words,
    rows_at,
    text_at,
    value_at,
)
from memctl.model.happenings import (
    ANSWERED,
    EDITING,
    ON_BRANCH,
    RUNNING,
    SAID,
    SUCCEEDED,
    Happening,
    Transcript,
)

_SHELLS = ("bash", "powershell")
_EDITORS = ("create", "edit")
_PATIENCE = 0.5  # seconds
_TAIL_BYTES = 64 * 1024
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,127}")
# This line ends a command's output. What the hooks have added comes after it.
_STATUS_LINE = re.compile(r"^<[^<>\n]{0,80} with exit code (-?\d{1,10})>$", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^<command [^<>\n]{0,200}(?:still running|started)", re.MULTILINE)


class CopilotReader(Reader):
    def read(self, row: Row) -> Iterator[Happening]:
        kind, data, id = text_at(row, "type"), row.get("data"), text_at(row, "id")
        if row.get("agentId") or value_at(data, "parentToolCallId"):  # a subagent's row
            return
        if kind.startswith("session."):
            branch = text_at(data, "context", "branch") or text_at(data, "branch")
            yield Happening(ON_BRANCH, branch, id=id)
        elif kind == "user.message":
            yield Happening(SAID, _typed(data), id=id)
        elif kind == "assistant.message":
            yield Happening(ANSWERED, text_at(data, "content"), id=id)
        elif kind == "tool.execution_start":
            yield from _start_of_call(data)
        elif kind == "tool.execution_complete":
            yield from _end_of_call(data)

    def find(self, projects: Sequence[str]) -> Iterator[Transcript]:
        for path in finding.files(_sessions(), "*/events.jsonl"):
            first = next(finding.first_rows(path), {})
            if project := finding.project_of(text_at(first, "data", "context", "cwd"), projects):
                yield Transcript("copilot", os.path.basename(os.path.dirname(path)), path, project)

    def wait_for_turn(self, path: str, payload: Mapping[str, object]) -> None:
        """Copilot writes its rows in batches. The last is this hook's call, with its payload."""
        moment = payload.get("timestamp")
        if not isinstance(moment, int):
            return
        mark = f'"timestamp":{moment}'.encode()
        deadline = time.monotonic() + _PATIENCE
        while mark not in end_of_file(path, _TAIL_BYTES) and time.monotonic() < deadline:
            time.sleep(0.01)

    def path_of(self, payload: Mapping[str, object]) -> str | None:
        """Only the stop hook is given the path."""
        if path := super().path_of(payload):
            return path
        conversation = text_at(payload.get("session_id"))
        if not _ID.fullmatch(conversation):
            return None
        return os.path.join(_sessions(), conversation, "events.jsonl")


def _sessions() -> str:
    return os.path.join(finding.home_of("COPILOT_HOME", "~/.copilot"), "session-state")


def _typed(message: object) -> str:
    """A skill's text has a `source`. A stop hook's reason has no mark but that it was queued."""
    if text_at(message, "source") not in ("", "user") or text_at(message, "delivery") == "queued":
        return ""
    if value_at(message, "isAutopilotContinuation"):
        return ""
    return own_words(text_at(message, "content"))


def _start_of_call(data: object) -> Iterator[Happening]:
    tool, call = text_at(data, "toolName"), text_at(data, "toolCallId")
    arguments = decoded(value_at(data, "arguments"))
    if value_at(data, "isUserRequested"):
        return
    if tool in _SHELLS:
        yield Happening(RUNNING, text_at(arguments, "command"), id=call)
    elif tool in _EDITORS:
        yield Happening(EDITING, text_at(arguments, "path"), id=call)


def _end_of_call(data: object) -> Iterator[Happening]:
    """A command that ran counts as a success, whatever its exit status. A refusal does not."""
    if value_at(data, "success") is not True:
        return
    call = text_at(data, "toolCallId")
    for edit in rows_at(data, "fileEdits"):  # the files of a patch are named only here
        yield Happening(EDITING, text_at(edit, "path"), id=call)
    output = text_at(data, "result", "content")
    status = value_at(data, "shellExecution", "exitCode")
    if stated := _STATUS_LINE.search(output):
        output = output[: stated.start()]
        if status is None:
            status = int(stated[1])
    if status is not None:
        yield from end_of_command(status, output, call)
    elif not _STILL_RUNNING.search(output):
        yield Happening(SUCCEEDED, id=call)
