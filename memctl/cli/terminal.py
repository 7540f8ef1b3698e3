"""Rich output for people. Stored text enters as Text objects, so it is never read as markup."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from memctl.model import lines

_WHOLE = ("version", "id", "time (UTC)")  # people copy these, so they are never folded or cut


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    console = Console()
    cells = [[lines.one_line(cell) for cell in row] for row in rows]
    console.print(Text(title, "yellow"))
    styles = ["cyan" if name == "path" else "dim" if name in _WHOLE else "" for name in columns]
    widths = [max(cell_len(row[n]) for row in [columns, *cells]) for n in range(len(columns))]
    taken = sum(width + 3 for width, style in zip(widths, styles, strict=True) if style)
    if taken + 30 > console.width:  # no room for the rest, so that goes on a line below
        for row in cells:
            pairs = list(zip(row, styles, strict=True))
            first = Text("  ").join(Text(cell, style) for cell, style in pairs if style)
            console.print(first, soft_wrap=True)
            console.print(Padding.indent(Text(": ".join(c for c, style in pairs if not style)), 2))
        return
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name, width, style in zip(columns, widths, styles, strict=True):
        fixed = width if style else None
        grid.add_column(name, overflow="fold", width=fixed, no_wrap=bool(style), style=style)
    for row in cells:
        grid.add_row(*map(Text, row))
    console.print(grid)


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

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
