"""Get earlier states of a record back out of history."""

from __future__ import annotations

from collections.abc import Iterator

from memctl.core.scope import Scope
from memctl.core.state import State
from memctl.model.revision import Revision


class Past:
    """The revisions at one path, newest first."""

    def __init__(self, scope: Scope, path: str) -> None:
        self.scope = scope
        self.revisions = list(scope.backend.history(path))
        self.by_version = {revision.version: revision for revision in self.revisions}
        self._last: tuple[str, str] | None = None  # spares a walk when texts are read in order

    def text(self, revision: Revision) -> str | None:
        """The whole text. None for a deletion, or where history has lost a part of it."""
        chain = [revision]
        while chain[-1].splice and not (self._last and self._last[0] == chain[-1].version):
            parent = self.by_version.get(chain[-1].parent or "")
            if parent is None or parent.number >= chain[-1].number:
                return None
            chain.append(parent)
        text = self._last[1] if self._last and self._last[0] == chain[-1].version else None
        for link in reversed(chain if text is None else chain[:-1]):
            part = self.scope.backend.text(link) if link.digest else None
            if part is None:
                return None
            at, start, end = link.splice or (0, 0, 0)
            text = part[:at] + (text or "")[start:end] + part[at:]
        if text is not None:
            self._last = revision.version, text
        return text

    def state(self, revision: Revision) -> State:
        return State.of(self.scope, revision, self.text(revision))

    def at_version(self, version: str | None) -> State | None:
        revision = self.by_version.get(version or "")
        return self.state(revision) if revision else None

    def states(self) -> Iterator[State]:
        return map(self.state, self.revisions)
