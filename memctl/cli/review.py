"""The review command, and the person as a reviewer."""

from typing import Annotated

import typer
from typer import Argument

from memctl.cli.options import Session, Str, Writer, actions, flag
from memctl.model import lines
from memctl.model.errors import InvalidArgument, MemctlError
from memctl.model.hints import Command, Message, see_help
from memctl.model.record import Record

ReviewerLine = Annotated[
    Str, flag("--reviewer", "CMD", "A command that reads and writes JSON, or rules.")
]
Patience = Annotated[float | None, flag("--timeout", "SECONDS", "For that command; default 120.")]
_WITH_ID = ("show", "approve", "reject")


def review_command(
    *,
    action: Annotated[Str, actions("list show approve reject run digest")] = None,
    id: Annotated[Str, Argument(metavar="ID", help="From the list.")] = None,
    reason: Annotated[Str, flag("--reason", "TEXT", "Why it is rejected.")] = None,
    reviewer: ReviewerLine = None,
    timeout: Patience = None,
    transcript: Annotated[
        Str, flag("--transcript", "FILE", "The conversation, for run and digest.")
    ] = None,
    session: Writer,
) -> None:
    """Settle drafts, quarantined changes and withheld files.

    With no action it lists them, and on a terminal goes through them with you. `run` has rules or
    a command decide on all drafts. `digest` has a command propose drafts from a conversation.

    Example: memctl review approve 3f9c2a71d0be
    """
    store, screen = session
    if action not in (None, "list", "run", "digest", *_WITH_ID) or (action in _WITH_ID) == (
        id is None
    ):
        message = "review takes list, run or digest; or show, approve or reject with an id"
        raise InvalidArgument(message, Message("run ", Command("review list"), " for the ids"))
    if reviewer == "" or (timeout is not None and not timeout > 0):
        raise InvalidArgument(
            "--reviewer is empty, or --timeout is not above zero", see_help("review")
        )
    if action == "run":
        result = store.review_run(reviewer=reviewer, timeout=timeout, transcript=transcript)
        screen.show(result._asdict(), str(result))
    elif action == "digest":
        if transcript is None:
            raise InvalidArgument("a digest needs --transcript", see_help("review"))
        held = store.review_digest(transcript, reviewer=reviewer, timeout=timeout)
        said = [*map(lines.written_line, held), f"{len(held)} proposed"]
        screen.show({"records": [record.to_json() for record in held]}, *said)
    elif id is not None and action == "reject":
        _reject(session, id, reason)
    elif id is not None:
        (_show if action == "show" else _approve)(session, id)
    else:
        _list(session, held := store.review())
        if held and action is None and screen.interactive:
            _walk(session, held)


def _approve(session: Session, id: str) -> None:
    record = session.store.review_approve(id)._replace(body=None)
    line = lines.fields(id=id, path=record.path, version=record.version)
    session.screen.show(record.to_json(), f"approved {line}")


def _reject(session: Session, id: str, reason: Str = None) -> None:
    record = session.store.review_reject(id, reason=reason)
    if record.status == "withheld":
        log = Message(Command("log", record.path))
        session.screen.warn(f"the file was put back, or removed if it was new; {log} has its text")
    session.screen.show(record.to_json(), f"rejected {lines.fields(id=id, path=record.path)}")


def _list(session: Session, held: list[Record]) -> None:
    title = f"Held for review ({lines.NOTICE}):"
    if held and session.screen.rich:
        from memctl.cli import terminal

        rows = [(one.id or "", one.status, one.path, _in_space(one)) for one in held]
        terminal.table(title, ("id", "status", "path", "reason"), rows)
        return
    text = []
    for one in held:
        space = one.owner[1] if one.owner[0] == "space" else None
        facts = lines.fields(id=one.id, status=one.status, path=one.path, space=space)
        text.append(f"- {facts} reason={lines.one_line(one.problem or '')}")
    data = {"notice": lines.NOTICE, "records": [one.to_json() for one in held]}
    session.screen.show(data, *([title, *text] if held else ["Nothing waits for review."]))


def _in_space(record: Record) -> str:
    group, name = record.owner
    return f"in {name}: " * (group == "space") + (record.problem or "")


def _show(session: Session, id: str) -> None:
    store, screen = session
    record = store.review_show(id)
    head = [
        f"Held text ({lines.NOTICE}):",
        lines.fields(id=id, status=record.status, path=record.path),
        f"reason: {lines.one_line(_in_space(record))}",
    ]
    # Whoever approves must see the characters that hide text, so every one is spelled out.
    body = "".join(
        char if char.isprintable() or char in "\n\t" else char.encode("unicode_escape").decode()
        for char in record.body or ""
    )
    if screen.rich:
        from memctl.cli import terminal

        terminal.diff("\n".join([*head, body]))
    else:
        screen.show(record.to_json() | {"notice": lines.NOTICE}, *head, body)


def _walk(session: Session, held: list[Record]) -> None:
    """Drafts go through the same docket and checks as with any reviewer; the rest need a person."""
    from memctl.cli.editor import edited
    from memctl.curation.reviewers import Decision, Docket

    asked: set[str] = set()

    def choose(id: str, choices: str) -> str:
        if "quit" in asked:
            return "s"
        print()
        _show(session, id)
        asked.add(id)
        try:
            answer = ""
            while f"({answer})" not in f"{choices}(s)(q)":
                answer = typer.prompt(f"{choices}, (s)kip or (q)uit", "s").lower()[:1]
        except typer.Abort:
            answer = "q"
        asked.update(["quit"] if answer == "q" else [])
        return answer

    def person(docket: Docket) -> list[Decision]:
        decisions = []
        for draft in docket.drafts:
            like = (
                docket.records[draft.related[0]]
                if draft.related and not draft.others and draft.old_body is None
                else None
            )
            merging = (
                f", (m)erge into {lines.word(like.path)} [{lines.one_line(like.summary)}]"
                if like
                else ""
            )
            answer = choose(draft.id, f"(a)pprove, (r)eject, (e)dit{merging}")
            if answer in ("a", "r"):
                decisions.append(Decision("promote" if answer == "a" else "reject", [draft.id]))
            elif answer == "e" and draft.body is not None and (text := edited(draft.body)):
                decisions.append(Decision("rewrite", [draft.id], text))
            elif answer == "m" and like:
                decisions.append(Decision("merge", [draft.id], into=like.path))
        return decisions

    if any(record.status == "draft" for record in held):
        print(session.store.review_run(reviewer=person))
    for id in (record.id for record in held if record.id and record.id not in asked):
        try:
            if act := {"a": _approve, "r": _reject}.get(choose(id, "(a)pprove, (r)eject")):
                act(session, id)
        except MemctlError as error:
            session.screen.fail(error)
