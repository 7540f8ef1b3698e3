"""Add memctl's entries to an agent tool's settings, or take them out, and touch no more."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

from memctl.harnesses.base import Permission
from memctl.harnesses.everyday import SERVER
from memctl.model import encoding
from memctl.model.errors import InvalidConfig, InvalidRecord
from memctl.setup import jsonc

Settings = dict[str, Any]

_MEND = "correct the file, which was left as it is, then run `memctl init` again"


def servers_key(name: str) -> str:
    if name.endswith(".toml"):
        return "mcp_servers"
    return "mcpServers"


def parse(data: bytes | None, name: str) -> Settings:
    try:
        text = encoding.decode(data or b"")
        settings = tomllib.loads(text) if name.endswith(".toml") else jsonc.loads(text)
        if not isinstance(settings, dict):
            raise ValueError("expected an object")
        if not all(isinstance(settings.get(key, {}), dict) for key in ("hooks", servers_key(name))):
            raise ValueError(f"expected hooks and {servers_key(name)} to be objects")
    except (ValueError, RecursionError, InvalidRecord) as error:
        raise InvalidConfig(f"{name} cannot be read as settings: {error}", _MEND) from None
    return settings


def comments(data: bytes, name: str) -> list[str]:
    text = encoding.decode(data)
    if name.endswith(".toml"):
        return re.findall("#.*", text)
    return jsonc.comments(text)


def render(settings: Settings, like: bytes, name: str) -> bytes:
    """Return `settings` with the comments, indent, encoding and line ends of the file `like`."""
    old = encoding.decode(like)
    if name.endswith(".toml"):
        return encoding.encode(_toml_with_server(old, settings, name), like)
    indent = "  "
    if found := re.search(r'\n([ \t]+)"', old):
        indent = found[1]
    if jsonc.comments(old):
        return encoding.encode(jsonc.updated(old, settings, indent), like)
    return encoding.encode(json.dumps(settings, indent=indent, ensure_ascii=False) + "\n", like)


def _toml_with_server(old: str, settings: Settings, name: str) -> str:
    """memctl changes nothing in a TOML file but its own server."""
    import tomlkit

    document = tomlkit.parse(old)
    servers = document.setdefault(servers_key(name), tomlkit.table(is_super_table=True))
    entry = settings.get(servers_key(name), {}).get(SERVER)
    if not entry:
        del servers[SERVER]
        return tomlkit.dumps(document).rstrip("\n") + "\n"
    if SERVER not in servers:
        servers[SERVER] = entry
        return tomlkit.dumps(document)
    for key in set(servers[SERVER]) - set(entry):
        del servers[SERVER][key]
    for key, value in entry.items():
        if servers[SERVER].get(key) != value:
            servers[SERVER][key] = value
    return tomlkit.dumps(document)


def handlers(settings: Settings, event: str) -> list[Any]:
    groups = settings.get("hooks", {}).get(event)
    if not isinstance(groups, list):
        return []
    return [handler for group in groups for handler in _nested(group) or [group]]


def _nested(group: Any) -> list[Any]:
    if isinstance(group, dict) and isinstance(group.get("hooks"), list):
        return list(group["hooks"])
    return []


def with_hooks(
    settings: Settings, groups: Mapping[str, Settings], is_ours: Callable[[object], bool]
) -> Settings:
    """Return `settings` in which memctl's hooks are exactly `groups`."""
    hooks = {}
    before = settings.get("hooks", {})
    for event in {**before, **groups}:
        old = before.get(event, [])
        if not isinstance(old, list):
            if event in groups:
                raise InvalidConfig(f"hooks.{event} is not a list", _MEND)
            hooks[event] = old
            continue
        kept = _with_group(old, groups.get(event), is_ours)
        if kept or not old:
            hooks[event] = kept
    return _with_section(settings, "hooks", hooks)


