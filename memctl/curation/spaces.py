"""Shared spaces and declared labels: everything that is set in a scope's .scope.yaml."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from memctl import guards
from memctl.core.scope import (
    BINDINGS,
    Caller,
    Scope,
    accepted_space,
    binding_note,
    home,
    ignored_binding,
    is_accepted,
    needs_acceptance,
    spaces_of,
)
from memctl.core.spaces import named_space
from memctl.core.write import secret_error, transact
from memctl.guards.names import refuse_secret_name
from memctl.index.index import Index
from memctl.model import yamltext
from memctl.model.config import SCOPE_FILE, ScopeSettings, parse_scope_settings
from memctl.model.errors import InvalidArgument, InvalidUser, NotFound
from memctl.model.hints import Command, Flag, Message, see_help
from memctl.model.lines import count
from memctl.model.names import clean_name
from memctl.recall.listing import count_held
from memctl.storage import Commit

_DESCRIPTION_CHARS = 200


class Space(NamedTuple):
    name: str
    access: str | None
    records: int
    drafts: int
    review: bool
    everyone: bool
    agents: tuple[str, ...]
    grants: dict[str, str]
    warnings: list[str]


class Label(NamedTuple):
    key: str
    records: int
    declared: bool
    description: str = ""


def listing(caller: Caller) -> list[Space]:
    return [
        summary(scope)
        for scope in spaces_of(caller)
        if scope.storage.note(SCOPE_FILE) or scope.storage.scan()
    ]


def summary(scope: Scope) -> Space:
    """The space as it is listed. Its settings may have come in a clone, so names are screened."""
    scope = Scope(scope.caller, scope.name)  # with its settings read afresh
    found, settings = Index(scope).entries(), scope.settings
    statuses = Counter(entry.status for entry in found)
    held = count_held(scope, found)
    return Space(
        name=scope.name.partition("/")[2],
        access=scope.access,
        records=statuses["active"],
        drafts=held,
        review=settings.review,
        everyone=settings.everyone,
        agents=tuple(map(_shown, settings.agents)),
        grants={_shown(user): access for user, access in (settings.grants or {}).items()},
        warnings=_warnings(scope, held, statuses["broken"]),
    )


def _shown(name: str) -> str:
    return guards.screened(name) or ""


def _warnings(scope: Scope, held: int, broken: int) -> list[str]:
    warnings = []
    if held:
        warnings.append(f"{count(held, 'change')} waiting for review")
    if broken:
        warnings.append(count(broken, "broken record"))
    if scope.settings.grants is None:
        warnings.append("open to every user, as it has no grants")
    for agent in scope.settings.agents:
        if not is_accepted(scope, agent):
            warnings.append(ignored_binding(scope, agent))
    return warnings


def change(scope: Scope, edit: Callable[[ScopeSettings], Mapping[str, Any]]) -> None:
    def prepare() -> tuple[Commit, None]:
        text = scope.storage.note(SCOPE_FILE) or ""
        changes = edit(parse_scope_settings(text, SCOPE_FILE))
        if "grants" in changes and "write" not in changes["grants"].values():
            raise InvalidArgument(
                "nobody could write to the space",
                Message("grant another user ", Flag("write"), " first"),
            )
        return Commit(notes={SCOPE_FILE: yamltext.update(text, changes)}), None

    transact(scope, prepare)


def create(caller: Caller, name: str, review: bool, everyone: bool) -> Space:
    refuse_secret_name(name, "space")

    def edit(settings: ScopeSettings) -> dict[str, Any]:
        if settings.grants is not None:
            raise InvalidArgument(
                f"space {name} exists already", Message("see ", Command("space list"))
            )
        return {
            "grants": {caller.user: "write"},
            "review": review or None,
            "everyone": everyone or None,
        }

    change(scope := named_space(caller, name, new=True), edit)
    return summary(scope)


def configure(caller: Caller, name: str, review: bool | None, everyone: bool | None) -> Space:
    given = {"review": review, "everyone": everyone}
    change(
        scope := named_space(caller, name),
        lambda _: {k: v or None for k, v in given.items() if v is not None},
    )
    return summary(scope)


def grant(caller: Caller, name: str, user: str, access: str | None) -> Space:
    if access:  # a name that is stored already can always be revoked
        refuse_secret_name(user, "user")
    clean_name(user, "user", InvalidUser)
    if access not in ("read", "write", None):
        raise InvalidArgument("a grant is read or write", see_help("space"))

    def edit(settings: ScopeSettings) -> dict[str, Any]:
        grants = {**(settings.grants or {caller.user: "write"}), user: access}
        return {"grants": {who: what for who, what in grants.items() if what}}

    change(scope := named_space(caller, name), edit)
    return summary(scope)


def bind(caller: Caller, name: str, agent: str) -> Space:
    """Bind the agent to the space, or accept the binding that another user has made."""
    refuse_secret_name(agent, "agent")
    clean_name(agent, "agent", InvalidUser)
    scope = named_space(caller, name)
    other = accepted_space(caller, agent)
    if other and other.name != scope.name:
        unbind = Command("space unbind", other.name.removeprefix("shared/"), agent)
        hint = Message("run ", unbind, " first")
        raise InvalidArgument(f"{agent} is bound to {other.name} already", hint)
    change(scope, lambda settings: {"agents": [*_other_agents(settings, agent), agent]})
    if needs_acceptance(caller):
        _accept(scope, agent)
    return summary(scope)


def unbind(caller: Caller, name: str, agent: str) -> Space:
    """End the binding for every user. Nobody's acceptance carries over to a later one."""
    clean_name(agent, "agent", InvalidUser)
    scope = named_space(caller, name)
    if needs_acceptance(caller):
        _set_note(scope, binding_note(scope, agent), None)
    change(scope, lambda settings: {"agents": _other_agents(settings, agent) or None})
    return summary(scope)


