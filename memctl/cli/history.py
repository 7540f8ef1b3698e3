"""Commands that look into the past, go back to it, or erase it."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memctl.cli import asking
from memctl.cli.opening import Opened, Reader, Viewer, Writer
from memctl.cli.options import Audited, DryRun, OptionalPath, RecordPath, Str, Token, flag, required
from memctl.cli.output import Screen
from memctl.cli.views import with_reason
from memctl.model import lines
from memctl.model.errors import ConfirmationRequired, VersionMismatch
from memctl.model.hints import Flag, Help, Message
from memctl.model.record import RETIRED
from memctl.render.wording import CommandElsewhere, without_secrets

if TYPE_CHECKING:
    from memctl.api import Checkpoint, Origin, Purge, Rewind

_REWOUND = {"restore": "restored", "remove": "removed", "reject": "rejected"}
_TO_BE_REWOUND = {"restore": "would-restore", "remove": "would-remove", "reject": "would-reject"}

Yes = Annotated[bool, Option("--yes", help="Do not ask. Needed where there is no terminal.")]
Reason = Annotated[Str, flag("--reason", "TEXT", "Why, for the history.")]


def log_command(
    *,
    path: OptionalPath,
    since: Annotated[Str, flag("--since", "TIME", "An ISO time, a date, or '2 days ago'.")] = None,
    limit: Annotated[int | None, flag("--limit", "N", "Only the newest N.")] = None,
    patch: Annotated[bool, Option("--patch", "-p", help="Show what each one changed.")] = False,
    opened: Viewer,
) -> None:
    """Show who changed a record, or any, and when and why.

    Example: memctl log --since '1 week ago' -p
    """
    from memctl.cli import logs

    if path is not None:
        path = asking.whole_path(opened, path, gone_too=True)
    logs.show(opened, opened.store.log(path, since=since, limit=limit), patch)


def diff_command(
    *,
    path: RecordPath,
    old: Annotated[Str, flag("--from", "VERSION", "Default: the one before --to.")] = None,
    new: Annotated[Str, flag("--to", "VERSION", "Default: the present.")] = None,
    version: Annotated[Str, flag("--version", "VERSION", "The same as --from.")] = None,
    opened: Viewer,
) -> None:
    """Show a record's last change, or that between two versions.

    Example: memctl diff preferences.md --from VERSION
    """
    store, screen = opened
    path = asking.whole_path(opened, path, gone_too=True)
    found = store.diff(path, old=old or version, new=new)
    text = "No difference."
    if found.text:
        text = f"Memory changes ({lines.NOTICE}):\n{found.text}"
    if screen.rich:
        from memctl.cli import terminal

        terminal.diff(text)
    else:
        data = {"path": found.path, "from": found.old, "to": found.new, "diff": found.text}
        screen.show({"notice": lines.NOTICE} | data, lines.inert(text))


def blame_command(path: RecordPath, opened: Viewer) -> None:
    """Show the revision, actor and provenance of each line.

    Example: memctl blame preferences.md
    """
    store, screen = opened
    found = store.blame(asking.whole_path(opened, path))
    title = f"Memory lines ({lines.NOTICE}):"
    if screen.rich:
        from memctl.cli import terminal

        columns = ("text", "line", "who", "provenance", "version")
        terminal.table(title, columns, map(_blame_row, found))
    else:
        data = {"notice": lines.NOTICE, "lines": [one.to_json() for one in found]}
        screen.show(data, title, *map(_blame_line, found))


def _blame_line(origin: "Origin") -> str:
    revision = origin.revision
    facts = lines.fields(
        line=origin.line,
        version=revision.version,
        time=revision.time,
        actor=revision.actor,
        provenance=origin.provenance,
        source=revision.source,
    )
    return f"- {facts} text={lines.inert(origin.text)}"


def _blame_row(origin: "Origin") -> tuple[str, ...]:
    revision = origin.revision
    who = " from ".join(filter(None, [revision.actor, revision.source]))
    return origin.text, str(origin.line), who, origin.provenance, revision.version


def restore_command(
    *,
    path: RecordPath,
    version: Annotated[
        Str, flag("--version", "VERSION", "From the log; default: the last.")
    ] = None,
    if_version: Token = None,
    options: Audited,
    opened: Writer,
) -> None:
    """Bring back an old, deleted, expired or retired record.

    Where the path is free, --if-version may be left out.

    Example: memctl restore preferences.md --version VERSION --if-version TOKEN
    """
    store, screen = opened
    path = asking.whole_path(opened, path, gone_too=True)
    try:
        record = store.restore(path, version=version, if_version=if_version or "new", **options)
    except VersionMismatch:
        if if_version:
            raise
        token = _version_to_replace(opened, path, version)
        record = store.restore(path, version=version, if_version=token, **options)
    screen.written(record, "restored")


def _version_to_replace(opened: Opened, path: str, wanted: Str) -> str:
    """Show the record that is in the way of a restore, and what would change, and ask."""
    store, screen = opened
    if not screen.can_ask:
        return required(None, path)
    from memctl.cli import terminal, views

    record = store.for_adapters.record_to_change(path)
    token = record.version or "new"
    if wanted is None:
        if record.status not in RETIRED:
            return token  # there is nothing to ask, and the store will say why
        return asking.agreed_version(opened, record, "Bring this record back?")
    change = store.diff(path, old=token, new=wanted)
    views.show_record(screen, record)
    terminal.diff(f"\nThe restore would change this:\n{change.text or 'Nothing.'}\n")
    asking.agree(opened, f"Restore version {change.new}?")
    return token


def checkpoint_command(
    *,
    name: Annotated[Str, Argument(metavar="NAME", help="Leave it out to list them.")] = None,
    replace: Annotated[bool, Option("--replace", help="Move an existing name to now.")] = False,
    opened: Writer,
) -> None:
    """Name the present state of the scope, to rewind to later.

    Example: memctl checkpoint before-cleanup
    """
    store, screen = opened
    if name is not None:
        made = _checkpoint_facts(store.checkpoint(name, replace=replace))
        screen.show(made, f"checkpoint {lines.fields(**made)}")
        return
    _show_checkpoints(screen, store.checkpoints())


def _show_checkpoints(screen: Screen, checkpoints: list["Checkpoint"]) -> None:
    screen.page()
    if checkpoints and screen.rich:
        from memctl.cli import terminal

        rows = [
            (one.name, lines.count(len(one.versions), "record"), one.time[:16].replace("T", " "))
            for one in checkpoints
        ]
        terminal.table("Checkpoints:", ("name", "holds", "time (UTC)"), rows)
        return
    found = list(map(_checkpoint_facts, checkpoints))
    text = [f"checkpoint {lines.fields(**facts)}" for facts in found]
    screen.show({"checkpoints": found}, *(text or ["No checkpoints."]))


def _checkpoint_facts(checkpoint: "Checkpoint") -> dict[str, object]:
    return {"name": checkpoint.name, "time": checkpoint.time, "records": len(checkpoint.versions)}


def rewind_command(
    *,
    name: Annotated[Str, Argument(metavar="NAME", help="A checkpoint.")] = None,
    steps: Annotated[int | None, flag("--steps", "N", "Undo the last N operations.")] = None,
    run: Annotated[Str, flag("--run", "ID", "Undo what this run wrote.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    reason: Reason = None,
    opened: Reader,
) -> None:
    """Go back to a checkpoint, by steps, or to before one run.

    Records created since are removed. `memctl rewind --steps 1` undoes a rewind.

    Example: memctl rewind before-cleanup --dry-run
    """
    store, screen = opened
    if dry_run:
        screen.page()
        _show_rewind(screen, store.rewind(name, steps=steps, run=run, dry_run=True), dry_run=True)
        return
    preview = None
    if not yes:
        preview = store.rewind(name, steps=steps, run=run, dry_run=True)
        _confirm(screen, "rewind", _rewind_lines(preview, dry_run=True))
    result = store.rewind(name, steps=steps, run=run, previewed=preview, reason=reason)
    _show_rewind(screen, result, dry_run=False)


def _show_rewind(screen: Screen, result: "Rewind", dry_run: bool) -> None:
    if result.held:
        screen.written(result.held)
        return
    data = {"dry_run": dry_run, "changes": [effect._asdict() for effect in result.effects]}
    screen.show(data, *_rewind_lines(result, dry_run))


def _rewind_lines(result: "Rewind", dry_run: bool) -> list[str]:
    verbs = _REWOUND
    if dry_run:
        verbs = _TO_BE_REWOUND
    found = []
    for action, path, version, problem in result.effects:
        facts = lines.fields(path=path, **{"from": version})
        found.append(with_reason(f"{verbs.get(action, action)} {facts}", problem))
    return found or ["Nothing to rewind."]


def purge_command(
    *,
    path: OptionalPath,
    everything: Annotated[bool, Option("--all", help="The whole scope.")] = False,
    text: Annotated[
        Str, flag("--text", "TEXT", "One passage, wherever it is; - for stdin.")
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    reason: Reason = None,
    opened: Reader,
) -> None:
    """Erase a record and its whole history, or one passage. This cannot be undone.

    With --text, [purged] takes the passage's place in every record, revision and held change
    of the scope, and in the notes of your conversations. The rest stays; a record whose body says
    nothing else is deleted. Case and spacing do not count, and it also matches inside a word, so
    look at --dry-run first.

    Example: memctl purge people/sam.md --yes; memctl purge --text '12 Elm Street' --dry-run
    """
    store, screen = opened
    verb = "purged"
    preview_verb = "would-purge"
    if text is not None:
        verb, preview_verb = "purged-text", "would-purge-text"
    if text == "-":
        text = sys.stdin.buffer.read().decode(errors="replace")
    if path is not None and not yes:
        path = asking.whole_path(opened, path, gone_too=True)
    if dry_run:
        screen.page()
        preview = store.purge(path, all=everything, text=text, dry_run=True)
        _show_purge(screen, preview, preview_verb, dry_run=True)
        return
    if not yes:
        preview = store.purge(path, all=everything, text=text, dry_run=True)
        _confirm(screen, "purge", _purge_lines(preview, preview_verb, verified=False))
    report = store.purge(path, all=everything, text=text, reason=reason)
    _show_purge(screen, report, verb, dry_run=False)


def _show_purge(screen: Screen, report: "Purge", verb: str, dry_run: bool) -> None:
    _warn_of_copies(screen, report)
    verified = not dry_run and report.git_problem is None
    data = report._asdict() | {
        "elsewhere": [copy._asdict() for copy in report.elsewhere],
        "dry_run": dry_run,
        "verified": verified,
    }
    screen.show(data, *_purge_lines(report, verb, verified))


def _purge_lines(report: "Purge", verb: str, verified: bool) -> list[str]:
    found = []
    for path in report.paths:
        renamed = path in report.renamed or None
        found.append(f"{verb} {lines.fields(path=without_secrets(path), renamed=renamed)}")
    counts = {"revisions": report.revisions, "proposals": report.proposals}
    found.append(lines.fields(**counts, verified=verified or None))
    found += (
        f"{verb}-history {lines.fields(path=without_secrets(path))}" for path in report.former
    )
    found += (f"{verb}-notes {lines.fields(path=path)}" for path in report.conversations)
    found += (f"derived {lines.fields(path=path)}" for path in report.derived)
    found += (f"copy {lines.fields(path=path)}" for path in report.copies)
    for scope, path in report.elsewhere:
        found.append(f"copy-elsewhere {lines.fields(scope=scope, path=path)}")
    return found


def _flag_for(scope: str) -> Flag | None:
    """Return the flag that addresses a space or the personal store."""
    if scope.startswith("shared/"):
        return Flag("space", scope.removeprefix("shared/"))
    if scope.startswith("personal/"):
        return Flag("personal")
    return None


def _warn_of_copies(screen: Screen, report: "Purge") -> None:
    if report.derived or report.copies or report.elsewhere:
        screen.warn("what is listed as derived or copy may still hold the text; check each one")
    for scope in dict.fromkeys(copy.scope for copy in report.elsewhere):
        if flag_for_scope := _flag_for(scope):
            screen.warn(Message(f"to erase it in {scope} too, purge there with ", flag_for_scope))
    if report.in_git:
        screen.warn("git still tracks a copy: old commits and other clones keep the text")
    if report.git_problem:
        screen.warn(Message("git may keep a copy, as it could not be asked: ", report.git_problem))
    if report.synced:
        screen.warn(
            Message(
                "other machines keep the text until each has run ",
                CommandElsewhere("sync"),
                ", and the remote's old commits keep it after that; see ",
                Help("sync"),
            )
        )


def _confirm(screen: Screen, command: str, preview: list[str]) -> None:
    """Show the preview and ask whether to go ahead. Anything but a yes is an error."""
    if not screen.interactive:
        hint = "run the command again with --dry-run to see its effect, or with --yes"
        raise ConfirmationRequired(f"a {command} needs --yes when memctl cannot ask", hint)
    if not screen.confirm("\n".join([*preview, f"Go ahead with this {command}?"])):
        raise ConfirmationRequired("nothing was changed", "run the command again to go ahead")
