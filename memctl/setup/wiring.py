"""The files and settings entries that connect an agent tool to memctl."""

from __future__ import annotations

import hashlib
import re
from importlib import resources
from typing import Any, NamedTuple

from memctl import harnesses
from memctl.harnesses import everyday
from memctl.harnesses.base import FIRST_WIRING, WIRING, Harness, Launch
from memctl.model.errors import InvalidArgument
from memctl.setup import launching

_SKILL_FILES = ("SKILL.md", "reference.md")
# Seconds. A first run builds the index.
_TIMEOUTS = {
    "session-start": 30,
    "subagent-start": 30,
    "guard": 10,
    "permission": 10,
    "prompt": 20,
    "after-tool": 20,
    "after-failure": 20,
    "compaction": 10,
    "note-prompt": 10,
    "note-answer": 10,
    "stop": 180,
}
_FIRST_STUB_DIGEST = "29cebf6c168fb06154aec7ef24a120c8c1c40e817f8616d697f383133cde46b3"


class InstallOptions(NamedTuple):
    root: str | None = None  # only where the hooks would not find the store by themselves
    recall: bool = False
    mcp: bool = False
    digest: bool = False
    allow: bool = True
    learn: bool = True
    wiring: int = WIRING
    python: str = launching.usual_python()  # in a command that can name only one

    @property
    def grants(self) -> bool:
        """Tell whether permissions are written. The first wiring has none."""
        return self.allow and self.wiring > FIRST_WIRING


def named(name: str) -> Harness:
    if name.lower() not in harnesses.NAMES:
        hint = f"choose from {', '.join(harnesses.NAMES)}: `memctl init --harness NAME`"
        raise InvalidArgument(f"{name!r} is not a known agent tool", hint)
    return harnesses.load(name.lower())


def hooks(harness: Harness, wishes: InstallOptions) -> list[str]:
    if wishes.wiring == FIRST_WIRING:
        wanted = {"session-start", "guard", "stop"}
    else:
        wanted = set(_TIMEOUTS) - {"permission"}
    if not wishes.learn:
        wanted -= {"note-prompt", "note-answer"}
    if wishes.recall:
        wanted.add("prompt")
    if wishes.grants:
        wanted.add("permission")
    return [hook for hook in harness.events if hook in wanted]


def stub_path(harness: Harness, hook: str) -> str:
    return f"{harness.stubs}/{hook.replace('-', '_')}.py"


def skill_paths(harness: Harness) -> dict[str, str]:
    return {f"{harness.skills}/{everyday.SKILL}/{name}": name for name in _SKILL_FILES}


def files(harness: Harness, wishes: InstallOptions) -> dict[str, str]:
    """Return the stubs, the skill and the permission files, by their path in a project."""
    texts = {}
    for hook in hooks(harness, wishes):
        texts[stub_path(harness, hook)] = _asset("stub.py").replace("EVENT", hook)
    for path, name in skill_paths(harness).items():
        texts[path] = _asset(name)
    if wishes.grants:
        texts |= harness.rule_files(wishes.mcp)
    return texts


def is_first_stub(data: bytes, hook: str) -> bool:
    """Tell whether `data` is the hook's stub as the first wiring wrote it."""
    template = data.replace(b"\r\n", b"\n")
    template = template.replace(f"hook {hook}`".encode(), b"hook EVENT`", 1)
    template = template.replace(f'HOOK = "{hook}"'.encode(), b'HOOK = "EVENT"', 1)
    return hashlib.sha256(template).hexdigest() == _FIRST_STUB_DIGEST


def launch(harness: Harness, hook: str, wishes: InstallOptions) -> Launch:
    flags = f"--harness {harness.name}"
    spell = launching.first_launch
    if wishes.wiring > FIRST_WIRING:
        flags += f" --wiring {wishes.wiring}"
        spell = launching.launch
        if not wishes.allow:
            flags += " --no-allow"
        if not wishes.learn:
            flags += " --no-learn"
    if hook == "stop" and wishes.digest:
        flags += " --digest"
    return spell(harness, stub_path(harness, hook), flags, wishes.root, wishes.python)


def wishes_in(commands: list[str]) -> InstallOptions:
    """Return what the hook commands say of the `init` that wrote them."""
    if not commands:
        return InstallOptions()
    numbers = [re.search(r" --wiring (\d{1,4})\b", command) for command in commands]
    programs = {command.partition(" ")[0] for command in commands} & {"python", "python3"}
    return InstallOptions(
        root=next(filter(None, map(launching.root_in, commands)), None),
        digest=any(" --digest" in command for command in commands),
        allow=not any(" --no-allow" in command for command in commands),
        learn=not any(" --no-learn" in command for command in commands),
        wiring=max((int(found[1]) for found in numbers if found), default=FIRST_WIRING),
        python=max(programs, default=launching.usual_python()),
    )


def handler(harness: Harness, hook: str, wishes: InstallOptions) -> dict[str, Any]:
    return harness.handler(launch(harness, hook, wishes), _TIMEOUTS[hook])


def hook_groups(harness: Harness, wishes: InstallOptions) -> dict[str, dict[str, Any]]:
    """Return the entry for each event."""
    groups = {}
    for hook in hooks(harness, wishes):
        matcher = harness.matcher(hook, wishes.wiring)
        groups[harness.events[hook]] = harness.hook_entry(handler(harness, hook, wishes), matcher)
    return groups


def server(harness: Harness, wishes: InstallOptions) -> dict[str, Any]:
    entry: dict[str, Any] = {"command": "memctl", "args": ["mcp"]}
    if wishes.root:
        entry["args"] += ["--root", wishes.root]
    if wishes.wiring > FIRST_WIRING:
        entry |= harness.server_settings()
    return entry


def command_of(entry: object, windows: bool = False) -> str:
    """Return the command in a handler, whichever key its tool has for it."""
    keys = ["command", "bash"]
    if windows:
        keys = ["commandWindows", "powershell", *keys]
    if not isinstance(entry, dict):
        return ""
    return next((str(entry[key]) for key in keys if key in entry), "")


def is_ours(harness: Harness, entry: object) -> bool:
    """Entries are known by their command, since a marker key would break the schema."""
    text = command_of(entry)
    stubs = (stub_path(harness, hook) for hook in _TIMEOUTS)
    return f" --harness {harness.name}" in text and any(stub in text for stub in stubs)


def _asset(name: str) -> str:
    return resources.files("memctl.setup").joinpath("assets", name).read_text("utf-8")
