"""The Store's methods for import, export and sync."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from memctl.core.scope import every_scope, home
from memctl.store.base import Base, public

if TYPE_CHECKING:
    from memctl.sync.run import Synced
    from memctl.transfer.importing import Outcome


class Exchange(Base):
    @public
    def import_(
        self,
        path: str | os.PathLike[str],
        *,
        into: str | None = None,
        dry_run: bool = False,
        redact: bool = False,
        all_users: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> list[Outcome]:
        """What became of each thing in the file or folder. One refusal does not stop the rest."""
        from memctl.transfer import importing

        return importing.import_path(
            self._caller, path, importing.Options(into, dry_run, redact, progress, all_users)
        )

    @public
    def export(self, *, history: bool = False, all_users: bool = False) -> list[dict[str, Any]]:
        """The objects that `memctl export` prints, one a line."""
        from memctl.transfer import exporting

        scopes = every_scope(self._caller) if all_users else [home(self._caller)]
        return [row for scope in scopes for row in exporting.export(scope, history)]

    @public
    def sync(self, *, remote: str | None = None) -> Synced:
        """Exchange the scope with a git remote, which is remembered for the next time."""
        from memctl.sync import run

        return run.sync(self._caller, remote)
