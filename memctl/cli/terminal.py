"""Rich output for people. Stored text enters as Text objects, so it is never read as markup."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from memctl.model import lines
from memctl.model.record import Record

_COLUMN_STYLES = {"path": "cyan", "version": "dim", "id": "dim", "time (UTC)": "dim"}
_SIGN_STYLES = {"+": "green", "-": "red"}
_COLUMN_GAP = 2
_LEAST_ROOM = 36  # for the text, beside the other columns
_INDENT = "  "

Styled = tuple[str, str]  # a text and its style


class Lines:
    """Lines under a title, laid out for the terminal's width and then printed together."""

    def __init__(self, title: str) -> None:
        self._console = Console()
        self.width = self._console.width
        self._segments: list[Segment] = []
        self.add_wrapped(title, "yellow")

    def add(self, *parts: Styled) -> None:
        for text, style in parts:
            self._segments.append(Segment(text, Style.parse(style or "none")))
        self._segments.append(Segment.line())

    def wrapped(self, text: str, width: int) -> list[str]:
        if cell_len(text) <= width:
            return [text]
        return [line.plain.rstrip() for line in Text(text).wrap(self._console, max(width, 8))]

    def add_wrapped(self, text: str, style: str = "", first: str = "", further: str = "") -> None:
        """Add a text with a margin: `first` on its first line, and `further` on the others."""
        margin = first
        for line in self.wrapped(text, self.width - len(first)):
            self.add((margin + line, style))
            margin = further

    def add_facts(self, facts: Iterable[Styled], indent: str = "", gap: int = _COLUMN_GAP) -> None:
        """Add short texts side by side. People copy them, so a line breaks only between two."""
        line: list[Styled] = []
        for text, style in facts:
            if not text:
                continue
            taken = sum(cell_len(part) for part, _ in line)
            if line and taken + gap + cell_len(text) > self.width:
                self.add(*line)
                line = []
            space = " " * gap if line else indent
            line += [(space, ""), (lines.one_line(text), style)]
        if line:
            self.add(*line)

    def add_changes(self, changes: Sequence[str], style: str = "", bar: str = "│") -> None:
        """Add the lines of a diff behind a bar, which none of memctl's own lines has."""
        for number, line in enumerate(changes):
            sign, text = line[0], lines.inert(line[1:]).expandtabs(4)
            if sign != "@":
                colour = f"{style} {_SIGN_STYLES.get(sign, '')}".strip()
                self.add_wrapped(text, colour, first=f"  {bar} {sign} ", further=f"  {bar}   ")
            elif number:
                self.add(("  ⋮", "dim"))

    def print(self) -> None:
        self._console.print(Segments(self._segments), crop=False)


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print rows whose first cell is their text. A cell beyond the columns is a remark.

    Where the terminal is too narrow for a grid, the other cells stand below the text.
    """
    page = Lines(title)
    cells = [list(map(lines.one_line, row)) for row in rows]
    widths = [max(cell_len(row[n]) for row in [columns, *cells]) for n in range(len(columns))]
    room = page.width - sum(width + _COLUMN_GAP for width in widths[1:])
    styles = [_COLUMN_STYLES.get(name, "") for name in columns]
    is_grid = room >= min(widths[0], _LEAST_ROOM)
    if is_grid:
        widths[0] = min(widths[0], room)
        _add_grid_row(page, columns, widths, ["bold"] * len(columns))
    for row in cells:
        if is_grid:
            _add_grid_row(page, row, widths, styles)
        else:
            _add_stacked_row(page, row, styles)
        for remark in filter(None, row[len(columns) :]):
            page.add_wrapped(remark, "dim", first=_INDENT, further=_INDENT)
    page.print()


def _add_grid_row(page: Lines, row: Sequence[str], widths: list[int], styles: list[str]) -> None:
    first, *further = page.wrapped(row[0], widths[0])
    parts = []
    for cell, width, style in zip([first, *row[1:]], widths, styles, strict=False):
        parts += [(cell, style), (" " * (width - cell_len(cell) + _COLUMN_GAP), "")]
    page.add(*parts[:-1])
    for line in further:
        page.add((line, styles[0]))


def _add_stacked_row(page: Lines, row: list[str], styles: list[str]) -> None:
    page.add_wrapped(row[0])
    small_print = [style or "dim" for style in styles[1:]]
    page.add_facts(zip(row[1:], small_print, strict=False), _INDENT)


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


def hits(title: str, found: Iterable[tuple[Record, str]]) -> None:
    """Print each hit's best lines, and below them its path, its kind and its version."""
    page = Lines(title)
    for hit, kind in found:
        page.add()
        best = lines.best_lines(hit, lines.LINES_A_HIT)
        for text in [match.text for match in best] or [hit.summary]:
            page.add_wrapped(lines.one_line(text))
        numbers = ", ".join(str(match.line) for match in best)
        facts = (numbers and f"line {numbers}", kind, hit.version or "")
        page.add_facts([(hit.path, "cyan"), *((fact, "dim") for fact in facts)], _INDENT)
        for why in lines.why_lines(hit):
            page.add_wrapped(why.strip(), "dim", first=_INDENT, further=_INDENT)
    page.print()


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
