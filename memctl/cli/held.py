"""Show and settle what is held for review."""

from memctl.cli.opening import Opened
from memctl.cli.output import Screen
from memctl.model import lines
from memctl.model.hints import Command, Message
from memctl.model.record import Record
from memctl.render.records import space_of


def show_all(screen: Screen, held: list[Record]) -> None:
    """List what is held, without its text."""
    title = f"Held for review ({lines.NOTICE}):"
    if held and screen.rich:
        from memctl.cli import terminal

        terminal.table(title, ("text", "status", "path", "id"), map(_row, held))
    else:
        data = {"notice": lines.NOTICE, "records": [one.to_json() for one in held]}
        screen.show_rows(data, title, list(map(_line, held)), "Nothing waits for review.")


def _line(record: Record) -> str:
    space = space_of(record)
    facts = lines.fields(id=record.id, status=record.status, path=record.path, space=space)
    line = f"- {facts} reason={lines.one_line(record.problem or '')}"
    return "\n".join([line, *lines.draft_lines(record)])


def _row(record: Record) -> tuple[str, ...]:
    """Only a draft's text is shown. For the others, the reason takes its place."""
    facts = (record.status, record.path, record.id or "")
    if record.draft_kind is None:
        return _reason(record), *facts
    remark = f"{record.draft_kind}, {record.draft_provenance}; {_reason(record)}"
    return lines.draft_summary(record), *facts, remark


def _reason(record: Record) -> str:
    """Say why the change is held, and in which space if it is in one."""
    problem = record.problem or ""
    if space := space_of(record):
        return f"in {space}: {problem}"
    return problem


def show(opened: Opened, id: str) -> None:
    """Print one held change, as the difference that approving it would make."""
    store, screen = opened
    record = store.review_show(id)
    text = [
        f"Held text ({lines.NOTICE}):",
        lines.fields(id=id, status=record.status, path=record.path),
        f"reason: {lines.one_line(_reason(record))}",
        "".join(map(_visible, record.body or "")),
    ]
    if screen.rich:
        from memctl.cli import terminal

        terminal.diff("\n".join(text))
    else:
        screen.show(record.to_json() | {"notice": lines.NOTICE}, *text)


def explain_stale(opened: Opened, id: str) -> None:
    """Name the answers, if the held item asks whether a stale record is still true."""
    record = opened.store.review_show(id)
    if not record.stale:
        return
    place: dict[str, object] = {}
    if space := space_of(record):
        place["space"] = space
    if record.personal:
        place["personal"] = True
    retire = Command("archive", record.path, if_version=record.version, **place)
    confirm = Command("review approve", id)
    opened.screen.warn(Message("if it is still true: ", confirm, ". If not: ", retire))


def _visible(char: str) -> str:
    """Whoever approves must see the characters that hide text, so every one is spelled out."""
    if char.isprintable() or char in "\n\t":
        return char
    return char.encode("unicode_escape").decode()


def approve(opened: Opened, id: str) -> None:
    store, screen = opened
    record = store.review_approve(id)._replace(body=None)
    facts = lines.fields(id=id, path=record.path, version=record.version)
    screen.show(record.to_json(), f"approved {facts}")


def archive(opened: Opened, id: str, shown: Record) -> None:
    """Archive a stale record in the version that was shown, and drop the question about it."""
    store, screen = opened
    owner = store.for_adapters.reopen(
        screen.warn, personal=bool(shown.personal), space=space_of(shown)
    )
    screen.written(owner.archive(shown.path, if_version=shown.version or ""), "archived")
    store.review_reject(id)


def reject(opened: Opened, id: str, reason: str | None = None) -> None:
    store, screen = opened
    record = store.review_reject(id, reason=reason)
    if record.status == "withheld":
        log = Command("log", record.path)
        screen.warn(
            Message("the file was put back, or removed if it was new; ", log, " has its text")
        )
    screen.show(record.to_json(), f"rejected {lines.fields(id=id, path=record.path)}")
