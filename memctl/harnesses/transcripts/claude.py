"""The transcripts of Claude Code: `projects/SLUG/ID.jsonl` in its folder."""

import os
import re
from collections.abc import Iterator, Sequence

from memctl.harnesses.transcripts import Reader, finding
from memctl.harnesses.transcripts.rows import (
    Row,
    absolute,
    end_of_command,
    own_words,
    rows_at,
    text_at,
    texts_at,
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

_SHELLS = ("Bash", "PowerShell")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
# A row with one of these marks is neither the user's nor an answer to the user.
_MARKS = (
    "isSidechain",
    "isMeta",
    "isCompactSummary",
    "isVisibleInTranscriptOnly",
    "isApiErrorMessage",
)
_STATUS = re.compile(r"Exit code (\d{1,10})\b")
_INTERRUPT = "[Request interrupted by user"
# Not every version marks the rows that begin like this.
_NOT_TYPED = (
    _INTERRUPT,
    "Stop hook feedback:",
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
    "Base directory for this skill:",
)


class ClaudeReader(Reader):
    def read(self, row: Row) -> Iterator[Happening]:
        if any(map(row.get, _MARKS)):
            return
        kind, id = row.get("type"), text_at(row, "uuid")
        branch = text_at(row, "gitBranch")
        if kind in ("user", "assistant") and branch != "HEAD":
            yield Happening(ON_BRANCH, branch, id=id)
        if kind == "user":
            yield from _from_user(row)
        elif kind == "assistant":
            yield from _from_agent(row)
        elif kind == "attachment" and _is_queued_prompt(row.get("attachment")):
            yield Happening(SAID, _typed(texts_at(row, "attachment", "prompt")), id=id)

    def words_in(self, prompt: str) -> str:
        return _typed([prompt])

    def find(self, projects: Sequence[str]) -> Iterator[Transcript]:
        """Many folders have the same slug, so the working folder in the rows decides."""
        home = finding.home_of("CLAUDE_CONFIG_DIR", "~/.claude")
        for path in finding.files(home, "projects/*/*.jsonl"):
            first = next((row for row in finding.first_rows(path) if "cwd" in row), {})
            project = finding.project_of(text_at(first, "cwd"), projects)
            if project and not first.get("isSidechain"):
                conversation = os.path.basename(path).removesuffix(".jsonl")
                yield Transcript("claude", conversation, path, project)


def _from_user(row: Row) -> Iterator[Happening]:
    blocks = rows_at(row, "message", "content")
    results = [block for block in blocks if block.get("type") == "tool_result"]
    for result in results:
        yield from _end_of_call(result, row)
    if not results and _is_from_a_person(row):
        words = _typed(texts_at(row, "message", "content"))
        yield Happening(SAID, words, id=text_at(row, "uuid"))


def _is_from_a_person(message: object) -> bool:
    return text_at(message, "origin", "kind") in ("", "human")


def _is_queued_prompt(attachment: object) -> bool:
    """What the user types while the agent works is kept as an attachment."""
    if text_at(attachment, "type") != "queued_command" or value_at(attachment, "isMeta"):
        return False
    return text_at(attachment, "commandMode") == "prompt" and _is_from_a_person(attachment)


def _typed(texts: list[str]) -> str:
    return own_words(*(text for text in texts if not text.lstrip().startswith(_NOT_TYPED)))


def _end_of_call(result: Row, row: Row) -> Iterator[Happening]:
    """A refusal is an error too. Only a command that has run has an exit status."""
    call = text_at(result, "tool_use_id")
    if not result.get("is_error"):
        if not _is_unfinished(row.get("toolUseResult")):
            yield Happening(SUCCEEDED, id=call)
        return
    output = "\n".join(texts_at(result, "content"))
    stated = _STATUS.match(output)
    if stated and _INTERRUPT not in output:
        yield from end_of_command(int(stated[1]), output, call)


def _is_unfinished(outcome: object) -> bool:
    return bool(value_at(outcome, "interrupted") or value_at(outcome, "backgroundTaskId"))


def _from_agent(row: Row) -> Iterator[Happening]:
    if text_at(row, "message", "model") == "<synthetic>":
        return
    answer = "\n\n".join(texts_at(row, "message", "content"))
    yield Happening(ANSWERED, answer, id=text_at(row, "uuid"))
    for block in rows_at(row, "message", "content"):
        tool, call = block.get("name"), text_at(block, "id")
        if tool in _SHELLS:
            yield Happening(RUNNING, text_at(block, "input", "command"), id=call)
        elif tool in _EDITORS:
            path = text_at(block, "input", "file_path") or text_at(block, "input", "notebook_path")
            yield Happening(EDITING, absolute(path, text_at(row, "cwd")), id=call)
