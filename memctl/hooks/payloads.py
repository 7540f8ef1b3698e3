"""What a hook's payload tells of a conversation, for a tool whose transcript is not read."""

from __future__ import annotations

import os

from memctl.harnesses.outputs import states_a_failure, text_in
from memctl.hooks.call import Call
from memctl.hooks.tool_calls import ToolCall
from memctl.model.happenings import ANSWERED, EDITING, FAILED, RUNNING, SAID, SUCCEEDED, Happening

_SHELLS = ("execute_command", "shell")
_EDITORS = (
    *("write_file", "write_to_file", "apply_diff", "search_and_replace", "insert_content"),
    *("office_edit", "write", "strreplace", "delete", "applypatch"),
)
_CALL = "payload"  # a payload has one whole call, so any id joins its beginning to its end


def happenings_of(call: Call) -> list[Happening]:
    if call.hook in ("prompt", "note-prompt"):
        return _message(SAID, _typed(call))
    if call.hook == "note-answer":
        return _message(ANSWERED, call.payload.get("text"))
    if call.hook == "stop":
        return _message(ANSWERED, call.payload.get("last_assistant_message"))
    tool_call = ToolCall(call)
    if tool_call.tool in _SHELLS and tool_call.script:
        return _command(call, tool_call.script)
    if tool_call.tool in _EDITORS:
        return _change(call, tool_call)
    return []


def _message(kind: str, text: object) -> list[Happening]:
    if isinstance(text, str) and text.strip():
        return [Happening(kind, text)]
    return []


def _typed(call: Call) -> str:
    """A tool sends the prompt hook some of its own messages too."""
    from memctl.harnesses.transcripts import Reader

    if not isinstance(call.payload.get("prompt"), str):
        return ""
    reader = call.harness.transcripts() or Reader()
    return reader.words_in(call.harness.user_prompt(call.payload))


def _command(call: Call, script: str) -> list[Happening]:
    """A command that was refused or interrupted has neither failed nor worked."""
    if call.payload.get("is_interrupt") or call.payload.get("failure_type") == "permission_denied":
        return []
    end = Happening(SUCCEEDED, id=_CALL)
    output = _output(call)
    if call.hook == "after-failure" or states_a_failure(output):
        end = Happening(FAILED, output, id=_CALL)
    return [Happening(RUNNING, script, id=_CALL), end]


def _change(call: Call, tool_call: ToolCall) -> list[Happening]:
    """Bob has no event for a failure, so its answer has to show one."""
    paths = tool_call.named_paths or tool_call.patched_paths
    if not paths or call.hook == "after-failure":
        return []
    if _output(call).lstrip("<[ \n").lower().startswith(("error", "failed")):
        return []
    edits = [Happening(EDITING, os.path.join(call.folder, path), id=_CALL) for path in paths]
    return [*edits, Happening(SUCCEEDED, id=_CALL)]


def _output(call: Call) -> str:
    """Cursor gives a tool's result as JSON within a text."""
    from memctl.harnesses.transcripts.rows import decoded

    keys = ("error_message", "tool_response", "tool_output", "output")
    result = next(filter(None, map(call.payload.get, keys)), "")
    if isinstance(result, str) and result.startswith("{"):
        result = decoded(result)
    if isinstance(result, dict) and isinstance(status := result.get("exitCode"), int):
        printed = [value for value in result.values() if isinstance(value, str)]
        return "\n".join([*printed, f"exit code {status}"])
    return text_in(result)
