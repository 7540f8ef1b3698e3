"""The transcripts of Gemini CLI: `tmp/PROJECT/chats/session-*.jsonl` in its folder.

Each is a log of changes. A message comes again whenever it changes, with the same id and time.
"""

import os
import re
from collections.abc import Iterator, Sequence

from memctl.harnesses.transcripts import Reader, finding
from memctl.harnesses.transcripts.rows import (
    Row,
    end_of_command,
    own_words,
    rows_at,
    text_at,
    texts_at,
)
from memctl.model.happenings import (
    ANSWERED,
    EDITING,
    RUNNING,
    SAID,
    SUCCEEDED,
    Happening,
    Transcript,
)

_EDITORS = ("write_file", "replace")
_BEFORE_FILES = "--- Content from referenced files ---"
_SUMMARY = "</state_snapshot>"  # of a compaction; the model may write more around it
# Gemini itself writes the user's messages that begin like this.
_NOT_TYPED = (
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "This is the Gemini CLI. We are setting up the context",
    "System: ",
    "[System",
)
_NOT_ANSWERS = ("Got it. Thanks for the additional context!", "Got it. Thanks for the context!")
# These lines follow a command's own output.
_TRAILERS = ("Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")
_STATUS = re.compile(r"-?\d{1,10}")


class GeminiReader(Reader):
    def read(self, row: Row) -> Iterator[Happening]:
        for message in [row, *rows_at(row, "$set", "messages")]:
            time = text_at(message, "timestamp")
            yield from (happening._replace(time=time) for happening in _from_message(message))

    def words_in(self, prompt: str) -> str:
        return _typed({"content": prompt})

    def find(self, projects: Sequence[str]) -> Iterator[Transcript]:
        home = os.path.join(finding.home_of("GEMINI_CLI_HOME", "~"), ".gemini")
        for marker in finding.files(home, "tmp/*/.project_root"):
            folder = next(finding.first_lines(marker), "").rstrip("\r\n")
            if project := finding.project_of(folder, projects):
                yield from _chats_in(os.path.dirname(marker), project)


def _chats_in(folder: str, project: str) -> Iterator[Transcript]:
    for path in finding.files(folder, "chats/session-*.jsonl"):
        about = next(finding.first_rows(path), {})
        if text_at(about, "sessionId") and about.get("kind") != "subagent":
            yield Transcript("gemini", about["sessionId"], path, project)


def _from_message(message: Row) -> Iterator[Happening]:
    id = text_at(message, "id")
    if message.get("type") == "user":
        yield Happening(SAID, _typed(message), id=id)
    elif message.get("type") == "gemini":
        yield Happening(ANSWERED, _answer(message), id=id)
        for call in rows_at(message, "toolCalls"):
            yield from _from_call(call)


def _answer(message: Row) -> str:
    parts = [part for part in rows_at(message, "content") if not part.get("thought")]
    answer = text_at(message, "content") + "".join(text_at(part, "text") for part in parts)
    if answer in _NOT_ANSWERS:
        return ""
    return answer


def _typed(message: Row) -> str:
    """If Gemini has expanded a file or a command, `displayContent` has what was typed."""
    if any("functionResponse" in part for part in rows_at(message, "content")):
        return ""
    texts = texts_at(message, "content")
    if any(_SUMMARY in text for text in texts):
        return ""
    shown = own_words(*texts_at(message, "displayContent"))
    sent = own_words("\n\n".join(texts).partition(_BEFORE_FILES)[0])
    is_command = shown.startswith("/") and not sent.startswith("/")
    if is_command or sent.startswith(_NOT_TYPED) or sent == "Please continue.":
        return ""
    return shown or sent


def _from_call(call: Row) -> Iterator[Happening]:
    """A call is written when it is scheduled, and again with its result. Only that one counts."""
    if call.get("status") != "success":
        return
    id = text_at(call, "id")
    if call.get("name") in _EDITORS:
        path = text_at(call, "resultDisplay", "filePath") or text_at(call, "args", "file_path")
        yield Happening(EDITING, path, id=id)
        yield Happening(SUCCEEDED, id=id)
    elif call.get("name") == "run_shell_command":
        yield Happening(RUNNING, text_at(call, "args", "command"), id=id)
        for result in rows_at(call, "result")[:1]:
            text = text_at(result, "functionResponse", "response", "output")
            yield from _end_of_shell_call(text, id)
    else:  # this shows that the message was not the answer yet
        yield Happening(SUCCEEDED, id=id)


def _end_of_shell_call(text: str, call: str) -> Iterator[Happening]:
    """The result of a command that was cancelled, or left running, does not begin with `Output`."""
    text = text.partition("\n\n<hook_context>")[0].strip()
    text = text.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    if not text.startswith("Output: "):
        return
    lines = text.removeprefix("Output: ").split("\n")
    stated: dict[str, str] = {}
    while len(lines) > 1 and lines[-1].startswith(_TRAILERS):
        name, _, value = lines.pop().partition(": ")
        stated.setdefault(name, value)
    status = stated.get("Exit Code", "0")
    if "Signal" not in stated and _STATUS.fullmatch(status):
        yield from end_of_command(int(status), "\n".join(lines).removeprefix("(empty)"), call)
