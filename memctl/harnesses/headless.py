"""How to ask each agent tool one question, in its strictest mode.

The request comes on the standard input, and the answer is the standard output.
`scripts/headless_clis.py` checks these commands against the real programs.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

_PREFIX = "memctl-distil-"


def _no_servers() -> list[str]:
    return []


def _nothing_saved(folder: Path) -> list[Path]:
    return []


class Headless(NamedTuple):
    arguments: tuple[str, ...]  # the first is the program's name
    drops_tools: bool  # whether the model is offered no tool at all
    settings: Mapping[str, str] = {}  # files for its folder, where it has no flag for a switch
    environment: Mapping[str, str] = {}
    servers_off: Callable[[], list[str]] = _no_servers  # arguments for the user's MCP servers
    saved: Callable[[Path], list[Path]] = _nothing_saved  # the folders that a run leaves


class HeadlessCommand(NamedTuple):
    arguments: list[str]
    folder: str


def without_mentions(request: str) -> str:
    """Escape each @ of a JSON text, or Claude Code would send the file that it names."""
    return request.replace("@", "\\u0040")


@contextmanager
def prepared(headless: Headless) -> Iterator[HeadlessCommand]:
    """Make a folder for one run. Afterwards, remove it and the conversation that the tool saved."""
    folder = Path(tempfile.gettempdir(), _PREFIX + os.urandom(8).hex())
    folder.mkdir(mode=0o700)
    try:
        for name, text in headless.settings.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        yield HeadlessCommand([*headless.arguments, *headless.servers_off()], str(folder))
    finally:
        for leftover in (folder, *headless.saved(folder)):
            shutil.rmtree(leftover, ignore_errors=True)


_CLAUDE = Headless(
    arguments=(
        *("claude", "-p", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands"),
        *("--no-session-persistence", "--tools", ""),
    ),
    drops_tools=True,
)


def _codex_servers_off() -> list[str]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    with suppress(OSError, ValueError):
        config = (home / "config.toml").read_text("utf-8")
        names = re.findall(r'^\[mcp_servers\."?([\w-]+)"?\]', config, re.MULTILINE)
        return [f"--config=mcp_servers.{name}.enabled=false" for name in names]
    return []


# Unlike --disable, a key in the config is no error in a version that lacks the feature.
_CODEX_FEATURES = """hooks shell_tool unified_exec multi_agent apps plugins view_image goals
image_generation browser_use computer_use sleep_tool tool_suggest memories shell_snapshot"""
_CODEX = Headless(
    arguments=(
        *("codex", "exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
        *(f"--config=features.{name}=false" for name in _CODEX_FEATURES.split()),
        *("--config=web_search=disabled", "--config=project_doc_max_bytes=0"),
    ),
    drops_tools=False,
    servers_off=_codex_servers_off,
)


def _saved_by_gemini(folder: Path) -> list[Path]:
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")
    return [home / "tmp" / folder.name, home / "history" / folder.name]


_GEMINI_SETTINGS = {
    "tools": {"core": []},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "context": {"fileName": "memctl-none.md"},
}
_GEMINI = Headless(
    arguments=(
        *("gemini", "--approval-mode", "default", "--policy", ".gemini/no-tools.toml"),
        *("--extensions", "none", "--allowed-mcp-server-names", "memctl-none"),
        *("-p", "Answer the request above."),
    ),
    drops_tools=True,
    settings={
        ".gemini/settings.json": json.dumps(_GEMINI_SETTINGS),
        ".gemini/no-tools.toml": '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n',
    },
    environment={"GEMINI_CLI_TRUST_WORKSPACE": "true"},  # or it would not read those settings
    saved=_saved_by_gemini,
)


def _copilot_home() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")


def _copilot_servers_off() -> list[str]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        config = json.loads((_copilot_home() / "mcp-config.json").read_bytes())
        return [f"--disable-mcp-server={name}" for name in config["mcpServers"]]
    return []


def _saved_by_copilot(folder: Path) -> list[Path]:
    """Each conversation has a file that names the folder in which it took place."""
    saved = []
    for workspace in _copilot_home().glob("session-state/*/workspace.yaml"):
        with suppress(OSError):
            lines = workspace.read_bytes().splitlines()
            if any(line.startswith(b"cwd:") and folder.name.encode() in line for line in lines):
                saved.append(workspace.parent)
    return saved


_COPILOT = Headless(
    arguments=(
        *("copilot", "--silent", "--no-custom-instructions", "--disable-builtin-mcps"),
        *("--no-ask-user", "--no-auto-update", "--no-remote-export"),
        *("--available-tools=memctl-none", "--trust-folder"),  # trusted, for its settings
    ),
    drops_tools=True,
    settings={".github/copilot/settings.json": json.dumps({"disableAllHooks": True})},
    servers_off=_copilot_servers_off,
    saved=_saved_by_copilot,
)

HEADLESS = {"claude": _CLAUDE, "codex": _CODEX, "gemini": _GEMINI, "copilot": _COPILOT}