def _other_agents(settings: ScopeSettings, agent: str) -> list[str]:
    return [other for other in settings.agents if other != agent]


def _accept(scope: Scope, agent: str) -> None:
    """Copy the binding's mark into the user's own scope. The first to accept makes the mark."""
    note = binding_note(scope, agent)

    def prepare() -> tuple[Commit, str]:
        mark = scope.storage.note(note) or os.urandom(16).hex()
        return Commit(notes={note: mark}), mark

    mark = transact(scope, prepare)
    _set_note(home(scope.caller._replace(space=None)), note, mark)


def _set_note(scope: Scope, name: str, text: str | None) -> None:
    transact(scope, lambda: (Commit(notes={name: text}), None))


def remove(caller: Caller, name: str) -> None:
    scope = named_space(caller, name)

    def prepare() -> tuple[Commit, None]:
        # Without its grants a space is open, so no text may stay behind.
        if (
            scope.storage.scan()
            or count_held(scope, ())
            or any(r.digest for r in scope.storage.history())
        ):
            hint = Message("erase them first: ", Command("purge", all=True, space=name))
            raise InvalidArgument(f"space {name} still has records or history", hint)
        marks = [f"{BINDINGS}/{mark}" for mark in scope.storage.notes(BINDINGS)]
        return Commit(notes=dict.fromkeys([SCOPE_FILE, *marks])), None

    transact(scope, prepare)


def labels(scope: Scope) -> list[Label]:
    used = Counter(
        key for e in Index(scope).entries() if e.status == "active" for key in e.record.labels
    )
    declared = scope.settings.labels
    found = [
        Label(guards.screened(key) or "", used[key], True, guards.screened(text) or "")
        for key, text in declared.items()
    ]
    return found + [
        Label(key, number, False) for key, number in used.most_common() if key not in declared
    ]


def declare(scope: Scope, key: str, description: str | None) -> None:
    """A description of None forgets the key. Labels that records have stay."""
    clean_name(key, "label", InvalidArgument)
    if len(description or "") > _DESCRIPTION_CHARS or not (description or "").isprintable():
        raise InvalidArgument(
            f"a description is one line of up to {_DESCRIPTION_CHARS} characters", "shorten it"
        )
    if verdict := guards.judge(("key", key), ("description", description)):
        raise (
            secret_error(verdict.reason)
            if verdict.kind == guards.SECRET
            else InvalidArgument(verdict.reason, "reword it")
        )

    def edit(settings: ScopeSettings) -> dict[str, Any]:
        if description is None and key not in settings.labels:
            raise NotFound(f"the label {key} is not declared", Message("run ", Command("labels")))
        merged = {**settings.labels, key: description}
        return {"labels": {name: text for name, text in merged.items() if text is not None} or None}

    change(scope, edit)
