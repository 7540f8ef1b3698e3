"""GitHub Copilot CLI.

It denies a call if a hook exits with any status but 0, and shows the model no stderr. A project
cannot hold permission rules for it, so a hook answers its permission requests instead.
"""

from __future__ import annotations

from memctl.harnesses import everyday
from memctl.harnesses.base import Harness, Launch, Payload, Reply, json_reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.harnesses.transcripts import Reader

_COMMON_KEYS = {
    "sessionId": "session_id",
    "transcriptPath": "transcript_path",
    "agentId": "agent_id",
    "toolName": "tool_name",
    "toolArgs": "tool_input",
    "toolInput": "tool_input",
    "toolResult": "tool_response",
    "tool_result": "tool_response",
}


class Copilot(Harness):
    name = "copilot"
    signs = (".github/copilot", ".github/copilot-instructions.md", ".github/hooks")
    stubs = ".github/memctl"
    settings = ".github/hooks/memctl.json"
    servers = ".mcp.json"
    required_settings = {settings: {"version": 1}}
    events = {
        "session-start": "sessionStart",
        "guard": "preToolUse",
        "prompt": "userPromptSubmitted",
        "after-tool": "postToolUse",
        "after-failure": "postToolUseFailure",
        "compaction": "preCompact",
        "stop": "agentStop",
        "subagent-start": "subagentStart",
        "permission": "permissionRequest",
    }
    tools = "bash|powershell|create|edit|str_replace_editor|apply_patch|view|grep|rg"
    project_variable = "COPILOT_PROJECT_DIR"
    shows_messages = False
    next_step = "Trust this folder in Copilot CLI, or it runs no hooks."

    def matcher(self, hook: str, wiring: int) -> str | None:
        if hook == "permission":
            return f"^(bash|powershell|{everyday.SERVER}.*)$"
        return super().matcher(hook, wiring)

    def handler(self, launch: Launch, seconds: int) -> dict[str, object]:
        return {
            "type": "command",
            "bash": f"{launch.posix}; exit 0",
            "powershell": launch.powershell,
            "timeoutSec": seconds,
        }

    def hook_entry(self, handler: dict[str, object], matcher: str | None) -> dict[str, object]:
        if matcher:
            return {"matcher": matcher, **handler}
        return handler

    def in_common_form(self, payload: Payload) -> Payload:
        common = {_COMMON_KEYS.get(key, key): value for key, value in payload.items()}
        if "tool_input" in common:
            common["tool_input"] = _decoded(common["tool_input"])
        return common

    def user_prompt(self, payload: Payload) -> str:
        """A subagent's prompt is not the user's, and begins with the start context."""
        if "agent_id" in payload:
            return ""
        return super().user_prompt(payload)

    def transcripts(self) -> Reader | None:
        from memctl.harnesses.transcripts.copilot import CopilotReader

        return CopilotReader()

    def add_context(self, hook: str, text: str) -> Reply:
        return json_reply({"additionalContext": text})

    def refuse(self, reason: str, wiring: int) -> Reply:
        return json_reply({"permissionDecision": "deny", "permissionDecisionReason": reason})

    def approve(self) -> Reply:
        return json_reply({"behavior": "allow"})

    def ask_once_more(self, question: str, wiring: int) -> Reply:
        return json_reply({"decision": "block", "reason": question})


def _decoded(arguments: object) -> object:
    """Some versions send a tool's arguments as JSON text. A patch comes as plain text."""
    if not isinstance(arguments, str):
        return arguments
    import json

    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments


HARNESS = Copilot()
