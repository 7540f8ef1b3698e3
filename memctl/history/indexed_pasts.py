"""The pasts of a few paths, for a command that only looks."""

from __future__ import annotations

from memctl.core.past import Pasts
from memctl.core.scope import Scope


class IndexedPasts(Pasts):
    """It asks the index where a file that was renamed by hand came from. A purge never does."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._found: dict[str, str | None] = {}

    def path_of_version(self, version: str) -> str | None:
        from memctl.history import tails

        if version not in self._found:
            history = tails.history_around(self.scope, [version])
            paths = {revision.version: revision.path for revision in history}
            self._found[version] = paths.get(version)
        return self._found[version]
