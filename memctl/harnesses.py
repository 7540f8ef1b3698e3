"""Everything that differs between agent tools. The guard loads this, so it imports nothing."""

from __future__ import annotations


class Harness:
    """The defaults are what most tools do."""

    name: str  # its folder in a project is this name after a dot
    settings: str  # where hooks are registered
    servers: str  # where MCP servers are registered
    skills = ".agents/skills"
    signs: tuple[str, ...] = ()  # files that show it to be in use, besides its folder
    events = {
        "session-start": "SessionStart",
        "guard": "PreToolUse",
        "prompt": "UserPromptSubmit",
        "stop": "Stop",
    }
    tools: str  # those that the guard sees
    answers = "hookSpecificOutput"  # or plain, or cursor
    flat = False  # handlers stand directly in the event's list
    heeds_stop = True  # a stop hook can send the model one more message
    timeout_unit = 1  # to a second
    project_variable: str | None = None
    next_step: str


class Bob(Harness):
    name, settings, servers, skills = "bob", ".bob/settings.json", ".bob/mcp.json", ".bob/skills"
    tools = (
        "write_file|write_to_file|apply_diff|search_and_replace|insert_content|office_edit"
        "|read_file|search_files|grep|execute_command"
    )
    answers, heeds_stop = "plain", False
    next_step = "Start Bob in this folder and trust it (--trust), or it runs no hooks."


class Claude(Harness):
    name, settings, servers = "claude", ".claude/settings.json", ".mcp.json"
    skills, signs = ".claude/skills", ("CLAUDE.md",)
    tools = "Write|Edit|MultiEdit|NotebookEdit|Read|Grep|Bash"
    project_variable = "CLAUDE_PROJECT_DIR"
    next_step = (
        "Start Claude Code in this folder, not below it. Its own auto-memory competes with memctl; "
        "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1 turns that off."
    )


class Codex(Harness):
    name, settings, servers = "codex", ".codex/hooks.json", ".codex/config.toml"
    tools = "apply_patch|Bash"
    next_step = (
        "In Codex, trust this project, then review and approve the hooks in /hooks, now and after "
        "each change: it skips unreviewed ones silently. Its sandbox reaches a store outside the "
        "workspace only through MCP or writable_roots."
    )


class Gemini(Harness):
    name, settings, servers = "gemini", ".gemini/settings.json", ".gemini/settings.json"
    signs = ("GEMINI.md",)
    events = {
        "session-start": "SessionStart",
        "guard": "BeforeTool",
        "prompt": "BeforeAgent",
        "stop": "AfterAgent",
    }
    tools = "write_file|replace|read_file|read_many_files|grep_search|run_shell_command"
    timeout_unit = 1000
    project_variable = "GEMINI_PROJECT_DIR"
    next_step = "Trust this folder in Gemini CLI. It does not repeat the context after compaction."


class Cursor(Harness):
    name, settings, servers = "cursor", ".cursor/hooks.json", ".cursor/mcp.json"
    signs = (".cursorrules",)
    events = {"session-start": "sessionStart", "guard": "preToolUse", "stop": "stop"}
    tools = "Write|StrReplace|Delete|ApplyPatch|Read|Grep|Shell"
    answers, flat, heeds_stop = "cursor", True, False
    next_step = "Cursor has no prompt hook for --recall, and its IDE may drop the start-up context."


HARNESSES = {harness.name: harness() for harness in Harness.__subclasses__()}
