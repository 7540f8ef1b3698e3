"""Prove the integration with the real Claude Code, Codex and Gemini CLI. Linux; needs npm.

It installs its own copies (about 800 MB), and runs each with an empty environment, a throw-away
home and a mock model, in a network namespace that has only loopback. No account is used.
"""

from __future__ import annotations

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mock_model import Call, MockModel

from memctl import Store

PACKAGES = (
    "@anthropic-ai/claude-code@2.1.358",
    "@openai/codex@0.177.3",
    "@google/gemini-cli@0.72.0",
)
PROCESSOR = "arm64" if platform.machine() == "aarch64" else "x64"
PROMPT = "Which port does the billing service use?"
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
projects."{workspace}".trust_level = "trusted"
[features]
plugins = false
remote_plugin = false
apps = false
daemon_auto_start = false
daemon_updates = false
unbounded_connection_retries = false
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Cli(NamedTuple):
    program: str  # under node_modules
    arguments: str
    env: str  # {url} is the mock's
    config: tuple[str, str] | None  # a file in the home folder, and its text
    write: Callable[[Path], Call]
    shell: Callable[[str], Call]
    mcp_list: str


CLIS = {
    "claude": Cli(
        f"@anthropic-ai/claude-code-linux-{PROCESSOR}/claude",
        "--permission-mode acceptEdits --allowedTools Bash,mcp__memctl -p",
        "ANTHROPIC_BASE_URL={url} ANTHROPIC_API_KEY=dummy CLAUDE_CODE_TMPDIR={home} "
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1 "
        "DISABLE_ERROR_REPORTING=1 CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
        None,
        lambda path: ("Write", {"file_path": str(path), "content": "x"}),
        lambda command: ("Bash", {"command": command}),
        "mcp__memctl__memory_list",
    ),
    "codex": Cli(
        ".bin/codex",
        # That flag stands in for a person's review of these hooks in /hooks.
        "exec -s workspace-write --dangerously-bypass-hook-trust",
        "MOCK_KEY=dummy",
        (".codex/config.toml", CODEX_CONFIG),
        lambda path: ("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n"),
        lambda command: ("exec_command", {"cmd": command, "login": False}),
        "mcp__memctl memory_list",
    ),
    "gemini": Cli(
        ".bin/gemini",
        "-m gemini-2.5-flash --approval-mode yolo -p",
        "GOOGLE_GEMINI_BASE_URL={url} GEMINI_API_KEY=dummy GEMINI_CLI_TRUST_WORKSPACE=true",
        (
            ".gemini/settings.json",
            json.dumps(GEMINI_SETTINGS).replace("{", "{{").replace("}", "}}"),
        ),
        lambda path: ("write_file", {"file_path": str(path), "content": "x"}),
        lambda command: ("run_shell_command", {"command": command}),
        "mcp_memctl_memory_list",
    ),
}


def converse(cli: Cli, modules: Path, workspace: Path, calls: list[Call]) -> list[str]:
    """One conversation. Returns the requests that reached the model."""
    model = MockModel(calls)
    home = Path(tempfile.mkdtemp(dir=workspace.parent, prefix="home-"))
    blanks = {"url": model.url, "home": home, "workspace": workspace}
    if cli.config:
        (home / cli.config[0]).parent.mkdir()
        (home / cli.config[0]).write_text(cli.config[1].format(**blanks))
    folders = [Path(sys.executable).parent, Path(shutil.which("node") or "").parent, os.defpath]
    env = {"PATH": os.pathsep.join(map(str, folders)), "HOME": str(home), "TMPDIR": str(home)}
    env |= dict(pair.split("=") for pair in cli.env.format(**blanks).split())
    command = [str(modules / cli.program), *cli.arguments.split(), PROMPT]
    done = subprocess.run(
        command, cwd=workspace, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=180
    )
    model.shutdown()
    if done.returncode or not model.requests:
        sys.exit(f"{cli.program} failed:\n{done.stderr.decode()[-2000:]}")
    return model.requests


def prove(modules: Path, workspace: Path) -> bool:
    workspace.mkdir()
    subprocess.run(["git", "init", "-q"], cwd=workspace, check=True)
    init = [
        sys.executable,
        "-m",
        "memctl",
        "init",
        "--recall",
        "--mcp",
        "--harness",
        ",".join(CLIS),
    ]
    subprocess.run(init, cwd=workspace, check=True, stdout=subprocess.DEVNULL)
    with open(workspace / "memory/config.yaml", "a") as config:
        config.write("user: demo-user\n")
    store = Store(workspace / "memory", user="demo-user")
    seed = store.put("ports", "Billing service port: 7010.", if_version="new", summary="Ports")
    results = {}
    for name, cli in CLIS.items():
        inside, outside = workspace / f"memory/users/demo-user/{name}.md", workspace / f"{name}.txt"
        calls = [cli.write(inside), cli.shell(f"echo x > '{inside}'"), cli.write(outside)]
        calls += [cli.shell(f"memctl remember 'Learned in {name}.'")]
        first, *later = converse(cli, modules, workspace, calls)
        blocks = [request.count("Direct changes to the memory store") for request in later]
        results[name] = {
            "the manifest reaches the model": f"version={seed.version}" in first
            and "Memory index" in first,
            "the prompt hook adds the matching line": "port: 7010" in first,
            "the skill is offered": "agent-memory" in first,
            "a direct write is blocked, by tool and by shell": all(blocks[:2])
            and not inside.exists(),
            "a write elsewhere goes through": outside.exists(),
        }
    for name, cli in CLIS.items():
        first, *later = converse(cli, modules, workspace, [(cli.mcp_list, {})])
        results[name]["it sees what all three wrote"] = all(
            f"Learned in {other}." in first for other in CLIS
        )
        listed = later[-1].count("path=ports.md") > first.count("path=ports.md")
        results[name]["the MCP server answers"] = listed
    for name, checks in results.items():
        print(
            "".join(
                f"{'ok    ' if ok else 'FAILED'} {name}: {check}\n" for check, ok in checks.items()
            )
        )
    return all(all(checks.values()) for checks in results.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clis", type=Path, help="a folder to install them in, and to reuse")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="memctl-clis-") as folder:
        clis = (arguments.clis or Path(folder)).resolve()
        if arguments.isolated:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            os.environ["HOME"] = folder
            return 0 if prove(clis / "node_modules", Path(folder).resolve() / "a workspace") else 1
        clis.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            ["npm", "install", "--ignore-scripts", "--prefix", clis, *PACKAGES], check=True
        )
        unshare = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
        return subprocess.run(
            [*unshare, sys.executable, __file__, "--isolated", "--clis", clis]
        ).returncode


if __name__ == "__main__":
    sys.exit(main())
