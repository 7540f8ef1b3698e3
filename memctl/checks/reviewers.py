"""Check that each scope under review has a reviewer, and that it can be called."""

from collections.abc import Iterator

from memctl.core.scope import Caller, Scope, home, spaces_of
from memctl.curation import budget, program, user_config
from memctl.model.check import Check
from memctl.model.errors import MemctlError
from memctl.model.hints import Command, Message


def check_reviewers(caller: Caller) -> Iterator[Check]:
    try:
        program.configured(home(caller), None)
        budget.bytes_left()
    except MemctlError as error:
        yield Check("problem", "reviewer", error.message)
        return
    for scope in spaces_of(caller):
        if scope.settings.review and scope.access == "write":
            yield from _reviewer_of(scope)


def _reviewer_of(scope: Scope) -> Iterator[Check]:
    if not user_config.reviewer_for(scope.name):
        message = Message(
            "it is under review and has no reviewer; settle its drafts with ",
            Command("review"),
            f", or add `reviewer: rules` or `reviewer: claude` to {user_config.path()}",
        )
        yield Check("note", scope.key, message)
    command = program.configured(scope, None)
    if command and budget.is_backing_off(command.name):
        cause = "its reviewer failed, so the stop hook rests it; see why with "
        yield Check("note", scope.key, Message(cause, Command("review run")))
    elif command and not budget.bytes_left():
        cause = "today's budget for models is used up; its drafts wait for tomorrow, or for "
        yield Check("note", scope.key, Message(cause, Command("review run")))
