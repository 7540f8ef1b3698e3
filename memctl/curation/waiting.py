"""The review that the stop hook runs, in each scope in which drafts wait.

Drafts may wait for days, so little is loaded until a scope proves to have a reviewer.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from memctl.core import proposals
from memctl.core.scope import Caller, Scope, home, spaces_of
from memctl.curation import user_config

if TYPE_CHECKING:
    from memctl.curation.program import ShownConversation
    from memctl.curation.run import Reviewed

SECONDS = 160  # for all scopes together; an agent tool gives the stop hook 180


def review_waiting(
    caller: Caller, conversation: Callable[[], ShownConversation], only_if_named: bool
) -> Iterator[tuple[str, Reviewed]]:
    """Yield each scope's name and outcome. The conversation is read only if it is to be sent."""
    deadline = time.monotonic() + SECONDS
    excerpt = cache(conversation)
    user = caller._replace(agent=None, space=None)
    for scope in [home(user), *spaces_of(user)]:
        if not (scope.settings.review and scope.access == "write" and proposals.ids(scope)):
            continue
        if not only_if_named or user_config.reviewer_for(scope.name):
            yield scope.name, _review(scope, excerpt, deadline)


def _review(scope: Scope, excerpt: Callable[[], ShownConversation], deadline: float) -> Reviewed:
    from memctl.curation import program, run, unasked
    from memctl.curation.reviewers import by_rules

    if command := program.configured(scope, None):
        return unasked.review(scope, command, excerpt, deadline)
    return run.run(scope, by_rules)
