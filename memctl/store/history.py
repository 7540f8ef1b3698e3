"""The Store's methods for the past: looking at it, going back to it, erasing it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from memctl.core.scope import home
from memctl.errors import InvalidArgument
from memctl.store.base import Base, Time, public

if TYPE_CHECKING:
    from memctl.history.changes import Diff, Origin
    from memctl.history.checkpoints import Checkpoint
    from memctl.history.erasing import Purge
    from memctl.history.log import LogEntry
    from memctl.history.rewind import Rewind
    from memctl.model.options import Audit
    from memctl.model.record import Record


class History(Base):
    @public
    def log(
        self, path: str | None = None, *, since: Time = None, limit: int | None = None
    ) -> list[LogEntry]:
        """The revisions of one record or of the scope, newest first."""
        from memctl.history import log

        return log.log(home(self._caller), path, since, limit)

    @public
    def diff(self, path: str, *, old: str | None = None, new: str | None = None) -> Diff:
        """`old` and `new` are the versions that --from and --to take."""
        from memctl.history import changes

        return changes.diff(home(self._caller), path, old, new)

    @public
    def blame(self, path: str) -> list[Origin]:
        from memctl.history import changes

        return changes.blame(home(self._caller), path)

    @public
    def restore(
        self,
        path: str,
        *,
        version: str | None = None,
        if_version: str = "new",
        **options: Unpack[Audit],
    ) -> Record:
        from memctl.history import restore

        return restore.restore(home(self._caller), path, version, if_version, options)

    @public
    def checkpoint(self, name: str, *, replace: bool = False) -> Checkpoint:
        from memctl.history import checkpoints

        return checkpoints.create(home(self._caller), name, replace)

    @public
    def checkpoints(self) -> list[Checkpoint]:
        from memctl.history import checkpoints

        return checkpoints.load_all(home(self._caller))

    @public
    def rewind(
        self,
        name: str | None = None,
        *,
        steps: int | None = None,
        run: str | None = None,
        dry_run: bool = False,
        previewed: Rewind | None = None,
        reason: str | None = None,
    ) -> Rewind:
        """With `previewed`, the result of a dry run, it does exactly that or nothing."""
        from memctl.history import rewind

        target = rewind.Target(name, steps, run)
        return rewind.rewind(home(self._caller), target, dry_run, previewed, {"reason": reason})

    @public
    def purge(
        self,
        path: str | None = None,
        *,
        all: bool = False,
        text: str | None = None,
        dry_run: bool = False,
        reason: str | None = None,
    ) -> Purge:
        """Erase a record, a passage of text or the whole scope, for good."""
        from memctl.history import purge, purge_text

        if [path is not None, text is not None, bool(all)].count(True) != 1:
            message = "a purge takes a path or --all, or else --text"
            raise InvalidArgument(message, "see `memctl purge --help`")
        scope = home(self._caller)
        if path is not None:
            return purge.purge_record(scope, path, dry_run, {"reason": reason})
        if text is not None:
            return purge_text.purge_text(scope, text, dry_run, {"reason": reason})
        return purge.purge_scope(scope, dry_run, {"reason": reason})
