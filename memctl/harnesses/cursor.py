"""Cursor. It takes a silent guard for a refusal."""

from __future__ import annotations

from memctl.harnesses import everyday
from memctl.harnesses.base import FIRST_WIRING, Harness, Launch, Permission, Reply, json_reply

_PERMISSIONS = ".cursor/cli.json"


class Cursor(Harness):
    name = "cursor"
    signs = (".cursor", ".cursorrules")
    stubs = ".cursor/hooks"
    settings = ".cursor/hooks.json"
    servers = ".cursor/mcp.json"
    required_settings = {settings: {"version": 1}, _PERMISSIONS: {"permissions": {"deny": []}}}
    events = {
        "session-start": "sessionStart",
        "guard": "preToolUse",
        "after-tool": "postToolUse",
        "after-failure": "postToolUseFailure",
        "compaction": "preCompact",
        "note-prompt": "beforeSubmitPrompt",
        "note-answer": "afterAgentResponse",
        "stop": "stop",
    }
    tools = "Write|StrReplace|Delete|ApplyPatch|Read|Grep|Shell"
    heeds_stop = False
    silent_approval = False
    shows_messages = False
    has_transcripts = False
    next_step = "Cursor adds no memory to a prompt, and its IDE may drop the start-up context."
    approval_step = "Only Cursor's CLI reads those rules. In its IDE, approve memctl when it asks."

    def handler(self, launch: Launch, seconds: int) -> dict[str, object]:
        return {"command": launch.plain, "timeout": seconds}

    def hook_entry(self, handler: dict[str, object], matcher: str | None) -> dict[str, object]:
        if matcher:
            return {"matcher": matcher, **handler}
        return handler

    def rules(self, mcp: bool) -> list[Permission]:
        allowed = [f"Shell(memctl:{command}*)" for command in everyday.COMMANDS]
        if mcp:
            allowed += [f"Mcp({everyday.SERVER}:{tool})" for tool in everyday.MCP_TOOLS]
        return [Permission(_PERMISSIONS, ("permissions", "allow"), value) for value in allowed]

    def add_context(self, hook: str, text: str) -> Reply:
        return json_reply({"additional_context": text})

    def let_pass(self) -> Reply:
        return Reply('{"permission": "allow"}')

    def go_on(self, hook: str) -> Reply:
        if hook == "note-prompt":
            return Reply('{"continue": true}')
        return Reply()

    def refuse(self, reason: str, wiring: int) -> Reply:
        reply = json_reply({"permission": "deny", "user_message": reason, "agent_message": reason})
        if wiring == FIRST_WIRING:
            return Reply(reply.out, reason, status=2)
        return reply


HARNESS = Cursor()
