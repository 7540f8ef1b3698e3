"""The Store's methods for review, sweeps, spaces, labels and activity."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from memctl.core.scope import Scope, home, overseen, recalled
from memctl.store.base import Base, public

if TYPE_CHECKING:
    from memctl.curation.reviewers import Reviewer
    from memctl.curation.run import Reviewed
    from memctl.curation.spaces import Label, Space
    from memctl.curation.sweep import Swept
    from memctl.model.record import Record


class Curation(Base):
    def _overseen(self) -> list[Scope]:
        return overseen(self._caller, recalled(self._caller))

    @public
    def review(self) -> list[Record]:
        """What is held or withheld, without its text."""
        from memctl.curation import review

        return [record for scope in self._overseen() for record in review.waiting(scope)]

    @public
    def review_show(self, id: str) -> Record:
        """One held item; its body is the difference that approving it would make."""
        from memctl.curation import review

        return review.show(review.holder(self._overseen(), id), id)

    @public
    def review_approve(self, id: str) -> Record:
        from memctl.curation import review

        return review.approve(review.holder(self._overseen(), id), id, {})

    @public
    def review_reject(self, id: str, *, reason: str | None = None) -> Record:
        from memctl.curation import review

        return review.reject(review.holder(self._overseen(), id), id, {"reason": reason})

    @public
    def review_run(
        self,
        *,
        reviewer: str | Reviewer | None = None,
        timeout: float | None = None,
        transcript: str | os.PathLike[str] | None = None,
    ) -> Reviewed:
        """Decide on all drafts, by the given command, the configured one, or the built-in rules."""
        from memctl.curation import run

        first, *others = self._overseen()
        scopes = [scope for scope in others if scope.settings.review and scope.is_writable]
        results = [
            run.run_configured(scope, reviewer, timeout, transcript) for scope in (first, *scopes)
        ]
        return run.Reviewed(*map(sum, zip(*results, strict=True)))

    @public
    def review_digest(
        self,
        transcript: str | os.PathLike[str],
        *,
        reviewer: str | None = None,
        timeout: float | None = None,
    ) -> list[Record]:
        from memctl.curation import run

        return run.digest(self._default_scope(), reviewer, timeout, transcript)

    @public
    def sweep(
        self,
        *,
        if_due: bool = False,
        dry_run: bool = False,
        reviewer: str | None = None,
        timeout: float | None = None,
    ) -> Swept:
        from memctl.curation import command, sweep

        scope = home(self._caller)
        return sweep.sweep(scope, command.configured(scope, reviewer, timeout), if_due, dry_run)

    @public
    def spaces(self) -> list[Space]:
        from memctl.curation import spaces

        return spaces.listing(self._caller)

    @public
    def space_create(self, name: str, *, review: bool = False, everyone: bool = False) -> Space:
        from memctl.curation import spaces

        return spaces.create(self._caller, name, review, everyone)

    @public
    def space_set(
        self, name: str, *, review: bool | None = None, everyone: bool | None = None
    ) -> Space:
        from memctl.curation import spaces

        return spaces.configure(self._caller, name, review, everyone)

    @public
    def space_remove(self, name: str) -> None:
        from memctl.curation import spaces

        spaces.remove(self._caller, name)

    @public
    def space_grant(self, name: str, user: str, *, access: str = "read") -> Space:
        from memctl.curation import spaces

        return spaces.grant(self._caller, name, user, access)

    @public
    def space_revoke(self, name: str, user: str) -> Space:
        from memctl.curation import spaces

        return spaces.grant(self._caller, name, user, None)

    @public
    def space_bind(self, name: str, agent: str) -> Space:
        from memctl.curation import spaces

        return spaces.bind(self._caller, name, agent)

    @public
    def space_unbind(self, name: str, agent: str) -> Space:
        from memctl.curation import spaces

        return spaces.unbind(self._caller, name, agent)

    @public
    def labels(self) -> list[Label]:
        from memctl.curation import spaces

        return spaces.labels(home(self._caller))

    @public
    def labels_declare(self, key: str, *, description: str = "") -> None:
        from memctl.curation import spaces

        spaces.declare(home(self._caller), key, description)

    @public
    def labels_forget(self, key: str) -> None:
        from memctl.curation import spaces

        spaces.declare(home(self._caller), key, None)

    @public
    def activity(self, *, days: int = 14) -> dict[str, Any]:
        from memctl.curation import activity

        return activity.activity(home(self._caller), days)
