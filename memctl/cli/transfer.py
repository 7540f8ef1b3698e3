"""Commands that connect the store to other programs."""

import json
import os
import sys
from collections import Counter
from typing import Annotated

from typer import Argument, Option

from memctl.cli.options import DryRun, Reader, Str, Writer, flag
from memctl.hooks.stores import GuardedFolders
from memctl.model import lines
from memctl.model.errors import InvalidArgument, InvalidPath, missing_extra
from memctl.model.hints import Command, Message, see_help

_ACTIONS = ("imported", "unchanged", "held", "refused", "skipped")
_SYNCED = ("sent", "received", "merged", "clash", "purged", "withheld", "refused")
_LISTED = 50

AllUsers = Annotated[bool, Option("--all-users", help="Every scope, to move a whole store.")]


def import_command(
    *,
    source: Annotated[Str, Argument(metavar="PATH", help="A file or a folder.")] = None,
    path: Annotated[Str, flag("--path", "PATH", "The same as the argument.")] = None,
    into: Annotated[Str, flag("--into", "FOLDER", "Put the records under this folder.")] = None,
    dry_run: DryRun = False,
    redact: Annotated[bool, Option("--redact", help="Replace secrets with a marker.")] = False,
    all_users: AllUsers = False,
    session: Writer,
) -> None:
    """Bring in memory from Markdown files or another tool.

    It recognises Markdown files and folders (Claude Code's memory, basic-memory, a vault), the
    MCP memory server's JSON Lines, mem0's JSON and memctl's export.
    A second import changes nothing.

    Example: memctl import CLAUDE.md --dry-run
    """
    from memctl.guards.secrets import redact as hidden

    store, screen = session
    if not (given := source or path):
        raise InvalidArgument("there is nothing to import", see_help("import"))
    with screen.progress("Importing") as bar:
        found = store.import_(
            given, into=into, dry_run=dry_run, redact=redact, all_users=all_users, progress=bar
        )
    found = [one._replace(source=hidden(one.source)) for one in found]
    counts = {action: Counter(one.action for one in found)[action] for action in _ACTIONS}
    usual = [one for one in found if one.action == "imported"][: None if dry_run else _LISTED]
    text = [
        f"{'would-import' if dry_run and one.action == 'imported' else one.action} "
        + lines.fields(scope=one.scope, path=one.path, source=one.source, error=one.error)
        + (f" reason={lines.one_line(hidden(one.problem))}" if one.problem else "")
        for one in usual + [one for one in found if one.action in _ACTIONS[2:]]
    ]
    if counts["refused"]:
        screen.warn(f"{counts['refused']} refused and not imported; mend them and import again")
    if counts["held"] and not dry_run:
        screen.warn(Message(f"{counts['held']} held; see ", Command("review")))
    data = {"dry_run": dry_run, **counts, "items": [one._asdict() for one in found]}
    screen.show(data, *text, lines.fields(**counts, dry_run=dry_run or None))


def export_command(
    *,
    history: Annotated[
        bool, Option("--history", help="Include revisions, drafts and settings.")
    ] = False,
    all_users: AllUsers = False,
    output: Annotated[Str, flag("--output", "FILE", "Write a private file, not stdout.")] = None,
    session: Reader,
) -> None:
    """Write a scope as JSON Lines, which `import` reads back.

    Example: memctl export --history --output memory.jsonl
    """
    store, screen = session
    if output and GuardedFolders(store.root, os.getcwd()).inside(os.path.abspath(output)):
        raise InvalidPath("the output is inside a store", "choose another place for --output")
    if output and (os.path.isdir(output) or not os.path.isdir(os.path.dirname(output) or ".")):
        raise InvalidPath(
            f"{output} is a folder, or its folder is missing", "choose another --output"
        )
    rows = store.export(history=history, all_users=all_users)
    text = (json.dumps(row) + "\n" for row in rows)
    if output is None:
        sys.stdout.writelines(text)
        return
    with open(os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.writelines(text)
    counts = {
        f"{kind}s": sum(row["type"] == kind for row in rows) for kind in ("record", "revision")
    }
    screen.show({"output": output, **counts}, f"exported {lines.fields(**counts)}")


def sync_command(
    *,
    remote: Annotated[Str, flag("--remote", "URL", "A git remote; it is remembered.")] = None,
    session: Reader,
) -> None:
    """Exchange your memory, or one space, with a git remote.

    Edits to different lines merge. After a clash one text is active, and the other is in `review`.
    Each scope has its own branch, under memctl/. Its old commits keep purged text: to drop them,
    sync every machine, delete the branch on the remote, and sync again.

    Example: memctl sync --remote git@example.com:ana/memory.git
    """
    store, screen = session
    result = store.sync(remote=remote)
    counts = {action: sum(one.action == action for one in result.changes) for action in _SYNCED}
    usual = [one for one in result.changes if not one.reason][:_LISTED]
    text = [
        f"{action} {lines.fields(path=path, id=id)}"
        + (f" reason={lines.one_line(reason)}" if reason else "")
        for action, path, id, reason in usual + [one for one in result.changes if one.reason]
    ]
    where = {"remote": result.remote, "branch": result.branch}
    data = {**where, **counts, "changes": [one._asdict() for one in result.changes]}
    screen.show(data, *text, f"synced {lines.fields(**where, **counts)}")


def mcp_command(session: Writer) -> None:
    """Serve the store over MCP on stdio, for one fixed caller.

    Needs the mcp extra. `memctl init --mcp` registers it with your agent tools.

    Example: memctl mcp --agent desktop
    """
    try:
        from memctl.mcp.server import build
    except ImportError:
        raise missing_extra("mcp", "the MCP server") from None
    build(session.store).run()
