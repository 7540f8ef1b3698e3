"""Rich output for people. Stored text enters as Text objects, so it is never read as markup."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from memctl.model import lines

_WHOLE = ("version", "id", "time (UTC)")  # people copy these, so they are never folded or cut


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    console = Console()
    cells = [[lines.one_line(cell) for cell in row] for row in rows]
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for number, name in enumerate(columns):
        widest = max(cell_len(row[number]) for row in [columns, *cells])
        whole = name in _WHOLE or (name == "path" and widest <= console.width * 0.45)
        style = "cyan" if name == "path" else "dim" if whole else ""
        grid.add_column(
            name, overflow="fold", width=widest if whole else None, no_wrap=whole, style=style
        )
    for row in cells:
        grid.add_row(*map(Text, row))
    console.print(Text(title, "yellow"), grid, sep="\n")


def page(title: str, facts: Mapping[str, str], body: str | None) -> None:
    console = Console()
    console.print(Text(title, "yellow"))
    for key, value in facts.items():
        console.print(Text.assemble((f"{key}: ", "dim"), value), soft_wrap=True)
    if body is not None:
        console.rule(style="dim")
        _markdown(console, lines.inert(body))


def _markdown(console: Console, text: str) -> None:
    from markdown_it import MarkdownIt
    from rich.markdown import Markdown

    # A person who inspects a record must see all of it: nothing that hides or decodes text.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 10**3}).enable("table")
    markdown = Markdown("", hyperlinks=False)
    try:
        markdown.parsed = parser.disable(["entity", "reference", "image", "link"]).parse(text)
        for token in (child for block in markdown.parsed for child in block.children or ()):
            if token.type == "softbreak":
                token.type = "hardbreak"
            elif token.markup in ("_", "__"):  # in notes on code these are names, as in __init__
                token.type, token.tag, token.content = "text", "", token.markup
        console.print(markdown)
    except RecursionError:
        console.print(Text(text))


def diff(text: str) -> None:
    console = Console()
    for line in lines.inert(text).split("\n"):
        style = {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "")
        console.print(Text(line, style), soft_wrap=True)


def hits(title: str, blocks: Iterable[str]) -> None:
    console = Console()
    console.print(Text(title, "yellow"))
    for block in blocks:
        first, *rest = block.split("\n")
        head = Text("\n" + first.removeprefix("- ").partition(" summary=")[0], "dim")
        head.highlight_regex(r'(?<= path=)(?:"[^"]*"|\S+)', "not dim bold cyan")
        console.print(head, *map(Text, rest), sep="\n", soft_wrap=True)


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    from rich.progress import Progress

    with Progress(console=Console(stderr=True)) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
        bar.update(task, completed=1, total=1)
