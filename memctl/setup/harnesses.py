"""What differs between agent tools, and the files that memctl installs for each."""

from __future__ import annotations

import os
from importlib import resources
from typing import Any, NamedTuple

from memctl.errors import InvalidArgument


class Harness(NamedTuple):
    name: str
    folder: str
    settings: str
    skills: str
    start_event: str
    guard_event: str
    guarded_tools: str
    next_step: str


HARNESSES = {
    "bob": Harness(
        "bob",
        folder=".bob",
        settings=".bob/settings.json",
        skills=".bob/skills",
        start_event="SessionStart",
        guard_event="PreToolUse",
        guarded_tools="write_file|write_to_file|apply_diff|search_and_replace|insert_content"
        "|office_edit|read_file|search_files|grep|execute_command",
        next_step="Start Bob in this folder and trust it (--trust), or it runs no hooks.",
    ),
}
_TIMEOUTS = {"session-start": 30, "guard": 10}  # seconds; the first start builds the index


def named(name: str) -> Harness:
    if name.lower() not in HARNESSES:
        hint = f"choose from {', '.join(HARNESSES)}: `memctl init --harness bob`"
        raise InvalidArgument(f"{name!r} is not a known agent tool", hint)
    return HARNESSES[name.lower()]


def stub_path(harness: Harness, hook: str) -> str:
    return f"{harness.folder}/hooks/{hook.replace('-', '_')}.py"


def files(harness: Harness) -> dict[str, str]:
    """The stubs and the skill, by their path in a project."""
    stub = _asset("stub.py")
    return {
        **{stub_path(harness, hook): stub.replace("EVENT", hook) for hook in _TIMEOUTS},
        f"{harness.skills}/agent-memory/SKILL.md": _asset("SKILL.md"),
    }


def hook_groups(harness: Harness, root: str | None) -> dict[str, dict[str, Any]]:
    """The entry for each event. Bob drops every hook of a file that has one unknown key."""

    def group(hook: str) -> dict[str, Any]:
        python = "python" if os.name == "nt" else "python3"
        command = f"{python} -S {stub_path(harness, hook)} --harness {harness.name}"
        command += f" --root {_quoted(root)}" if root else ""
        return {"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUTS[hook]}]}

    return {
        harness.start_event: group("session-start"),
        harness.guard_event: {"matcher": f"^({harness.guarded_tools})$", **group("guard")},
    }


def is_ours(harness: Harness, handler: object) -> bool:
    """Entries are known by their command, since a marker key would break the schema."""
    command = str(handler.get("command")) if isinstance(handler, dict) else ""
    marks = (f"{stub_path(harness, hook)} --harness {harness.name}" for hook in _TIMEOUTS)
    return any(mark in command for mark in marks)


def _quoted(path: str) -> str:
    import shlex

    return f'"{path}"' if os.name == "nt" else shlex.quote(path)


def _asset(name: str) -> str:
    return resources.files("memctl.setup").joinpath("assets", name).read_text("utf-8")
