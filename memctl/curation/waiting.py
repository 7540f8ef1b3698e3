"""The review that the stop hook runs, in each scope in which drafts wait."""

from collections.abc import Iterator

from memctl.core import proposals
from memctl.core.scope import Caller, home, spaces_of
from memctl.curation.run import Reviewed, run_configured


def review_waiting(
    caller: Caller, transcript: str | None, only_if_named: bool
) -> Iterator[tuple[str, Reviewed]]:
    user = caller._replace(agent=None, space=None)
    for scope in [home(user), *spaces_of(user)]:
        if scope.settings.review and scope.access == "write" and proposals.ids(scope):
            yield scope.name, run_configured(scope, None, None, transcript)
