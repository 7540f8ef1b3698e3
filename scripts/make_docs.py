"""Write docs/commands.md from the command line, and with --picture docs/terminal.svg too."""

from __future__ import annotations

import io
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from typer.main import get_command

from memctl.cli.app import COMMANDS, build

DOCS = Path(__file__).resolve().parent.parent / "docs"
SHARED = {
    "Store": "Store flags",
    "Metadata": "Metadata flags",
    "Audit": "Audit flags",
    "Filters": "Filters",
}
SESSION = """\
remember 'Install with pnpm.'
append preferences --body 'Likes short answers.'
list
search 'how to install packages'
put preferences --if-version 0123456789abcdef --body 'Likes essays.'
"""
# rich's own template loads a font from the network.
SVG = """<svg viewBox="0 0 {width} {height}" xmlns="http://www.w3.org/2000/svg">
<style>.{unique_id}-matrix {{ font-family: Menlo, Consolas, "DejaVu Sans Mono", monospace;
font-size: {char_height}px; line-height: {line_height}px; }}
{styles}</style><defs>{lines}</defs>{chrome}
<g transform="translate({terminal_x}, {terminal_y})">{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g></g></svg>
"""


def table(options: list[Any]) -> list[str]:
    rows = ["| Argument | Meaning |", "|---|---|"]
    for one in options:
        flags = [flag for flag in one.opts + one.secondary_opts if flag.startswith("-")]
        name = " ".join(filter(None, [" / ".join(flags), one.metavar]))
        rows.append(f"| `{name}` | {one.help or ''} |".replace("USER|", "USER\\|"))
    return [*rows, ""] if options else []


def reference() -> str:
    commands = get_command(build()).commands  # type: ignore[attr-defined]
    text = ["# Commands", "", "Generated from `--help` by `scripts/make_docs.py`.", ""]
    options = []
    for heading, (_, names) in COMMANDS.items():
        text += [f"## {heading}", ""]
        for name in names.split():
            text += command_section(name, commands[name])
            options += commands[name].params
    for panel, title in SHARED.items():
        text += [f"## {title}", "", *table(options_of_panel(panel, options))]
    return "\n".join(text)


def command_section(name: str, command: Any) -> list[str]:
    """Return a command's help, its own options, and links to those that it shares."""
    about, _, example = command.help.partition("\b\nExample: ")
    own = [one for one in command.params if one.rich_help_panel not in SHARED]
    panels = {one.rich_help_panel for one in command.params}
    titles = [title.lower() for panel, title in SHARED.items() if panel in panels]
    links = ", ".join(f"[{title}](#{title.replace(' ', '-')})" for title in titles)
    introduction = [f"### {name}", "", about.strip(), "", f"    {example}", ""]
    return [*introduction, *table(own), f"Also: {links}.", ""]


def options_of_panel(panel: str, options: list[Any]) -> list[Any]:
    """Return each option of a shared panel once, as the first command that has it words it."""
    by_name: dict[str, Any] = {}
    for option in options:
        if option.rich_help_panel == panel:
            by_name.setdefault(option.name, option)
    return list(by_name.values())


def picture() -> str:
    """Real commands on a real pseudo-terminal."""
    import pty

    from rich.console import Console
    from rich.text import Text

    console = Console(file=io.StringIO(), record=True, width=100)
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "MEMCTL_ROOT": f"{home}/memory", "MEMCTL_USER": "ana"}
        env |= {"TERM": "xterm-256color", "COLUMNS": "100", "LANG": "C.UTF-8"}
        for line in SESSION.splitlines():
            console.print(Text(f"$ memctl {line}", "bold"))
            ours, theirs = pty.openpty()
            command = [sys.executable, "-m", "memctl", *shlex.split(line)]
            subprocess.run(command, stdout=theirs, stderr=theirs, env=env, cwd=home)
            console.print(
                Text.from_ansi(os.read(ours, 1 << 16).decode().replace("\r", "").rstrip())
            )
            console.print()
    return console.export_svg(title="", code_format=SVG, unique_id="t")


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(reference(), "utf-8")
    if "--picture" in sys.argv:
        (DOCS / "terminal.svg").write_text(picture(), "utf-8")
