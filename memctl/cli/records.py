"""Commands that read and change single records."""

import re
import sys
from functools import partial
from typing import Annotated

from typer import Argument, Option

from memctl.cli import views
from memctl.cli.inputs import Body, free_text
from memctl.cli.opening import Opened, Reader, Writer
from memctl.cli.options import (
    AsOf,
    AtTurn,
    Audited,
    Filtered,
    Metadata,
    RecordPath,
    Str,
    Supersedes,
    Token,
    complete_path,
    flag,
    required,
)
from memctl.cli.output import Screen
from memctl.model import faults
from memctl.model.errors import InvalidArgument, InvalidRecord
from memctl.model.hints import Command, Help, Message, see_help, shell_word
from memctl.model.options import Filters, WriteOptions
from memctl.model.record import Record, default_summary
from memctl.render.records import similar_lines, space_of, without_explanations

_ALL_LINES = ":"
_FRONT_MATTER = r"---\n[\w-]+:"


def remember_command(
    *,
    words: Annotated[list[str] | None, Argument(metavar="TEXT", help="The fact.")] = None,
    text: Body,
    supersedes: Supersedes = None,
    quote: Annotated[Str, flag("--quote", "TEXT", "The user's own words that say so.")] = None,
    options: Metadata,
    opened: Writer,
) -> None:
    """Store a fact at a path that memctl picks.

    The same text twice returns the existing record. A quotation is looked up in the notes of
    conversations. If the user did not say it, the fact waits for a person as a draft.

    Example: memctl remember 'Deploys go out on Tuesdays.'
    """
    store, screen = opened
    if given := free_text(words, screen):
        if text.body is not None:
            raise InvalidArgument("the text is given twice", see_help("remember"))
        text = text._replace(body=given)
    remember = partial(store.remember, text.read(store), supersedes=supersedes or (), quote=quote)
    record = screen.write_or_ask(remember, options)
    if record.status == "active" and not record.changed:
        screen.warn(
            Message(f"{record.path} says this already; see ", Help("edit"), " to change it")
        )
    if (space := space_of(record)) and not store.space:
        screen.warn(f"it went to your agent's space; address it with --space {shell_word(space)}")
    _show_remembered(screen, record)


def _show_remembered(screen: Screen, record: Record) -> None:
    """Print the new fact and those like it. Only one on the same subject may be superseded."""
    screen.written(without_explanations(record))
    if not record.similar or screen.json:
        return
    print("\n".join(similar_lines(record)))
    for other in record.similar:
        if other.explain and other.explain.get("same_subject"):
            screen.warn(_advice_on(other))
            return


def _advice_on(similar: Record) -> str:
    """Say what to do if the new fact corrects a record on the same subject."""
    if similar.matches and similar.summary != default_summary(similar.matches[0].text):
        # The record says more than the one line that matched.
        return f"if this corrects a line, delete this record and edit {similar.path} instead"
    old = shell_word(f"{similar.path}@{similar.version}")
    return f"if this replaces that record, run it again with --supersedes {old}"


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
    opened: Writer,
) -> None:
    """Create a record, or replace its body.

    Metadata that you do not name stays as it is.

    Example: memctl put preferences.md --if-version new --body '- Short answers.'
    """
    store, screen = opened
    token = required(if_version, path, "; to create, use --if-version new")
    body = text.read(store)
    if re.match(_FRONT_MATTER, body):
        screen.warn("the text's own front matter is stored as body; set metadata with flags")
    put = partial(store.put, path, body, if_version=token, merge=merge, supersedes=supersedes or ())
    screen.written(screen.write_or_ask(put, options))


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
    opened: Reader,
) -> None:
    """Print a record with its version.

    Example: memctl read preferences.md
    """
    store, screen = opened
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
    if record.fault == faults.BAD_ENCODING:
        screen.warnings.clear()
        put = Command("put", record.path, if_version=record.version)
        hint = Message("save the file as UTF-8, or replace it with ", put)
        raise InvalidRecord(f"{record.scope}/{record.path} {record.problem}", hint)


def list_command(
    *,
    under: Annotated[Str, Argument(metavar="FOLDER", help="The same as --folder.")] = None,
    path: Annotated[Str, flag("--path", "DIR", "The same as --folder.", "Filters")] = None,
    brief: views.Brief = False,
    filters: Filtered,
    as_of: AsOf = None,
    turn: AtTurn = None,
    opened: Reader,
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
    opened: Writer,
) -> None:
    """Change part of a record, or its metadata.

    With no flags, on a terminal, it opens the record in $EDITOR.

    Example: memctl edit profile.md --if-version TOKEN --old Porto --new Lisbon
    """
    store, screen = opened
    changes_text = old is not None or new is not None or (options["redact"] and if_version)
    if changes_text or confirm or _changes_metadata(options):
        token = required(if_version, path)
        edit = partial(store.edit, path, if_version=token, old=old, new=new, confirm=confirm)
        screen.written(screen.write_or_ask(edit, options))
    elif screen.interactive:
        from memctl.cli import editor

        screen.written(editor.edit(opened, path, if_version, resume, options))
    else:
        hint = Message("give --old and --new, or a metadata flag; see ", Help("edit"))
        raise InvalidArgument("nothing to change, and no terminal for an editor", hint)


def _changes_metadata(options: WriteOptions) -> bool:
    """--reason and --redact change nothing by themselves, and go with the editor too."""
    given = {key for key, value in options.items() if value is not None}
    return bool(given - {"reason", "redact"})


def append_command(
    *,
    path: RecordPath,
    if_version: Annotated[Str, flag("--if-version", "TOKEN", "Only at this version.")] = None,
    log: Annotated[
        bool, Option("--log", help="Add a dated entry; --pin then pins the entry.")
    ] = False,
    text: Body,
    options: Metadata,
    opened: Writer,
) -> None:
    """Add lines to a record. It needs no version, and creates the record if need be.

    With --provenance, the new bullet carries that label.

    Example: memctl append preferences.md --provenance observed --body 'Likes tables.'
    """
    store, screen = opened
    append = partial(store.append, path, text.read(store), if_version=if_version, log=log)
    screen.written(screen.write_or_ask(append, options))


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
    opened: Writer,
) -> None:
    """Give a record a new path. Its history goes with it.

    Example: memctl move notes.md topics/build.md --if-version TOKEN
    """
    store, screen = opened
    given = [name for name in (path, *(paths or ()), to) if name is not None]
    if len(given) != 2 and not (to_space and len(given) == 1):
        raise InvalidArgument("a move takes two paths", see_help("move"))
    source, target = given[0], given[-1]
    token = required(if_version, source)
    record = store.move(source, target, to_space=to_space, if_version=token, **options)
    screen.written(record, "moved")


def delete_command(
    *, path: RecordPath, if_version: Token = None, options: Audited, opened: Writer
) -> None:
    """Delete a record. Its text stays in history.

    Example: memctl delete preferences.md --if-version TOKEN
    """
    store, screen = opened
    screen.written(store.delete(path, if_version=required(if_version, path), **options), "deleted")
