"""Where each scope stands with its remote, as far as is known without asking the remote."""

from __future__ import annotations

from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from memctl.core.scope import Scope
from memctl.curation import user_config
from memctl.exchange.sync import attempts, remotes
from memctl.model import sidefiles, times, values
from memctl.model.errors import MemctlError
from memctl.model.revision import digest
from memctl.storage.disk import READ_CAP

_SWITCH = "auto_sync"
_ALL_SENT = ".sent"  # the file with the change mark at which nothing was unsent
# The causes of a failure in memctl's own words. A host's words could be anyone's.
_CAUSES = {
    "offline": "the remote cannot be reached",
    "credentials": "git has no credentials that the host accepts, or the key is locked",
    "signing": "the commit could not be signed",
    "too_slow": "the host did not answer in time",
    "refused": "the host refused the push",
    "other": "git could not use the remote",
    "connection_failed": "the connection failed",
    "cross_scope": "you have no access to this memory",
    "invalid_config": "a settings file has a mistake",
}
_ANY_OTHER_CAUSE = "memctl could not finish it"


class SyncStatus(NamedTuple):
    scope: str  # such as users/ana, shared/team or personal/users/ana
    remote: str
    unsent: list[str]  # paths, and phrases for what is no record; fit to show
    is_writable: bool  # if not, nothing is ever sent
    refused: int  # paths that the last sync left as they were
    synced: str | None  # the time of the last sync that worked
    failed: str | None  # the time of the last attempt, if that failed
    failure: str | None  # its cause, as a phrase


def is_automatic() -> bool:
    return user_config.load().get(_SWITCH, values.flag, False)


def set_automatic(is_on: bool) -> None:
    if is_on:
        user_config.change(_SWITCH, True)
    else:
        user_config.change(_SWITCH, None)


def of(scope: Scope) -> SyncStatus:
    """Return the status of a scope that has a remote."""
    from memctl.guards import screened

    tried = attempts.load(scope)
    failed = failure = None
    if tried.failures:
        failed, failure = _iso(tried.failed), phrase(tried.cause)
    return SyncStatus(
        scope=screened(scope.key) or "",
        remote=screened(remotes.remembered(scope)) or "",
        unsent=_unsent(scope),
        is_writable=_is_writable(scope),
        refused=tried.refused,
        synced=_iso(tried.synced),
        failed=failed,
        failure=failure,
    )


def phrase(cause: str) -> str:
    return _CAUSES.get(cause, _ANY_OTHER_CAUSE)


def count_sendable(scope: Scope) -> int:
    """Return how many changes are unsent, or 0 if the user may not send them.

    Hooks ask this often. A scope that had nothing unsent is not examined again until it changes.
    """
    if not _is_writable(scope):
        return 0
    mark = _change_mark(scope)
    if mark and mark == attempts.text(scope, _ALL_SENT):
        return 0
    count = len(_unsent(scope))
    if mark and not count:
        with suppress(MemctlError, OSError):
            attempts.set_text(scope, _ALL_SENT, mark)
    return count


def _change_mark(scope: Scope) -> str:
    """Return a text that changes with anything that a sync carries, or "" if that is unsure."""
    storage = scope.storage
    try:
        files = storage.scan()
        names = [sidefiles.SETTINGS, sidefiles.LAST_SYNC]
        for folder in (sidefiles.PROPOSALS, sidefiles.CHECKPOINTS, sidefiles.PURGED_PASSAGES):
            names += [f"{folder}/{name}" for name in storage.notes(folder)]
        notes = [(name, storage.blob(name, READ_CAP)) for name in names]
        clock = storage.clock()
    except (MemctlError, OSError):
        return ""
    if not all(files.values()):
        return ""
    return digest(ascii((files, notes, clock)))


def _is_writable(scope: Scope) -> bool:
    with suppress(MemctlError, OSError):  # `doctor` explains settings that cannot be read
        return scope.is_writable
    return False


def _unsent(scope: Scope) -> list[str]:
    """A scope that cannot be read has nothing to send. `doctor` says what is wrong with it."""
    from memctl.exchange.sync.unsent import unsent

    try:
        if scope.access is None:
            return []
        found = unsent(scope)
    except (MemctlError, OSError):
        return []
    names = list(found.paths)
    if found.notes:
        names.append("drafts, checkpoints or purges")
    if found.settings:
        names.append("the settings")
    return names


def _iso(seconds: float) -> str | None:
    with suppress(ValueError, OverflowError, OSError):
        if seconds:
            return times.iso(datetime.fromtimestamp(seconds, UTC))
    return None


def has_lost_files(scope: Scope) -> bool:
    """Tell whether files of the scope have vanished, which the next sync fetches again."""
    from memctl.exchange.sync.unsent import unsent

    with suppress(MemctlError, OSError):
        return scope.access is not None and unsent(scope).has_lost_files
    return False
