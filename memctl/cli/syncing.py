"""The command that exchanges memory with a git remote."""

import sys
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from typer import Exit, Option

from memctl.cli.opening import Opened, Reader
from memctl.cli.options import DryRun, Str, flag
from memctl.cli.output import Screen
from memctl.cli.views import with_reason
from memctl.model import lines
from memctl.model.errors import ConfirmationRequired, InvalidArgument, MemctlError
from memctl.model.hints import Command, Flag, Message, see_help

if TYPE_CHECKING:
    from memctl.api import ScopeOutcome, Synced

# The actions that the last line counts.
_TOTALS = ("sent", "received", "merged", "clash", "purged", "withheld", "refused")
_IN_A_DRY_RUN = {
    "sent": "would-send",
    "received": "would-receive",
    "merged": "would-merge",
    "clash": "would-clash",
    "purged": "would-purge",
    "purged-text": "would-purge-text",
    "withheld": "would-withhold",
    "refused": "would-refuse",
    "also-sent": "would-also-send",
    "also-received": "would-also-receive",
}
_LISTED = 50  # of the changes that need no attention
_NAME_A_REMOTE = Message("name a git repository: ", Command("sync", remote="URL"))
_NAME_ANY_REMOTE = Message(
    _NAME_A_REMOTE,
    " for your own memory, or ",
    Command("sync", space="NAME", remote="URL"),
    " for a space",
)


class _Report(NamedTuple):
    """What one part of the command has to show."""

    data: dict[str, Any]
    text: list[str]
    has_failed: bool = False


def sync_command(
    *,
    remote: Annotated[
        Str,
        flag("--remote", "URL", "A git URL or a remote's name, to remember; '' forgets it."),
    ] = None,
    every: Annotated[bool, Option("--all", help="Every scope that has a remote.")] = False,
    dry_run: DryRun = False,
    auto: Annotated[
        bool | None,
        Option("--auto/--no-auto", help="Have the hooks sync for you, in all your projects."),
    ] = None,
    yes: Annotated[
        bool, Option("--yes", help="Let --remote send personal memory to the project's own remote.")
    ] = False,
    opened: Reader,
) -> None:
    """Exchange your memory, or one space, with a git remote.

    Edits to different lines merge. After a clash one text is active, and the other is in `review`.
    Each scope has its own branch, under memctl/. Its old commits keep purged text: to drop them,
    sync every machine, delete the branch on the remote, and sync again.

    With --all, a scope that fails does not stop the others, and the exit status is 1.
    With --auto, the hooks fetch when a conversation starts, and send after each change.

    Example: memctl sync --remote git@example.com:ana/memory.git
    """
    _check_flags(remote, every, dry_run, auto)
    reports = []
    if every:
        reports.append(_sync_all(opened, dry_run))
    elif remote == "":
        reports.append(_forget(opened, dry_run))
    elif remote is not None or auto is None:
        reports.append(_sync_one(opened, remote, dry_run, yes))
    if auto is not None:
        reports.append(_switch(opened, auto))
    _show(opened.screen, reports)


def _check_flags(remote: Str, every: bool, dry_run: bool, auto: bool | None) -> None:
    if every and remote is not None:
        message = Message(Flag("all"), " uses the remote that each scope has already")
        raise InvalidArgument(message, Message("leave out ", Flag("all"), " or ", Flag("remote")))
    if dry_run and auto is not None:
        message = Message(Flag("dry_run"), " previews a sync, and not a change of the setting")
        raise InvalidArgument(message, see_help("sync"))


def _show(screen: Screen, reports: list[_Report]) -> None:
    data: dict[str, Any] = {}
    text = []
    for report in reports:
        data |= report.data
        text += report.text
    screen.show(data, *text)
    if any(report.has_failed for report in reports):
        screen.flush_warnings()
        raise Exit(1)


def _forget(opened: Opened, dry_run: bool) -> _Report:
    former = opened.store.sync(remote="", dry_run=dry_run).remote
    data = {"forgotten": former or None, "dry_run": dry_run}
    if not former:
        return _Report(data, [with_reason("unchanged", "there is no remote to forget")])
    verb = "would-forget" if dry_run else "forgot"
    return _Report(data, [f"{verb} {lines.fields(remote=former)}"])


