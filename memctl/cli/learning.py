"""The command that takes in conversations, and controls their notes."""

from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from memctl.cli.opening import Opened, Reader
from memctl.cli.options import DryRun, Str, flag
from memctl.model import lines
from memctl.model.errors import InvalidArgument
from memctl.model.hints import Command, Message, see_help

if TYPE_CHECKING:
    from memctl.api import ConversationSummary


def learn_command(
    *,
    dry_run: DryRun = False,
    tool: Annotated[
        Str, flag("--with", "TOOL", "Also distil: claude, codex, gemini, copilot or reviewer.")
    ] = None,
    listing: Annotated[bool, Option("--list", help="Show the conversations with notes.")] = False,
    pause: Annotated[bool, Option("--pause", help="Take no notes of yours here.")] = False,
    resume: Annotated[bool, Option("--resume", help="Take notes again, from now on.")] = False,
    forget: Annotated[Str, flag("--forget", "ID", "Erase a conversation's notes, or: all.")] = None,
    opened: Reader,
) -> None:
    """Take notes from this project's conversations, or control those notes.

    The hooks take notes after each answer. This command adds the conversations that Claude Code,
    Codex, Gemini CLI and Copilot CLI had before. Notes have your words, the start of each answer,
    the files changed and the commands that failed. They stay on this machine for 90 days.

    No model is called without --with, which sends the notes to that program and keeps the short
    records that it proposes.

    Example: memctl learn --dry-run; memctl learn --list; memctl learn --with claude
    """
    takes_in = tool is not None or (dry_run and forget is None)
    if [takes_in, listing, pause, resume, forget is not None].count(True) > 1:
        message = "--list, --pause, --resume and --forget each stand alone"
        raise InvalidArgument(message, see_help("learn"))
    if listing:
        _list(opened)
    elif pause:
        _pause(opened)
    elif resume:
        _resume(opened)
    elif forget == "all":
        _forget_all(opened, dry_run)
    elif forget is not None:
        _forget(opened, forget, dry_run)
    elif tool is not None:
        from memctl.cli.distilling import learn_with

        learn_with(opened, tool, dry_run)
    else:
        _take_in(opened, dry_run)


def offer_to_learn(opened: Opened) -> None:
    """After `init` on a terminal, ask whether to take in the conversations from before."""
    count = opened.store.for_adapters.notes.count_earlier_conversations()
    earlier = lines.count(count, "earlier conversation")
    if count and opened.screen.confirm(f"Take notes from this project's {earlier} now?"):
        _take_in(opened, dry_run=False)


def _take_in(opened: Opened, dry_run: bool) -> None:
    store, screen = opened
    with screen.progress("Reading conversations") as bar:
        outcomes = store.learn(dry_run=dry_run, progress=bar)
    new = [one for one in outcomes if one.entries]
    unread = [one for one in outcomes if one.problem]
    verb = "noted"
    if dry_run:
        verb = "would-note"
    text = [
        f"{verb} {lines.fields(id=one.id, tool=one.tool, entries=one.entries, day=one.day)}"
        for one in new
    ]
    counts = {"transcripts": len(outcomes), "new": len(new)}
    data = counts | {"dry_run": dry_run, "conversations": [one._asdict() for one in outcomes]}
    screen.show(data, *text, lines.fields(**counts))
    if not outcomes:
        screen.warn("no agent tool has a transcript of this project from the last 90 days")
    for one in unread:
        screen.warn(f"the {one.tool} conversation {one.id} was not read: {one.problem}")
    if unread:
        screen.flush_warnings()
        raise Exit(1)


def _list(opened: Opened) -> None:
    store, screen = opened
    screen.page()
    found = store.learn_list()
    if store.for_adapters.notes.is_paused:
        screen.warn(Message("your notes are paused; ", Command("learn", resume=True), " ends that"))
    title = f"Conversations ({lines.NOTICE}):"
    if screen.rich and found:
        from memctl.cli import terminal

        rows = [(one.summary, one.updated[:10], one.tool, one.id, one.paths[0]) for one in found]
        terminal.table(title, ("first words", "day", "tool", "id", "path"), rows)
        return
    data = [one._asdict() for one in found]
    screen.show_rows(data, title, list(map(_line, found)), "No conversation has notes.")


def _line(one: "ConversationSummary") -> str:
    fields = lines.fields(
        id=one.id,
        tool=one.tool,
        branch=one.branch,
        updated=one.updated,
        turns=one.turns,
        path=one.paths[0],
        parts=len(one.paths),
        summary=one.summary,
    )
    return lines.confined(f"- {fields}")


def _pause(opened: Opened) -> None:
    changed = opened.store.learn_pause()
    text = "Paused. No notes are taken of your conversations here until `memctl learn --resume`."
    opened.screen.show({"paused": True, "changed": changed}, text)


def _resume(opened: Opened) -> None:
    changed = opened.store.learn_resume()
    text = "The notes were not paused."
    if changed:
        text = "Resumed. What was said during the pause stays out of the notes."
    opened.screen.show({"paused": False, "changed": changed}, text)


def _forget_all(opened: Opened, dry_run: bool) -> None:
    store, screen = opened
    gone = store.learn_forget_all(dry_run=dry_run)
    verb = "forgot"
    if dry_run:
        verb = "would-forget"
    data = {"ids": [one.id for one in gone], "dry_run": dry_run}
    text = [f"{verb} {lines.fields(id=one.id, turns=one.turns)}" for one in gone]
    screen.show(data, *text, lines.fields(conversations=len(gone)))
    _warn_of_what_stays(opened)


def _forget(opened: Opened, name: str, dry_run: bool) -> None:
    store, screen = opened
    gone = store.learn_forget(name, dry_run=dry_run)
    verb = "forgot"
    if dry_run:
        verb = "would-forget"
    quoting = [one.path for one in store.list() if one.conversation == gone.id]
    data = {"id": gone.id, "paths": gone.paths, "quoted_in": quoting, "dry_run": dry_run}
    text = [f"quoted-in {lines.fields(path=path)}" for path in quoting]
    screen.show(data, f"{verb} {lines.fields(id=gone.id, turns=gone.turns)}", *text)
    _warn_of_what_stays(opened)


def _warn_of_what_stays(opened: Opened) -> None:
    erase = Command("purge", text="TEXT")
    message = Message("the tool's transcript stays, and so do records; ", erase, " erases words")
    opened.screen.warn(message)
