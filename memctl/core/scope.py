"""One caller's handle on one scope, and the rule for which scopes a caller may reach."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from memctl.model import names, sidefiles
from memctl.model.config import SCOPE_FILE, Config, Limits, ScopeSettings, parse_scope_settings
from memctl.model.errors import (
    CrossScope,
    InvalidConfig,
    InvalidPath,
    InvalidRecord,
    InvalidUser,
    MemctlError,
)
from memctl.model.hints import Command, Flag, Message, shell_word
from memctl.storage import Commit, ScopeStorage, Storage

BINDINGS = sidefiles.BINDINGS


class Caller(NamedTuple):
    """Everything that a Store fixes when it is made."""

    storage: Storage
    limits: Limits
    config: Config
    user: str
    space: str | None
    agent: str | None
    run: str | None
    warn: Callable[[str], None]
    personal: bool = False  # whether `storage` is the personal store
    beside: Callable[[], "Caller | None"] = lambda: None  # the same person in the personal store
    conversation: str | None = None  # its id as the hooks get it; None for a person
    tool: str | None = None  # the agent tool that has the conversation
    become: Callable[["Caller"], None] = lambda _: None  # gives its Store another caller
    watch: Callable[["Scope", Commit], None] | None = None  # is told of each commit beforehand

    @property
    def scope_name(self) -> str:
        return f"shared/{self.space}" if self.space else f"users/{self.user}"


class Scope:
    """Lives for one operation, so that changed settings apply to the next."""

    def __init__(self, caller: Caller, name: str, storage: ScopeStorage | None = None) -> None:
        """With `storage`, it is the scope as another place has it, such as a sync's remote."""
        self.caller, self.name, self.limits = caller, name, caller.limits
        self.key = f"personal/{name}" if caller.personal else name  # unique among recalled scopes
        self.storage = storage or caller.storage.open(name, caller.limits.lock_seconds)

    @cached_property
    def settings(self) -> ScopeSettings:
        name = f"{self.caller.storage.name}/{self.name}/{SCOPE_FILE}"
        try:
            text = self.storage.note(SCOPE_FILE)
        except InvalidRecord as error:
            raise InvalidConfig(f"{name} {error.message}", error.hint) from None
        return parse_scope_settings(text, name) if text else ScopeSettings()

    @property
    def access(self) -> str | None:
        """What the caller may do here: read, write or nothing."""
        if self.name.startswith("users/"):
            return "write" if self.name == f"users/{self.caller.user}" else None
        if self.settings.grants is None:
            return "write"
        return self.settings.grants.get(
            self.caller.user, "read" if self.settings.everyone else None
        )

    def require(self, access: str) -> None:
        """Refuse a caller who may not read, or may not write, this scope."""
        user, agent = self.caller.user, self.caller.agent
        name = self.name.partition("/")[2]
        if self.access not in (access, "write"):
            hint = Message(
                "ask a writer for ", Command("space grant", name, user, **{access: True})
            )
            if access == "read":
                hint = Message(hint, " (or ", Flag("write"), ")")
            raise CrossScope(f"user {user} may not {access} {self.name}", hint)
        if access == "write" and agent and not self._admits(agent):
            hint = Message("ask the user for ", bind_command(self, agent))
            raise CrossScope(f"agent {agent} is not bound to {self.name}", hint)

    def _admits(self, agent: str) -> bool:
        """An agent writes to its own space only. Without one, it may write to an open space."""
        if not self.name.startswith("shared/"):
            return True
        if own := accepted_space(self.caller, agent):
            return own.name == self.name
        # A binding that is not accepted diverts nothing, but the caller may name its space.
        return self.settings.grants is None or agent in self.settings.agents

    @property
    def is_writable(self) -> bool:
        with suppress(CrossScope):
            self.require("write")
            return True
        return False

    def clean(self, path: str) -> str:
        return names.clean_path(path, self.limits)


def home(caller: Caller) -> Scope:
    """The scope that the caller's commands address."""
    name = caller.scope_name
    if caller.storage.has_twin(name):
        what = "space" if caller.space else "user"
        message = f"the {what} name differs from an existing one only in case or Unicode form"
        raise InvalidUser(
            message, Message(f"check the spelling of --{what}; see ", Command("doctor"))
        )
    scope = Scope(caller, name)
    scope.require("read")
    return scope


