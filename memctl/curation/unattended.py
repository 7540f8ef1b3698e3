"""The sweep that a hook starts: when it is due, and what the user has allowed it."""

from __future__ import annotations

import os
from contextlib import suppress
from datetime import datetime, timedelta

from memctl import locate
from memctl.core.scope import Caller, Scope
from memctl.curation import background, user_config
from memctl.model import times, values

_FEWEST_RECORDS = 2


def is_due(caller: Caller) -> bool:
    """A time in the future comes from a wrong clock, and does not put the sweep off."""
    last = _last_time(caller)
    interval = timedelta(hours=caller.config.sweep.every_hours)
    if last is not None and timedelta(0) <= times.now() - last < interval:
        return False
    if not user_config.load().get("auto_sweep", values.flag, True):
        return False
    return _is_private(caller) and len(_own_scope(caller).storage.scan()) >= _FEWEST_RECORDS


def erases(caller: Caller) -> bool:
    """Tell whether this sweep runs at all, and may erase what was retired long ago."""
    config = user_config.load()
    is_on = config.get("auto_sweep", values.flag, True) and _is_private(caller)
    return is_on and config.get("auto_sweep_erases", values.flag, False)


def run(caller: Caller) -> None:
    from memctl.curation import program, sweep

    scope = _own_scope(caller)
    config = user_config.load()
    command = None
    if config.get("auto_sweep_reflects", values.flag, False):
        command = program.configured(scope, None)
    may_erase = config.get("auto_sweep_erases", values.flag, False)
    sweep.sweep_unattended(scope, command, may_erase)
    _note_time(caller)


def _own_scope(caller: Caller) -> Scope:
    """A space is never swept unasked, as other people would see the changes."""
    person = caller._replace(space=None, agent=None, run=None)
    return Scope(person, person.scope_name)


def _is_private(caller: Caller) -> bool:
    folder = caller.storage.folder
    return folder is None or locate.stays_out_of_git(folder, locate.USERS)


def _last_time(caller: Caller) -> datetime | None:
    path = background.cache_file(caller, "swept")
    if not os.path.isfile(path):
        return None
    with suppress(ValueError), open(path, encoding="utf-8") as file:
        return datetime.fromisoformat(file.read())
    return None


def _note_time(caller: Caller) -> None:
    background.write_cache_file(background.cache_file(caller, "swept"), times.iso(times.now()))
