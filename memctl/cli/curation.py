"""Commands for looking after memory."""

from typing import Annotated, Any

from typer import Argument, Option

from memctl.cli.options import (
    Audited,
    DryRun,
    Reader,
    RecordPath,
    Str,
    Token,
    Writer,
    actions,
    flag,
    required,
)
from memctl.cli.review import Patience, ReviewerLine
from memctl.cli.review import review_command as review_command
from memctl.model import lines
from memctl.model.errors import InvalidArgument
from memctl.model.hints import see_help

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
_BAR, _NAMED = 20, 10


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


def sweep_command(
    *,
    if_due: Annotated[
        bool, Option("--if-due", help="Only if the last was 6 hours ago, for cron.")
    ] = False,
    dry_run: DryRun = False,
    reviewer: ReviewerLine = None,
    timeout: Patience = None,
    session: Reader,
) -> None:
    """Find repeats, contradictions, and stale or unread records.

    Exact repeats are merged, and the rest become proposals in `review`. Records that were
    retired more than 90 days ago are erased.

    Example: memctl sweep --dry-run
    """
    store, screen = session
    result = store.sweep(if_due=if_due, dry_run=dry_run, reviewer=reviewer, timeout=timeout)
    text = [
        f"{action} {lines.fields(kind=kind, path=path, id=id)} "
        f"reason={lines.one_line(reason or kind)}"
        for action, kind, path, _, id, reason in result.findings
    ]
    data = result._asdict() | {
        "findings": [one._asdict() for one in result.findings],
        "dry_run": dry_run,
    }
    screen.show(data, *text, f"{result}{' (dry run: nothing was changed)' * dry_run}")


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
    session: Reader,
) -> None:
    """Create and manage shared spaces.

    An agent that is bound to a space recalls it, and its `remember` goes there.
    On PostgreSQL it goes there only for users who have run `space bind` themselves.

    Example: memctl space create team --review; memctl space grant team ben --write
    """
    store, screen = session
    given = names or []
    if (action == "grant") == (write is None):
        raise InvalidArgument("a grant, and only that, takes --read or --write", see_help("space"))
    if _SPACE_ACTIONS.get(action) != len(given):
        message = (
            "expected list; create, set or remove NAME; grant NAME USER with --read or --write; "
        )
        raise InvalidArgument(
            message + "revoke NAME USER; bind or unbind NAME AGENT", see_help("space")
        )
    if action == "remove":
        store.space_remove(*given)
        screen.show({"removed": given[0]}, f"removed {lines.fields(space=given[0])}")
        return
    modes: dict[str, Any] = {"review": review, "everyone": everyone} if len(given) == 1 else {}
    modes |= {"access": "write" if write else "read"} if action == "grant" else {}
    found = (
        store.spaces() if action == "list" else [getattr(store, f"space_{action}")(*given, **modes)]
    )
    text = []
    for space in found:
        facts = {key: getattr(space, key) for key in ("access", "records", "drafts")}
        facts |= {"review": space.review or None, "everyone": space.everyone or None}
        grants = ",".join(f"{user}:{access}" for user, access in space.grants.items())
        more = {"agents": ",".join(space.agents) or None, "grants": grants or None}
        text.append(f"- {lines.fields(space=space.name, **facts, **more)}")
        text += [f"  warning: {warning}" for warning in space.warnings]
    data = (
        {"spaces": [space._asdict() for space in found]} if action == "list" else found[0]._asdict()
    )
    screen.show(data, *(text or ["No spaces."]))


def labels_command(
    *,
    action: Annotated[str, actions("list declare forget")] = "list",
    key: Annotated[Str, Argument(metavar="KEY")] = None,
    description: Annotated[
        str, flag("--description", "TEXT", "What it is for; agents see this.")
    ] = "",
    session: Reader,
) -> None:
    """List label keys, or declare one for agents to use.

    Example: memctl labels declare service --description 'The service that a fact is about'
    """
    store, screen = session
    if action not in ("list", "declare", "forget") or (action == "list") != (key is None):
        raise InvalidArgument(
            "expected no arguments, or declare or forget with a key", see_help("labels")
        )
    if key is not None and action == "declare":
        store.labels_declare(key, description=description)
    elif key is not None:
        store.labels_forget(key)
    found, text = store.labels(), [f"Labels ({lines.NOTICE}):"]
    data = {}
    for name, declared in (("declared", True), ("invented", False)):
        some = [label for label in found if label.declared == declared]
        data[name] = [label._asdict() for label in some]
        text.append(f"{name.title()}:{'' if some else ' none'}")
        for label in some:
            about = f" description={lines.one_line(label.description)}" if label.description else ""
            text.append(f"- {lines.fields(key=label.key, records=label.records)}{about}")
    screen.show(data, *text)


def activity_command(
    *,
    days: Annotated[int, flag("--days", "N", "How far back; default 14.")] = 14,
    session: Reader,
) -> None:
    """Show writes, reads, refusals, reviews and sweeps over time.

    Example: memctl activity --days 30
    """
    store, screen = session
    found = store.activity(days=days)
    most = max(1, *(max(day["writes"], day["reads"]) for day in found["days"]))

    def bar(name: str, number: int) -> str:
        drawn = ("█" if screen.rich else "#") * -(-number * _BAR // most)
        return f"{name}={number:<5}{drawn:<{_BAR}}"

    never = found["never_read"]
    text = [f"Activity of {found['scope']}:"]
    text += [
        f"{d['date']}  {bar('writes', d['writes'])} {bar('reads', d['reads'])}".rstrip()
        for d in found["days"]
    ]
    sections = {
        "Most read": [lines.fields(**one) for one in found["most_read"]],
        f"Never read ({len(never)})": [lines.fields(path=path) for path in never[:_NAMED]],
        "Refusals": [
            lines.fields(code=code, count=count) for code, count in found["refusals"].items()
        ],
        "Reviews and sweeps": [lines.one_line(" ".join(run.values())) for run in found["runs"]],
    }
    for title, rows in sections.items():
        text += [f"{title}:{'' if rows else ' none'}", *(f"- {row}" for row in rows)]
    screen.show(found, *text)
