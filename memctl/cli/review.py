"""The review command."""

from typing import Annotated

from typer import Argument

from memctl.cli import held
from memctl.cli.opening import Opened, Writer
from memctl.cli.options import Str, actions, flag
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Command, Message, see_help
from memctl.render.records import written_line

ReviewerLine = Annotated[
    Str, flag("--reviewer", "CMD", "A command that reads and writes JSON, or rules.")
]
ReviewerTimeout = Annotated[
    float | None, flag("--timeout", "SECONDS", "For that command; default 120.")
]
_WITHOUT_ID = (None, "list", "run", "digest")
_WITH_ID = ("show", "approve", "reject")


def review_command(
    *,
    action: Annotated[Str, actions("list show approve reject run digest")] = None,
    id: Annotated[Str, Argument(metavar="ID", help="From the list.")] = None,
    reason: Annotated[Str, flag("--reason", "TEXT", "Why it is rejected.")] = None,
    reviewer: ReviewerLine = None,
    timeout: ReviewerTimeout = None,
    transcript: Annotated[
        Str, flag("--transcript", "FILE", "The conversation, for run and digest.")
    ] = None,
    opened: Writer,
) -> None:
    """Settle drafts, quarantined changes and withheld files.

    With no action it lists them, and on a terminal goes through them with you. `run` has rules or
    a command decide on all drafts. `digest` has a command propose drafts from a conversation.
    To approve the sweep's finding of a stale record says that it is still true.

    Example: memctl review approve 3f9c2a71d0be
    """
    store, screen = opened
    _check_arguments(action, id, reviewer, timeout)
    if id is not None:
        _act_on_one(opened, action, id, reason)
    elif action == "run":
        result = store.review_run(reviewer=reviewer, timeout=timeout, transcript=transcript)
        screen.show(result._asdict(), str(result))
    elif action == "digest":
        _digest(opened, transcript, reviewer, timeout)
    else:
        waiting = store.review()
        will_ask = action is None and screen.interactive
        if not will_ask:
            screen.page()
        held.show_all(screen, waiting)
        if waiting and will_ask:
            from memctl.cli.walk import Walk

            Walk(opened).go_through(waiting)


def _check_arguments(action: Str, id: Str, reviewer: Str, timeout: float | None) -> None:
    allowed: tuple[Str, ...] = _WITH_ID
    if id is None:
        allowed = _WITHOUT_ID
    if action not in allowed:
        message = "review takes list, run or digest; or show, approve or reject with an id"
        raise InvalidArgument(message, Message("run ", Command("review list"), " for the ids"))
    if reviewer == "" or (timeout is not None and not timeout > 0):
        message = "--reviewer is empty, or --timeout is not above zero"
        raise InvalidArgument(message, see_help("review"))


def _act_on_one(opened: Opened, action: Str, id: str, reason: Str) -> None:
    if action == "show":
        opened.screen.page()
        held.show(opened, id)
        held.explain_stale(opened, id)
    elif action == "approve":
        held.approve(opened, id)
    else:
        held.reject(opened, id, reason)


def _digest(opened: Opened, transcript: Str, reviewer: Str, timeout: float | None) -> None:
    if transcript is None:
        raise InvalidArgument("a digest needs --transcript", see_help("review"))
    drafts = opened.store.review_digest(transcript, reviewer=reviewer, timeout=timeout)
    data = {"records": [record.to_json() for record in drafts]}
    opened.screen.show(data, *map(written_line, drafts), f"{len(drafts)} proposed")
