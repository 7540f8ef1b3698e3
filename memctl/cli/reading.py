"""The commands `read` and `list`."""

import sys
from collections.abc import Callable
from typing import Annotated

from typer import Argument, Exit, Option

from memctl.cli import asking, views
from memctl.cli.opening import Opened, Viewer
from memctl.cli.options import (
    AsOf,
    AtTurn,
    Filtered,
    RecordPaths,
    Str,
    flag,
)
from memctl.cli.output import Screen
from memctl.model import faults
from memctl.model.errors import InvalidArgument, InvalidRecord, MemctlError
from memctl.model.hints import Command, Message, see_help
from memctl.model.options import Filters
from memctl.model.record import Record

_ALL_LINES = ":"


def read_command(
    *,
    paths: RecordPaths,
    version: Annotated[Str, flag("--version", "VERSION", "An earlier one, from the log.")] = None,
    as_of: AsOf = None,
    turn: AtTurn = None,
    span: Annotated[
        Str, flag("--lines", "A:B", "Only these lines, of an offload's file too.")
    ] = None,
    grep: Annotated[Str, flag("--grep", "TEXT", "Only the lines that have this text.")] = None,
    raw: Annotated[bool, Option("--raw", help="Just the bytes, for a file or a pipe.")] = False,
    opened: Viewer,
) -> None:
    """Print a record with its version, or several.

    Example: memctl read preferences.md
    """
    store, screen = opened
    wanted = span or None
    if raw and not span:
        wanted = _ALL_LINES

    def read(typed: str) -> Record:
        path = asking.whole_path(opened, typed)
        return store.read(path, version=version, as_of=as_of, turn=turn, lines=wanted, grep=grep)

    if len(paths) > 1:
        if raw or version is not None:
            raise InvalidArgument("--raw and --version take one path", see_help("read"))
        _read_several(screen, paths, read, span)
        return
    record = read(paths[0])
    if raw and _piped_bytes(screen, record):
        return
    views.show_record(screen, _trimmed(screen, record, span), span)
    if error := _bad_encoding(record):
        screen.warnings.clear()
        raise error


def _read_several(
    screen: Screen, paths: list[str], read: Callable[[str], Record], span: Str
) -> None:
    """Show each record that can be read, and then report the others."""
    records: list[Record] = []
    errors: list[MemctlError] = []
    for path in dict.fromkeys(paths):
        try:
            records.append(_trimmed(screen, read(path), span))
        except MemctlError as error:
            errors.append(error)
    errors += filter(None, map(_bad_encoding, records))
    views.show_records(screen, records, span)
    sys.stdout.flush()
    statuses = [screen.fail(error) for error in errors]
    if statuses:
        raise Exit(statuses[0])


def _trimmed(screen: Screen, record: Record, span: Str) -> Record:
    """A range of lines ends in a line feed, which printing would double."""
    if span and record.body and not screen.json:
        return record._replace(body=record.body.removesuffix("\n"))
    return record


def _piped_bytes(screen: Screen, record: Record) -> bool:
    """Write the body's bytes to a file or a pipe. Return False where a labelled view is due."""
    if screen.json or sys.stdout.isatty() or record.body is None or record.id:
        return False
    sys.stdout.buffer.write(record.body.encode(errors="surrogateescape"))
    return True


def _bad_encoding(record: Record) -> InvalidRecord | None:
    if record.fault != faults.BAD_ENCODING:
        return None
    put = Command("put", record.path, if_version=record.version)
    hint = Message("save the file as UTF-8, or replace it with ", put)
    return InvalidRecord(f"{record.scope}/{record.path} {record.problem}", hint)


def list_command(
    *,
    under: Annotated[Str, Argument(metavar="FOLDER", help="The same as --folder.")] = None,
    path: Annotated[Str, flag("--path", "DIR", "The same as --folder.", "Filters")] = None,
    brief: views.Brief = False,
    filters: Filtered,
    as_of: AsOf = None,
    turn: AtTurn = None,
    opened: Viewer,
) -> None:
    """List records, one line each.

    Example: memctl list topics --label project=api
    """
    store, screen = opened
    filters["folder"] = under or path or filters["folder"]
    records = store.list(as_of=as_of, turn=turn, brief=brief, **filters)
    if brief:
        views.show_brief(screen, records)
    else:
        views.show_listing(screen, records)
    if not store.for_adapters.store_exists():
        screen.warn(f"there is no store at {store.root} yet; the first write makes one")
    elif not (records or as_of or turn):
        _explain_empty_listing(opened, filters)


def _explain_empty_listing(opened: Opened, filters: Filters) -> None:
    """Warn of the two usual slips: a wrong folder, and a user's name that nobody chose."""
    store, screen = opened
    if folder := filters["folder"]:
        screen.warn(Message(f"nothing matches under {folder}; ", Command("list"), " shows all"))
    elif store.for_adapters.user_is_default and not store.space and not any(filters.values()):
        screen.warn(f"this is the memory of {store.user}, a default name; choose one with --user")
