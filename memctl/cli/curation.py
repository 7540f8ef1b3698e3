"""Commands for looking after memory."""

import math
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from memctl.api import Store
from memctl.cli import asking
from memctl.cli.opening import Reader, Viewer, Writer
from memctl.cli.options import Audited, DryRun, RecordPath, Str, Token, actions, flag
from memctl.cli.output import Screen
from memctl.cli.review import ReviewerLine, ReviewerTimeout
from memctl.cli.review import review_command as review_command
from memctl.model import lines
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Command, Flag, Message, see_help
from memctl.render.activity import learning_lines

if TYPE_CHECKING:
    from memctl.api import Label, Space

# How many names each action takes.
_SPACE_ACTIONS = {
    "list": 0,
    "create": 1,
    "set": 1,
    "remove": 1,
    "grant": 2,
    "revoke": 2,
    "bind": 2,
    "unbind": 2,
}
_BAR_WIDTH = 20
_UNREAD_SHOWN = 10
_DELIVERIES_SHOWN = 10


def archive_command(
    *, path: RecordPath, if_version: Token = None, options: Audited, opened: Writer
) -> None:
    """Retire a record: it is kept, but no longer recalled. `restore` brings it back.

    Example: memctl archive topics/old-ci.md --if-version TOKEN
    """
    store, screen = opened
    path = asking.whole_path(opened, path)
    token = asking.version_for(opened, path, if_version, "Archive this record?")
    screen.written(store.archive(path, if_version=token, **options), "archived")


def sweep_command(
    *,
    if_due: Annotated[
        bool, Option("--if-due", help="Only if the last was 6 hours ago, for cron.")
    ] = False,
    dry_run: DryRun = False,
    reviewer: ReviewerLine = None,
    timeout: ReviewerTimeout = None,
    opened: Reader,
) -> None:
    """Find repeats, contradictions, and stale or unread records.

    Exact repeats are merged, and the rest become proposals in `review`, where a stale record is
    offered for confirming. Records that were retired more than 90 days ago are erased.

    Example: memctl sweep --dry-run
    """
    store, screen = opened
    with screen.progress("Comparing") as bar:
        result = store.sweep(
            if_due=if_due, dry_run=dry_run, reviewer=reviewer, timeout=timeout, progress=bar
        )
    text = [
        f"{action} {lines.fields(kind=kind, path=path, id=id)} "
        f"reason={lines.one_line(reason or kind)}"
        for action, kind, path, _, id, reason in result.findings
    ]
    data = result._asdict() | {
        "findings": [one._asdict() for one in result.findings],
        "dry_run": dry_run,
    }
    total = str(result)
    if dry_run:
        total += " (dry run: nothing was changed)"
    screen.page()
    screen.show(data, *text, total)


def space_command(
    *,
    action: Annotated[str, actions(" ".join(_SPACE_ACTIONS))] = "list",
    names: Annotated[list[str] | None, Argument(metavar="NAME [USER|AGENT]")] = None,
    review: Annotated[
        bool | None, Option("--review/--no-review", help="Hold writes as drafts.")
    ] = None,
    everyone: Annotated[
        bool | None, Option("--everyone/--no-everyone", help="Every user reads and recalls it.")
    ] = None,
    write: Annotated[bool | None, Option("--write/--read", help="What a grant allows.")] = None,
    opened: Reader,
) -> None:
    """Create and manage shared spaces.

    An agent that is bound to a space recalls it, and its `remember` goes there.
    On PostgreSQL it goes there only for users who have run `space bind` themselves.

    Example: memctl space create team --review; memctl space grant team ben --write
    """
    store, screen = opened
    given = names or []
    _check_space_arguments(action, given, write)
    if action == "list":
        _show_spaces(screen, store.spaces())
    elif action == "remove":
        store.space_remove(given[0])
        screen.show({"removed": given[0]}, f"removed {lines.fields(space=given[0])}")
    elif action == "create":
        space = store.space_create(given[0], review=bool(review), everyone=bool(everyone))
        note = screen.wording.line(_who_recalls(space))
        screen.show(space._asdict() | {"recall": note}, *_space_lines(space), f"  {note}")
    else:
        if action == "set":
            space = store.space_set(given[0], review=review, everyone=everyone)
        else:
            space = _change_member(store, action, given[0], given[1], bool(write))
        screen.show(space._asdict(), *_space_lines(space))


def _who_recalls(space: "Space") -> Message:
    name = space.name
    if space.everyone:
        return Message(
            "Every user recalls it, and only you can write to it. ",
            Command("space grant", name, "USER", write=True),
            " adds a writer, and ",
            Command("space set", name, no_everyone=True),
            " ends the recall.",
        )
    return Message(
        "Nobody recalls it yet, not even you, unless a command has ",
        Flag("space", name),
        ". ",
        Command("space set", name, everyone=True),
        " has every user recall it, and ",
        Command("space bind", name, "AGENT"),
        " one agent.",
    )


def _show_spaces(screen: Screen, spaces: list["Space"]) -> None:
    screen.page()
    if spaces and screen.rich:
        from memctl.cli import terminal

        terminal.table("Spaces:", ("space", "holds", "you may", "mode"), map(_space_row, spaces))
        return
    text = [line for space in spaces for line in _space_lines(space)]
    screen.show({"spaces": [space._asdict() for space in spaces]}, *(text or ["No spaces."]))


