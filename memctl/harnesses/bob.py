"""IBM Bob. It drops every hook of a settings file that has one unknown key."""

from __future__ import annotations

from memctl.harnesses import everyday
from memctl.harnesses.base import Harness, Launch, Permission, Reply


class Bob(Harness):
    name = "bob"
    signs = (".bob",)
    stubs = ".bob/hooks"
    settings = ".bob/settings.json"
    servers = ".bob/mcp.json"
    skills = ".bob/skills"
    tools = (
        "write_file|write_to_file|apply_diff|search_and_replace|insert_content|office_edit"
        "|read_file|search_files|grep|execute_command"
    )
    heeds_stop = False
    shows_messages = False
    has_transcripts = False
    next_step = "Start Bob in this folder and trust it (--trust), or it runs no hooks."
    approval_step = "Approve memctl's commands when Bob asks; init cannot allow them for you."

    def handler(self, launch: Launch, seconds: int) -> dict[str, object]:
        return {"type": "command", "command": launch.plain, "timeout": seconds}

    def rules(self, mcp: bool) -> list[Permission]:
        if not mcp:
            return []
        keys = ("mcpServers", everyday.SERVER, "alwaysAllow")
        return [Permission(self.servers, keys, tool) for tool in everyday.MCP_TOOLS]

    # Older builds read no JSON from a hook.

    def add_context(self, hook: str, text: str) -> Reply:
        return Reply(text)

    def refuse(self, reason: str, wiring: int) -> Reply:
        return Reply(err=reason, status=2)


HARNESS = Bob()
