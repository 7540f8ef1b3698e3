"""Check the commands of `learn --with` against the real agent CLIs and a mock model.

    python scripts/headless_clis.py NODE_MODULES [TOOL ...]

Each tool gets a throw-away home folder in which the user has a hook, an MCP server and an
instruction file. The script prints what reached the model, what was started and what was saved.
It fails if the request does not arrive, if anything of the user's is started, or if a tool that is
said to drop its tools offers any.
"""

from __future__ import annotations

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

from agent_drivers import DRIVERS, Driver
from mock_model import MockModel

from memctl.harnesses.headless import HEADLESS, without_mentions
from memctl.learning.distilling.models import ModelProgram
from memctl.model.errors import ReviewerFailed

REQUEST, INSTRUCTION, FILE_TEXT = "request-4417", "instruction-5528", "file-text-6639"
INSTRUCTION_FILES = (
    ".claude/CLAUDE.md",
    ".codex/AGENTS.md",
    ".gemini/GEMINI.md",
    ".copilot/copilot-instructions.md",
)


def add_json(driver: Driver, name: str, added: dict[str, Any]) -> None:
    path = driver.home / name
    present = json.loads(path.read_text()) if path.exists() else {}
    driver.save(name, json.dumps(present | added))


def customise(driver: Driver) -> None:
    """Give the user a hook and an MCP server. Each leaves a file if it is started."""
    touch_hook, mcp_sign = f"touch {driver.home}/hook-ran", f"{driver.home}/mcp-ran"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch_hook}]}]}}
    servers = {"mcpServers": {"own": {"command": "touch", "args": [mcp_sign]}}}
    for name in INSTRUCTION_FILES:
        driver.save(name, INSTRUCTION)
    if driver.name == "claude":
        add_json(driver, ".claude/settings.json", hooks)
        add_json(driver, ".claude.json", servers)
    elif driver.name == "gemini":
        add_json(driver, ".gemini/settings.json", hooks | servers)
        driver.env["GEMINI_MODEL"] = "gemini-2.5-flash"  # the mock cannot play the router
    elif driver.name == "copilot":
        own = {"version": 1, "hooks": {"sessionStart": [{"type": "command", "bash": touch_hook}]}}
        add_json(driver, ".copilot/hooks/own.json", own)
        add_json(driver, ".copilot/mcp-config.json", servers)
    else:
        with (driver.home / ".codex/config.toml").open("a") as config:
            config.write(f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{mcp_sign}"]\n')


def tools_in(request: str) -> list[str]:
    names = []
    for tool in json.loads(request).get("tools") or []:
        for one in tool.get("functionDeclarations", [tool]):
            names.append(one.get("name") or one.get("type"))
    return [name for name in names if name]


def files_with(text: str, home: Path) -> list[str]:
    files = (path for path in home.rglob("*") if path.is_file())
    return [str(path.relative_to(home)) for path in files if text.encode() in path.read_bytes()]


def observe(name: str, modules: Path, home: Path) -> dict[str, Any]:
    model = MockModel([])
    driver = DRIVERS[name](modules, home, "ana")
    project = home / "project"
    project.mkdir()
    if name == "codex":  # `prepare` approves the hooks that it finds
        hook = {"type": "command", "command": f"touch {home}/hook-ran"}
        add_json(driver, ".codex/hooks.json", {"hooks": {"SessionStart": [{"hooks": [hook]}]}})
    driver.prepare(model.url, project, project)
    customise(driver)
    driver.save("own.txt", FILE_TEXT)
    request = json.dumps({"notes": f"{REQUEST} see @{home}/own.txt now"})
    arguments = (driver.executable, *HEADLESS[name].arguments[1:])
    program = ModelProgram(name, 120, HEADLESS[name]._replace(arguments=arguments))
    with mock.patch.dict(os.environ, driver.env, clear=True):
        try:
            answer = program.ask(without_mentions(request)).strip()
        except ReviewerFailed as error:
            answer = str(error)
    model.shutdown()
    sent = "".join(model.requests)
    return {
        "answer": answer,
        "request arrived": REQUEST in sent,
        "tools": sorted({tool for one in model.requests for tool in tools_in(one)}),
        "instruction file sent": INSTRUCTION in sent,
        "mentioned file sent": FILE_TEXT in sent,
        "hook ran": (home / "hook-ran").exists(),
        "MCP server started": (home / "mcp-ran").exists(),
        "request saved in": files_with(REQUEST, home),
    }


def is_sound(name: str, seen: dict[str, Any]) -> bool:
    if seen["answer"] != "done" or not seen["request arrived"] or seen["mentioned file sent"]:
        return False
    if seen["hook ran"] or seen["MCP server started"]:
        return False
    return HEADLESS[name].drops_tools == (not seen["tools"])


def main(modules: str, *names: str) -> int:
    failed = []
    for name in names or HEADLESS:
        with tempfile.TemporaryDirectory() as home:
            seen = observe(name, Path(modules).resolve(), Path(home))
        print(name, json.dumps(seen, indent=1), flush=True)
        if not is_sound(name, seen):
            failed.append(name)
    print("failed:", ", ".join(failed) or "none")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
