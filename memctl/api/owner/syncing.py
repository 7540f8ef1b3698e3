"""Where each place stands with its remote. No remote is called."""

from contextlib import suppress
from typing import NamedTuple

from memctl import guards
from memctl.api.owner.places import Places
from memctl.core.scope import Scope
from memctl.exchange.sync import automatic, status
from memctl.exchange.sync.status import SyncStatus
from memctl.model.errors import MemctlError


class SyncRow(NamedTuple):
    title: str
    status: SyncStatus


class Syncs:
    def __init__(self, places: Places) -> None:
        self._places = places

    def rows(self) -> list[SyncRow]:
        """Return a row for each scope that has a remote."""
        covered = automatic.covered(self._places.caller)
        return [SyncRow(_title(scope), status.of(scope)) for scope in covered]

    def is_automatic(self) -> bool:
        with suppress(MemctlError, OSError):  # with a mistake in the settings, no hook syncs
            return status.is_automatic()
        return False


def _title(scope: Scope) -> str:
    if scope.caller.space:
        return guards.screened(scope.caller.space) or ""
    if scope.caller.personal:
        return "All projects"
    return "This project"
