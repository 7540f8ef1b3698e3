"""Commands that read and change single records."""

import re
import sys
from typing import Annotated

from typer import Argument, Option

from memctl.cli import views
from memctl.cli.options import (
    AsOf,
    AtTurn,
    Audited,
    Body,
    Filtered,
    Metadata,
    Reader,
    RecordPath,
    Str,
    Supersedes,
    Token,
    Writer,
    complete_path,
    flag,
    free_text,
    required,
)
from memctl.cli.output import Screen
from memctl.model import lines
from memctl.model.errors import InvalidArgument, InvalidRecord
from memctl.model.hints import Command, Help, Message, see_help, shell_word
from memctl.model.record import Record, default_summary

_ALL_LINES = ":"


def remember_command(
    *,
    words: Annotated[list[str] | None, Argument(metavar="TEXT", help="The fact.")] = None,
    text: Body,
    supersedes: Supersedes = None,
    options: Metadata,
    session: Writer,
) -> None:
    """Store a fact at a path that memctl picks.

    The same text twice returns the existing record.

    Example: memctl remember 'Deploys go out on Tuesdays.'
    """
    store, screen = session
    if (given := free_text(words, screen)) and text.body is not None:
        raise InvalidArgument("the text is given twice", see_help("remember"))
    fact = (text._replace(body=given) if given else text).read(store)
    record = screen.overruling(
        lambda ok: store.remember(
            fact, supersedes=supersedes or (), **(options | {"false_alarm": ok})
        )
    )
    if record.status == "active" and not record.changed:
        screen.warn(
            Message(f"{record.path} says this already; see ", Help("edit"), " to change it")
        )
    if record.owner[0] == "space" and not store.space:
        screen.warn(
            f"it went to your agent's space; address it with --space {shell_word(record.owner[1])}"
        )
    screen.written(record)
    if record.similar and not screen.json:
        print("\n".join(lines.similar_lines(record)))
        other = record.similar[0]
        if other.matches and other.summary != default_summary(other.matches[0].text):
            screen.warn(
                f"if this corrects a line, delete this record and edit {other.path} instead"
            )
        else:
            old = shell_word(f"{other.path}@{other.version}")
            screen.warn(f"if this replaces that record, run it again with --supersedes {old}")


def put_command(
    *,
    path: RecordPath,
    if_version: Token = None,
    text: Body,
    merge: Annotated[
        bool, Option("--merge", help="If the version is stale, merge with what changed since.")
    ] = False,
    supersedes: Supersedes = None,
    options: Metadata,
    session: Writer,
) -> None:
    """Create a record, or replace its body.

    Metadata that you do not name stays as it is.

    Example: memctl put preferences.md --if-version new --body '- Short answers.'
    """
    store, screen = session
    token = required(if_version, path, "; to create, use --if-version new")
    if re.match(r"---\n[\w-]+:", body := text.read(store)):
        screen.warn("the text's own front matter is stored as body; set metadata with flags")
    screen.written(
        screen.overruling(
            lambda ok: store.put(
                path,
                body,
                if_version=token,
                merge=merge,
                supersedes=supersedes or (),
                **(options | {"false_alarm": ok}),
            )
        )
    )


def read_command(
    *,
    path: RecordPath,
    version: Annotated[Str, flag("--version", "VERSION", "An earlier one, from the log.")] = None,
    as_of: AsOf = None,
    turn: AtTurn = None,
    span: Annotated[
        Str, flag("--lines", "A:B", "Only these lines, of an offload's file too.")
    ] = None,
    grep: Annotated[Str, flag("--grep", "TEXT", "Only the lines that have this text.")] = None,
    raw: Annotated[bool, Option("--raw", help="Just the bytes, for a file or a pipe.")] = False,
    session: Reader,
) -> None:
    """Print a record with its version.

    Example: memctl read preferences.md
    """
    store, screen = session
    wanted = span or None
    if raw and not span:
        wanted = _ALL_LINES
    record = store.read(path, version=version, as_of=as_of, turn=turn, lines=wanted, grep=grep)
    if raw and _piped_bytes(screen, record):
        return
    if span and record.body and not screen.json:
        record = record._replace(body=record.body.removesuffix("\n"))
    views.show_record(screen, record, span)
    _refuse_bad_encoding(screen, record)


def _piped_bytes(screen: Screen, record: Record) -> bool:
    """Write the body's bytes to a file or a pipe. Return False where a labelled view is due."""
    if screen.json or sys.stdout.isatty() or record.body is None or record.id:
        return False
    sys.stdout.buffer.write(record.body.encode(errors="surrogateescape"))
    return True


def _refuse_bad_encoding(screen: Screen, record: Record) -> None:
    if record.status == "broken" and "bad encoding" in (record.problem or ""):
        screen.warnings.clear()
        put = Command("put", record.path, if_version=record.version)
        hint = Message("save the file as UTF-8, or replace it with ", put)
        raise InvalidRecord(f"{record.scope}/{record.path} {record.problem}", hint)


