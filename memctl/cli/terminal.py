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

# People copy from these columns, so they are never folded or cut.
_KEY_STYLES = {"path": "cyan", "version": "dim", "id": "dim", "time (UTC)": "dim"}
_COLUMN_GAP = 3
_LEAST_ROOM = 30  # for the other columns together


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print rows as a grid, or as two lines each where the terminal is too narrow for that."""
    console = Console()
    cells = [list(map(lines.one_line, row)) for row in rows]
    console.print(Text(title, "yellow"))
    key_widths = {}
    for number, name in enumerate(columns):
        if name in _KEY_STYLES:
            key_widths[name] = max(cell_len(row[number]) for row in [columns, *cells])
    taken = sum(key_widths.values()) + _COLUMN_GAP * len(key_widths)
    if taken + _LEAST_ROOM <= console.width:
        console.print(_grid(columns, cells, key_widths))
        return
    for row in cells:
        _print_as_two_lines(console, columns, row)


def _grid(columns: Sequence[str], cells: list[list[str]], key_widths: dict[str, int]) -> Table:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in columns:
        grid.add_column(
            name,
            overflow="fold",
            width=key_widths.get(name),
            no_wrap=name in _KEY_STYLES,
            style=_KEY_STYLES.get(name, ""),
        )
    for row in cells:
        grid.add_row(*map(Text, row))
    return grid


def _print_as_two_lines(console: Console, columns: Sequence[str], row: list[str]) -> None:
    keys, others = [], []
    for name, cell in zip(columns, row, strict=True):
        if name in _KEY_STYLES:
            keys.append(Text(cell, _KEY_STYLES[name]))
        else:
            others.append(cell)
    console.print(Text("  ").join(keys), soft_wrap=True)
    console.print(Padding.indent(Text(": ".join(others)), 2))


def page(title: str, facts: Mapping[str, str], body: str | None) -> None:
    """Print one record: its facts, and below them its body as Markdown."""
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
    """Print each hit's plain lines, with its path in colour and without its summary."""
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
