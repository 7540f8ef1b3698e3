"""Sync one scope or all of them, and note on this machine how each has gone."""

from __future__ import annotations

from typing import NamedTuple

from memctl.core.scope import Caller, Scope
from memctl.exchange.sync import attempts, remotes, run, scopes
from memctl.exchange.sync.run import Synced, SyncOptions
from memctl.model.errors import LockTimeout, MemctlError, from_os_error
from memctl.model.hints import Message


class ScopeOutcome(NamedTuple):
    """What `sync_all` did for one scope. It has either a result or an error."""

    scope: str  # such as users/ana, shared/team or personal/users/ana
    remote: str
    synced: Synced | None = None
    error: MemctlError | None = None


def sync_one(caller: Caller, given: str | None, options: SyncOptions) -> Synced:
    """Sync the caller's scope. Only an attempt at its own remote is noted, and no dry run."""
    if given == "":
        return run.forget(caller, options.dry_run)
    if options.dry_run:
        return run.sync(caller, given, options)
    try:
        synced = run.sync(caller, given, options)
    except (MemctlError, OSError) as error:
        if given is None:
            _note_failure(caller, _as_memctl_error(error))
        raise
    refused = sum(one.action == "refused" for one in synced.changes)
    attempts.note_success(Scope(caller, caller.scope_name), refused)
    return synced


def _note_failure(caller: Caller, error: MemctlError) -> None:
    """A lock that is held means that another sync is at work, which notes its own outcome."""
    scope = Scope(caller, caller.scope_name)
    if remotes.remembered(scope) is not None and not isinstance(error, LockTimeout):
        attempts.note_failure(scope, error)


def _as_memctl_error(error: MemctlError | OSError) -> MemctlError:
    if isinstance(error, OSError):
        return from_os_error(error)
    return error


def sync_all(caller: Caller, dry_run: bool) -> list[ScopeOutcome]:
    """Sync each scope that has a remote. One that fails does not stop the others."""
    return [_outcome(scope, dry_run) for scope in scopes.with_remote(caller)]


def _outcome(scope: Scope, dry_run: bool) -> ScopeOutcome:
    def warn(message: str) -> None:
        scope.caller.warn(Message(f"{scope.key}: ", scopes.addressed(message, scope)))

    outcome = ScopeOutcome(scope.key, remotes.remembered(scope) or "")
    try:
        synced = sync_one(scope.caller._replace(warn=warn), None, SyncOptions(dry_run=dry_run))
    except (MemctlError, OSError) as failure:
        error = _as_memctl_error(failure)
        error.hint = scopes.addressed(error.hint, scope)
        return outcome._replace(error=error)
    return outcome._replace(synced=synced)
