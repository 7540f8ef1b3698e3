"""`Store.for_adapters.syncing`: automatic sync for the hooks, and what people are told of it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from memctl.core.scope import Caller, Scope
from memctl.exchange.sync import automatic, notices, status


class Syncing:
    """It serves one hook or command. Only `serve` calls a remote."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    @cached_property
    def _scopes(self) -> list[Scope]:
        return automatic.covered(self._caller)

    @property
    def is_automatic(self) -> bool:
        return status.is_automatic()

    def request_all(self) -> bool:
        """Ask for a sync of each scope. Return True if a worker has to be started."""
        return self._request(self._scopes)

    def request_unsent(self) -> bool:
        """Like `request_all`, for the scopes that have something to send and are not resting."""
        return self._request(list(filter(automatic.is_send_due, self._scopes)))

    def _request(self, scopes: list[Scope]) -> bool:
        needs_worker = [automatic.request(scope) for scope in scopes]
        return any(needs_worker)

    def wait(self, deadline: float) -> None:
        """Wait until the requests are served, or until a time on the monotonic clock."""
        automatic.wait_for(self._scopes, deadline)

    def serve(self, report: Callable[[Exception], None]) -> None:
        """Do the syncs that were asked for. This is the worker's job."""
        automatic.serve(self._caller, report)

    def take_troubles(self) -> str:
        """Return what has gone wrong with automatic sync, unless the user has been told."""
        return notices.take_troubles(self._scopes)

    def take_reminder(self) -> str:
        """Return a notice of unsent changes, unless the user has had one lately."""
        return notices.take_reminder(self._scopes)
