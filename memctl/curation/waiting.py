"""The review that the stop hook runs, in each scope in which drafts wait."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache

from memctl.core import proposals
from memctl.core.scope import Caller, Scope, home, spaces_of
from memctl.curation import budget, program, run
from memctl.curation.docket import docket_of
from memctl.curation.program import Excerpt, Program
from memctl.curation.reviewers import Docket, by_command, by_rules, request_size
from memctl.curation.run import Reviewed

SECONDS = 160  # for all scopes together; an agent tool gives the stop hook 180
_SHORTEST_CALL = 5  # with fewer seconds left, the drafts wait for the next answer


def review_waiting(
    caller: Caller,
    transcript: str | None,
    only_if_named: bool,
    read: run.Excerpter = program.end_of,
) -> Iterator[tuple[str, Reviewed]]:
    """Yield each scope's name and outcome. The conversation is read only if it is to be sent."""
    deadline = time.monotonic() + SECONDS

    @cache
    def excerpt() -> Excerpt:
        if transcript is None:
            return Excerpt(None)
        return read(transcript)

    user = caller._replace(agent=None, space=None)
    for scope in [home(user), *spaces_of(user)]:
        if not (scope.settings.review and scope.access == "write" and proposals.ids(scope)):
            continue
        if command := program.configured(scope, None):
            yield scope.name, _by_command(scope, command, excerpt, deadline)
        elif program.named_for(scope) or not only_if_named:
            yield scope.name, run.run(scope, by_rules)


def _by_command(
    scope: Scope, command: Program, excerpt: Callable[[], Excerpt], deadline: float
) -> Reviewed:
    """Send the drafts that no command has seen yet, as far as the budget and the time allow."""
    room = budget.bytes_left()
    if not room or budget.is_backing_off(command.name):
        return run.nothing_done(scope)
    docket = docket_of(scope, None, without=budget.sent_inputs(scope))
    if not docket.drafts:
        return run.nothing_done(scope)
    docket = _cut_to(docket._replace(transcript=excerpt().text), room)
    seconds_left = deadline - time.monotonic()
    if seconds_left >= _SHORTEST_CALL:
        command = command._replace(seconds=min(command.seconds, int(seconds_left)))
        reviewer = by_command(scope, command, excerpt().conversations, automatic=True)
        with suppress(budget.NotNow):
            return run.settle(scope, reviewer, docket)
    return run.nothing_done(scope)


def _cut_to(docket: Docket, room: int) -> Docket:
    """Keep the oldest drafts that fit. The others are sent after a later answer."""
    while len(docket.drafts) > 1 and request_size(docket) > room:
        drafts = docket.drafts[: len(docket.drafts) // 2]
        records = {path: docket.records[path] for draft in drafts for path in draft.related}
        docket = docket._replace(drafts=drafts, records=records)
    return docket
