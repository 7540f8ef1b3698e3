"""The jobs of the one detached worker: which are due, and how long a failed one waits.

A job is a module with `is_due(caller)`, which is quick and loads little, and `run(caller)`, which
raises if it fails. The process around them is in `hooks/worker.py`.
"""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import NamedTuple

from memctl import locate
from memctl.core.scope import Caller
from memctl.model import times
from memctl.model.errors import LockTimeout
from memctl.model.revision import digest
from memctl.storage.disk import Folder

JOBS = {
    "sweep": "memctl.curation.unattended",
    "index": "memctl.recall.conversations.upkeep",
    "distil": "memctl.learning.distilling.automatic",
}
_LOCK = "upkeep/worker.lock"
_REST_SECONDS = 60  # after a job that went well
_FIRST_WAIT_SECONDS = 15 * 60  # after one that failed; each further failure doubles it
_LONGEST_WAIT_SECONDS = 24 * 3600


class _Attempts(NamedTuple):
    failures: int = 0  # in a row
    last: float = 0

    @property
    def is_waiting(self) -> bool:
        """A time in the future comes from a wrong clock, and puts nothing off."""
        wait = _REST_SECONDS
        if self.failures:
            wait = _FIRST_WAIT_SECONDS * 2 ** min(self.failures - 1, 10)
        return 0 <= time.time() - self.last < min(wait, _LONGEST_WAIT_SECONDS)


def has_work(caller: Caller) -> bool:
    return any(_is_due(caller, job) for job in JOBS)


def work(caller: Caller, report: Callable[[Exception], None]) -> None:
    """Run the jobs that are due. If this user has a worker already, a later hook tries again."""
    with suppress(LockTimeout), Folder(locate.user_folder("cache")).locked(_LOCK, 0):
        _run_due_jobs(caller, report)


def _run_due_jobs(caller: Caller, report: Callable[[Exception], None]) -> None:
    """A job counts as failed until it ends, since it may be killed."""
    for job, module in JOBS.items():
        if not _is_due(caller, job):
            continue
        _save(caller, job, _Attempts(_load(caller, job).failures + 1, time.time()))
        try:
            import_module(module).run(caller)
        except Exception as error:
            report(error)
        else:
            _save(caller, job, _Attempts(0, time.time()))


def cache_file(caller: Caller, name: str) -> str:
    """Return the path of a small file about this user's upkeep of this store."""
    key = digest(caller.storage.identity, caller.user)[:16]
    return os.path.join(locate.user_folder("cache"), "upkeep", f"{key}-{name}")


def write_cache_file(path: str, text: str) -> None:
    os.makedirs(locate.user_folder("cache"), mode=0o700, exist_ok=True)
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


def claim_today(caller: Caller, chore: str) -> bool:
    """Note that a daily chore is done today. Return False if that was noted already."""
    stamp = cache_file(caller, chore)
    today = times.iso(times.now())[:10]
    if os.path.isfile(stamp):
        with open(stamp, encoding="utf-8", errors="replace") as file:
            if file.read() == today:
                return False
    write_cache_file(stamp, today)
    return True


def _is_due(caller: Caller, job: str) -> bool:
    return not _load(caller, job).is_waiting and bool(import_module(JOBS[job]).is_due(caller))


def _load(caller: Caller, job: str) -> _Attempts:
    with suppress(OSError, ValueError), open(cache_file(caller, job), encoding="utf-8") as file:
        failures, last = file.read().split()
        return _Attempts(int(failures), float(last))
    return _Attempts()


def _save(caller: Caller, job: str, attempts: _Attempts) -> None:
    write_cache_file(cache_file(caller, job), f"{attempts.failures} {attempts.last}")