def _sync_one(opened: Opened, remote: Str, dry_run: bool, yes: bool) -> _Report:
    store, screen = opened
    try:
        result = store.sync(remote=remote, dry_run=dry_run, yes=yes)
    except ConfirmationRequired as danger:
        if not screen.can_ask:
            raise
        if not screen.confirm(f"{danger.message}.\nSend it there, now and at each later sync?"):
            hint = Message("name a private repository: ", Command("sync", remote="URL"))
            raise ConfirmationRequired("nothing was sent", hint) from None
        result = store.sync(remote=remote, dry_run=dry_run, yes=True)
    return _report_of(result, dry_run)


def _report_of(result: "Synced", dry_run: bool, scope: Str = None) -> _Report:
    actions = [one.action for one in result.changes]
    counts = {action: actions.count(action) for action in _TOTALS}
    where = {"remote": result.remote, "branch": result.branch}
    changes = [one._asdict() for one in result.changes]
    data = {**where, **counts, "changes": changes, "dry_run": dry_run}
    data["also"] = [one._asdict() for one in result.also]
    totals = lines.fields(scope=scope, **where, **counts)
    last_line = f"synced {totals}"
    if dry_run:
        last_line = f"would-sync {totals} dry_run=true"
    return _Report(data, [*_change_lines(result, dry_run, scope), last_line])


def _change_lines(result: "Synced", dry_run: bool, scope: Str) -> list[str]:
    """Name the first changes, or in a dry run all of them, and then those that have a reason."""
    routine, notable = [], []
    for action, path, id, reason in (*result.changes, *result.also):
        if dry_run:
            action = _IN_A_DRY_RUN.get(action, action)
        line = with_reason(f"{action} {lines.fields(scope=scope, path=path, id=id)}", reason)
        if reason:
            notable.append(line)
        else:
            routine.append(line)
    if dry_run:
        return routine + notable
    return routine[:_LISTED] + notable


def _sync_all(opened: Opened, dry_run: bool) -> _Report:
    store, screen = opened
    outcomes = store.sync_all(dry_run=dry_run)
    if not outcomes:
        raise InvalidArgument("no scope has a remote yet", _NAME_ANY_REMOTE)
    scopes, text = [], []
    for outcome in outcomes:
        report = _report_of_outcome(screen, outcome, dry_run)
        scopes.append({"scope": outcome.scope, "ok": not report.has_failed, **report.data})
        text += report.text
    failed = sum(outcome.error is not None for outcome in outcomes)
    data = {"ok": not failed, "failed": failed, "dry_run": dry_run, "scopes": scopes}
    return _Report(data, text, has_failed=failed > 0)


def _report_of_outcome(screen: Screen, outcome: "ScopeOutcome", dry_run: bool) -> _Report:
    if outcome.synced is not None:
        return _report_of(outcome.synced, dry_run, outcome.scope)
    error = outcome.error
    assert error is not None
    if not screen.json:
        _print_error(screen, outcome.scope, error)
    data = {"remote": outcome.remote, **screen.wording.error_fields(error)}
    facts = lines.fields(scope=outcome.scope, remote=outcome.remote, error=error.code)
    return _Report(data, [f"failed {facts}"], has_failed=True)


def _print_error(screen: Screen, scope: str, error: MemctlError) -> None:
    named = MemctlError(Message(f"{scope}: ", error.message), error.hint)
    named.code = error.code
    print(screen.wording.error(named), file=sys.stderr)


def _switch(opened: Opened, is_on: bool) -> _Report:
    """Turn automatic sync on or off. Say what it covers here, and what it still needs."""
    store, screen = opened
    store.sync_auto(is_on)
    if not is_on:
        return _Report({"auto": False, "covers": [], "missing": []}, ["auto-sync state=off"])
    from memctl.setup.sync_hooks import missing_hooks

    covers = [{"scope": one.scope, "remote": one.remote} for one in store.sync_status()]
    missing = []
    if not covers:
        missing.append(Message("no scope here has a remote yet; ", _NAME_ANY_REMOTE))
    missing += missing_hooks(store)
    for message in missing:
        screen.warn(message)
    text = [f"covers {lines.fields(**one)}" for one in covers]
    text.append(
        with_reason("auto-sync state=on", "for each scope with a remote, in all your projects")
    )
    data = {"auto": True, "covers": covers, "missing": list(map(screen.wording.line, missing))}
    return _Report(data, text)
