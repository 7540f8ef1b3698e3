"""Commands that connect the store to other programs."""

import json
import os
import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memctl.api import Store
from memctl.cli.opening import Reader, Writer
from memctl.cli.options import DryRun, Str, flag
from memctl.cli.output import Screen
from memctl.cli.views import with_reason
from memctl.hooks.stores import GuardedFolders
from memctl.model import lines
from memctl.model.errors import InvalidArgument, InvalidPath, missing_extra
from memctl.model.hints import Command, Message, see_help
from memctl.render.wording import without_secrets

if TYPE_CHECKING:
    from memctl.api import Outcome

_NOT_IMPORTED = ("held", "refused", "skipped")
# The actions that the last line of `import` and of `sync` counts.
_IMPORT_TOTALS = ("imported", "unchanged", *_NOT_IMPORTED)
_SYNC_TOTALS = ("sent", "received", "merged", "clash", "purged", "withheld", "refused")
_LISTED = 50  # of the changes that need no attention

AllUsers = Annotated[bool, Option("--all-users", help="Every scope, to move a whole store.")]


def import_command(
    *,
    source: Annotated[Str, Argument(metavar="PATH", help="A file or a folder.")] = None,
    path: Annotated[Str, flag("--path", "PATH", "The same as the argument.")] = None,
    into: Annotated[Str, flag("--into", "FOLDER", "Put the records under this folder.")] = None,
    dry_run: DryRun = False,
    redact: Annotated[bool, Option("--redact", help="Replace secrets with a marker.")] = False,
    all_users: AllUsers = False,
    opened: Writer,
) -> None:
    """Bring in memory from Markdown files or another tool.

    It recognises Markdown files and folders (Claude Code's memory, basic-memory, a vault), the
    MCP memory server's JSON Lines, mem0's JSON and memctl's export.
    A second import changes nothing.

    Example: memctl import CLAUDE.md --dry-run
    """
    store, screen = opened
    given = source or path
    if not given:
        raise InvalidArgument("there is nothing to import", see_help("import"))
    with screen.progress("Importing") as bar:
        outcomes = store.import_(
            given, into=into, dry_run=dry_run, redact=redact, all_users=all_users, progress=bar
        )
    outcomes = [one._replace(source=without_secrets(one.source)) for one in outcomes]
    _show_import(screen, outcomes, dry_run)


def _show_import(screen: Screen, outcomes: list["Outcome"], dry_run: bool) -> None:
    counts = _totals(_IMPORT_TOTALS, [one.action for one in outcomes])
    if counts["refused"]:
        screen.warn(f"{counts['refused']} refused and not imported; mend them and import again")
    if counts["held"] and not dry_run:
        screen.warn(Message(f"{counts['held']} held; see ", Command("review")))
    data = {"dry_run": dry_run, **counts, "items": [one._asdict() for one in outcomes]}
    total = lines.fields(**counts, dry_run=dry_run or None)
    screen.show(data, *_import_lines(outcomes, dry_run), total)


def _import_lines(outcomes: list["Outcome"], dry_run: bool) -> list[str]:
    """Name the first imports, or in a dry run all of them, and then all that was left out."""
    imported = [one for one in outcomes if one.action == "imported"]
    if dry_run:
        found = [_import_line("would-import", one) for one in imported]
    else:
        found = [_import_line("imported", one) for one in imported[:_LISTED]]
    found += [_import_line(one.action, one) for one in outcomes if one.action in _NOT_IMPORTED]
    return found


def _import_line(verb: str, one: "Outcome") -> str:
    facts = lines.fields(scope=one.scope, path=one.path, source=one.source, error=one.error)
    return with_reason(f"{verb} {facts}", without_secrets(one.problem or ""))


def _totals(counted: tuple[str, ...], actions: list[str]) -> dict[str, int]:
    return {action: actions.count(action) for action in counted}


def export_command(
    *,
    history: Annotated[
        bool, Option("--history", help="Include revisions, drafts and settings.")
    ] = False,
    all_users: AllUsers = False,
    output: Annotated[Str, flag("--output", "FILE", "Write a private file, not stdout.")] = None,
    opened: Reader,
) -> None:
    """Write a scope as JSON Lines, which `import` reads back.

    Example: memctl export --history --output memory.jsonl
    """
    store, screen = opened
    if output:
        _check_output(store, output)
    rows = store.export(history=history, all_users=all_users)
    text = (json.dumps(row) + "\n" for row in rows)
    if output is None:
        sys.stdout.writelines(text)
        return
    with open(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.writelines(text)
    types = Counter(row["type"] for row in rows)
    counts = {"records": types["record"], "revisions": types["revision"]}
    screen.show({"output": output, **counts}, f"exported {lines.fields(**counts)}")


def _check_output(store: Store, output: str) -> None:
    if GuardedFolders(store.root, os.getcwd()).inside(os.path.abspath(output)):
        raise InvalidPath("the output is inside a store", "choose another place for --output")
    if os.path.isdir(output) or not os.path.isdir(os.path.dirname(output) or "."):
        message = f"{output} is a folder, or its folder is missing"
        raise InvalidPath(message, "choose another --output")


def sync_command(
    *,
    remote: Annotated[Str, flag("--remote", "URL", "A git remote; it is remembered.")] = None,
    opened: Reader,
) -> None:
    """Exchange your memory, or one space, with a git remote.

    Edits to different lines merge. After a clash one text is active, and the other is in `review`.
    Each scope has its own branch, under memctl/. Its old commits keep purged text: to drop them,
    sync every machine, delete the branch on the remote, and sync again.

    Example: memctl sync --remote git@example.com:ana/memory.git
    """
    store, screen = opened
    result = store.sync(remote=remote)
    counts = _totals(_SYNC_TOTALS, [one.action for one in result.changes])
    routine, notable = [], []
    for action, path, id, reason in result.changes:
        line = with_reason(f"{action} {lines.fields(path=path, id=id)}", reason)
        if reason:
            notable.append(line)
        else:
            routine.append(line)
    where = {"remote": result.remote, "branch": result.branch}
    data = {**where, **counts, "changes": [one._asdict() for one in result.changes]}
    screen.show(data, *routine[:_LISTED], *notable, f"synced {lines.fields(**where, **counts)}")


def mcp_command(opened: Writer) -> None:
    """Serve the store over MCP on stdio, for one fixed caller.

    Needs the mcp extra. `memctl init --mcp` registers it with your agent tools.

    Example: memctl mcp --agent desktop
    """
    try:
        from memctl.mcp.server import build
    except ImportError:
        raise missing_extra("mcp", "the MCP server") from None
    build(opened.store).run()
