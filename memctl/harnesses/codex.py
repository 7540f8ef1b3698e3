"""Codex CLI. Its sandbox lets a command write only in the working folder."""

from __future__ import annotations

from memctl.harnesses import everyday
from memctl.harnesses.base import Harness, Launch, Payload, Permission, as_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.harnesses.transcripts import Reader

# Codex hands an MCP server only the variables that its entry names. These choose the store
# and the caller, so the server needs them in order to write where the shell does.
_IDENTITY = (
    "MEMCTL_ROOT MEMORY_ROOT MEMCTL_PERSONAL_ROOT MEMCTL_USER MEMCTL_SPACE MEMCTL_AGENT MEMCTL_RUN "
    "MEMCTL_CONFIG_DIR MEMCTL_CACHE_DIR XDG_CONFIG_HOME XDG_CACHE_HOME HF_HOME "
    "PGHOST PGHOSTADDR PGPORT PGDATABASE PGUSER PGPASSWORD PGPASSFILE PGSERVICE PGSERVICEFILE "
    "PGOPTIONS PGSSLMODE PGSSLROOTCERT PGSSLCERT PGSSLKEY"
)
_TRANSCRIPT_TAIL = 256 * 1024  # bytes
_RULES = """\
# Written by `memctl init`, which replaces any edits.
# Codex runs these outside its sandbox, so that they reach the store from any folder.
prefix_rule(
    pattern = ["memctl", {commands}],
    decision = "allow",
)
"""


class Codex(Harness):
    name = "codex"
    signs = (".codex",)
    stubs = ".codex/hooks"
    settings = ".codex/hooks.json"
    servers = ".codex/config.toml"
    events = Harness.events | {"subagent-start": "SubagentStart"}
    tools = "apply_patch|Bash"
    next_step = (
        "In Codex, trust this project, then review and approve the hooks in /hooks, now and after "
        "each change: it skips unreviewed ones silently. Until then no guard checks the allowed "
        "commands, which run outside its sandbox."
    )

    def handler(self, launch: Launch, seconds: int) -> dict[str, object]:
        """Codex runs a hook in the user's own shell, which need not be a POSIX one."""
        handler: dict[str, object] = {"type": "command", "command": launch.plain_unix}
        if launch.plain_windows != launch.plain_unix:
            handler["commandWindows"] = launch.plain_windows
        return handler | {"timeout": seconds}

    def server_settings(self) -> dict[str, object]:
        """The server is not `required`: Codex would not start for a teammate without memctl."""
        return {"env_vars": _IDENTITY.split(), "startup_timeout_sec": 30}

    def rules(self, mcp: bool) -> list[Permission]:
        if not mcp:
            return []
        keys = ("mcp_servers", everyday.SERVER, "default_tools_approval_mode")
        return [Permission(self.servers, keys, "approve", in_list=False)]

    def rule_files(self, mcp: bool) -> dict[str, str]:
        return {".codex/rules/memctl.rules": _RULES.format(commands=as_json(everyday.COMMANDS))}

    def transcripts(self) -> Reader | None:
        from memctl.harnesses.transcripts.codex import CodexReader

        return CodexReader()

    def command_failed(self, payload: Payload, output: str) -> bool | None:
        """The payload has no exit status, but the transcript has it by now."""
        from memctl.harnesses.outputs import end_of_file

        tail = end_of_file(payload.get("transcript_path"), _TRANSCRIPT_TAIL + 4 * len(output))
        call_id = str(payload.get("tool_use_id")).encode(errors="replace")
        start = tail.rfind(b'"type":"CommandExecution","id":"' + call_id + b'"')
        _, found, status = tail[start:].partition(b"\n")[0].rpartition(b'"exit_code":')
        if start < 0 or not found:
            return super().command_failed(payload, output)
        return not status.startswith((b"0", b"null"))


HARNESS = Codex()
