"""Build the typer app around the command that runs, and turn failures into error lines."""

import inspect
import os
import sys
from importlib import import_module

import typer

from memctl import __version__
from memctl.cli import output
from memctl.cli.groups import expand
from memctl.model.errors import InvalidArgument, MemctlError, TooLarge, from_os_error
from memctl.model.hints import Command, Message, see_help

# The heading in --help, the module in this package, and its commands.
COMMANDS = {
    "Records": ("records", "remember put read list edit append move delete"),
    "Recall": ("recall", "search context links"),
    "History": ("history", "log diff blame restore checkpoint rewind purge"),
    "Curation": ("curation", "review sweep archive space labels activity"),
    "Long tasks": ("tasks", "todo resume rollup offload compact"),
    "Exchange": ("transfer", "sync import export mcp"),
    "Set-up": ("setup", "init doctor index hook"),
}
# Their argument may start with a dash, as a Markdown bullet does.
_FREE_TEXT = ("remember", "search", "todo")
# What people who come from other tools type.
_SYNONYMS = {
    "read": "get show cat view",
    "list": "ls",
    "remember": "add save store note create new",
    "edit": "update set",
    "search": "find grep query recall",
    "move": "mv rename",
    "delete": "rm remove forget",
    "log": "history",
    "rewind": "undo revert",
    "sync": "push pull",
    "doctor": "status check",
    "--help": "help",
    "--version": "version",
}
_ABOUT = """Memory for coding agents, kept as Markdown files that people can read and edit.

\b
Most people need only these:
  memctl init --harness claude           make a store, connect an agent
  memctl remember 'We use pnpm.'         store a fact
  memctl list                            see what is stored
  memctl search pnpm                     find the lines that match
  memctl read PATH                       get a record and its version
  memctl edit PATH                       change it in your editor
  memctl delete PATH --if-version TOKEN  remove it; history keeps it
"""


def build(only: str | None = None, *, rich: bool = False) -> typer.Typer:
    """The app. Loading every command takes longer than running one, hence `only`."""
    app = typer.Typer(
        add_completion=not _is_command(only),
        pretty_exceptions_enable=False,
        rich_markup_mode="rich" if rich else None,
        context_settings={"help_option_names": ["--help"] + ["-h"] * (only not in _FREE_TEXT)},
    )
    app.callback(help=_ABOUT, invoke_without_command=True)(_top)
    for heading, (module, names) in COMMANDS.items():
        for name in [n for n in names.split() if n == only or not _is_command(only)]:
            function = getattr(import_module(f"memctl.cli.{module}"), f"{name}_command")
            app.command(
                name,
                help=inspect.cleandoc(function.__doc__).replace("Example:", "\b\nExample:"),
                context_settings={"ignore_unknown_options": name in _FREE_TEXT},
                rich_help_panel=heading,
            )(expand(function))
    return app


def _is_command(word: str | None) -> bool:
    return any(word in names.split() for _, names in COMMANDS.values())


def _usage_hint(command: str) -> str:
    if _is_command(command):
        return see_help(f"{command}")
    if meant := next((name for name, words in _SYNONYMS.items() if command in words.split()), None):
        return Message("did you mean ", Command(f"{meant}"), "?")
    flags = Message(
        "flags go after the command, as in ", Command("list", json=True), "; "
    ) * command.startswith("-")
    return Message(f"{flags}see ", Command("--help"))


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
    output.use_utf8()
    screen = output.Screen(json="--json" in arguments)
    command = arguments[0] if arguments else ""
    arguments = [command, "--help"] if arguments[1:] == ["-h"] else arguments
    try:
        app = build(command, rich=screen.rich)
        status = app(arguments, prog_name="memctl", standalone_mode=False, obj=screen)
        sys.stdout.flush()
        screen.flush_warnings()
        return status if isinstance(status, int) else 0
    except typer.Abort:
        return 130
    except typer.TyperException as usage:
        message = getattr(usage, "format_message", usage.__str__)()
        return screen.fail(InvalidArgument(message, _usage_hint(command)))
    except MemoryError:
        return screen.fail(TooLarge("the input does not fit in memory", "split it, and try again"))
    except MemctlError as error:
        return screen.fail(error)
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # as in `memctl list | head`
            return 0
        raise
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or the flush at exit fails again
        return 0 if isinstance(error, BrokenPipeError) else screen.fail(from_os_error(error))
    except Exception as error:
        if os.environ.get("MEMCTL_DEBUG"):
            raise
        return screen.fail(_Bug(repr(error), "this is a bug; MEMCTL_DEBUG=1 shows where"))


class _Bug(MemctlError):
    code = "internal_error"
    exit_code = 1
