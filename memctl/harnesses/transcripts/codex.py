"""The transcripts of Codex CLI: `sessions/YEAR/MONTH/DAY/rollout-*.jsonl` in its folder.

It writes each message twice: as an event, and as the model got it, among injected ones. Only the
events are read. A transcript has either `item_completed` events or the older kinds.
"""

import os
import re
import shlex
from collections.abc import Iterator, Sequence

from memctl.harnesses.transcripts import Reader, finding
from memctl.harnesses.transcripts.rows import (
    Row,
    decoded,
    end_of_command,
    own_words,
    text_at,
    texts_at,
    value_at,
)
from memctl.model.happenings import (
    ANSWERED,
    EDITING,
    FAILED,
    ON_BRANCH,
    RUNNING,
    SAID,
    SUCCEEDED,
    Happening,
    Transcript,
)

_AFTER_IDE_CONTEXT = "## My request for Codex:"
_IDE_CONTEXTS = ("# Context from my IDE setup:", "# Files mentioned by the user:")
_SCRIPT_FLAGS = ("-c", "-lc", "-command", "/c")
_OLDER_SHELLS = ("shell", "shell_command", "exec_command")
_OLDER_STATUS = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


class CodexReader(Reader):
    def read(self, row: Row) -> Iterator[Happening]:
        kind, payload = row.get("type"), row.get("payload")
        if kind == "session_meta":
            branch = text_at(payload, "git", "branch")
            yield Happening(ON_BRANCH, branch, id=text_at(payload, "id"))
        elif kind == "event_msg":
            yield from _from_event(payload)
        elif kind == "response_item" and "ordinal" not in row:
            yield from _from_older_call(payload)

    def words_in(self, prompt: str) -> str:
        return _typed([prompt])

    def find(self, projects: Sequence[str]) -> Iterator[Transcript]:
        home = finding.home_of("CODEX_HOME", "~/.codex")
        for path in finding.files(home, "*sessions/**/rollout-*.jsonl"):  # archived ones too
            about = next(finding.first_rows(path), {}).get("payload")
            project = finding.project_of(text_at(about, "cwd"), projects)
            # A subagent's source is an object, and so is that of Codex's own background work.
            is_subagent = isinstance(value_at(about, "source"), dict)
            if project and text_at(about, "id") and not is_subagent:
                yield Transcript("codex", text_at(about, "id"), path, project)


def _from_event(event: object) -> Iterator[Happening]:
    kind = text_at(event, "type")
    if kind == "item_completed":
        yield from _from_item(value_at(event, "item"))
    elif kind == "user_message" and text_at(event, "kind") in ("", "plain"):
        yield Happening(SAID, _typed([text_at(event, "message")]))
    elif kind == "agent_message" and _is_answer(event):
        yield Happening(ANSWERED, text_at(event, "message"))


def _from_item(item: object) -> Iterator[Happening]:
    kind, id = text_at(item, "type"), text_at(item, "id")
    if kind == "UserMessage":
        yield Happening(SAID, _typed(texts_at(item, "content")), id=id)
    elif kind == "AgentMessage" and _is_answer(item):
        yield Happening(ANSWERED, "\n\n".join(texts_at(item, "content")), id=id)
    elif kind == "CommandExecution" and text_at(item, "source") != "user_shell":
        yield from _from_command(item, id)
    elif kind == "FileChange":
        yield from _from_change(item, id)
    elif kind.endswith("ToolCall") and text_at(item, "status") == "completed":
        yield Happening(SUCCEEDED, id=id)


def _is_answer(message: object) -> bool:
    return text_at(message, "phase") != "commentary"


def _typed(texts: list[str]) -> str:
    words = own_words(*texts)
    if words.startswith(_IDE_CONTEXTS):
        _, found, request = words.rpartition(_AFTER_IDE_CONTEXT)
        if not found:
            return ""
        return request.strip()
    return words


def _from_command(item: object, call: str) -> Iterator[Happening]:
    yield Happening(RUNNING, _script(value_at(item, "command")), id=call)
    status = value_at(item, "exit_code")
    if text_at(item, "status") != "declined":
        yield from end_of_command(status, text_at(item, "aggregated_output"), call)


def _script(command: object) -> str:
    """Return a command without the shell that Codex runs it in."""
    if not isinstance(command, list):
        return text_at(command)
    words = [word for word in command if isinstance(word, str)]
    if len(words) > 2 and words[-2].lower() in _SCRIPT_FLAGS and _is_shell(words[0]):
        return words[-1]
    return shlex.join(words)


def _is_shell(program: str) -> bool:
    return os.path.splitext(program.lower())[0].endswith(("sh", "powershell", "cmd"))


def _from_change(item: object, call: str) -> Iterator[Happening]:
    changes = value_at(item, "changes")
    if not isinstance(changes, dict):
        return
    for path, change in changes.items():
        yield Happening(EDITING, path, id=call)
        yield Happening(EDITING, text_at(change, "move_path"), id=call)
    if text_at(item, "status") == "completed":
        yield Happening(SUCCEEDED, id=call)
    elif text_at(item, "status") == "failed":
        yield Happening(FAILED, text_at(item, "stderr"), id=call)


def _from_older_call(item: object) -> Iterator[Happening]:
    """The older transcripts, whose rows have no `ordinal`, have no events for calls."""
    tool, call = text_at(item, "name"), text_at(item, "call_id")
    if tool in _OLDER_SHELLS:
        arguments = decoded(value_at(item, "arguments"))
        command = value_at(arguments, "command") or value_at(arguments, "cmd")
        yield Happening(RUNNING, _script(command), id=call)
    elif tool == "apply_patch":
        for path in _PATCHED.findall(text_at(item, "input")):
            yield Happening(EDITING, path.strip(), id=call)
    elif text_at(item, "type").endswith("_call_output"):
        yield from _from_older_output(text_at(item, "output"), call)


def _from_older_output(text: str, call: str) -> Iterator[Happening]:
    """The output is JSON, or follows a few lines that state the exit status."""
    head, _, output = text.partition("\nOutput:\n")
    if stated := _OLDER_STATUS.search(head):
        yield from end_of_command(int(stated[1]), output, call)
    else:
        result = decoded(text)
        status = value_at(result, "metadata", "exit_code")
        yield from end_of_command(status, text_at(result, "output"), call)
