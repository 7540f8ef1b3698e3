"""The scopes of one person that have a remote."""

from __future__ import annotations

from copy import copy

from memctl import locate
from memctl.core.scope import Caller, Scope
from memctl.exchange.sync import attempts, remotes
from memctl.model.errors import CrossScope, InvalidPath, MemctlError
from memctl.model.hints import Command, Flag, Message, parts_of

_SPACES = "shared/"


def with_remote(caller: Caller) -> list[Scope]:
    """Return the user's own scope, the spaces and the personal store's, if they have a remote.

    Each comes with a caller that addresses it. A space counts even if the user may not read it
    yet, since a grant can arrive by sync.
    """
    if not locate.has_remotes():
        return []
    scopes = _of_store(caller)
    try:
        if personal := caller.beside():
            scopes += _of_store(personal)
    except (MemctlError, OSError) as error:
        caller.warn(f"the personal store is left out: {error}")
    return [scope for scope in scopes if remotes.remembered(scope) is not None]


def _of_store(caller: Caller) -> list[Scope]:
    callers = [caller._replace(space=space) for space in [None, *_space_names(caller)]]
    return [Scope(one, one.scope_name) for one in callers]


def _space_names(caller: Caller) -> list[str]:
    try:
        names = {*caller.storage.scopes("shared"), *attempts.noted_scopes(caller)}
    except (CrossScope, InvalidPath, OSError):  # `doctor` explains these
        return []
    return sorted(name.removeprefix(_SPACES) for name in names if name.startswith(_SPACES))


def addressed(message: str, scope: Scope) -> Message:
    """Return the message with the flags that lead its commands to this scope."""
    flags = []
    if scope.caller.personal:
        flags.append(Flag("personal"))
    if scope.caller.space:
        flags.append(Flag("space", scope.caller.space))
    parts = []
    for part in parts_of(message):
        if isinstance(part, Command) and not part.name.startswith("space"):
            own = {flag.name for flag in part.flags}
            part = copy(part)
            part.flags = [*part.flags, *(flag for flag in flags if flag.name not in own)]
        parts.append(part)
    return Message(*parts)
