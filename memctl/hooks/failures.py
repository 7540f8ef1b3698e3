"""A short log of the hooks' failures, which `doctor` shows. Agent tools hide a hook's stderr.

It holds codes and places in memctl's source. A message could quote a record or a password.
"""

from __future__ import annotations

import json
import os
import time
import traceback
from contextlib import suppress
from typing import NamedTuple

from memctl import locate
from memctl.hooks.call import Call

KEPT = 50
SHOWN_DAYS = 7


class HookFailure(NamedTuple):
    time: float
    project: str
    harness: str
    hook: str
    cause: str


def path() -> str:
    return os.path.join(locate.user_folder("cache"), "hook-failures.jsonl")


def log(call: Call) -> None:
    """Add the call's failures and drop the oldest. A log that cannot be written is left as is."""
    if locate.is_trial_run():
        return
    with suppress(OSError):
        project = os.path.realpath(call.project)
        entries = _read()
        for error in call.failures:
            entries.append(
                HookFailure(time.time(), project, call.harness.name, call.hook, _cause(error))
            )
        _write(entries[-KEPT:])


def recent(project: str) -> list[HookFailure]:
    """Return the last week's failures in `project` and its worktrees, oldest first."""
    home = locate.in_main_checkout(os.path.realpath(project))
    since = time.time() - SHOWN_DAYS * 24 * 3600
    return [
        failure
        for failure in _read()
        if failure.time > since and locate.in_main_checkout(failure.project) == home
    ]


def _cause(error: Exception) -> str:
    from memctl.model.errors import MemctlError

    if isinstance(error, MemctlError):
        return error.code
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {os.path.basename(frame.filename)}:{frame.lineno}"


def _read() -> list[HookFailure]:
    entries = []
    with suppress(OSError), open(path(), encoding="utf-8", errors="replace") as file:
        for line in file:
            with suppress(ValueError, TypeError):
                moment, *texts = json.loads(line)
                entries.append(HookFailure(float(moment), *map(str, texts)))
    return entries


def _write(entries: list[HookFailure]) -> None:
    os.makedirs(os.path.dirname(path()), mode=0o700, exist_ok=True)
    temporary = f"{path()}.{os.getpid()}.tmp"
    try:
        with open(temporary, "w", encoding="utf-8") as file:
            file.writelines(json.dumps(entry) + "\n" for entry in entries)
        os.replace(temporary, path())
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
