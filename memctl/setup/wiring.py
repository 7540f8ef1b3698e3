"""The files and settings entries that connect an agent tool to memctl."""

from __future__ import annotations

import os
import re
import shlex
from importlib import resources
from typing import Any, NamedTuple

from memctl.errors import InvalidArgument
from memctl.harnesses import HARNESSES, Harness

SERVER = "memctl"
_SKILL = ("SKILL.md", "reference.md")
# Seconds. A first run builds the index.
_TIMEOUTS = {"session-start": 30, "guard": 10, "prompt": 20, "stop": 180}


class Wishes(NamedTuple):
    root: str | None = None  # only where the hooks would not find the store by themselves
    recall: bool = False
    mcp: bool = False
    digest: bool = False


def named(name: str) -> Harness:
    if name.lower() not in HARNESSES:
        hint = f"choose from {', '.join(HARNESSES)}: `memctl init --harness NAME`"
        raise InvalidArgument(f"{name!r} is not a known agent tool", hint)
    return HARNESSES[name.lower()]


def hooks(harness: Harness, wishes: Wishes) -> list[str]:
    return [hook for hook in harness.events if hook != "prompt" or wishes.recall]


def stub_path(harness: Harness, hook: str) -> str:
    return f".{harness.name}/hooks/{hook.replace('-', '_')}.py"


def files(harness: Harness, wishes: Wishes) -> dict[str, str]:
    """The stubs and the skill, by their path in a project."""
    stub = _asset("stub.py")
    return {
        **{
            stub_path(harness, hook): stub.replace("EVENT", hook) for hook in hooks(harness, wishes)
        },
        **{f"{harness.skills}/agent-memory/{name}": _asset(name) for name in _SKILL},
    }


def command(harness: Harness, hook: str, wishes: Wishes) -> str:
    """Finds the stub at or above the working folder, in any shell and with no absolute path.

    `python3 STUB` would exit 2 from a subfolder, and that blocks every tool call.
    """
    starts = "'.'" + (
        f",os.getenv('{harness.project_variable}','.')" if harness.project_variable else ""
    )
    places = f"(d+'/..'*n+'/{stub_path(harness, hook)}' for d in [{starts}] for n in range(32))"
    code = f"import os; __file__=next(filter(os.path.isfile,{places})); exec(open(__file__).read())"
    line = f'{"python" if os.name == "nt" else "python3"} -ISc "{code}" --harness {harness.name}'
    line, root = line + " --digest" * (hook == "stop" and wishes.digest), wishes.root
    quoted = root and (f'"{root}"' if os.name == "nt" else shlex.quote(root))
    return f"{line} --root {quoted}" if root else line


def hook_groups(harness: Harness, wishes: Wishes) -> dict[str, dict[str, Any]]:
    """The entry for each event. Bob drops every hook of a file that has one unknown key."""
    groups = {}
    for hook in hooks(harness, wishes):
        timeout = _TIMEOUTS[hook] * harness.timeout_unit
        handler = {"command": command(harness, hook, wishes), "timeout": timeout}
        matcher = {"matcher": f"^({harness.tools})$"} if hook == "guard" else {}
        nested = {"hooks": [{"type": "command", **handler}]}
        groups[harness.events[hook]] = {**matcher, **(handler if harness.flat else nested)}
    return groups


def server(wishes: Wishes) -> dict[str, Any]:
    return {"command": "memctl", "args": ["mcp", *(["--root", wishes.root] if wishes.root else [])]}


def is_ours(harness: Harness, handler: object) -> bool:
    """Entries are known by their command, since a marker key would break the schema."""
    text = str(handler.get("command")) if isinstance(handler, dict) else ""
    stubs = (stub_path(harness, hook) for hook in _TIMEOUTS)
    return f" --harness {harness.name}" in text and any(stub in text for stub in stubs)


def root_in(text: str) -> str | None:
    found = re.search(r""" --root ('[^']*'|"[^"$`]*"|[\w./@+:%=,-]+)$""", text)
    return found[1].strip("'\"") if found else None


def _asset(name: str) -> str:
    return resources.files("memctl.setup").joinpath("assets", name).read_text("utf-8")
