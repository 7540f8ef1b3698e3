"""Named states of a scope. A checkpoint lists versions only, so it holds no text and no path."""

from __future__ import annotations

import json
from typing import NamedTuple

from memctl import guards
from memctl.core.hand_edits import capture
from memctl.core.past import Pasts
from memctl.core.scope import Scope
from memctl.core.transactions import transact
from memctl.core.write_checks import secret_error
from memctl.model import sidefiles, times
from memctl.model.errors import InvalidArgument, InvalidPath, InvalidRecord, MemctlError, NotFound
from memctl.model.hints import Command, Flag, Message
from memctl.model.names import clean_name, fold
from memctl.storage import Commit

FOLDER = sidefiles.CHECKPOINTS


class Checkpoint(NamedTuple):
    name: str
    time: str
    versions: list[str]


def create(scope: Scope, name: str, replace: bool) -> Checkpoint:
    """Name the scope's present state. Hand edits are saved first, so that they can come back."""
    note = _note(name)
    if (verdict := guards.judge(("name", name))) and verdict.kind == guards.SECRET:
        raise secret_error(verdict.reason)

    def prepare() -> tuple[Commit, Checkpoint]:
        _require_free(scope, name, replace)
        states = [past.now for past in Pasts.whole(scope).loaded.values()]
        versions = sorted(state.version for state in states if state.is_live and state.version)
        made = Checkpoint(name, times.iso(times.now()), versions)
        text = json.dumps({"time": made.time, "versions": versions}, indent=0) + "\n"
        return capture(states, scope.storage.clock())._replace(notes={note: text}), made

    return transact(scope, prepare)


def _require_free(scope: Scope, name: str, replace: bool) -> None:
    for other in _names(scope):
        if other != name and fold(other) == fold(name):
            message = f"the name differs from {other} only in case or Unicode form"
            hint = Message("choose another; ", Command("checkpoint"), " lists them")
            raise InvalidPath(message, hint)
        if other == name and not replace:
            again = Command("checkpoint", name, replace=True)
            hint = Message("choose another name, or run ", again)
            raise InvalidArgument(f"checkpoint {name} exists already", hint)


def load(scope: Scope, name: str) -> Checkpoint:
    if (text := scope.storage.note(_note(name))) is None:
        raise NotFound(
            f"there is no checkpoint {name}",
            Message("run ", Command("checkpoint"), " to list them"),
        )
    try:
        fields = json.loads(text)
        time = times.iso(times.parse_time(fields["time"]))
        return Checkpoint(name, time, [version.lower() for version in fields["versions"]])
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        hint = Message("see ", Command("log"), ", and rewind by ", Flag("steps"))
        raise InvalidRecord(f"the file of checkpoint {name} is damaged", hint) from None


def load_all(scope: Scope) -> list[Checkpoint]:
    found = []
    for name in _names(scope):
        try:
            found.append(load(scope, name))
        except MemctlError as error:
            scope.caller.warn(error.message)
    return sorted(found, key=lambda checkpoint: checkpoint.time, reverse=True)


def _names(scope: Scope) -> list[str]:
    return [name[:-5] for name in scope.storage.notes(FOLDER) if name.endswith(".json")]


def _note(name: str) -> str:
    return f"{FOLDER}/{clean_name(name, 'checkpoint', InvalidPath)}.json"
