"""Build the typer app around the command that runs, and turn failures into error lines."""

import os
import sys
from importlib import import_module

import typer

from memctl import __version__
from memctl.cli import output
from memctl.cli.groups import expand
from memctl.errors import InvalidArgument, MemctlError, from_os_error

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
_ABOUT = """Memory for coding agents, kept as Markdown files that people can read and edit.

\b
  memctl init --harness bob        make a store, install hooks and skill
  memctl remember 'We use pnpm.'   store a fact
  memctl list                      see what is stored
  memctl search 'which installer'  find the lines that match
  memctl read PATH                 get a record and its version
"""


def build(only: str | None = None, *, rich: bool = False) -> typer.Typer:
    """The app. Loading every command takes longer than running one, hence `only`."""
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="rich" if rich else None,
    )
    app.callback(help=_ABOUT, invoke_without_command=True)(_top)
    known = any(only in names.split() for _, names in COMMANDS.values())
    for heading, (module, names) in COMMANDS.items():
        for name in names.split():
            if name == only or not known:
                function = getattr(import_module(f"memctl.cli.{module}"), f"{name}_command")
                settings = {"ignore_unknown_options": name in _FREE_TEXT}
                app.command(name, context_settings=settings, rich_help_panel=heading)(
                    expand(function)
                )
    return app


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
    try:
        app = build(command, rich=screen.rich)
        status = app(arguments, prog_name="memctl", standalone_mode=False, obj=screen)
        sys.stdout.flush()
        screen.flush_warnings()
        return status if isinstance(status, int) else 0
    except typer.Abort:
        return 130
    except typer.TyperException as usage:
        known = any(command in names.split() for _, names in COMMANDS.values())
        hint = f"see `memctl {command} --help`" if known else "see `memctl --help`"
        if command.startswith("--"):
            hint = f"flags go after the command, as in `memctl list --json`; {hint}"
        message = getattr(usage, "format_message", usage.__str__)()
        return screen.fail(InvalidArgument(message, hint))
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