def recalled(caller: Caller) -> list[Scope]:
    """The scopes that the caller's listings, searches and context draw on."""
    scopes = [home(caller)]
    if not caller.space:
        scopes += (
            s for s in spaces_of(caller) if s.settings.everyone or caller.agent in s.settings.agents
        )
    try:
        if other := None if caller.space else caller.beside():
            scopes.append(home(other))
    except (MemctlError, OSError) as error:
        caller.warn(f"the personal store is left out: {error}")
    return scopes


def spaces_of(caller: Caller) -> list[Scope]:
    """The spaces that the user may read."""
    found = []
    for scope in (Scope(caller, name) for name in _readable(caller, "shared")):
        with suppress(MemctlError, OSError):  # not known to be theirs; `doctor --space` explains
            found += [scope] if scope.access else []
    return found


def overseen(caller: Caller, scopes: list[Scope]) -> list[Scope]:
    """`scopes`, and the other spaces whose drafts wait for this person."""
    others = [] if caller.space or caller.agent else spaces_of(caller)
    keys = {scope.key for scope in scopes}
    return scopes + [
        s
        for s in others
        if s.key not in keys and (s.settings.grants or {}).get(caller.user) == "write"
    ]


def bound(caller: Caller) -> Scope | None:
    """The space where the caller's agent puts its facts. Warns of a binding that is ignored."""
    if not caller.agent:
        return None
    spaces = _spaces_binding(caller, caller.agent)
    for scope in spaces:
        if is_accepted(scope, caller.agent):
            return scope
    for scope in spaces:
        caller.warn(ignored_binding(scope, caller.agent))
    return None


def accepted_space(caller: Caller, agent: str) -> Scope | None:
    """The space that binds the agent with this user's consent."""
    spaces = _spaces_binding(caller, agent)
    return next((scope for scope in spaces if is_accepted(scope, agent)), None)


def _spaces_binding(caller: Caller, agent: str) -> list[Scope]:
    return [scope for scope in spaces_of(caller) if agent in scope.settings.agents]


def needs_acceptance(caller: Caller) -> bool:
    """Tell whether a binding counts only once the user has accepted it.

    A database keeps its users from each other's records. A folder's users share its files.
    """
    return caller.storage.folder is None


def is_accepted(space: Scope, agent: str) -> bool:
    """Whether the user has made or accepted this space's binding of the agent.

    Each binding has a random mark in its space. To accept it is to copy the mark into one's own
    scope, which no other role can write. A binding that is made afresh has another mark.
    """
    caller = space.caller
    if not needs_acceptance(caller):
        return True
    note = binding_note(space, agent)
    accepted = Scope(caller, f"users/{caller.user}").storage.note(note)
    return accepted is not None and accepted == space.storage.note(note)


def binding_note(space: Scope, agent: str) -> str:
    """The name of the note that holds a binding's mark."""
    from memctl.model.revision import digest

    return f"{BINDINGS}/{digest(space.name, agent)[:32]}"


def ignored_binding(space: Scope, agent: str) -> str:
    """The warning for a binding that the user has not accepted. Another user chose its names."""
    from memctl.guards import screened

    warning = (
        f"the binding of {shell_word(agent)} to {shell_word(space.name)} is ignored for writes, "
        f"as {space.caller.user} has not accepted it; "
        "a user with a write grant accepts it with "
    )
    message = Message(warning, bind_command(space, agent))
    shown = screened(str(message)) or ""
    return message if shown == message else shown


def bind_command(space: Scope, agent: str) -> Command:
    return Command("space bind", space.name.removeprefix("shared/"), agent)


def every_scope(caller: Caller) -> list[Scope]:
    """For operator views and for the store-wide manifest."""
    return [
        Scope(caller, name) for group in ("users", "shared") for name in _readable(caller, group)
    ]


def _readable(caller: Caller, group: str) -> list[str]:
    try:
        return caller.storage.scopes(group)
    except (CrossScope, InvalidPath, OSError):
        return []
