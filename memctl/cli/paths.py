"""Help with typing a record's path: completion in the shell, and the cure for a slip."""

from __future__ import annotations

import re
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from memctl.api import Store
from memctl.core.scope import home, spaces_of
from memctl.index.entries import outline
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message

_COMPARED = 5000  # the newest records


def completions(flags: dict[str, Any], typed: str) -> list[str]:
    """Some shells evaluate what they are offered, so a path that needs quotes is left out."""
    with suppress(MemctlError, OSError):
        who = {name: flags[name] for name in ("user", "space", "personal") if flags.get(name)}
        store = Store(flags.get("root"), **who, warn=lambda _: None)
        plain = (path for path in _paths(store) if re.fullmatch(r"\w[\w./@+-]*", path))
        return sorted(path for path in plain if path.startswith(typed))
    return []


def suggestion(store: Store, wanted: str) -> str | None:
    """A hint that names the nearest path: a near spelling, or the same name in another folder."""
    with suppress(MemctlError, OSError):
        paths = _paths(store)[:_COMPARED]
        names = {path.lower()[:-3].rpartition("/")[2]: path for path in reversed(paths)}
        known = names | {path.lower()[:-3]: path for path in paths}
        for typed in (wanted.lower()[:-3], wanted.lower()[:-3].rpartition("/")[2]):
            near = get_close_matches(typed, known, 1, 0.75)
            near += [name for name in known if len(typed) > 3 and name.startswith(typed)]
            if near:
                return Message("did you mean ", Command("read", known[near[0]]), "?")
    return None


def near_space(store: Store) -> str | None:
    names = [scope.name.partition("/")[2] for scope in spaces_of(store._caller)]
    return next(iter(get_close_matches(store.space or "", names, 1)), None)


def _paths(store: Store) -> list[str]:
    return [one.path for one in outline(home(store._caller), 0, ()) if one.status == "active"]