def _with_group(
    old: list[Any], wanted: Settings | None, is_ours: Callable[[object], bool]
) -> list[Any]:
    """Return an event's groups with `wanted` as memctl's only one. It keeps the place it has."""
    kept = []
    for group in old:
        if wanted and group == wanted and wanted not in kept:
            kept.append(group)
        else:
            kept += _without_our_handlers(group, is_ours)
    if wanted and wanted not in kept:
        kept.append(wanted)
    return kept


def _without_our_handlers(group: Any, is_ours: Callable[[object], bool]) -> list[Any]:
    """Return a list with what remains of the group. It is empty if all of it was memctl's."""
    handlers = _nested(group)
    others = [handler for handler in handlers if not is_ours(handler)]
    if others:
        return [group | {"hooks": others}]
    if handlers or is_ours(group):
        return []
    return [group]


def with_server(settings: Settings, name: str, entry: Settings | None) -> Settings:
    """An entry that is there already only gains what it lacks, since a person may have tuned it."""
    servers = dict(settings.get(servers_key(name), {}))
    if entry and has_server(settings, name):
        servers[SERVER] = _completed(servers[SERVER], entry)
    elif entry:
        servers.setdefault(SERVER, entry)
    elif has_server(settings, name):
        del servers[SERVER]
    return _with_section(settings, servers_key(name), servers)


def _completed(present: Settings, entry: Settings) -> Settings:
    completed = present | {key: value for key, value in entry.items() if key not in present}
    if isinstance(passed := present.get("env_vars"), list):
        missing = [name for name in entry.get("env_vars", []) if name not in passed]
        completed["env_vars"] = passed + missing
    return completed


def has_server(settings: Settings, name: str) -> bool:
    entry = settings.get(servers_key(name), {}).get(SERVER)
    return isinstance(entry, dict) and entry.get("command") == "memctl"


def _with_section(settings: Settings, key: str, section: Settings) -> Settings:
    if section or settings.get(key) == {}:
        return settings | {key: section}
    return {name: value for name, value in settings.items() if name != key}


def with_defaults(settings: Settings, defaults: Settings) -> Settings:
    """Return `settings` with each of `defaults` that it lacks, at any depth."""
    merged = {key: value for key, value in defaults.items() if key not in settings} | settings
    for key, value in defaults.items():
        if isinstance(value, dict) and isinstance(merged[key], dict):
            merged[key] = with_defaults(merged[key], value)
    return merged


def has_rule(settings: Settings, rule: Permission) -> bool:
    found: Any = settings
    for key in rule.keys:
        if not isinstance(found, dict):
            return False
        found = found.get(key)
    if rule.in_list:
        return isinstance(found, list) and rule.value in found
    return bool(found == rule.value)


def with_rule(section: Settings, rule: Permission, depth: int = 0) -> Settings:
    """Return `section` with the rule. A single value that a person has set stays."""
    if depth == 0 and has_rule(section, rule):
        return section
    key = rule.keys[depth]
    if depth + 1 < len(rule.keys):
        return section | {key: with_rule(_part(section, key, dict, rule), rule, depth + 1)}
    if rule.in_list:
        return section | {key: [*_part(section, key, list, rule), rule.value]}
    return section | {key: section.get(key, rule.value)}


def _part(section: Settings, key: str, kind: type, rule: Permission) -> Any:
    part = section.get(key, kind())
    if not isinstance(part, kind):
        expected = {"dict": "an object", "list": "a list"}[kind.__name__]
        raise InvalidConfig(f"{key} in {rule.file} is not {expected}", _MEND)
    return part


def without_rule(section: Settings, rule: Permission, depth: int = 0) -> Settings:
    """Return `section` without the rule, and without the sections that held nothing else."""
    if depth == 0 and not has_rule(section, rule):
        return section
    key = rule.keys[depth]
    rest: Any = None
    if depth + 1 < len(rule.keys):
        rest = without_rule(section[key], rule, depth + 1)
    elif rule.in_list:
        rest = [value for value in section[key] if value != rule.value]
    if rest:
        return section | {key: rest}
    return {name: value for name, value in section.items() if name != key}
