"""Commands for looking after memory."""

from typing import Annotated

from typer import Argument

from memctl.cli.options import Audited, RecordPath, Session, Str, Token, Writer, flag, required
from memctl.errors import InvalidArgument, shell_word
from memctl.model import lines


def review_command(
    *,
    action: Annotated[
        str, Argument(metavar="ACTION", help="list, show, approve or reject.")
    ] = "list",
    id: Annotated[Str, Argument(metavar="ID", help="From the list.")] = None,
    reason: Annotated[Str, flag("--reason", "TEXT", "Why it is rejected.")] = None,
    session: Writer,
) -> None:
    """List what is held or withheld, and settle it.

    Approving applies a held change, or serves a withheld file on this machine. Rejecting drops
    the change, or puts the file back to its last served state.

    Example: memctl review approve 3f9c2a71d0be
    """
    store, screen = session
    if action not in ("list", "show", "approve", "reject") or (action == "list") != (id is None):
        message = "review takes no arguments, or show, approve or reject with an id"
        raise InvalidArgument(message, "run `memctl review` for the ids")
    if id is None:
        _list(session)
    elif action == "show":
        _show(session, id)
    elif action == "approve":
        record = store.review_approve(id)._replace(body=None)
        line = lines.fields(id=id, path=record.path, version=record.version)
        screen.show(record.to_json(), f"approved {line}")
    else:
        record = store.review_reject(id, reason=reason)
        if record.status == "withheld":
            log = f"`memctl log {shell_word(record.path)}`"
            screen.warn(f"the file was put back, or removed if it was new; {log} has its text")
        screen.show(record.to_json(), f"rejected {lines.fields(id=id, path=record.path)}")


def archive_command(
    *, path: RecordPath, if_version: Token = None, options: Audited, session: Writer
) -> None:
    """Retire a record: it is kept, but no longer recalled. `restore` brings it back.

    Example: memctl archive topics/old-ci.md --if-version TOKEN
    """
    store, screen = session
    screen.written(
        store.archive(path, if_version=required(if_version, path), **options), "archived"
    )


def _list(session: Session) -> None:
    store, screen = session
    held = store.review()
    title = f"Held for review ({lines.NOTICE}):"
    if held and screen.rich:
        from memctl.cli import terminal

        rows = [(one.id or "", one.status, one.path, one.problem or "") for one in held]
        terminal.table(title, ("id", "status", "path", "reason"), rows)
        print("Next: memctl review show ID, then approve ID or reject ID.")
        return
    text = [
        f"- {lines.fields(id=one.id, status=one.status, path=one.path)} "
        f"reason={lines.one_line(one.problem or '')}"
        for one in held
    ]
    data = {"notice": lines.NOTICE, "records": [one.to_json() for one in held]}
    screen.show(data, *([title, *text] if held else ["Nothing waits for review."]))


def _show(session: Session, id: str) -> None:
    store, screen = session
    record = store.review_show(id)
    head = [
        f"Held text ({lines.NOTICE}):",
        lines.fields(id=id, status=record.status, path=record.path),
        f"reason: {lines.one_line(record.problem or '')}",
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
