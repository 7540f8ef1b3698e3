"""Merge two versions of a scope's settings, key by key."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from memctl.model import yamltext

Values = dict[str, Any]


def merged(base: Any, preferred: Any, other: Any) -> Any:
    """Return a value with the changes of both sides. `preferred` stands where they clash.

    None stands for a key that is absent.
    """
    if preferred == base:
        return other
    if not (isinstance(preferred, Mapping) and isinstance(other, Mapping)):
        return preferred
    result = {}
    for key in {**preferred, **other}:
        value = merged(_inside(base, key), preferred.get(key), other.get(key))
        if value is not None:
            result[key] = value
    return result


def clashing_keys(base: Any, one: Mapping[str, Any], other: Mapping[str, Any]) -> list[str]:
    """Return the keys that the two sides changed in different ways, such as `grants.ben`."""
    found = []
    for key in {**one, **other}:
        before, first, second = _inside(base, key), one.get(key), other.get(key)
        if first == second or before in (first, second):
            continue
        if isinstance(first, Mapping) and isinstance(second, Mapping):
            found += [f"{key}.{inner}" for inner in clashing_keys(before, first, second)]
        else:
            found.append(key)
    return found


def rewritten(text: str, values: Values) -> str:
    """Return the settings file with exactly these values. Its comments and its order stay."""
    removals = dict.fromkeys(yamltext.load(text))
    return yamltext.update(text, removals | values)


def _inside(value: Any, key: str) -> Any:
    if isinstance(value, Mapping):
        return value.get(key)
    return None
