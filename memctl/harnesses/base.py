"""What most agent tools do. The module of each tool overrides what it does differently."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memctl.harnesses.transcripts import Reader

Payload = dict[str, object]

# `init` writes this number into each hook command. A command without one has the first wiring.
# Behaviour that would surprise an existing project depends on it, and so waits for `init`.
FIRST_WIRING = 1
WIRING = 2
TOOL_HOOKS = ("guard", "after-tool", "after-failure")
_MCP_WRITES = "|.*memctl.*memory_(remember|put|edit|append|delete)"


class Reply:
    """What a hook's process prints, and its exit status."""

    def __init__(self, out: str = "", err: str = "", status: int = 0) -> None:
        self.out = out
        self.err = err
        self.status = status


def as_json(value: object) -> str:
    import json

    return json.dumps(value)


def json_reply(answer: object) -> Reply:
    return Reply(as_json(answer))


class Launch:
    """A hook's command, spelled for each kind of shell. At first all spellings are the same."""

    def __init__(self, plain: str) -> None:
        # One program and its arguments, for a shell that is not known.
        self.plain = plain
        self.plain_unix = plain
        self.plain_windows = plain
        # These find Python under either of its names, and exit 0 without it.
        self.posix = plain
        self.powershell = plain
        self.either = plain  # one line that both a POSIX shell and PowerShell run


class Permission:
    """One permission in a settings file: an item of the list at `keys`, or the value there."""

    def __init__(self, file: str, keys: tuple[str, ...], value: str, in_list: bool = True) -> None:
        self.file = file
        self.keys = keys
        self.value = value
        self.in_list = in_list

    def __str__(self) -> str:
        return f"{self.file} {'.'.join(self.keys)} {self.value}"


class Harness:
    name: str
    signs: tuple[str, ...]  # files and folders that show the tool to be in use
    stubs: str  # the folder of the hook stubs, two levels below the project
    settings: str  # where hooks are registered
    servers: str  # where MCP servers are registered
    skills = ".agents/skills"
    # What a file must hold besides memctl's entries, for the tool to accept it.
    required_settings: dict[str, dict[str, object]] = {}
    events = {
        "session-start": "SessionStart",
        "guard": "PreToolUse",
        "prompt": "UserPromptSubmit",
        "after-tool": "PostToolUse",
        "stop": "Stop",
    }
    tools: str  # those that the guard sees
    later_tools = ""  # further ones after the first wiring, each after a |
    project_variable: str | None = None
    heeds_stop = True  # a stop hook can send the model one more message
    silent_approval = True  # the guard allows a call by printing nothing
    shows_messages = True  # it shows the user a hook's `systemMessage`
    has_transcripts = True  # that memctl reads; if not, notes are taken from the payloads
    next_step: str
    approval_step: str | None = None  # what the user must allow, because `init` cannot

    # What `init` writes.

    def matcher(self, hook: str, wiring: int) -> str | None:
        """Return the pattern of the tool names that a hook runs for, if it has one."""
        if hook not in TOOL_HOOKS:
            return None
        if wiring == FIRST_WIRING:
            return f"^({self.tools})$"
        tools = self.tools + self.later_tools
        if hook == "guard":  # it notes which conversation makes the call
            tools += _MCP_WRITES
        return f"^({tools})$"

    def handler(self, launch: Launch, seconds: int) -> dict[str, object]:
        return {"type": "command", "command": launch.either, "timeout": seconds}

    def hook_entry(self, handler: dict[str, object], matcher: str | None) -> dict[str, object]:
        """Return the item for the event's list in the settings."""
        if matcher:
            return {"matcher": matcher, "hooks": [handler]}
        return {"hooks": [handler]}

    def server_settings(self) -> dict[str, object]:
        """Return what the MCP server's entry needs besides its command."""
        return {}

    def rules(self, mcp: bool) -> list[Permission]:
        """Return the settings that allow the everyday commands, and with `mcp` the MCP tools."""
        return []

    def rule_files(self, mcp: bool) -> dict[str, str]:
        """Return the text of each permission file that is memctl's alone, by its path."""
        return {}

    # What a hook receives.

    def real_caller(self, payload: Payload) -> str:
        """Return the name of the tool that sent `payload`. Some run another tool's hooks."""
        if "cursor_version" in payload:
            return "cursor"
        return self.name

    def in_common_form(self, payload: Payload) -> Payload:
        """Return `payload` with the keys that most tools use."""
        return payload

    def user_prompt(self, payload: Payload) -> str:
        """Leave out the start context, which Gemini for one puts in front of the first prompt."""
        prompt = str(payload.get("prompt") or "")
        if prompt.lstrip().startswith("<hook_context>"):
            return prompt.rpartition("</hook_context>")[2]
        return prompt

    def command_failed(self, payload: Payload, output: str) -> bool | None:
        """Tell whether a shell command has failed, or return None if the tool does not say."""
        from memctl.harnesses.outputs import states_a_failure

        return states_a_failure(output)

    def drops_context(self, payload: Payload) -> bool:
        """Tell whether the model would not get what a hook adds after this tool call."""
        return False

    def uses_powershell(self, tool: str, windows: bool) -> bool:
        """Tell whether the shell tool of this lower-case name runs PowerShell."""
        return windows or tool == "powershell"

    def transcripts(self) -> Reader | None:
        """Return the reader of the tool's transcripts, if memctl has one."""
        return None

    # What a hook answers.

    def add_context(self, hook: str, text: str) -> Reply:
        output = {"hookEventName": self.events[hook], "additionalContext": text}
        return json_reply({"hookSpecificOutput": output})

    def add_context_and_tell(self, hook: str, text: str, notice: str) -> Reply:
        """Add context, and give the user a notice. If the tool cannot show one, its model does."""
        if not self.shows_messages:
            return self.add_context(hook, f"{text}Tell the user once: {notice}\n")
        output = {"hookEventName": self.events[hook], "additionalContext": text}
        return json_reply({"hookSpecificOutput": output, "systemMessage": notice})

    def let_pass(self) -> Reply:
        """The guard has no objection. The tool's own permissions still apply."""
        return Reply()

    def go_on(self, hook: str) -> Reply:
        """Answer a hook that only takes notes."""
        return Reply()

    def refuse(self, reason: str, wiring: int) -> Reply:
        """PowerShell turns status 2 into 1, which allows the call. JSON survives any shell."""
        if wiring == FIRST_WIRING:
            return Reply(err=reason, status=2)
        return json_reply(self.refusal(reason))

    def refusal(self, reason: str) -> dict[str, object]:
        output = {
            "hookEventName": self.events["guard"],
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }
        return {"hookSpecificOutput": output}

    def approve(self) -> Reply:
        """Answer the permission hook with a yes. Only a tool that has the hook overrides this."""
        return Reply()

    def ask_once_more(self, question: str, wiring: int) -> Reply:
        if wiring == FIRST_WIRING:
            return Reply(err=question, status=2)
        return json_reply({"decision": "block", "reason": question})
