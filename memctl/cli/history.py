"""Commands that look into the past, go back to it, or erase it."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memctl.cli.options import (
    Audited,
    DryRun,
    OptionalPath,
    Reader,
    RecordPath,
    Str,
    Token,
    Writer,
    flag,
    required,
)
from memctl.cli.output import Screen
from memctl.model import lines
from memctl.model.errors import ConfirmationRequired, VersionMismatch
from memctl.model.hints import Command, Help, Message

if TYPE_CHECKING:
    from memctl.history.erasing import Purge
    from memctl.history.rewind import Effect

Yes = Annotated[bool, Option("--yes", help="Do not ask. Needed where there is no terminal.")]
Reason = Annotated[Str, flag("--reason", "TEXT", "Why, for the history.")]


def log_command(
    *,
    path: OptionalPath,
    since: Annotated[Str, flag("--since", "TIME", "An ISO time, a date, or '2 days ago'.")] = None,
    limit: Annotated[int | None, flag("--limit", "N", "Only the newest N.")] = None,
    session: Reader,
) -> None:
    """Show who changed a record, or any, and when and why.

    Example: memctl log preferences.md --since '2 days ago'
    """
    store, screen = session
    found = store.log(path, since=since, limit=limit)
    title = f"Memory history ({lines.NOTICE}):"
    text, rows = [], []
    for one in found:
        head = lines.fields(
            version=one.version, time=one.time, actor=one.actor, op=one.op, path=one.path
        )
        more = lines.fields(
            deleted=(one.deleted and one.op not in ("delete", "purge")) or None,
            moved_from=one.moved_from,
            supersedes=",".join(one.supersedes or ()) or None,
            superseded_by=one.superseded_by,
            restores=one.restores,
            merges=one.merges,
            run=one.run,
            turn=one.turn,
            source=one.source,
        )
        reason = lines.one_line(one.reason or "")
        text.append(" ".join(filter(None, ["-", head, more, reason and f"reason={reason}"])))
        change = " ".join(filter(None, [one.op, more, reason and f"({reason})"]))
        rows.append((one.version, one.time[:16].replace("T", " "), one.path, one.actor, change))
    if found and screen.rich:
        from memctl.cli import terminal

        terminal.table(title, ("version", "time (UTC)", "path", "actor", "change"), rows)
    else:
        data = {"notice": lines.NOTICE, "revisions": [one.to_json() for one in found]}
        screen.show(data, *([title, *text] if found else ["No revisions."]))


def diff_command(
    *,
    path: RecordPath,
    old: Annotated[Str, flag("--from", "VERSION", "Default: the one before --to.")] = None,
    new: Annotated[Str, flag("--to", "VERSION", "Default: the present.")] = None,
    version: Annotated[Str, flag("--version", "VERSION", "The same as --from.")] = None,
    session: Reader,
) -> None:
    """Show a record's last change, or that between two versions.

    Example: memctl diff preferences.md --from VERSION
    """
    store, screen = session
    found = store.diff(path, old=old or version, new=new)
    text = f"Memory changes ({lines.NOTICE}):\n{found.text}" if found.text else "No difference."
    if screen.rich:
        from memctl.cli import terminal

        terminal.diff(text)
    else:
        data = {"path": found.path, "from": found.old, "to": found.new, "diff": found.text}
        screen.show({"notice": lines.NOTICE} | data, lines.inert(text))


def blame_command(path: RecordPath, session: Reader) -> None:
    """Show the revision, actor and provenance of each line.

    Example: memctl blame preferences.md
    """
    store, screen = session
    found = store.blame(path)
    title = f"Memory lines ({lines.NOTICE}):"
    if screen.rich:
        from memctl.cli import terminal

        rows = [
            (
                str(o.line),
                o.revision.version,
                " from ".join(filter(None, [o.revision.actor, o.revision.source])),
                o.provenance,
                o.text,
            )
            for o in found
        ]
        terminal.table(title, ("line", "version", "actor", "provenance", "text"), rows)
        return
    text = []
    for line, said, provenance, by in found:
        origin = lines.fields(line=line, version=by.version, time=by.time, actor=by.actor)
        how = lines.fields(provenance=provenance, source=by.source)
        text.append(f"- {origin} {how} text={lines.inert(said)}")
    screen.show({"notice": lines.NOTICE, "lines": [one.to_json() for one in found]}, title, *text)


def restore_command(
    *,
    path: RecordPath,
    version: Annotated[
        Str, flag("--version", "VERSION", "From the log; default: the last.")
    ] = None,
    if_version: Token = None,
    options: Audited,
    session: Writer,
) -> None:
    """Bring back an old, deleted, expired or retired record.

    Where the path is free, --if-version may be left out.

    Example: memctl restore preferences.md --version VERSION --if-version TOKEN
    """
    store, screen = session
    try:
        record = store.restore(path, version=version, if_version=if_version or "new", **options)
    except VersionMismatch:
        required(if_version, path)
        raise
    screen.written(record, "restored")


def checkpoint_command(
    *,
    name: Annotated[Str, Argument(metavar="NAME", help="Leave it out to list them.")] = None,
    replace: Annotated[bool, Option("--replace", help="Move an existing name to now.")] = False,
    session: Writer,
) -> None:
    """Name the present state of the scope, to rewind to later.

    Example: memctl checkpoint before-cleanup
    """
    store, screen = session
    found = store.checkpoints() if name is None else [store.checkpoint(name, replace=replace)]
    data = [{"name": one.name, "time": one.time, "records": len(one.versions)} for one in found]
    text = [f"checkpoint {lines.fields(**one)}" for one in data] or ["No checkpoints."]
    screen.show({"checkpoints": data} if name is None else data[0], *text)


def rewind_command(
    *,
    name: Annotated[Str, Argument(metavar="NAME", help="A checkpoint.")] = None,
    steps: Annotated[int | None, flag("--steps", "N", "Undo the last N operations.")] = None,
    run: Annotated[Str, flag("--run", "ID", "Undo what this run wrote.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    reason: Reason = None,
    session: Reader,
) -> None:
    """Go back to a checkpoint, by steps, or to before one run.

    Records created since are removed. `memctl rewind --steps 1` undoes a rewind.

    Example: memctl rewind before-cleanup --dry-run
    """
    store, screen = session

    def described(effects: list["Effect"], done: bool) -> list[str]:
        verbs = {"restore": "restored", "remove": "removed"} if done else {}
        return [
            f"{verbs.get(action, action if action == 'lost' else f'would-{action}')} "
            + lines.fields(path=path, **{"from": version})
            + (f" reason={lines.one_line(problem)}" if problem else "")
            for action, path, version, problem in effects
        ] or ["Nothing to rewind."]

    result = None if yes and not dry_run else store.rewind(name, steps=steps, run=run, dry_run=True)
    if result is not None and not dry_run:
        _confirm(screen, "rewind", described(result.effects, False))
    if result is None or not dry_run:
        result = store.rewind(name, steps=steps, run=run, previewed=result, reason=reason)
    if result.held:
        screen.written(result.held)
        return
    data = {"dry_run": dry_run, "changes": [effect._asdict() for effect in result.effects]}
    screen.show(data, *described(result.effects, not dry_run))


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
    session: Reader,
) -> None:
    """Erase a record and its whole history, or one passage. This cannot be undone.

    With --text, [purged] takes the passage's place in every record, revision and held change
    of the scope, and the rest stays. Case and spacing do not count.

    Example: memctl purge people/sam.md --yes; memctl purge --text '12 Elm Street' --dry-run
    """
    store, screen = session
    if text == "-":
        text = sys.stdin.buffer.read().decode(errors="replace")
    noun = "" if text is None else "-text"
    if dry_run or not yes:
        report = store.purge(path, all=everything, text=text, dry_run=True)
    if not (dry_run or yes):
        _confirm(screen, "purge", _purge_lines(report, f"would-purge{noun}", verified=False))
    if not dry_run:
        report = store.purge(path, all=everything, text=text, reason=reason)
    _warn_of_copies(screen, report)
    verified = not dry_run and report.git_problem is None
    data = report._asdict() | {
        "elsewhere": [copy._asdict() for copy in report.elsewhere],
        "dry_run": dry_run,
        "verified": verified,
    }
    verb = "would-purge" if dry_run else "purged"
    screen.show(data, *_purge_lines(report, verb + noun, verified))


def _purge_lines(report: "Purge", verb: str, verified: bool) -> list[str]:
    from memctl.guards.secrets import redact

    found = []
    for path in report.paths:
        renamed = path in report.renamed or None
        found.append(f"{verb} {lines.fields(path=redact(path), renamed=renamed)}")
    counts = {"revisions": report.revisions, "proposals": report.proposals}
    found.append(lines.fields(**counts, verified=verified or None))
    found += (f"{verb}-history {lines.fields(path=redact(path))}" for path in report.former)
    found += (f"derived {lines.fields(path=path)}" for path in report.derived)
    found += (f"copy {lines.fields(path=path)}" for path in report.copies)
    for scope, path in report.elsewhere:
        found.append(f"copy-elsewhere {lines.fields(scope=scope, path=path)}")
    return found


def _warn_of_copies(screen: Screen, report: "Purge") -> None:
    if report.derived or report.copies or report.elsewhere:
        screen.warn("what is listed as derived or copy may still hold the text; check each one")
    if report.in_git:
        screen.warn("git still tracks a copy: old commits and other clones keep the text")
    if report.git_problem:
        screen.warn(f"git may keep a copy, as it could not be asked: {report.git_problem}")
    if report.synced:
        screen.warn(
            Message(
                "other machines keep the text until each has run ",
                Command("sync"),
                ", and the remote's old commits keep it after that; see ",
                Help("sync"),
            )
        )


def _confirm(screen: Screen, command: str, preview: list[str]) -> None:
    if not screen.interactive:
        hint = "run the command again with --dry-run to see its effect, or with --yes"
        raise ConfirmationRequired(f"a {command} needs --yes when memctl cannot ask", hint)
    if not screen.confirm("\n".join([*preview, f"Go ahead with this {command}?"])):
        raise ConfirmationRequired("nothing was changed", "run the command again to go ahead")
