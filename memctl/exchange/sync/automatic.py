"""Automatic sync. A hook leaves a request for a scope, and the detached worker serves it.

Each scope has a lock, so it never has two workers. A worker looks for a request again after it
has let go of the lock, so a hook that finds the lock held need not start another.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress

from memctl.core.scope import Caller, Scope
from memctl.curation import user_config
from memctl.exchange.sync import attempts, notices, scopes, status
from memctl.model import values
from memctl.model.errors import LockTimeout, MemctlError

_REQUEST, _RUNNING, _LOCK = ".request", ".running", ".lock"
_USUAL_SECONDS = 20.0  # for the git commands of one sync
_MOST_SECONDS = 300
_LAST_SYNC_SECONDS = 240  # a worker starts no sync after this, so that it ends within its limit
_STARTING_SECONDS = 10  # a request that is younger has a worker on its way
_POLL_SECONDS = 0.01
_MOST_REPEATS = 3  # syncs that a worker adds by itself, for changes that were made meanwhile


def covered(caller: Caller) -> list[Scope]:
    """Return the scopes to keep in step. It is the person who syncs them, and not an agent."""
    found = []
    for scope in scopes.with_remote(caller):
        person = scope.caller._replace(agent=None, run=None, conversation=None, tool=None)
        found.append(Scope(person, scope.name))
    return found


# The hook's side


def is_send_due(scope: Scope) -> bool:
    """Tell whether the scope has something to send, and does not wait after a failure."""
    return not attempts.load(scope).is_resting and status.count_sendable(scope) > 0


def request(scope: Scope) -> bool:
    """Ask for a sync of the scope. Return True if a worker has to be started for it."""
    folder = attempts.folder(scope.caller)
    folder.make()
    try:
        folder.write(attempts.file_name(scope, _REQUEST), b"", durable=False)
    except FileExistsError:
        if not _renew_old_request(scope):
            return False
    with suppress(LockTimeout), folder.locked(attempts.file_name(scope, _LOCK), 0):
        return True
    return False


def _renew_old_request(scope: Scope) -> bool:
    """Return False if the request is so new that its worker is on its way, or has taken it."""
    with suppress(FileNotFoundError):
        path = _path(scope, _REQUEST)
        if abs(time.time() - os.path.getmtime(path)) > _STARTING_SECONDS:
            os.utime(path)
            return True
    return False


def wait_for(requested: list[Scope], deadline: float) -> None:
    """Return when the requests are served, or at the deadline on the monotonic clock."""
    paths = [_path(scope, suffix) for scope in requested for suffix in (_REQUEST, _RUNNING)]
    while any(map(os.path.exists, paths)) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)


def _path(scope: Scope, suffix: str) -> str:
    return attempts.folder(scope.caller).path(attempts.file_name(scope, suffix))


# The worker's side


def serve(caller: Caller, report: Callable[[Exception], None]) -> None:
    """Serve the requests. Each scope has a thread, so that a slow host holds up no other."""
    import threading

    def serve_or_report(scope: Scope) -> None:
        try:
            _serve_scope(scope)
        except Exception as error:
            report(error)

    threads = [threading.Thread(target=serve_or_report, args=[one]) for one in covered(caller)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def _serve_scope(scope: Scope) -> None:
    folder = attempts.folder(scope.caller)
    last_start = time.monotonic() + _LAST_SYNC_SECONDS
    repeats = 0
    while os.path.exists(_path(scope, _REQUEST)) and time.monotonic() < last_start:
        try:
            with folder.locked(attempts.file_name(scope, _LOCK), 0):
                has_worked = _take_request(scope)
                if has_worked and repeats < _MOST_REPEATS and _is_left_behind(scope):
                    repeats += 1
                    request(scope)
        except LockTimeout:
            return


def _is_left_behind(scope: Scope) -> bool:
    """The sync may have brought new settings, so the scope is opened afresh."""
    return is_send_due(Scope(scope.caller, scope.name))


def _take_request(scope: Scope) -> bool:
    """Sync the scope if that is still asked for. Return whether a sync has worked."""
    folder = attempts.folder(scope.caller)
    try:
        os.replace(_path(scope, _REQUEST), _path(scope, _RUNNING))
    except FileNotFoundError:
        return False
    try:
        has_worked = status.is_automatic() and _sync(scope)
        notices.note_outcome(scope)
    finally:
        folder.remove(attempts.file_name(scope, _RUNNING))
    if attempts.load(scope).cause == "too_slow":  # who asked meanwhile would only wait as long
        folder.remove(attempts.file_name(scope, _REQUEST))
    return has_worked


def _sync(scope: Scope) -> bool:
    from memctl.exchange.sync import several
    from memctl.exchange.sync.run import SyncOptions
    from memctl.exchange.sync.running import GitSettings

    options = SyncOptions(git=GitSettings(seconds=_seconds(), unattended=True))
    try:
        several.sync_one(scope.caller, None, options)
    except (MemctlError, OSError):  # it is noted among the scope's attempts
        return False
    return True


def _seconds() -> float:
    seconds = user_config.load().get("auto_sync_seconds", values.amount, _USUAL_SECONDS)
    return min(seconds or _USUAL_SECONDS, _MOST_SECONDS)
