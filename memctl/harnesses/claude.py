"""Claude Code. Cursor and Copilot CLI run the hooks in its settings too."""

from __future__ import annotations

import os

from memctl.harnesses import everyday
from memctl.harnesses.base import Harness, Payload, Permission

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.harnesses.transcripts import Reader


class Claude(Harness):
    name = "claude"
    signs = (".claude", "CLAUDE.md")
    stubs = ".claude/hooks"
    settings = ".claude/settings.json"
    servers = ".mcp.json"
    skills = ".claude/skills"
    events = Harness.events | {
        "subagent-start": "SubagentStart",
        "after-failure": "PostToolUseFailure",
    }
    tools = "Write|Edit|MultiEdit|NotebookEdit|Read|Grep|Bash"
    later_tools = "|PowerShell|Monitor"
    project_variable = "CLAUDE_PROJECT_DIR"
    next_step = (
        "Start Claude Code in this folder, not below it, and trust the folder. Its own auto-memory "
        "competes with memctl; CLAUDE_CODE_DISABLE_AUTO_MEMORY=1 turns that off."
    )

    def rules(self, mcp: bool) -> list[Permission]:
        allowed = [f"Skill({everyday.SKILL})"]
        for shell in ("Bash", "PowerShell"):
            allowed += [f"{shell}(memctl {command} *)" for command in everyday.COMMANDS]
        if mcp:
            allowed += [f"mcp__{everyday.SERVER}__{tool}" for tool in everyday.MCP_TOOLS]
        rules = [Permission(self.settings, ("permissions", "allow"), value) for value in allowed]
        if mcp:
            rules.append(Permission(self.settings, ("enabledMcpjsonServers",), everyday.SERVER))
        return rules

    def real_caller(self, payload: Payload) -> str:
        caller = super().real_caller(payload)
        if caller == self.name and _is_from_copilot(payload):
            return "copilot"
        return caller

    def command_failed(self, payload: Payload, output: str) -> bool | None:
        """A command that fails is an error of the tool, which has an event of its own."""
        return False

    def transcripts(self) -> Reader | None:
        from memctl.harnesses.transcripts.claude import ClaudeReader

        return ClaudeReader()

    def uses_powershell(self, tool: str, windows: bool) -> bool:
        """On Windows its Bash tool runs Git Bash."""
        return tool == "powershell"


def _is_from_copilot(payload: Payload) -> bool:
    """Copilot dates every payload, and Claude Code names its transcript in every one.

    Copilot's variable is not enough, because Claude Code inherits it if Copilot starts it.
    """
    if "timestamp" not in payload:
        return False
    return "transcript_path" not in payload or "COPILOT_CLI" in os.environ


HARNESS = Claude()
