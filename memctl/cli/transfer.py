"""Commands that connect the store to other programs."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memctl.api import Store
from memctl.cli.opening import Opened, Reader, Writer
from memctl.cli.options import DryRun, Str, flag
from memctl.cli.output import Screen
from memctl.cli.views import with_reason
from memctl.hooks.stores import GuardedFolders
from memctl.model import lines
from memctl.model.errors import InvalidArgument, InvalidPath, missing_extra
from memctl.model.hints import Command, Flag, Message, see_help
from memctl.render.wording import without_secrets

if TYPE_CHECKING:
    from memctl.api import FoundSource, Outcome, Outcomes

_NOT_IMPORTED = ("held", "refused", "skipped")
# The actions that the last line of `import` counts.
_IMPORT_TOTALS = ("imported", "unchanged", *_NOT_IMPORTED)
_LISTED = 50  # of the changes that need no attention
_NAMED_LEFT_OUT = 5  # for each reason

AllUsers = Annotated[bool, Option("--all-users", help="Every scope, to move a whole store.")]


def import_command(
    *,
    source: Annotated[Str, Argument(metavar="PATH", help="A file or a folder.")] = None,
    path: Annotated[Str, flag("--path", "PATH", "The same as the argument.")] = None,
    into: Annotated[Str, flag("--into", "FOLDER", "Put the records under this folder.")] = None,
    dry_run: DryRun = False,
    redact: Annotated[bool, Option("--redact", help="Replace secrets with a marker.")] = False,
    all_users: AllUsers = False,
    found: Annotated[
        bool, Option("--found", help="Take what other tools keep here, without asking.")
    ] = False,
    split: Annotated[
        bool, Option("--split", help="Make a record of each section of a Markdown file.")
    ] = False,
    opened: Writer,
) -> None:
    """Bring in memory from Markdown files or another tool.

    Without a path, it finds what other tools keep for this project, and asks. A file that a tool
    loads by itself, such as CLAUDE.md, is left out unless you choose it or name it.

    It recognises Markdown files and folders (Claude Code's memory, basic-memory, a vault), the
    MCP memory server's JSON Lines, mem0's JSON and memctl's export.
    A second import changes nothing.

    Example: memctl import --found CLAUDE.md --dry-run
    """
    store, screen = opened
    given = source or path
    if given and not found:
        run = partial(store.import_, given, all_users=all_users)
    else:
        run = _import_of_found(opened, given, found=found, dry_run=dry_run, all_users=all_users)
    with screen.progress("Importing") as bar:
        outcomes = run(into=into, dry_run=dry_run, redact=redact, split=split, progress=bar)
    if (found or not given) and not outcomes.found:
        screen.warn("found no memory or rules of other tools here; name a file or a folder")
    _show_import(screen, outcomes, dry_run, shows_found=found)


def _import_of_found(
    opened: Opened, given: Str, *, found: bool, dry_run: bool, all_users: bool
) -> "partial[Outcomes]":
    """Return the call that imports what is found, or as much of it as a person agrees to."""
    from memctl.api import find_sources
    from memctl.cli.moving_in import ask_which

    store, screen = opened
    if not (found or screen.can_ask):
        hint = Message("name a file or a folder, or add ", Flag("found"), " for what is here")
        raise InvalidArgument("there is nothing to import", hint)
    if all_users:
        message = Message(Flag("all_users"), " needs the path of an export, and no ", Flag("found"))
        raise InvalidArgument(message, see_help("import"))
    if given:
        return partial(store.import_found, given)
    if found or not (sources := find_sources()):
        return partial(store.import_found)
    chosen = ask_which(screen, sources, dry_run)
    return partial(store.import_found, *(source.path for source in chosen), only=True)


def _show_import(screen: Screen, result: "Outcomes", dry_run: bool, shows_found: bool) -> None:
    counts = _totals(_IMPORT_TOTALS, [one.action for one in result])
    if counts["refused"]:
        screen.warn(f"{counts['refused']} refused and not imported; mend them and import again")
    if counts["held"] and not dry_run:
        screen.warn(Message(f"{counts['held']} held; see ", Command("review")))
    left_out = [{"source": without_secrets(name), "reason": why} for name, why in result.left_out]
    items = []
    if screen.json:
        items = [one._asdict() | {"source": without_secrets(one.source)} for one in result]
    data = {"dry_run": dry_run, **counts, "items": items, "left_out": left_out}
    text = [*_import_lines(result, dry_run), *_left_out_lines(left_out)]
    if shows_found:
        data["found"] = [source._asdict() for source in result.found]
        text = [*map(_found_line, result.found), *text]
    screen.show(data, *text, lines.fields(**counts, dry_run=dry_run or None))


def _found_line(source: "FoundSource") -> str:
    is_loaded = source.loaded_by_tool or None
    facts = lines.fields(source=source.name, files=source.files, loaded_by_tool=is_loaded)
    return with_reason(f"found {facts}", source.what)


def _left_out_lines(left_out: list[dict[str, str]]) -> list[str]:
    """Give one line to each reason, with the first names."""
    by_reason: dict[str, list[str]] = {}
    for one in left_out:
        by_reason.setdefault(one["reason"], []).append(one["source"])
    found = []
    for reason, names in by_reason.items():
        facts = lines.fields(count=len(names), first=", ".join(names[:_NAMED_LEFT_OUT]))
        found.append(with_reason(f"left-out {facts}", reason))
    return found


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
    source = without_secrets(one.source)
    facts = lines.fields(scope=one.scope, path=one.path, source=source, error=one.error)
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
    markdown: Annotated[
        bool, Option("--markdown", help="One readable file, fit to be an AGENTS.md.")
    ] = False,
    opened: Reader,
) -> None:
    """Write a scope as JSON Lines, which `import` reads back, or as Markdown.

    Example: memctl export --history --output memory.jsonl
    """
    store, screen = opened
    if output:
        _check_output(store, output)
    if markdown:
        if history or all_users:
            message = Message(Flag("markdown"), " writes the present records of one scope")
            hint = Message("leave out ", Flag("history"), " and ", Flag("all_users"))
            raise InvalidArgument(message, hint)
        _export_markdown(opened, output)
        return
    with screen.progress("Exporting") as bar:
        rows = store.export(history=history, all_users=all_users, progress=bar)
    text = (json.dumps(row) + "\n" for row in rows)
    if output is None:
        sys.stdout.writelines(text)
        return
    _write_private(output, text)
    types = Counter(row["type"] for row in rows)
    counts = {"records": types["record"], "revisions": types["revision"]}
    screen.show({"output": output, **counts}, f"exported {lines.fields(**counts)}")


def _export_markdown(opened: Opened, output: Str) -> None:
    store, screen = opened
    with screen.progress("Exporting"):
        text = store.export_markdown()
    if output is None:
        screen.show({"text": text}, text.removesuffix("\n"))
        return
    _write_private(output, [text])
    size = len(text.encode())
    screen.show({"output": output, "bytes": size}, f"exported {lines.fields(bytes=size)}")


def _write_private(output: str, texts: Iterable[str]) -> None:
    descriptor = os.open(output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with open(descriptor, "w", encoding="utf-8") as file:
        file.writelines(texts)


def _check_output(store: Store, output: str) -> None:
    if GuardedFolders(store.root, os.getcwd()).inside(os.path.abspath(output)):
        raise InvalidPath("the output is inside a store", "choose another place for --output")
    if os.path.isdir(output) or not os.path.isdir(os.path.dirname(output) or "."):
        message = f"{output} is a folder, or its folder is missing"
        raise InvalidPath(message, "choose another --output")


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
