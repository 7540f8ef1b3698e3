"""Build the typer app around the command that runs, and turn failures into error lines."""

import inspect
import os
import re
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from memctl import __version__
from memctl.cli import output
from memctl.cli.groups import expand
from memctl.model.errors import InvalidArgument, MemctlError, TooLarge, from_os_error
from memctl.model.hints import Command, Message, see_help

# The heading in --help, the module in this package, and its commands.
COMMANDS = {
    "Records": ("records", "remember put read list edit append move delete"),
    "Recall": ("recall", "search context recall links"),
    "Browser": ("ui", "ui"),
    "Learning": ("learning", "learn"),
    "History": ("history", "log diff blame restore checkpoint rewind purge"),
    "Curation": ("curation", "review sweep archive space labels activity"),
    "Long tasks": ("tasks", "todo resume rollup offload compact"),
    "Exchange": ("transfer", "sync import export mcp"),
    "Set-up": ("setup", "init doctor index hook"),
}
# These have another module than the rest under their heading.
_OWN_MODULES = {"read": "reading", "list": "reading", "sync": "syncing"}
# These stand first in --help, and not under their own headings.
_EVERYDAY = (
    "init",
    "ui",
    "remember",
    "list",
    "search",
    "read",
    "edit",
    "delete",
    "log",
    "review",
    "learn",
)
# Their argument may start with a dash, as a Markdown bullet does.
_FREE_TEXT = ("remember", "search", "todo")
# What people who come from other tools type.
_SYNONYMS = {
    "read": "get show cat view",
    "list": "ls",
    "remember": "add save store note create new",
    "edit": "update set",
    "search": "find grep query",
    "move": "mv rename",
    "delete": "rm remove forget",
    "log": "history",
    "rewind": "undo revert",
    "sync": "push pull",
    "doctor": "status check",
    "--help": "help",
    "--version": "version",
}
_INTERRUPTED = 130  # the status that a shell gives after Ctrl-C
_ABOUT = """Memory for coding agents, kept as Markdown files that people can read and edit.

\b
To begin:
  memctl init --harness claude    connect an agent
  memctl remember 'We use pnpm.'  store a fact
  memctl ui                       see it all in a browser
  memctl log --since 1w -p        see what was learnt
"""


class _UnderHeadings(TyperGroup):
    """Plain help has the same headings as that on a terminal."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        widest = max(map(len, self.commands))
        sections: dict[str, list[tuple[str, str]]] = {}
        for name, command in self.commands.items():
            about = (command.help or "").partition("\n")[0]
            sections.setdefault(_heading_of(name), []).append((name.ljust(widest), about))
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows)


def build(only: str | None = None, *, rich: bool = False, dashed_text: bool = False) -> typer.Typer:
    """Return the app. Loading every command takes longer than running one, hence `only`.

    With `dashed_text`, that command's arguments may start with a dash.
    """
    is_whole = not _is_command(only)
    help_flags = ["--help", "-h"]
    if dashed_text or only in _FREE_TEXT:
        help_flags = ["--help"]
    app = typer.Typer(
        cls=_UnderHeadings,
        add_completion=is_whole,
        pretty_exceptions_enable=False,
        rich_markup_mode="rich" if rich else None,
        context_settings={"help_option_names": help_flags},
    )
    app.callback(help=_ABOUT, invoke_without_command=True)(_top)
    modules = {name: module for module, names in COMMANDS.values() for name in names.split()}
    modules.update(_OWN_MODULES)
    for name in dict.fromkeys([*_EVERYDAY, *modules]):
        if is_whole or name == only:
            _add_command(app, modules[name], name, dashed_text or name in _FREE_TEXT)
    return app


def _heading_of(name: str) -> str:
    if name in _EVERYDAY:
        return "Everyday"
    return next(heading for heading, (_, names) in COMMANDS.items() if name in names.split())


def _appends_dashed_text(arguments: list[str]) -> bool:
    """Tell whether this is `append PATH TEXT` with a text such as a bullet, which is no flag."""
    names = [word.partition("=")[0] for word in arguments]
    if names[:1] != ["append"] or "--body" in names or "--file" in names:
        return False
    dashed = (name for name in names[2:] if name.startswith("-"))
    return any(not re.fullmatch("--[a-z-]*|-[A-Za-z]", name) for name in dashed)


def _asks_for_help(arguments: list[str]) -> bool:
    return arguments in ([], ["-h"], ["--help"]) or arguments[1:] == ["--help"]


def _add_command(app: typer.Typer, module: str, name: str, has_free_text: bool) -> None:
    """The command NAME is the function NAME_command, and its docstring is its help."""
    function = getattr(import_module(f"memctl.cli.{module}"), f"{name}_command")
    register = app.command(
        name,
        help=inspect.cleandoc(function.__doc__).replace("Example:", "\b\nExample:"),
        context_settings={"ignore_unknown_options": has_free_text},
        rich_help_panel=_heading_of(name),
    )
    register(expand(function))


def _is_command(word: str | None) -> bool:
    return any(word in names.split() for _, names in COMMANDS.values())


def _usage_hint(first_word: str) -> str:
    """Return the hint for arguments that do not parse."""
    if _is_command(first_word):
        return see_help(first_word)
    for name, synonyms in _SYNONYMS.items():
        if first_word in synonyms.split():
            return Message("did you mean ", Command(name), "?")
    overview = Message("see ", Command("--help"))
    if first_word.startswith("-"):
        example = Command("list", json=True)
        return Message("flags go after the command, as in ", example, "; ", overview)
    return overview


def _top(
    context: typer.Context,
    version: bool = typer.Option(False, "--version", help="Print memctl's version."),
) -> None:
    if version:
        print(f"memctl {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def run(arguments: list[str]) -> int:
    """Run one command, and return its exit status. No failure ends in a traceback."""
    output.use_utf8()
    screen = output.Screen(arguments)
    try:
        return _run_command(arguments, screen)
    except MemoryError:
        return screen.fail(TooLarge("the input does not fit in memory", "split it, and try again"))
    except MemctlError as error:
        return screen.fail(error)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the flush at exit fails again
        if isinstance(error, BrokenPipeError):
            return 0
        return screen.fail(from_os_error(error))
    except Exception as error:
        if os.environ.get("MEMCTL_DEBUG"):
            raise
        return screen.fail(_Bug(repr(error), "this is a bug; MEMCTL_DEBUG=1 shows where"))


def _run_command(arguments: list[str], screen: output.Screen) -> int:
    """Hand the arguments to typer, and translate the ways in which typer ends."""
    first_word = next(iter(arguments), "")
    if arguments[1:] == ["-h"]:
        arguments = [first_word, "--help"]
    app = build(first_word, rich=screen.rich, dashed_text=_appends_dashed_text(arguments))
    if _asks_for_help(arguments):
        screen.page()
    try:
        status = app(arguments, prog_name="memctl", standalone_mode=False, obj=screen)
    except typer.Abort:
        return _INTERRUPTED
    except typer.TyperException as usage:
        message = getattr(usage, "format_message", usage.__str__)()
        raise InvalidArgument(message, _usage_hint(first_word)) from None
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # as in `memctl list | head`
            return 0
        raise
    finally:
        screen.end_page()
    sys.stdout.flush()
    screen.flush_warnings()
    if isinstance(status, int):
        return status
    return 0


class _Bug(MemctlError):
    code = "internal_error"
    exit_code = 1
