"""Commands that bring memory back."""

from typing import Annotated

from typer import Argument, Option

from memctl.cli import views
from memctl.cli.options import AsOf, Filtered, Reader, RecordPath, Str, flag, free_text
from memctl.model import lines
from memctl.model.errors import InvalidArgument
from memctl.model.hints import see_help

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
    as_of: AsOf = None,
    filters: Filtered,
    session: Reader,
) -> None:
    """Find the records and lines that match a query.

    Example: memctl search 'how do we deploy' --limit 5
    """
    store, screen = session
    # A flag is a likely thing to look for, so a query of one word may be one.
    text = (words[0] if words and len(words) == 1 else free_text(words, screen)) or query
    if (query is None) == (not words):
        raise InvalidArgument("give one query, as the argument or with --query", see_help("search"))
    hits = store.search(text or "", limit=limit, mode=mode, as_of=as_of, explain=explain, **filters)
    views.show_listing(screen, hits, hits=True)


def context_command(
    *,
    query: Annotated[Str, flag("--query", "TEXT", "Add the lines that best match this.")] = None,
    budget: Annotated[
        int | None, flag("--budget", "BYTES", "The most to print; default 6000, at most 10000.")
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Add what each part costs, and what was dropped.")
    ] = False,
    session: Reader,
) -> None:
    """Print what an agent sees at the start of a conversation.

    Example: memctl context --query 'release process' --budget 2000
    """
    store, screen = session
    text = store.context(query=query, budget=budget)
    if budget and budget > text.budget:
        screen.warn(f"the budget is at most {text.budget} bytes, where agent tools cut the text")
    account = ["", f"Used {len(text.encode())} of {text.budget} bytes:"]
    for name, size, shown, dropped in text.parts:
        account.append(lines.fields(part=name, bytes=size, shown=len(shown), dropped=len(dropped)))
        account += [f"  dropped {lines.fields(path=path)}" for path in dropped[:_NAMED_DROPS]]
        account += [f"  and {len(dropped) - _NAMED_DROPS} more"] if dropped[_NAMED_DROPS:] else []
    data = (
        {"budget": text.budget, "parts": [part._asdict() for part in text.parts]} if explain else {}
    )
    screen.show({"context": text} | data, text.removesuffix("\n"), *(account if explain else ()))


def links_command(
    *,
    path: RecordPath,
    incoming: Annotated[
        bool, Option("--incoming", help="Links to it, instead of from it.")
    ] = False,
    transitive: Annotated[bool, Option("--transitive", help="Follow them all the way.")] = False,
    format: Annotated[str, flag("--format", "WORD", "text or mermaid.")] = "text",
    session: Reader,
) -> None:
    """Show a record's links, or what depends on it.

    Example: memctl links areas/billing.md --incoming --transitive
    """
    store, screen = session
    if format not in ("text", "mermaid"):
        raise InvalidArgument("the format is text or mermaid", see_help("links"))
    found = store.links(path, incoming=incoming, transitive=transitive)
    rows = [
        {"from": a, "to": b, "type": kind, "status": status, "depth": depth}
        for a, b, kind, status, depth in found
    ]
    text = [f"Memory links ({lines.NOTICE}):", *(f"- {lines.fields(**row)}" for row in rows)]
    if format == "mermaid":
        text = views.mermaid(found)
    screen.show(
        {"notice": lines.NOTICE, "links": rows},
        *(text if found or format == "mermaid" else ["No links."]),
    )
