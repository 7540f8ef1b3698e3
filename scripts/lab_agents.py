"""The two who can play the agent in the lab: a script, and the real Bob Shell."""

from __future__ import annotations

import os
import secrets
import subprocess

from lab_workspace import Process, Workspace

REFUSED = 2  # the exit status of a guard hook or a memctl command that says no
_BOB_FLAGS = (
    "--trust --format stream-json --mode agent --max-cost 0.30 --max-turns 12 "
    "--disable-mcp --disable-subagents --accept-license"
)


class Conversation:
    """A scripted conversation. Each step runs the hooks that Bob would run for it.

    A method that returns a string returns what the hook hands to the agent.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.id = secrets.token_hex(4)

    def start(self) -> str:
        return self._hook("SessionStart", source="startup").stdout

    def hear(self, prompt: str) -> str:
        return self._hook("UserPromptSubmit", prompt=prompt).stdout

    def use_file(self, tool: str, path: str) -> str:
        """Tell the hooks that a file tool, such as `read_file`, has been used."""
        return self._hook("PostToolUse", tool_name=tool, tool_input={"path": path}).stdout

    def answer(self, text: str) -> None:
        self._hook("Stop", last_assistant_message=text)

    def ask_guard(self, tool: str, **arguments: str) -> Process:
        return self._hook("PreToolUse", tool_name=tool, tool_input=arguments)

    def execute(self, command: str) -> Process:
        """Use the agent's shell tool: the guard is asked first, and then the command runs."""
        guard = self.ask_guard("execute_command", command=command)
        if guard.returncode == REFUSED:
            return guard
        return self.workspace.shell(command)

    def _hook(self, event: str, **payload: object) -> Process:
        return self.workspace.hook(event, payload | {"session_id": self.id})


def run_bob(program: str, workspace: Workspace, prompt: str) -> int:
    """Have Bob Shell hold one conversation, and return its exit status."""
    done = subprocess.run(
        [program, "run", "--workspace", str(workspace.project), *_BOB_FLAGS.split()],
        input=prompt,
        cwd=workspace.project,
        env=workspace.env | {"BOB_API_KEY": os.environ["BOB_API_KEY"]},
        capture_output=True,  # never shown or saved: it may echo the key
        encoding="utf-8",
        errors="replace",
        timeout=900,
    )
    return done.returncode
