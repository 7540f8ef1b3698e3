"""Commands that change single records."""

import re
from functools import partial
from typing import Annotated

from typer import Argument, Option

from memctl.cli import asking
from memctl.cli.inputs import Body, TextSource, free_text, unknown_flag
from memctl.cli.opening import Opened, Writer
from memctl.cli.options import (
    Audited,
    Metadata,
    PathArgument,
    PathFlag,
    RecordPath,
    Str,
    Supersedes,
    Token,
    complete_path,
    flag,
    one_path,
    optional_path,
    required,
)
from memctl.cli.output import Screen
from memctl.model.errors import InvalidArgument, NotFound
from memctl.model.hints import Help, Message, see_help, shell_word
from memctl.model.options import WriteOptions
from memctl.model.record import Record, default_summary
from memctl.render.records import similar_lines, space_of, without_explanations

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
    body = text.read(store)
    retired = asking.with_versions(opened, supersedes)
    remember = partial(store.remember, body, supersedes=retired, quote=quote)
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
    if if_version or not screen.can_ask:
        token = required(if_version, path, "; to create, use --if-version new")
        body = text.read(store)
    else:
        body = text.read(store)  # first, as it may be missing, or be typed at this terminal
        path = asking.whole_or_new_path(opened, path)
        token = _version_to_put_over(opened, path)
    if re.match(_FRONT_MATTER, body):
        screen.warn("the text's own front matter is stored as body; set metadata with flags")
    retired = asking.with_versions(opened, supersedes)
    put = partial(store.put, path, body, if_version=token, merge=merge, supersedes=retired)
    screen.written(screen.write_or_ask(put, options))


def _version_to_put_over(opened: Opened, path: str) -> str:
    try:
        return asking.version_for(opened, path, None, "Replace this record's text?")
    except NotFound:
        return "new"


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
        path = asking.whole_path(opened, path)
        token = asking.version_for(opened, path, if_version, _edit_question(old, new, confirm))
        edit = partial(store.edit, path, if_version=token, old=old, new=new, confirm=confirm)
        screen.written(screen.write_or_ask(edit, options))
    elif screen.interactive:
        from memctl.cli import editor

        if not (if_version or resume):
            path = asking.whole_or_new_path(opened, path)
        screen.written(editor.edit(opened, path, if_version, resume, options))
    else:
        hint = Message("give --old and --new, or a metadata flag; see ", Help("edit"))
        raise InvalidArgument("nothing to change, and no terminal for an editor", hint)


def _edit_question(old: Str, new: Str, confirm: bool) -> str:
    if old is not None and new is not None:
        return f"Replace {old!r} with {new!r} in this record?"
    if confirm:
        return "Does this record still hold?"
    return "Change this record?"


def _changes_metadata(options: WriteOptions) -> bool:
    """--reason and --redact change nothing by themselves, and go with the editor too."""
    given = {key for key, value in options.items() if value is not None}
    return bool(given - {"reason", "redact"})


def append_command(
    *,
    name: PathArgument = None,
    words: Annotated[
        list[str] | None, Argument(metavar="TEXT", help="After a list of bullets, it becomes one.")
    ] = None,
    path: PathFlag = None,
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

    Example: memctl append preferences.md 'Likes tables.' --provenance observed
    """
    store, screen = opened
    path, given = _path_and_text(screen, name, words or [], path, text)
    if given is None:
        body = text.read(store)
    else:
        path = asking.whole_or_new_path(opened, path)
        body = given
        if not log:
            body = store.for_adapters.as_next_item(path, given)
    append = partial(store.append, path, body, if_version=if_version, log=log)
    screen.written(screen.write_or_ask(append, options))


def _path_and_text(
    screen: Screen, name: Str, words: list[str], path: Str, source: TextSource
) -> tuple[str, Str]:
    """Sort the arguments of `append`. After --path, all of them are text."""
    has_source = source != (None, None)
    if path is not None and name is not None and not has_source:
        return path, free_text([name, *words], screen)
    if name and re.match("-.", name) and "--" not in screen.arguments:
        raise unknown_flag(name, screen)
    if words and has_source:
        raise InvalidArgument("the text is given twice", see_help("append"))
    return one_path(optional_path(name, path)), free_text(words, screen)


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
    source = asking.whole_path(opened, given[0])
    target = [source, *given[1:]][-1]
    question = f"Move this record to {target}?"
    if to_space:
        question = f"Move this record to {target} in the space {to_space}?"
    token = asking.version_for(opened, source, if_version, question)
    record = store.move(source, target, to_space=to_space, if_version=token, **options)
    screen.written(record, "moved")


def delete_command(
    *, path: RecordPath, if_version: Token = None, options: Audited, opened: Writer
) -> None:
    """Delete a record. Its text stays in history.

    Example: memctl delete preferences.md --if-version TOKEN
    """
    store, screen = opened
    path = asking.whole_path(opened, path)
    token = asking.version_for(opened, path, if_version, "Delete this record?", expired_too=True)
    screen.written(store.delete(path, if_version=token, **options), "deleted")
