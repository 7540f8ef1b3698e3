"""Shared spaces and declared labels: everything that is set in a scope's .scope.yaml."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from memctl import guards
from memctl.core.scope import (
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
from memctl.core.transactions import transact
from memctl.core.write_checks import secret_error
from memctl.guards.names import refuse_secret_name
from memctl.index.index import Index
from memctl.model import sidefiles, yamltext
from memctl.model.config import ScopeSettings, parse_scope_settings
from memctl.model.errors import InvalidArgument, InvalidUser, NotFound
from memctl.model.hints import Command, Flag, Message, see_help
from memctl.model.lines import count
from memctl.model.names import clean_name
from memctl.model.record import WAITING
from memctl.recall.notices import count_held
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
    return [summary(scope) for scope in spaces_of(caller) if is_in_use(scope)]


def is_in_use(space: Scope) -> bool:
    """A space that was removed may have left its folder."""
    return bool(space.storage.note(sidefiles.SETTINGS) or space.storage.scan())


def summary(scope: Scope) -> Space:
    """The space as it is listed. Its settings may have come in a clone, so names are screened."""
    scope = Scope(scope.caller, scope.name)  # with its settings read afresh
    return summary_from(scope, Index(scope).status_counts())


def summary_from(scope: Scope, statuses: Counter[str]) -> Space:
    """`statuses` has the number of the space's records for each status."""
    settings = scope.settings
    held = count_held(scope, ()) + sum(statuses[status] for status in WAITING)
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
    if scope.settings.grants is None and not scope.settings.team:
        warnings.append("open to every user, as it has no grants")
    for agent in scope.settings.agents:
        if not is_accepted(scope, agent):
            warnings.append(ignored_binding(scope, agent))
    return warnings


def change(scope: Scope, edit: Callable[[ScopeSettings], Mapping[str, Any]]) -> None:
    """Set the keys that `edit` returns, under the lock. A value of None removes its key."""

    def prepare() -> tuple[Commit, None]:
        text = scope.storage.note(sidefiles.SETTINGS) or ""
        changes = edit(parse_scope_settings(text, sidefiles.SETTINGS))
        if "grants" in changes and "write" not in changes["grants"].values():
            raise InvalidArgument(
                "nobody could write to the space",
                Message("grant another user ", Flag("write"), " first"),
            )
        return Commit(notes={sidefiles.SETTINGS: yamltext.update(text, changes)}), None

    transact(scope, prepare)


def create(caller: Caller, name: str, review: bool, everyone: bool) -> Space:
    refuse_secret_name(name, "space")

    def edit(settings: ScopeSettings) -> dict[str, Any]:
        if settings.grants is not None or settings.team:
            raise InvalidArgument(
                f"space {name} exists already", Message("see ", Command("space list"))
            )
        return {
            "grants": {caller.user: "write"},
            "review": review or None,
            "everyone": everyone or None,
        }

    scope = named_space(caller, name, new=True)
    change(scope, edit)
    return summary(scope)


def configure(caller: Caller, name: str, review: bool | None, everyone: bool | None) -> Space:
    """A switch that is None stays as it is. One that is turned off is taken out of the file."""
    given = {"review": review, "everyone": everyone}
    changes = {key: value or None for key, value in given.items() if value is not None}
    scope = named_space(caller, name)
    change(scope, lambda _: changes)
    return summary(scope)


def grant(caller: Caller, name: str, user: str, access: str | None) -> Space:
    """An access of None revokes. The first grant in an open space also lets the caller write."""
    if access:  # a name that is stored already can always be revoked
        refuse_secret_name(user, "user")
    clean_name(user, "user", InvalidUser)
    if access not in ("read", "write", None):
        raise InvalidArgument("a grant is read or write", see_help("space"))

    def edit(settings: ScopeSettings) -> dict[str, Any]:
        grants = dict(settings.grants or {caller.user: "write"})
        if access:
            grants[user] = access
        else:
            grants.pop(user, None)
        return {"grants": grants}

    scope = named_space(caller, name)
    change(scope, edit)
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
        if has_text(scope):  # without its grants a space is open, so no text may stay behind
            hint = Message("erase them first: ", Command("purge", all=True, space=name))
            raise InvalidArgument(f"space {name} still has records or history", hint)
        marks = [f"{sidefiles.BINDINGS}/{mark}" for mark in scope.storage.notes(sidefiles.BINDINGS)]
        notes: dict[str, str | None] = dict.fromkeys([sidefiles.SETTINGS, *marks])
        if scope.storage.note(sidefiles.LAST_SYNC):
            notes[sidefiles.REMOVED] = "removed\n"
        return Commit(notes=notes), None

    transact(scope, prepare)


def has_text(scope: Scope) -> bool:
    if scope.storage.scan() or count_held(scope, ()):
        return True
    return any(revision.digest for revision in scope.storage.history())


def labels(scope: Scope) -> list[Label]:
    """Return the declared labels, and then the others that active records have, most used first."""
    used = Counter[str]()
    for entry in Index(scope).entries():
        if entry.status == "active":
            used.update(entry.record.labels.keys())
    return labels_from(scope, used)


def labels_from(scope: Scope, used: Counter[str]) -> list[Label]:
    """`used` has the number of active records for each key."""
    declared = scope.settings.labels
    found = [
        Label(_shown(key), used[key], declared=True, description=_shown(description))
        for key, description in declared.items()
    ]
    for key, number in used.most_common():
        if key not in declared:
            found.append(Label(key, number, declared=False))
    return found


def declare(scope: Scope, key: str, description: str | None) -> None:
    """A description of None forgets the key. Labels that records have stay."""
    _check_label(key, description)

    def edit(settings: ScopeSettings) -> dict[str, Any]:
        declared = dict(settings.labels)
        if description is not None:
            declared[key] = description
        elif key in declared:
            del declared[key]
        else:
            raise NotFound(f"the label {key} is not declared", Message("run ", Command("labels")))
        return {"labels": declared or None}

    change(scope, edit)


def _check_label(key: str, description: str | None) -> None:
    """Both are shown to every agent at the start of a conversation, so the guards judge them."""
    clean_name(key, "label", InvalidArgument)
    text = description or ""
    if len(text) > _DESCRIPTION_CHARS or not text.isprintable():
        message = f"a description is one line of up to {_DESCRIPTION_CHARS} characters"
        raise InvalidArgument(message, "shorten it")
    verdict = guards.judge(("key", key), ("description", description))
    if verdict and verdict.kind == guards.SECRET:
        raise secret_error(verdict.reason)
    if verdict:
        raise InvalidArgument(verdict.reason, "reword it")
