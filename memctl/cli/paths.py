"""Help with typing a record's path: completion in the shell, and the cure for a slip."""

from __future__ import annotations

import re
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from memctl.api import Store
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message

_COMPARED = 5000  # the newest records


def completions(flags: dict[str, Any], typed: str) -> list[str]:
    """Return the paths that start with what was typed.

    Some shells evaluate what they are offered, so a path that needs quotes is left out.
    """
    with suppress(MemctlError, OSError):
        who = {name: flags[name] for name in ("user", "space", "personal") if flags.get(name)}
        store = Store(flags.get("root"), **who, warn=lambda _: None)
        paths = store.for_adapters.active_paths()
        plain = (path for path in paths if re.fullmatch(r"\w[\w./@+-]*", path))
        return sorted(path for path in plain if path.startswith(typed))
    return []


def suggestion(store: Store, wanted: str) -> str | None:
    """Return a hint that names a near spelling of the path, or the same name in another folder."""
    try:
        paths = store.for_adapters.active_paths()[:_COMPARED]
    except (MemctlError, OSError):
        return None
    # Where two records have one name, the newer one is meant.
    known = {_name(path): path for path in reversed(paths)}
    known |= {_stem(path): path for path in paths}
    for typed in (_stem(wanted), _name(wanted)):
        near = get_close_matches(typed, known, 1, 0.75)
        if len(typed) > 3:
            near += [spelling for spelling in known if spelling.startswith(typed)]
        if near:
            return Message("did you mean ", Command("read", known[near[0]]), "?")
    return None


def _stem(path: str) -> str:
    return path.lower()[: -len(".md")]


def _name(path: str) -> str:
    return _stem(path).rpartition("/")[2]


def near_space(store: Store) -> str | None:
    """Return the existing space whose name is nearest to the one that the caller gave."""
    near = get_close_matches(store.space or "", store.for_adapters.readable_spaces(), 1)
    return next(iter(near), None)
