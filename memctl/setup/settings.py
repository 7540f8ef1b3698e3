"""Add memctl's hooks to an agent tool's JSON settings, or take them out, and touch no more."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

from memctl.backend import encoding
from memctl.errors import InvalidConfig, InvalidRecord

Settings = dict[str, Any]


def parse(data: bytes, name: str) -> Settings:
    try:
        text = encoding.decode(data)
        settings = json.loads(text) if text.strip() else {}
        hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
        if not isinstance(hooks, dict) or not all(isinstance(g, list) for g in hooks.values()):
            raise ValueError('expected an object whose "hooks" maps events to lists')
    except (ValueError, RecursionError, InvalidRecord) as error:
        hint = "correct the file, which was left as it is, then run `memctl init` again"
        raise InvalidConfig(f"{name} cannot be read as settings: {error}", hint) from None
    return dict(settings)


def render(settings: Settings, like: bytes) -> bytes:
    """JSON in the indent, encoding and line ends of the file `like`."""
    indent = re.search(r"\n([ \t]+)\S", encoding.decode(like))
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False)
    return encoding.encode(text + "\n", like)


def with_hooks(
    settings: Settings, groups: Mapping[str, Settings], is_ours: Callable[[object], bool]
) -> Settings:
    """`settings` in which memctl's hooks are exactly `groups`."""
    hooks = {}
    before = settings.get("hooks", {})
    for event in {**before, **groups}:
        wanted = groups.get(event)
        kept = []
        for group in before.get(event, []):
            if group == wanted and wanted not in kept:
                kept.append(group)
            elif (rest := _without(group, is_ours)) is not None:
                kept.append(rest)
        kept += [wanted] if wanted and wanted not in kept else []
        if kept or not before.get(event):
            hooks[event] = kept
    if hooks or settings.get("hooks") == {}:
        return settings | {"hooks": hooks}
    return {key: value for key, value in settings.items() if key != "hooks"}


def _without(group: Any, is_ours: Callable[[object], bool]) -> Any:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(handlers, list) or not any(map(is_ours, handlers)):
        return group
    others = [handler for handler in handlers if not is_ours(handler)]
    return group | {"hooks": others} if others else None
