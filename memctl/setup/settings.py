"""Add memctl's entries to an agent tool's settings, or take them out, and touch no more."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

from memctl.backend import encoding
from memctl.errors import InvalidConfig, InvalidRecord
from memctl.setup.wiring import SERVER

Settings = dict[str, Any]


def servers_key(name: str) -> str:
    return "mcp_servers" if name.endswith(".toml") else "mcpServers"


def parse(data: bytes | None, name: str) -> Settings:
    try:
        text = encoding.decode(data or b"")
        settings = (
            tomllib.loads(text) if name.endswith(".toml") else json.loads(text.strip() or "{}")
        )
        if not isinstance(settings, dict):
            raise ValueError("expected an object")
        if not all(isinstance(settings.get(key, {}), dict) for key in ("hooks", servers_key(name))):
            raise ValueError(f"expected hooks and {servers_key(name)} to be objects")
    except (ValueError, RecursionError, InvalidRecord) as error:
        hint = "correct the file, which was left as it is, then run `memctl init` again"
        raise InvalidConfig(f"{name} cannot be read as settings: {error}", hint) from None
    return settings


def render(settings: Settings, like: bytes, name: str) -> bytes:
    """In the indent, encoding and line ends of the file `like`, and for TOML with its comments."""
    old = encoding.decode(like)
    if name.endswith(".toml"):  # only the server is ever registered there
        import tomlkit

        document = tomlkit.parse(old)
        servers = document.setdefault(servers_key(name), tomlkit.table(is_super_table=True))
        if entry := settings.get(servers_key(name), {}).get(SERVER):
            servers[SERVER] = entry
        else:
            del servers[SERVER]
        text = tomlkit.dumps(document)
        return encoding.encode(text if entry else text.rstrip("\n") + "\n", like)
    indent = re.search(r"\n([ \t]+)\S", old)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    return encoding.encode(text + "\n", like)


def handlers(settings: Settings, event: str) -> list[Any]:
    groups = settings.get("hooks", {}).get(event)
    found = []
    for group in groups if isinstance(groups, list) else ():
        nested = group.get("hooks") if isinstance(group, dict) else None
        found += nested if isinstance(nested, list) else [group]
    return found


def with_hooks(
    settings: Settings, groups: Mapping[str, Settings], is_ours: Callable[[object], bool]
) -> Settings:
    """`settings` in which memctl's hooks are exactly `groups`."""
    hooks = {}
    before = settings.get("hooks", {})
    for event in {**before, **groups}:
        old, wanted = before.get(event, []), groups.get(event)
        if not isinstance(old, list):
            if wanted:
                raise InvalidConfig(
                    f"hooks.{event} is not a list", "correct it, then run `memctl init`"
                )
            hooks[event] = old
            continue
        kept = []
        for group in old:
            if group == wanted and wanted not in kept:
                kept.append(group)
            elif (rest := _without(group, is_ours)) is not None:
                kept.append(rest)
        kept += [wanted] if wanted and wanted not in kept else []
        if kept or not old:
            hooks[event] = kept
    return _with_section(settings, "hooks", hooks)


def with_server(settings: Settings, name: str, entry: Settings | None) -> Settings:
    """An entry that is there already stays as it is, since a person may have added to it."""
    servers = dict(settings.get(servers_key(name), {}))
    if entry:
        servers.setdefault(SERVER, entry)
    elif has_server(settings, name):
        del servers[SERVER]
    return _with_section(settings, servers_key(name), servers)


def has_server(settings: Settings, name: str) -> bool:
    entry = settings.get(servers_key(name), {}).get(SERVER)
    return isinstance(entry, dict) and entry.get("command") == "memctl"


def _with_section(settings: Settings, key: str, section: Settings) -> Settings:
    if section or settings.get(key) == {}:
        return settings | {key: section}
    return {name: value for name, value in settings.items() if name != key}


def _without(group: Any, is_ours: Callable[[object], bool]) -> Any:
    nested = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(nested, list) or not any(map(is_ours, nested)):
        return None if is_ours(group) else group
    others = [handler for handler in nested if not is_ours(handler)]
    return group | {"hooks": others} if others else None
