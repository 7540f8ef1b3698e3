"""Commands that bring memory back."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memctl.cli import asking, views
from memctl.cli.inputs import free_text
from memctl.cli.opening import Viewer
from memctl.cli.options import AsOf, Filtered, RecordPath, Str, flag
from memctl.cli.output import Screen
from memctl.model import lines
from memctl.model.errors import InvalidArgument
from memctl.model.hints import see_help

if TYPE_CHECKING:
    from memctl.api import Context

_NAMED_DROPS = 10


def search_command(
    *,
    words: Annotated[list[str] | None, Argument(metavar="QUERY", help="Any text.")] = None,
    query: Annotated[Str, flag("--query", "TEXT", "The same as the argument.")] = None,
    limit: Annotated[int, flag("--limit", "N", "The most records; default 10.")] = 10,
    mode: Annotated[
        Str, flag("--mode", "WORD", "keyword, or hybrid (the default once set up).")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Say why each hit ranks where it does.")
    ] = False,
    brief: views.Brief = False,
    as_of: AsOf = None,
    filters: Filtered,
    opened: Viewer,
) -> None:
    """Find the records and lines that match a query.

    Example: memctl search 'how do we deploy' --limit 5
    """
    store, screen = opened
    text = _query_text(words, screen) or query or ""
    if bool(words) == (query is not None):
        raise InvalidArgument("give one query, as the argument or with --query", see_help("search"))
    hits = store.search(
        text, limit=limit, mode=mode, as_of=as_of, explain=explain, brief=brief, **filters
    )
    if brief:
        views.show_brief(screen, hits)
    else:
        views.show_hits(screen, hits)


def _query_text(words: list[str] | None, screen: Screen) -> Str:
    """A flag is a likely thing to look for, so a query of one word may be one."""
    if words and len(words) == 1:
        return words[0]
    return free_text(words, screen)


def context_command(
    *,
    query: Annotated[Str, flag("--query", "TEXT", "Add the lines that best match this.")] = None,
    budget: Annotated[
        int | None, flag("--budget", "BYTES", "The most to print; default 6000, at most 10000.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add what each part costs, and what was dropped.")
    ] = False,
    brief: views.Brief = False,
    opened: Viewer,
) -> None:
    """Print what an agent sees at the start of a conversation.

    Example: memctl context --query 'release process' --budget 2000
    """
    store, screen = opened
    context = store.context(query=query, budget=budget, brief=brief)
    if budget and budget > context.budget:
        screen.warn(f"the budget is at most {context.budget} bytes, where agent tools cut the text")
    text = context.removesuffix("\n")
    if explain:
        parts = [part._asdict() for part in context.parts]
        data = {"context": context, "budget": context.budget, "parts": parts}
        screen.show(data, text, "", *_cost_lines(context))
    else:
        screen.show({"context": context}, text)


def _cost_lines(context: "Context") -> list[str]:
    """Say what each part of the context costs, and which records it had no room for."""
    found = [f"Used {len(context.encode())} of {context.budget} bytes:"]
    for name, size, shown, dropped in context.parts:
        found.append(lines.fields(part=name, bytes=size, shown=len(shown), dropped=len(dropped)))
        found += [f"  dropped {lines.fields(path=path)}" for path in dropped[:_NAMED_DROPS]]
        if len(dropped) > _NAMED_DROPS:
            found.append(f"  and {len(dropped) - _NAMED_DROPS} more")
    return found


def links_command(
    *,
    path: RecordPath,
    incoming: Annotated[
        bool, Option("--incoming", help="Links to it, instead of from it.")
    ] = False,
    transitive: Annotated[bool, Option("--transitive", help="Follow them all the way.")] = False,
    format: Annotated[str, flag("--format", "WORD", "text or mermaid.")] = "text",
    opened: Viewer,
) -> None:
    """Show a record's links, or what depends on it.

    Example: memctl links areas/billing.md --incoming --transitive
    """
    store, screen = opened
    if format not in ("text", "mermaid"):
        raise InvalidArgument("the format is text or mermaid", see_help("links"))
    found = store.links(asking.whole_path(opened, path), incoming=incoming, transitive=transitive)
    rows = [
        {"from": source, "to": target, "type": kind, "status": status, "depth": depth}
        for source, target, kind, status, depth in found
    ]
    data = {"notice": lines.NOTICE, "links": rows}
    if format == "mermaid":
        screen.show(data, *views.mermaid(found))
    else:
        text = [f"- {lines.fields(**row)}" for row in rows]
        screen.show_rows(data, f"Memory links ({lines.NOTICE}):", text, "No links.")


def recall_command(
    *,
    prompt: Annotated[Str, flag("--prompt", "TEXT", "The user types this.")] = None,
    file: Annotated[Str, flag("--file", "PATH", "The agent reads or edits this file.")] = None,
    command: Annotated[Str, flag("--command", "TEXT", "The agent runs this in a shell.")] = None,
    error: Annotated[Str, flag("--error", "TEXT", "A command fails with this output.")] = None,
    explain: Annotated[
        bool, Option("--explain", help="Say why, and what nearly qualified.")
    ] = False,
    opened: Viewer,
) -> None:
    """Print what a hook would hand to the agent for a prompt or a tool call.

    It prints nothing if the agent would get nothing. To look something up, use search.

    Example: memctl recall --file src/billing.py --explain
    """
    store, screen = opened
    delivery = store.recall(prompt=prompt, file=file, command=command, error=error)
    outcomes = {"delivered": delivery.delivered, "near": delivery.near}
    data: dict[str, object] = {"context": delivery}
    for outcome, choices in outcomes.items():
        data[outcome] = [
            {"scope": record.scope, "path": record.path, "trigger": trigger, "why": why}
            for record, trigger, why in choices
        ]
    text = delivery.split("\n")[:-1]
    if explain:
        text.append(f"The agent would get {lines.count(len(delivery.encode()), 'byte')}.")
        if not (delivery.delivered or delivery.near):
            text.append("No record has a trigger or words that come close.")
        for outcome, choices in outcomes.items():
            for record, _, why in choices:
                text.append(f"{outcome} {lines.word(record.path)}: {lines.one_line(why)}")
    screen.show(data, *text)