def _space_row(space: "Space") -> tuple[str, ...]:
    holds = f"{lines.count(space.records, 'record')}, {lines.count(space.drafts, 'draft')}"
    modes = [mode for mode in ("review", "everyone") if getattr(space, mode)]
    remarks = [f"{user} may {access}" for user, access in space.grants.items()]
    remarks += [f"the agent {agent} is bound to it" for agent in space.agents]
    warnings = [f"warning: {warning}" for warning in space.warnings]
    return space.name, holds, space.access or "", ", ".join(modes), "; ".join(remarks), *warnings


def _check_space_arguments(action: str, names: list[str], write: bool | None) -> None:
    names_access = write is not None
    if names_access != (action == "grant"):
        raise InvalidArgument("a grant, and only that, takes --read or --write", see_help("space"))
    if _SPACE_ACTIONS.get(action) != len(names):
        message = (
            "expected list; create, set or remove NAME; grant NAME USER with --read or --write; "
            "revoke NAME USER; bind or unbind NAME AGENT"
        )
        raise InvalidArgument(message, see_help("space"))


def _change_member(store: Store, action: str, space: str, member: str, write: bool) -> "Space":
    """Change what a user or an agent has to do with a space."""
    if action == "grant" and write:
        return store.space_grant(space, member, access="write")
    if action == "grant":
        return store.space_grant(space, member, access="read")
    if action == "revoke":
        return store.space_revoke(space, member)
    if action == "bind":
        return store.space_bind(space, member)
    return store.space_unbind(space, member)


def _space_lines(space: "Space") -> list[str]:
    grants = ",".join(f"{user}:{access}" for user, access in space.grants.items())
    facts = lines.fields(
        space=space.name,
        access=space.access,
        records=space.records,
        drafts=space.drafts,
        review=space.review or None,
        everyone=space.everyone or None,
        agents=",".join(space.agents) or None,
        grants=grants or None,
    )
    return [f"- {facts}", *(f"  warning: {warning}" for warning in space.warnings)]


def labels_command(
    *,
    action: Annotated[str, actions("list declare forget")] = "list",
    key: Annotated[Str, Argument(metavar="KEY")] = None,
    description: Annotated[
        str, flag("--description", "TEXT", "What it is for; agents see this.")
    ] = "",
    opened: Viewer,
) -> None:
    """List label keys, or declare one for agents to use.

    Example: memctl labels declare service --description 'The service that a fact is about'
    """
    store, screen = opened
    if action == "declare" and key is not None:
        store.labels_declare(key, description=description)
    elif action == "forget" and key is not None:
        store.labels_forget(key)
    elif action != "list" or key is not None:
        message = "expected no arguments, or declare or forget with a key"
        raise InvalidArgument(message, see_help("labels"))
    _show_labels(screen, store.labels())


def _show_labels(screen: Screen, labels: list["Label"]) -> None:
    declared = [label for label in labels if label.declared]
    invented = [label for label in labels if not label.declared]
    data = {
        "declared": [label._asdict() for label in declared],
        "invented": [label._asdict() for label in invented],
    }
    screen.show(
        data,
        f"Labels ({lines.NOTICE}):",
        *_section("Declared", list(map(_label_line, declared))),
        *_section("Invented", list(map(_label_line, invented))),
    )


def _label_line(label: "Label") -> str:
    line = lines.fields(key=label.key, records=label.records)
    if label.description:
        line += f" description={lines.one_line(label.description)}"
    return line


def _section(title: str, rows: list[str]) -> list[str]:
    if not rows:
        return [f"{title}: none"]
    return [f"{title}:", *(f"- {row}" for row in rows)]


def activity_command(
    *,
    days: Annotated[int, flag("--days", "N", "How far back; default 14.")] = 14,
    opened: Viewer,
) -> None:
    """Show writes, reads, conversations, reviews and calls to models.

    Example: memctl activity --days 30
    """
    store, screen = opened
    found = store.activity(days=days)
    unread = found["never_read"]
    most_read = [lines.fields(**one) for one in found["most_read"]]
    never_read = [lines.fields(path=path) for path in unread[:_UNREAD_SHOWN]]
    refusals = [lines.fields(code=code, count=count) for code, count in found["refusals"].items()]
    runs = [lines.one_line(" ".join(run.values())) for run in found["runs"]]
    screen.show(
        found,
        f"Activity of {found['scope']}:",
        *_chart(found["days"], screen.rich),
        *_section("Most read", most_read),
        *_section(f"Never read ({len(unread)})", never_read),
        *_section("Refusals", refusals),
        *_section("Reviews and sweeps", runs),
        *_delivery_sections(found),
        *learning_lines(found, screen.rich),
    )


def _delivery_sections(found: dict[str, Any]) -> list[str]:
    if not found["deliveries"]:
        return []
    counts = [lines.fields(trigger=kind, count=n) for kind, n in found["deliveries"].items()]
    latest = [lines.fields(**one) for one in found["delivered"][:_DELIVERIES_SHOWN]]
    return [*_section("Deliveries", counts), *_section("Last delivered", latest)]


def _chart(days: list[dict[str, Any]], rich: bool) -> list[str]:
    """Return a line for each day, with a bar for its writes and one for its reads."""
    most = max(1, *(max(day["writes"], day["reads"]) for day in days))
    block = "#"
    if rich:
        block = "█"

    def bar(name: str, number: int) -> str:
        drawn = block * math.ceil(number * _BAR_WIDTH / most)
        return f"{name}={number:<5}{drawn:<{_BAR_WIDTH}}"

    return [
        f"{day['date']}  {bar('writes', day['writes'])} {bar('reads', day['reads'])}".rstrip()
        for day in days
    ]