def list_command(
    *,
    under: Annotated[Str, Argument(metavar="FOLDER", help="The same as --folder.")] = None,
    path: Annotated[Str, flag("--path", "DIR", "The same as --folder.", "Filters")] = None,
    filters: Filtered,
    as_of: AsOf = None,
    turn: AtTurn = None,
    session: Reader,
) -> None:
    """List records, one line each.

    Example: memctl list topics --label project=api
    """
    store, screen = session
    filters["folder"] = under or path or filters["folder"]
    records = store.list(as_of=as_of, turn=turn, **filters)
    views.show_listing(screen, records)
    defaulted = store._user_origin in ("config", "login") and not store.space
    if not store._caller.storage.exists():
        screen.warn(f"there is no store at {store.root} yet; the first write makes one")
    elif not records and filters["folder"] and not (as_of or turn):
        screen.warn(
            Message(f"nothing matches under {filters['folder']}; ", Command("list"), " shows all")
        )
    elif not records and defaulted and not any([as_of, turn, *filters.values()]):
        screen.warn(f"this is the memory of {store.user}, a default name; choose one with --user")


def edit_command(
    *,
    path: RecordPath,
    if_version: Token = None,
    old: Annotated[Str, flag("--old", "TEXT", "Literal text that occurs exactly once.")] = None,
    new: Annotated[Str, flag("--new", "TEXT", "What replaces it; may be empty.")] = None,
    confirm: Annotated[
        bool, Option("--confirm", help="It still holds, though a cited file changed.")
    ] = False,
    resume: Annotated[
        Str, flag("--resume", "FILE", "Reopen the text kept from a refused save, and merge it.")
    ] = None,
    options: Metadata,
    session: Writer,
) -> None:
    """Change part of a record, or its metadata.

    With no flags, on a terminal, it opens the record in $EDITOR.

    Example: memctl edit profile.md --if-version TOKEN --old Porto --new Lisbon
    """
    store, screen = session
    named = [value for key, value in options.items() if key not in ("reason", "redact")]
    if all(value is None for value in (old, new, confirm or None, *named)) and not (
        options["redact"] and if_version
    ):
        if not screen.interactive:
            hint = Message("give --old and --new, or a metadata flag; see ", Help("edit"))
            raise InvalidArgument("nothing to change, and no terminal for an editor", hint)
        from memctl.cli import editor

        screen.written(editor.edit(session, path, if_version, resume, options))
        return
    token = required(if_version, path)
    screen.written(
        screen.overruling(
            lambda ok: store.edit(
                path,
                if_version=token,
                old=old,
                new=new,
                confirm=confirm,
                **(options | {"false_alarm": ok}),
            )
        )
    )


def append_command(
    *,
    path: RecordPath,
    if_version: Annotated[Str, flag("--if-version", "TOKEN", "Only at this version.")] = None,
    log: Annotated[
        bool, Option("--log", help="Add a dated entry; --pin then pins the entry.")
    ] = False,
    text: Body,
    options: Metadata,
    session: Writer,
) -> None:
    """Add lines to a record. It needs no version, and creates the record if need be.

    With --provenance, the new bullet carries that label.

    Example: memctl append preferences.md --provenance observed --body 'Likes tables.'
    """
    store, screen = session
    body = text.read(store)
    screen.written(
        screen.overruling(
            lambda ok: store.append(
                path, body, if_version=if_version, log=log, **(options | {"false_alarm": ok})
            )
        )
    )


def move_command(
    *,
    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="PATH TO", help="The record, and its new path.", autocompletion=complete_path
        ),
    ] = None,
    path: Annotated[Str, flag("--path", "PATH", "The same as the first argument.")] = None,
    to: Annotated[Str, flag("--to", "PATH", "The new path, or a folder ending in /.")] = None,
    to_space: Annotated[Str, flag("--to-space", "NAME", "Promote it to a shared space.")] = None,
    if_version: Token = None,
    options: Audited,
    session: Writer,
) -> None:
    """Give a record a new path. Its history goes with it.

    Example: memctl move notes.md topics/build.md --if-version TOKEN
    """
    store, screen = session
    given = [name for name in (path, *(paths or ()), to) if name is not None]
    if len(given) != 2 and not (to_space and len(given) == 1):
        raise InvalidArgument("a move takes two paths", see_help("move"))
    record = store.move(
        given[0], given[-1], to_space=to_space, if_version=required(if_version, given[0]), **options
    )
    screen.written(record, "moved")


def delete_command(
    *, path: RecordPath, if_version: Token = None, options: Audited, session: Writer
) -> None:
    """Delete a record. Its text stays in history.

    Example: memctl delete preferences.md --if-version TOKEN
    """
    store, screen = session
    screen.written(store.delete(path, if_version=required(if_version, path), **options), "deleted")
