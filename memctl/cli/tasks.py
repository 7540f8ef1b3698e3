"""Commands for work that outlasts a context."""

import json
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memctl.cli import asking
from memctl.cli.inputs import bulk_input, free_text
from memctl.cli.opening import Located, Viewer, Writer
from memctl.cli.options import Metadata, OptionalPath, RecordPath, Str, actions, flag
from memctl.cli.output import Screen
from memctl.model import lines
from memctl.model.errors import InvalidArgument, TooLarge
from memctl.model.hints import Command, Message, see_help

if TYPE_CHECKING:
    from memctl.model.logs import Item

File = Annotated[Str, flag("--file", "FILE", "Read this file, not stdin.")]
_CONVERSATION_BYTES = 64 << 20


def todo_command(
    *,
    action: Annotated[str, actions("add done list")] = "list",
    words: Annotated[
        list[str] | None, Argument(metavar="ITEM", help="Its text. For done, also a number.")
    ] = None,
    path: Annotated[
        Str, flag("--path", "PATH", "The task; default: the open one, or todo.md.")
    ] = None,
    body: Annotated[Str, flag("--body", "TEXT", "The same as ITEM.")] = None,
    opened: Writer,
) -> None:
    """Keep a task's checklist, one item at a time. Parallel agents need no version.

    Example: memctl todo add 'Port the parser' --path tasks/upgrade.md
    """
    store, screen = opened
    text = free_text(words, screen) or body
    if action == "add" and text is not None:
        screen.written(store.todo_add(text, path=path))
        _warn_of_several(screen, words or [])
    elif action == "done" and text is not None:
        screen.written(store.todo_done(text, path=path))
    elif action == "list" and text is None:
        _show_items(screen, store.todo_list(path=path))
    else:
        raise InvalidArgument("expected list, or add or done with an item", see_help("todo"))


def _warn_of_several(screen: Screen, words: list[str]) -> None:
    """Arguments are joined, as an item needs no quotes. Several sentences were meant otherwise."""
    sentences = [word for word in words if len(word.split()) > 1]
    if len(sentences) > 1:
        joined = f"the {len(words)} texts became one item; to add several, run "
        screen.warn(Message(joined, Command("todo add", "TEXT"), " once for each"))


def _show_items(screen: Screen, items: list["Item"]) -> None:
    screen.page()
    data = {"notice": lines.NOTICE, "items": [item._asdict() for item in items]}
    if not items:
        screen.show(data, "No items.")
        return
    text = [f"Memory task ({lines.NOTICE}): {lines.fields(path=items[0].path)}"]
    for item in items:
        box = "[x]" if item.done else "[ ]"
        text.append(f"{item.number}. {box} {lines.one_line(item.text)}")
    screen.show(data, *text)


def resume_command(
    *,
    path: OptionalPath,
    budget: Annotated[int, flag("--budget", "BYTES", "The most to print; default 3000.")] = 3000,
    opened: Viewer,
) -> None:
    """Print a task's recent progress, open items and next step.

    Example: memctl resume tasks/upgrade.md
    """
    if path is not None:
        path = asking.whole_path(opened, path)
    text = opened.store.resume(path, budget=budget)
    opened.screen.show({"notice": lines.NOTICE, "briefing": text}, text.removesuffix("\n"))


def rollup_command(
    *,
    path: RecordPath,
    keep: Annotated[int, flag("--keep", "N", "Recent entries to leave; default 10.")] = 10,
    summarizer: Annotated[
        Str, flag("--summarizer", "CMD", "Reads entries on stdin, prints a summary.")
    ] = None,
    opened: Writer,
) -> None:
    """Roll a log's older entries into a summary. The originals go to an archive beside it.

    Example: memctl rollup logs/build.md --keep 20
    """
    path = asking.whole_path(opened, path)
    record = opened.store.rollup(path, keep=keep, summarizer=summarizer)
    if not (record.changed or record.id):
        opened.screen.warn(f"nothing was rolled up: it has no more than {keep} entries")
    opened.screen.written(record)


def offload_command(
    *,
    name: Annotated[Str, Argument(metavar="FILE", help="The same as --file.")] = None,
    file: File = None,
    options: Metadata,
    opened: Writer,
) -> None:
    """Store bulky output, and print only a path and a précis.

    Get parts back with `read --lines` or `read --grep`. It expires after 7 days, or --ttl.

    Example: make test 2>&1 | memctl offload
    """
    store, screen = opened
    content = bulk_input(name or file, store.for_adapters.limits.offload_bytes)
    record = store.offload(content, **options)
    if record.id:
        screen.written(record)
        return
    line = f"offloaded {lines.fields(path=record.path)} summary={lines.one_line(record.summary)}"
    screen.show(record._replace(body=None).to_json(), line)


def compact_command(
    *,
    budget: Annotated[int, flag("--budget", "N", "Words, split on white space.")],
    keep: Annotated[int, flag("--keep", "N", "Last messages that always stay; default 2.")] = 2,
    clear: Annotated[
        bool, Option("--clear-tool-results", help="First swap old results for stubs.")
    ] = False,
    offload: Annotated[
        bool, Option("--offload", help="Clear them into offloads that the stubs name.")
    ] = False,
    file: File = None,
    where: Located,
) -> None:
    """Shrink a JSON list of messages to a budget of words.

    It takes {id, text, pinned}, Anthropic's messages or OpenAI's.

    Example: memctl compact --budget 2000 < messages.json
    """
    from memctl.api import compact

    data = bulk_input(file, _CONVERSATION_BYTES)
    if len(data) > _CONVERSATION_BYTES:
        raise TooLarge("the conversation is over 64 MiB", "compact it in parts")
    if not data.strip():
        raise InvalidArgument("there are no messages", "pipe the JSON in, or use --file")

    def store_result(text: str) -> str:
        return where.open().offload(text).path

    try:
        result = compact(
            json.loads(data),
            budget,
            keep=keep,
            clear_tool_results=clear or offload,
            offload=store_result if offload else None,
            warn=where.screen.warn,
        )
    except (ValueError, RecursionError) as error:
        raise InvalidArgument(
            f"the input is not usable JSON: {error}", see_help("compact")
        ) from None
    print(json.dumps(result))
