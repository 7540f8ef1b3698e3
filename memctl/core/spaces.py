"""Find a shared space by its name."""

from __future__ import annotations

from memctl.core.scope import (
    Caller,
    Scope,
    home,
)
from memctl.model.config import SCOPE_FILE
from memctl.model.errors import InvalidUser, NotFound
from memctl.model.hints import Command, Message
from memctl.model.names import clean_name


def named_space(caller: Caller, name: str, *, new: bool = False) -> Scope:
    """Spaces are managed by users, so the agent's binding plays no part."""
    scope = home(caller._replace(space=clean_name(name, "space", InvalidUser), agent=None))
    if not new and scope.storage.note(SCOPE_FILE) is None and not scope.storage.scan():
        raise NotFound(f"there is no space {name}", Message("see ", Command("space list")))
    return scope
