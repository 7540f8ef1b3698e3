"""Gemini CLI.

Its `tools.allowed` setting does not serve here: one command in it makes Gemini deny every other
shell command. So the permissions are a policy file, which `policyPaths` names.
"""

from __future__ import annotations

from memctl.harnesses import everyday
from memctl.harnesses.base import (
    FIRST_WIRING,
    Harness,
    Launch,
    Payload,
    Permission,
    Reply,
    as_json,
    json_reply,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.harnesses.transcripts import Reader

_POLICY = ".gemini/policies/memctl.toml"
# Gemini reads this folder only while `policyPaths` is empty, unless the list names it.
_USER_POLICIES = "~/.gemini/policies"


class Gemini(Harness):
    name = "gemini"
    signs = (".gemini", "GEMINI.md")
    stubs = ".gemini/hooks"
    settings = ".gemini/settings.json"
    servers = ".gemini/settings.json"
    events = {
        "session-start": "SessionStart",
        "guard": "BeforeTool",
        "prompt": "BeforeAgent",
        "after-tool": "AfterTool",
        "stop": "AfterAgent",
    }
    tools = "write_file|replace|read_file|read_many_files|grep_search|run_shell_command"
    project_variable = "GEMINI_PROJECT_DIR"
    next_step = (
        "Start Gemini CLI in this folder and trust it. It does not repeat the context after "
        "compaction."
    )

    def handler(self, launch: Launch, seconds: int) -> dict[str, object]:
        return super().handler(launch, seconds) | {"timeout": seconds * 1000}

    def rules(self, mcp: bool) -> list[Permission]:
        return [
            Permission(self.settings, ("policyPaths",), path) for path in (_USER_POLICIES, _POLICY)
        ]

    def rule_files(self, mcp: bool) -> dict[str, str]:
        prefixes = [f"memctl {command}" for command in everyday.COMMANDS]
        parts = [
            "# Written by `memctl init`, which replaces any edits.\n",
            _allowing(toolName="run_shell_command", commandPrefix=prefixes),
            _allowing(toolName="activate_skill", argsPattern=f'"name":"{everyday.SKILL}"'),
        ]
        if mcp:
            parts.append(_allowing(mcpName=everyday.SERVER, toolName=everyday.MCP_TOOLS))
        return {_POLICY: "\n".join(parts)}

    def command_failed(self, payload: Payload, output: str) -> bool | None:
        """Gemini adds this line to the output only if the status is not 0."""
        statuses = output.split("Exit Code: ")[1:]
        return any(not status.startswith("0") for status in statuses)

    def transcripts(self) -> Reader | None:
        from memctl.harnesses.transcripts.gemini import GeminiReader

        return GeminiReader()

    def drops_context(self, payload: Payload) -> bool:
        response = payload.get("tool_response")
        return isinstance(response, dict) and bool(response.get("error"))

    def refusal(self, reason: str) -> dict[str, object]:
        return {"decision": "deny", "reason": reason}

    def ask_once_more(self, question: str, wiring: int) -> Reply:
        if wiring == FIRST_WIRING:
            return super().ask_once_more(question, wiring)
        return json_reply(self.refusal(question))


def _allowing(**conditions: object) -> str:
    """Return one rule in TOML. Its priority is the lowest, so the user's own rules outrank it."""
    settings = conditions | {"decision": "allow", "priority": 0, "modes": ["default", "autoEdit"]}
    lines = [f"{key} = {as_json(value)}\n" for key, value in settings.items()]
    return "[[rule]]\n" + "".join(lines)


HARNESS = Gemini()
