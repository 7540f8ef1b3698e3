"""How to start each agent CLI headless against a mock model, with one folder trusted.

Only `unasked` grants a permission. Each home folder holds only the mock's address, the switches
that turn off updates and telemetry, and what the tool saves when a person trusts a folder.
"""

from __future__ import annotations

import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mock_model import Call

PROCESSOR = {"aarch64": "arm64"}.get(platform.machine(), "x64")
CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
chatgpt_base_url = "{url}"
model_providers.mock.name = "mock"
model_providers.mock.base_url = "{url}/v1"
model_providers.mock.env_key = "MOCK_KEY"
model_providers.mock.wire_api = "responses"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
# The project lies in a temporary folder, which the sandbox would otherwise leave writable.
sandbox_workspace_write.exclude_slash_tmp = true
sandbox_workspace_write.exclude_tmpdir_env_var = true
projects."{trusted}".trust_level = "trusted"
[features]
plugins = false
remote_plugin = false
apps = false
daemon_auto_start = false
daemon_updates = false
unbounded_connection_retries = false
"""


class Driver:
    name: str
    package: str
    program: str  # under node_modules
    arguments: tuple[str, ...] = ("-p",)
    # These let it edit and run commands unasked, and go on with its last conversation.
    unasked: tuple[str, ...]
    resuming: tuple[str, ...] = ("--continue",)
    transcripts: str  # a pattern of their paths in the home folder
    works_from_subfolder = False

    def __init__(self, modules: Path, home: Path, user: str) -> None:
        self.executable = str(modules / self.program)
        self.home = home
        folders = [Path(sys.executable).parent, Path(shutil.which("node") or "").parent, os.defpath]
        self.env = {
            "PATH": os.pathsep.join(map(str, folders)),
            "HOME": str(home),
            "TMPDIR": str(home),
            "MEMCTL_USER": user,
        }

    def save(self, name: str, text: str) -> None:
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def prepare(self, url: str, trusted: Path, folder: Path) -> None:
        """Point the tool at the mock and trust a checkout, for a run in `folder`."""
        raise NotImplementedError

    def shell(self, command: str) -> Call:
        raise NotImplementedError

    def mcp(self, tool: str, **arguments: str) -> Call:
        raise NotImplementedError

    def read_or_write(self, path: Path) -> Call:
        """Return a call of a file tool that the agent may use unasked."""
        raise NotImplementedError

    def read(self, path: Path) -> Call:
        return self.read_or_write(path)

    def create(self, path: Path) -> Call:
        raise NotImplementedError

    def command(self, prompt: str, options: Sequence[str] = ()) -> list[str]:
        return [self.executable, *options, *self.arguments, prompt]

    def subagent(self, prompt: str) -> list[Call]:
        """Return the calls that run a subagent, if the tool has a hook for that."""
        return []


class Claude(Driver):
    name = "claude"
    package = "@anthropic-ai/claude-code@2.1.358"
    program = f"@anthropic-ai/claude-code-linux-{PROCESSOR}/claude"
    arguments = ("--permission-mode", "default", "-p")  # the mode that asks
    unasked = ("--allowedTools=Bash,Write",)
    transcripts = ".claude/projects/*/*.jsonl"

    def prepare(self, url: str, trusted: Path, folder: Path) -> None:
        projects = {str(one): {"hasTrustDialogAccepted": True} for one in (trusted, folder)}
        self.save(".claude.json", json.dumps({"projects": projects}))
        self.env |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_TMPDIR": str(self.home),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
        }

    def shell(self, command: str) -> Call:
        return "Bash", {"command": command}

    def mcp(self, tool: str, **arguments: str) -> Call:
        return f"mcp__memctl__{tool}", arguments

    def read_or_write(self, path: Path) -> Call:
        return "Read", {"file_path": str(path)}

    def create(self, path: Path) -> Call:
        return "Write", {"file_path": str(path), "content": "x\n"}

    def subagent(self, prompt: str) -> list[Call]:
        return [("Agent", {"description": "look", "prompt": prompt, "run_in_background": False})]


class Codex(Driver):
    name = "codex"
    package = "@openai/codex@0.177.3"
    program = ".bin/codex"
    arguments = ("exec",)
    unasked = ()
    resuming = ("resume", "--last")
    transcripts = ".codex/sessions/*/*/*/*.jsonl"
    works_from_subfolder = True

    def prepare(self, url: str, trusted: Path, folder: Path) -> None:
        self.env["MOCK_KEY"] = "dummy"
        config = CODEX_CONFIG.format(url=url, trusted=trusted)
        self.save(".codex/config.toml", config)
        # This is what /hooks saves when a person approves each hook, as `init` tells them to.
        for hook in self._hooks(folder):
            config += f"[hooks.state.{json.dumps(hook['key'])}]\n"
            config += f"trusted_hash = {json.dumps(hook['currentHash'])}\n"
        self.save(".codex/config.toml", config)

    def _hooks(self, folder: Path) -> list[dict[str, Any]]:
        client = {"clientInfo": {"name": "memctl-check", "version": "1"}}
        messages = [
            {"id": 1, "method": "initialize", "params": client},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(folder)]}},
        ]
        with subprocess.Popen(
            [self.executable, "app-server"],
            cwd=folder,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as server:
            assert server.stdin and server.stdout
            server.stdin.writelines(json.dumps(message) + "\n" for message in messages)
            server.stdin.flush()
            reply = next(one for one in map(json.loads, server.stdout) if one.get("id") == 2)
        return list(reply["result"]["data"][0]["hooks"])

    def shell(self, command: str) -> Call:
        return "exec_command", {"cmd": command, "login": False}

    def mcp(self, tool: str, **arguments: str) -> Call:
        return f"mcp__memctl {tool}", arguments

    def read_or_write(self, path: Path) -> Call:
        return "apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n"

    def create(self, path: Path) -> Call:
        return self.read_or_write(path)

    def command(self, prompt: str, options: Sequence[str] = ()) -> list[str]:
        return [self.executable, *self.arguments, *options, prompt]

    def read(self, path: Path) -> Call:
        """Codex has no tool for reading."""
        return self.shell(f"sed -n 1,20p {shlex.quote(str(path))}")

    def subagent(self, prompt: str) -> list[Call]:
        return [("multi_agent_v1 spawn_agent", {"message": prompt}), self.shell("sleep 4")]


class Gemini(Driver):
    name = "gemini"
    package = "@google/gemini-cli@0.72.0"
    program = ".bin/gemini"
    arguments = ("-m", "gemini-2.5-flash", "-p")
    unasked = ("--yolo",)
    resuming = ("--resume", "latest")
    transcripts = ".gemini/tmp/*/chats/*.jsonl"

    def prepare(self, url: str, trusted: Path, folder: Path) -> None:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        self.save(".gemini/settings.json", json.dumps(settings))
        self.save(".gemini/trustedFolders.json", json.dumps({str(folder): "TRUST_FOLDER"}))
        self.env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy"}

    def shell(self, command: str) -> Call:
        return "run_shell_command", {"command": command}

    def mcp(self, tool: str, **arguments: str) -> Call:
        return f"mcp_memctl_{tool}", arguments

    def read_or_write(self, path: Path) -> Call:
        return "read_file", {"file_path": str(path)}

    def create(self, path: Path) -> Call:
        return "write_file", {"file_path": str(path), "content": "x\n"}


class Copilot(Driver):
    name = "copilot"
    package = "@github/copilot@1.0.102"
    program = f"@github/copilot-linux-{PROCESSOR}/copilot"
    unasked = ("--allow-all-tools",)
    transcripts = ".copilot/session-state/*/events.jsonl"
    works_from_subfolder = True

    def prepare(self, url: str, trusted: Path, folder: Path) -> None:
        folders = [str(trusted), str(folder)]
        self.save(".copilot/config.json", json.dumps({"trustedFolders": folders}))
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": url,
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "claude-sonnet-4",
        }

    def shell(self, command: str) -> Call:
        return "bash", {"command": command, "description": "run"}

    def mcp(self, tool: str, **arguments: str) -> Call:
        return f"memctl-{tool}", arguments

    def read_or_write(self, path: Path) -> Call:
        return "view", {"path": str(path)}

    def create(self, path: Path) -> Call:
        return "create", {"path": str(path), "file_text": "x\n"}

    def subagent(self, prompt: str) -> list[Call]:
        task = {"name": "look", "description": "look", "agent_type": "general-purpose"}
        return [("task", task | {"prompt": prompt})]


DRIVERS = {driver.name: driver for driver in (Claude, Codex, Gemini, Copilot)}
