"""Have a command review drafts when no person has asked for that, and so within the budget."""

import time
from collections.abc import Callable
from contextlib import suppress

from memctl.core.scope import Scope
from memctl.curation import budget, run
from memctl.curation.docket import docket_of
from memctl.curation.program import Program, ShownConversation
from memctl.curation.reviewers import Docket, by_command, request_size
from memctl.curation.run import Reviewed

_SHORTEST_CALL = 5  # with fewer seconds left, the drafts wait for the next answer


def review(
    scope: Scope, command: Program, excerpt: Callable[[], ShownConversation], deadline: float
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
